#!/usr/bin/env python3
"""Time one `hookgate hook` process beside /bin/true and two peers, and print Markdown.

The guards take turns within each round, each in a scratch project with a scratch home. The
commands in the events are data: none is run.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

COMMAND = "cd src && ls -l a0 2>&1 | tail -n 20; git status --short"
# It may overwrite anything, so an undo point is taken first.
BUILD = "cd src && cargo test --workspace 2>&1 | tail -n 20; git status --short"
FORBIDDEN = "git push --force origin main"
SECRET = "made-up-8Zq2vLx91Kd"
# Many short rounds, so that a guard and the floor meet the machine at the same speed.
ROUNDS = 101
RULE = """
[[rule]]
id = "rule-{0}"
{1}
decision = "deny"
reason = "Ask the team that owns number {0}."
"""
SUBJECTS = ['read = ["**/vault-{0}/*.key"]', 'write = ["deploy/{0}/**"]', 'run = ["tool{0} purge"]']


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


@dataclass
class Case:
    """One guard in a project of its own."""

    label: str
    command: list[str]
    root: Path
    runs: int
    micros: list[int] = field(default_factory=list)
    peak_kib: int = 0

    @property
    def project(self) -> Path:
        return self.root / "project"

    def run(self, *command: str | Path, stdin: str = "") -> str:
        env = {
            "HOME": str(self.root),
            "PATH": os.environ["PATH"],
            "CLAUDE_PROJECT_DIR": str(self.project),
        }
        return subprocess.check_output(command, cwd=self.project, env=env, input=stdin, text=True)

    def event(self, command: str, **fields: object) -> str:
        return compact(
            {
                "session_id": "0b873c66-ceaa-459a-af8b-d6ee6b66d15a",
                "transcript_path": str(self.root / "transcript.jsonl"),
                "cwd": str(self.project),
                "permission_mode": "default",
                "hook_event_name": "PreToolUse",
                "tool_name": "Bash",
                "tool_input": {"command": command},
                "tool_use_id": "toolu_3f9485dc02fef268",
                **fields,
            }
        )

    def prepare(self, files: int) -> None:
        (self.project / "src").mkdir(parents=True)
        self.run("git", "init", "--quiet")
        (self.project / ".env").write_text(f"DB_PASSWORD={SECRET}\n")
        for number in range(files):
            directory = self.project / "src" / f"a{number // 2000}" / f"b{number // 20}"
            directory.mkdir(parents=True, exist_ok=True)
            (directory / f"{number}.rs").touch()
        (self.root / "event.json").write_text(self.event(COMMAND))

    def check(self) -> None:
        """A guard that lets everything through would be fast for nothing."""
        answer = subprocess.run(
            ["sh", "-c", '"$@"; echo "exit $?"', "sh", *self.command],
            cwd=self.project,
            env={"HOME": str(self.root), "PATH": os.environ["PATH"]},
            input=self.event(FORBIDDEN),
            text=True,
            capture_output=True,
            check=True,
        ).stdout
        if not any(sign in answer for sign in ('"deny"', '"ask"', "exit 2")):
            raise SystemExit(f"{self.label} did not stop `{FORBIDDEN}`: {answer}")

    def time(self, timer: Path) -> None:
        printed = self.run(timer, str(self.runs), self.root / "event.json", *self.command)
        micros, peak_kib = map(int, printed.split())
        self.micros.append(micros)
        self.peak_kib = max(self.peak_kib, peak_kib)


def cases(args: argparse.Namespace, scratch: Path) -> list[Case]:
    made: list[Case] = []

    def add(label: str, *command: str | Path, runs: int = 15, files: int = 40) -> Case:
        made.append(Case(label, [str(word) for word in command], scratch / str(len(made)), runs))
        made[-1].prepare(files)
        return made[-1]

    add("`/bin/true`", "/bin/true")
    add("hookgate", args.hookgate, "hook").run(args.hookgate, "init")
    add("hookgate, 100,000 files", args.hookgate, "hook", files=100_000).run(args.hookgate, "init")
    build = add("hookgate, a build with its undo point", args.hookgate, "hook")
    build.run(args.hookgate, "init")
    (build.root / "event.json").write_text(build.event(BUILD))
    wide = add("hookgate, 250,000 directories", args.hookgate, "hook")
    for number in range(249_000):
        (wide.project / "deep" / f"{number // 500}" / f"{number}").mkdir(parents=True)
    wide.run(args.hookgate, "init")
    services = add("hookgate, 400 `.env` files", args.hookgate, "hook")
    for number in range(400):
        (directory := services.project / "services" / f"{number}").mkdir(parents=True)
        (directory / ".env").write_text(f"TOKEN_{number}=made-up-{number * 7919:x}-Zq2vLx\n")
    services.run(args.hookgate, "init")
    many = add("hookgate, 300 more rules", args.hookgate, "hook")
    many.run(args.hookgate, "init")
    with (many.project / "hookgate.toml").open("a") as policy:
        policy.writelines(RULE.format(n, SUBJECTS[n % 3].format(n)) for n in range(300))
    if args.openmoat:
        moat = add("OpenMoat", args.openmoat, "guard", "--host", "claude-code", runs=3)
        (moat.root / ".claude").mkdir()
        moat.run(args.openmoat, "init", "--yes")
    if args.safety_net:
        add("cc-safety-net", args.safety_net, "hook", "--coding-cli", runs=1)
    return made


def large_events(case: Case, timer: Path) -> list[str]:
    """A row for each event whose size is what costs."""
    objects = [{"id": number % 1000} for number in range(1_000_000)]
    call = {"tool_name": "mcp__db__rows", "tool_response": [*objects, {"text": SECRET}]}
    events = {
        "An MCP result of a million objects": case.event("", hook_event_name="PostToolUse", **call),
        "The batch with it": case.event("", hook_event_name="PostToolBatch", tool_calls=[call]),
        "`echo a a a ...`": case.event("echo" + " a" * 2_000_000),
    }
    rows = []
    for label, event in events.items():
        (file := case.root / "large.json").write_text(event)
        micros, peak_kib = map(int, case.run(timer, "1", file, *case.command).split())
        rows.append(
            f"| {label} | {len(event) / 1e6:.0f} | {micros / 1000:.0f} "
            f"| {peak_kib * 1024 / len(event):.1f} |"
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--timer", "--hookgate", "--openmoat", "--safety-net"):
        parser.add_argument(name, type=os.path.abspath, required=name in ("--timer", "--hookgate"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        floor, small, *_ = every = cases(args, Path(scratch))
        for case in every[1:]:
            case.check()
        for _round in range(ROUNDS):
            for case in every:
                case.time(args.timer)
        large = large_events(small, args.timer)

    def ratio(case: Case, base: Case) -> float:
        return statistics.median(a / b for a, b in zip(case.micros, base.micros, strict=True))

    print("| One PreToolUse event | ms | to `/bin/true` | to the small case | peak RSS, MB |")
    print("|---|---|---|---|---|")
    for case in every:
        print(
            f"| {case.label} | {statistics.median(case.micros) / 1000:.2f} "
            f"| {ratio(case, floor):.1f} | {ratio(case, small):.2f} "
            f"| {case.peak_kib * 1024 / 1e6:.1f} |"
        )
    print("\n| A large event | MB | ms | peak RSS, to its size |\n|---|---|---|---|")
    print(*large, "", sep="\n")


if __name__ == "__main__":
    main()
