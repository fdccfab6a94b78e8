"""What an undo point costs, beside `git status`, and what a read-only call pays.

Usage: python3 bench/undo.py [HOOKGATE]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = {1_000: 101, 100_000: 15}
READ_ROUNDS = 301
UNSAVED = 20
SWITCHED_OFF = "version = 1\nundo = false\nconfine = false\n"


class Project:
    """A repository with some unsaved work, and two homes: one has undo and confinement off."""

    def __init__(self, root: Path, hookgate: str, files: int) -> None:
        self.root = root / f"project-{files}"
        self.hookgate = hookgate
        self.homes = {"on": root / f"on-{files}", "off": root / f"off-{files}"}
        self.homes["on"].mkdir()
        write(self.homes["off"] / ".config/hookgate/hookgate.toml", SWITCHED_OFF)
        for number in range(files):
            write(self.root / f"module-{number // 500}/part-{number // 10}/{number}.rs", "")
        author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
        for arguments in (
            ["init"],
            ["add", "."],
            [*author, "-c", "gc.auto=0", "commit", "-m", "a"],
        ):
            self.run("on", ["git", *arguments])
        for number in range(UNSAVED):
            write(self.root / f"draft-{number}.md", "words\n" * number)

    def run(self, home: str, command: list[str], stdin: str = "") -> None:
        env = {"PATH": os.environ["PATH"], "HOME": str(self.homes[home]), "SHELL": "bash"}
        subprocess.run(
            command, cwd=self.root, env=env, input=stdin, text=True, check=True, capture_output=True
        )

    def hook(self, home: str, command: str) -> None:
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": "bench",
            "cwd": str(self.root),
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": f"toolu_{time.time_ns()}",
        }
        self.run(home, [self.hookgate, "hook"], json.dumps(event))

    def read_only_call(self, home: str) -> None:
        self.hook(home, "ls")
        self.run(home, [self.hookgate, "eval ls && pwd -P >| /dev/null"])


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def milliseconds(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def medians(cases: Sequence[Callable[[], None]], rounds: int) -> list[float]:
    """The cases take turns, so that a busy moment costs each the same."""
    samples = [[milliseconds(case) for case in cases] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def row(project: Project, files: int) -> str:
    cases: list[Callable[[], None]] = [
        lambda: project.run("on", ["git", "status"]),
        lambda: project.hook("on", "make"),
        lambda: project.hook("off", "make"),
    ]
    status, point, no_point = medians(cases, ROUNDS[files])
    # In rounds of their own, since whatever follows a walk of the whole tree finds cold caches.
    reads = [lambda: project.read_only_call("on"), lambda: project.read_only_call("off")]
    read, bare_read = medians(reads, READ_ROUNDS)
    cost = point - no_point
    return (
        f"| {files:,} | {status:.1f} ms | {cost:.1f} ms | {cost / status:.2f} "
        f"| {read - bare_read:.2f} ms |"
    )


def main() -> None:
    hookgate = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "target/release/hookgate"
    print("| Files | `git status` | A point with nothing new | Ratio | A read-only call pays |")
    print("|---|---|---|---|---|")
    # With a home in the temp directory, confinement would have to list all of that.
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as scratch:
        for files in ROUNDS:
            print(row(Project(Path(scratch), str(hookgate.resolve()), files), files))


if __name__ == "__main__":
    main()
