"""What undo costs: in time beside `git status` and `du -s`, and in space.

Usage: python3 bench/undo.py [HOOKGATE] [PART...]

The parts are `tracked`, `ignored`, `waiting` and `database`. With none, all are run.
"""

import contextlib
import functools
import json
import os
import sqlite3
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
MEGABYTE = 1_000_000


class Project:
    """A repository with some unsaved work, and two homes: one has undo and confinement off."""

    def __init__(self, root: Path, hookgate: str, tracked: int) -> None:
        self.root = root / "project"
        self.hookgate = hookgate
        self.homes = {"on": root / "on", "off": root / "off"}
        self.homes["on"].mkdir()
        write(self.homes["off"] / ".config/hookgate/hookgate.toml", SWITCHED_OFF)
        write(self.root / ".gitignore", "data/\n")
        self.add_files(".", tracked)
        author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
        commit = [*author, "-c", "gc.auto=0", "commit", "-qm", "a"]
        for arguments in (["init"], ["add", "."], commit):
            self.run("on", ["git", *arguments])
        for number in range(UNSAVED):
            write(self.root / f"draft-{number}.md", "words\n" * number)

    def add_files(self, directory: str, count: int) -> None:
        for number in range(count):
            name = f"module-{number // 500}/part-{number // 10}/{number}.rs"
            write(self.root / directory / name, f"// {number % 1000}\n")

    def run(self, home: str, command: list[str], stdin: str = "") -> None:
        env = {"PATH": os.environ["PATH"], "HOME": str(self.homes[home]), "SHELL": "bash"}
        subprocess.run(
            command, cwd=self.root, env=env, input=stdin, text=True, check=True, capture_output=True
        )

    def hook(self, home: str, name: str, command: str, call: str) -> None:
        event = {
            "hook_event_name": name,
            "session_id": "bench",
            "cwd": str(self.root),
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": call,
            "tool_response": {"stdout": "", "stderr": "", "interrupted": False},
        }
        self.run(home, [self.hookgate, "hook"], json.dumps(event))

    def call(self, home: str, command: str, work: Callable[[], None] = lambda: None) -> None:
        """The hooks before and after a call, with `work` in place of its command."""
        call = f"toolu_{time.time_ns()}"
        self.hook(home, "PreToolUse", command, call)
        work()
        self.hook(home, "PostToolUse", command, call)

    def wait_for_background(self) -> None:
        mark = f"HOME={self.homes['on']}\0".encode()
        while any(is_background_job(process, mark) for process in Path("/proc").iterdir()):
            time.sleep(0.05)

    def settle(self) -> None:
        """Takes the first snapshot, and lets all copying end."""
        for _ in range(3):
            self.call("on", "make")
            self.wait_for_background()

    def stored_bytes(self) -> int:
        self.wait_for_background()
        store = self.homes["on"] / ".local/state/hookgate/state/undo"
        return sum(file.stat().st_size for file in store.rglob("*") if file.is_file())


def is_background_job(process: Path, mark: bytes) -> bool:
    try:
        is_job = (process / "cmdline").read_bytes().endswith(b"undo\0--background\0")
        return is_job and mark in (process / "environ").read_bytes()
    except OSError:
        return False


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


def idle_script(project: Project, title: str, baseline: list[str], rounds: int) -> None:
    """What undo adds to the two hooks of a script that changes nothing."""
    project.settle()
    cases: list[Callable[[], None]] = [
        lambda: project.run("on", baseline),
        lambda: project.call("on", "make"),
        lambda: project.call("off", "make"),
    ]
    base, with_undo, without = medians(cases, rounds)
    cost = with_undo - without
    print(
        f"{title}: `{' '.join(baseline)}` {base:.1f} ms; undo adds {cost:.1f} ms, which is "
        f"{cost / base:.2f} times that (target 3); both hooks in all {with_undo / base:.2f} times"
    )


def tracked(new_project: Callable[[int], Project]) -> None:
    for files, rounds in ROUNDS.items():
        project = new_project(files)
        idle_script(project, f"{files:,} tracked files", ["git", "status"], rounds)
        read_only_call(project)


def read_only_call(project: Project) -> None:
    def through_prefix(home: str) -> None:
        prefix = [project.hookgate, "eval ls && pwd -P >| /dev/null"]
        project.call(home, "ls", lambda: project.run(home, prefix))

    # In rounds of their own, since whatever follows a walk of the whole tree finds cold caches.
    guarded, bare = medians(
        [lambda: through_prefix("on"), lambda: through_prefix("off")], READ_ROUNDS
    )
    print(f"  a read-only call pays {guarded - bare:.2f} ms for undo and confinement (target 1)")


def ignored(new_project: Callable[[int], Project]) -> None:
    project = new_project(10)
    project.add_files("data", 100_000)
    idle_script(project, "100,000 ignored files", ["du", "-s", "."], ROUNDS[100_000])


def waiting(new_project: Callable[[int], Project]) -> None:
    """From a cold start, while the copying goes on in the background."""
    project = new_project(10)
    (project.root / "data").mkdir()
    block = os.urandom(MEGABYTE)
    for number in range(2_000):
        # Each file has other bytes, so that none is stored as a duplicate of another.
        shifted = bytes((byte + number) % 256 for byte in range(256))
        turned = bytes(byte ^ (number // 256) for byte in shifted)
        (project.root / f"data/{number}.bin").write_bytes(block.translate(turned))
    without = max(milliseconds(lambda: project.call("off", "make")) for _ in range(3))
    longest = max(milliseconds(lambda: project.call("on", "make")) for _ in range(20))
    print(
        f"2 GB of ignored data: the longest of 20 calls waits {longest - without:.0f} ms "
        f"(target 500); the store ends at {project.stored_bytes() / MEGABYTE:.0f} MB"
    )


def database(new_project: Callable[[int], Project]) -> None:
    project = new_project(10)
    (project.root / "data").mkdir()

    def insert(rows: int) -> None:
        with contextlib.closing(sqlite3.connect(project.root / "data/app.db")) as db, db:
            db.execute("create table if not exists t(a)")
            db.executemany("insert into t values (randomblob(1000))", [()] * rows)

    insert(100_000)
    project.settle()
    before = project.stored_bytes()
    for _ in range(50):
        project.call("on", "make", lambda: insert(1))
        # So that every version is copied.
        project.wait_for_background()
    added = (project.stored_bytes() - before) / MEGABYTE
    print(
        f"50 inserts into a database of {before / MEGABYTE:.0f} MB add {added:.1f} MB (target 20)"
    )


PARTS = {"tracked": tracked, "ignored": ignored, "waiting": waiting, "database": database}


def main() -> None:
    hookgate = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "target/release/hookgate"
    for part in sys.argv[2:] or PARTS:
        # With a home in the temp directory, confinement would have to list all of that.
        with tempfile.TemporaryDirectory(dir=ROOT / "target") as scratch:
            PARTS[part](functools.partial(project_in, Path(scratch), hookgate))


def project_in(scratch: Path, hookgate: Path, files: int) -> Project:
    return Project(Path(tempfile.mkdtemp(dir=scratch)), str(hookgate.resolve()), files)


if __name__ == "__main__":
    main()
