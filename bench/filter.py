"""The shell filter beside `cat` in a pipe and beside `/bin/true`.

Usage: python3 bench/filter.py [HOOKGATE]
"""

import argparse
import base64
import hashlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SECRETS = 50
MEGABYTES = 200
STREAM_ROUNDS = 5
START_ROUNDS = 400
BASH = shutil.which("bash") or "bash"


def secret(number: int) -> str:
    """A token in hex or Base64, or a password of words."""
    digest = hashlib.sha256(bytes([number])).digest()
    words = f"plum-walrus-{7731 * number}"
    forms = [digest.hex()[:32], base64.b64encode(digest[:24]).decode(), words]
    return forms[number % len(forms)]


class Project:
    """A scratch project with a `.env`, in which commands start as Claude Code starts them."""

    def __init__(self, root: Path, hookgate: Path, files: int) -> None:
        self.root = root / f"project-{files}"
        self.hookgate = str(hookgate)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(root),
            "SHELL": BASH,
            "CLAUDE_PROJECT_DIR": str(self.root),
            "CLAUDE_CODE_SHELL_PREFIX": self.hookgate,
        }
        for number in range(files):
            directory = self.root / f"module-{number // 500}" / f"part-{number // 10}"
            directory.mkdir(parents=True, exist_ok=True)
            (directory / f"{number}.rs").touch()
        lines = (f"SERVICE_{number}_TOKEN={secret(number)}\n" for number in range(SECRETS))
        (self.root / ".env").write_text("".join(lines))

    def plain(self, script: str) -> list[str]:
        return [BASH, "-c", f"eval '{script}' && pwd -P >| /dev/null"]

    def filtered(self, script: str) -> list[str]:
        return [self.hookgate, self.plain(script)[-1]]

    def seconds(self, command: list[str]) -> float:
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(command[0], command, self.env, file_actions=quiet), 0)
        elapsed = time.perf_counter() - start
        if status != 0:
            sys.exit(f"{command} ended with status {status}")
        return elapsed

    def times(
        self, commands: list[list[str]], rounds: int, summary: Callable[[list[float]], float]
    ) -> list[float]:
        """The commands take turns, so that a busy moment costs each the same."""
        samples = [[self.seconds(command) for command in commands] for _ in range(rounds)]
        return [summary(list(column)) for column in zip(*samples, strict=True)]

    def output(self, script: str) -> str:
        return subprocess.check_output(self.filtered(script), env=self.env, text=True)

    def peak_megabytes(self, script: str) -> float:
        """The filter's own peak memory, which the command reads from its parent as it ends."""
        report = self.root.parent / "peak"
        self.seconds(self.filtered(f"{script}; grep VmHWM /proc/$PPID/status > {report}"))
        return int(report.read_text().split()[1]) / 1000


def samples() -> dict[str, bytes]:
    sources = b"".join(path.read_bytes() for path in sorted(ROOT.glob("crates/**/*.rs")))
    log = "".join(
        f"2025-03-01T12:{n % 60:02}:07Z INFO GET https://shop.example/items/{n * 7919} 200 {n}ms\n"
        + (f"retrying with {secret(n % SECRETS)}\n" if n % 100 == 0 else "")
        for n in range(10_000)
    )
    return {"source code": sources, "log with secrets": log.encode(), "binary": os.urandom(1 << 20)}


def throughput(project: Project) -> None:
    print("| Output | Filter, MB/s | `cat`, MB/s | Time | Peak at 10 MB | Peak at 1 GB |")
    print("|---|---|---|---|---|---|")
    file = project.root.parent / "output"
    for name, sample in samples().items():
        size = file.write_bytes(sample * (MEGABYTES * 10**6 // len(sample)))
        commands = [project.filtered(f"cat {file}"), project.plain(f"cat {file} | cat")]
        ours, floor = project.times(commands, STREAM_ROUNDS, statistics.median)
        small = project.peak_megabytes(f"head -c 10000000 {file}")
        large = project.peak_megabytes("cat" + f" {file}" * (1000 // MEGABYTES))
        speeds = f"{size / ours / 1e6:.0f} | {size / floor / 1e6:.0f} | {ours / floor:.1f}x"
        print(f"| {name} | {speeds} | {small:.1f} MB | {large:.1f} MB |")


def start_up(projects: dict[str, Project]) -> None:
    print("| Project | Command | Added, ms | `/bin/true`, ms | Ratio |")
    print("|---|---|---|---|---|")
    for name, project in projects.items():
        for script in (":", "echo done"):
            commands = [project.filtered(script), project.plain(script), ["/bin/true"]]
            ours, plain, floor = project.times(commands, START_ROUNDS, statistics.median)
            added = ours - plain
            figures = f"{added * 1e3:.2f} | {floor * 1e3:.2f} | {added / floor:.1f}x"
            print(f"| {name} | `{script}` | {figures} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hookgate", nargs="?", type=Path, default=ROOT / "target/release/hookgate")
    hookgate = parser.parse_args().hookgate.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        projects = {f"{n:,} files": Project(Path(scratch), hookgate, n) for n in (100, 100_000)}
        for project in projects.values():
            if project.output(f"echo {secret(3)}") != "[hookgate-masked:SERVICE_3_TOKEN]\n":
                sys.exit("the filter does not mask, so its speed means nothing")
        throughput(projects["100 files"])
        print()
        start_up(projects)


if __name__ == "__main__":
    main()
