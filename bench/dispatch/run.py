#!/usr/bin/env python3
"""Run hosts against load-cli and print their figures side by side, as Markdown.

Hosts take turns within each round. Each runs with a cleared environment, a scratch home
and, if there are peers, no network. A host named "floor" is given the speed scenarios only.
"""

import argparse
import contextlib
import json
import os
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Report = dict[str, Any]

TIME_LIMIT_S = 190  # load-cli gives up after 180
EXIT_GRACE_S = 8  # a host still running this long after the report has hung
READ_DELAY_S = {"backlog_unread": 7}  # longer than load-cli's 5 s of patience
SOAK_CALLS = {"million": 1_000_000, "tenth": 100_000}

SPEED_ROWS = [
    ("start to initialize, ms", "startup", "startup_ms"),
    ("idle peak RSS, MB", "startup", "host_peak_rss_mb"),
    ("serial p50, µs", "serial", "p50_us"),
    ("serial p99, µs", "serial", "p99_us"),
    ("serial host CPU, µs/call", "serial", "cpu_us_per_call"),
    ("64 in flight, calls/s", "in_flight_64", "calls_per_s"),
    ("64 in flight host CPU, µs/call", "in_flight_64", "cpu_us_per_call"),
    ("1 MB input, ms", "input_1mb", "p50_ms"),
    ("10 MB input, ms", "input_10mb", "p50_ms"),
    ("10 MB input peak RSS, MB", "input_10mb", "host_peak_rss_mb"),
]


def leave_network() -> None:
    """Re-execute this script in an empty network namespace."""
    if os.environ.get("LOAD_RIG_ISOLATED"):
        return
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    command = ["unshare", "--net", *as_root, sys.executable, *sys.argv]
    os.execvpe("unshare", command, {**os.environ, "LOAD_RIG_ISOLATED": "1"})


def run_once(command: list[str], cli: str, scenario: str) -> Report:
    """Return load-cli's report, with how the host ended and the overall verdict added."""
    with tempfile.TemporaryDirectory() as home:
        report_file, out_file, err_file = (Path(home, name) for name in ("report", "out", "err"))
        env = {
            "HOME": home,
            "LANG": "C.UTF-8",
            "LOAD_CLI_SCENARIO": scenario,
            "LOAD_CLI_REPORT": str(report_file),
        }
        delay = READ_DELAY_S.get(scenario, 0)
        if delay:
            env["HOST_READ_DELAY_S"] = str(delay)
        with out_file.open("w") as out, err_file.open("w") as err:
            env["LOAD_CLI_T0_NS"] = str(time.time_ns())
            host = subprocess.Popen(
                [*command, cli],
                env=env,
                cwd=home,
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        try:
            ending = wait(host, report_file, EXIT_GRACE_S + delay)
            if ending == "error":  # load-cli may still be noticing that the host has gone
                time.sleep(0.5)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(host.pid, signal.SIGKILL)
            host.wait()
        try:
            report: Report = json.loads(report_file.read_text())
        except (FileNotFoundError, json.JSONDecodeError):
            report = {"failure": "session ended", "expect_host": "success"}
        printed = out_file.read_text(errors="replace").strip()
        report.update(
            host_ending=ending,
            host_messages=int(printed) if printed.isdigit() else None,
            host_stderr=err_file.read_bytes()[-600:].decode(errors="replace"),
        )
        report["verdict"] = verdict(report)
        return report


def wait(host: subprocess.Popen[bytes], report_file: Path, grace: float) -> str:
    """Return how the host ended: success, error or hang."""
    deadline = time.monotonic() + TIME_LIMIT_S
    while host.poll() is None:
        if report_file.exists():
            deadline = min(deadline, time.monotonic() + grace)
        if time.monotonic() > deadline:
            return "hang"
        time.sleep(0.05)
    return "success" if host.returncode == 0 else "error"


def verdict(report: Report) -> str:
    ending, wanted = report["host_ending"], report["expect_host"]
    hung_up = report["failure"] in (None, "session ended", "stdout closed")
    if wanted == "success" and ending == "error" and hung_up:
        return "FAIL host aborts"
    if report["failure"]:
        hung = ending == "hang" and wanted != "any"
        return f"FAIL {report['failure']}" + ("; hangs" if hung else "")
    if wanted not in ("any", ending):
        return "FAIL hangs" if ending == "hang" else "FAIL ends as success"
    if "expect_messages" in report and report["expect_messages"] != report["host_messages"]:
        return "FAIL messages lost"
    return "pass"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def speed_cell(reports: list[Report], key: str) -> str:
    """The median, with the quartiles as a measure of noise."""
    if any(report["verdict"] != "pass" for report in reports):
        return fault_cell(reports)
    values = [report[key] for report in reports if report.get(key) is not None]
    if len(values) < 2:
        return number(values[0]) if values else "-"
    low, median, high = statistics.quantiles(values, method="inclusive")
    return f"{number(median)} ({number(low)}–{number(high)})"


def ratio_cell(reports: list[Report], base: list[Report], key: str) -> str:
    """The median of the ratios within each round."""
    pairs = list(zip(reports, base, strict=True))
    if any(it["verdict"] != "pass" or not it.get(key) for pair in pairs for it in pair):
        return "-"
    return number(statistics.median(ours[key] / theirs[key] for ours, theirs in pairs))


def fault_cell(reports: list[Report]) -> str:
    if not reports:
        return "-"
    verdicts = Counter(report["verdict"] for report in reports)
    cell = " / ".join(
        text if len(verdicts) == 1 else f"{text} ×{count}" for text, count in verdicts.items()
    )
    peaks = [report["host_peak_rss_mb"] for report in reports if report["expect_host"] == "any"]
    return f"{cell} ({number(statistics.median(peaks))} MB)" if peaks else cell


def print_table(header: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in [header, ["-" * width for width in widths], *rows] if rows else []:
        print("|", " | ".join(map(str.ljust, row, widths)), "|")
    print()


def parse_host(pair: str) -> tuple[str, list[str]]:
    name, _, command = pair.partition("=")
    words = shlex.split(command)
    program = shutil.which(words[0]) if words else None
    if not program:
        raise argparse.ArgumentTypeError(f"no such program in {pair!r}")
    # Hosts run in a scratch directory and without PATH, so paths are made absolute here.
    arguments = [os.path.abspath(word) if os.path.exists(word) else word for word in words[1:]]
    return name, [os.path.abspath(program), *arguments]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hosts", nargs="+", type=parse_host, metavar="NAME=COMMAND")
    parser.add_argument("--cli", required=True, type=os.path.abspath, help="the load-cli binary")
    parser.add_argument("--rounds", type=int, default=7, help="rounds of speed scenarios")
    parser.add_argument("--fault-rounds", type=int, default=1, help="rounds of fault scenarios")
    parser.add_argument("--jobs", type=int, default=4, help="fault runs at a time")
    parser.add_argument("--only", help="scenarios or groups (speed, soak, fault), comma-separated")
    parser.add_argument("--json", type=Path, help="write every run's report to this file")
    parser.add_argument("--strict", metavar="NAME", help="exit 1 unless this host always passes")
    parser.add_argument("--beside", metavar="NAME", help="also print ratios to this host")
    args = parser.parse_args()
    hosts = dict(args.hosts)
    if args.strict and args.strict not in hosts:
        parser.error(f"--strict: no host is named {args.strict}")
    if len(hosts) > 1:
        leave_network()

    groups = defaultdict(list)
    for line in subprocess.check_output([args.cli, "--list"], text=True).splitlines():
        scenario, group, _ = line.split("\t")
        if not args.only or {scenario, group} & set(args.only.split(",")):
            groups[group].append(scenario)
    if not groups:
        parser.error("--only matches no scenario")

    results: dict[str, dict[str, list[Report]]] = {name: defaultdict(list) for name in hosts}
    peers = [name for name in hosts if name != "floor"]

    def play(names: list[str], scenarios: list[str], rounds: int, jobs: int) -> None:
        turns = [
            (names[(seat + round_) % len(names)], scenario)
            for round_ in range(rounds)
            for scenario in scenarios
            for seat in range(len(names))
        ]
        with ThreadPoolExecutor(jobs) as pool:
            reports = pool.map(lambda turn: run_once(hosts[turn[0]], args.cli, turn[1]), turns)
            for (name, scenario), report in zip(turns, reports, strict=True):
                results[name][scenario].append(report)

    load_before = os.getloadavg()[0]
    play(list(hosts), groups["speed"], args.rounds, jobs=1)
    print(f"{os.cpu_count()} CPUs, load average {load_before:.1f} to {os.getloadavg()[0]:.1f}.\n")
    rows = [row for row in SPEED_ROWS if row[1] in groups["speed"]]
    print_table(
        [f"median (quartiles) of {args.rounds}", *hosts],
        [[label, *(speed_cell(results[it][s], key) for it in hosts)] for label, s, key in rows],
    )
    if base := results.get(args.beside):
        print_table(
            [f"ratio to {args.beside}", *hosts],
            [
                [label, *(ratio_cell(results[it][s], base[s], key) for it in hosts)]
                for label, s, key in rows
            ],
        )
    play(list(hosts), groups["soak"], rounds=1, jobs=1)
    print_table(
        ["peak RSS, MB", *hosts],
        [
            [
                f"after {SOAK_CALLS[s] // part:,} calls",
                *(speed_cell(results[it][s], key) for it in hosts),
            ]
            for s in groups["soak"]
            for part, key in [(10, "early_rss_mb"), (1, "host_peak_rss_mb")]
        ],
    )
    play(peers, groups["fault"], args.fault_rounds, args.jobs)
    print_table(
        ["fault", *peers],
        [[s, *(fault_cell(results[name][s]) for name in peers)] for s in groups["fault"]],
    )
    if args.json:
        args.json.write_text(json.dumps(results, indent=1) + "\n")
    if args.strict:
        reports = [report for runs in results[args.strict].values() for report in runs]
        sys.exit(any(report["verdict"] != "pass" for report in reports))


if __name__ == "__main__":
    main()
