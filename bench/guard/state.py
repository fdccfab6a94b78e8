#!/usr/bin/env python3
"""Time `hookgate hook` on calls that need a repository's state, beside `git status`.

    state.py PATH/TO/hookgate

The calls are only written to the hook's stdin. None is executed.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = (1_000, 100_000)
FILES_PER_DIRECTORY = 100
ROUNDS = 9
# The first needs no state, and shows what the hook costs by itself.
COMMANDS = ("git log", "git reset --hard", "rm -rf src", "git clean -fd")


def milliseconds(argv: list[str], project: Path, env: dict[str, str], stdin: str = "") -> float:
    """The median time of a process."""
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        subprocess.run(
            argv, input=stdin, cwd=project, env=env, text=True, capture_output=True, check=True
        )
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def fill(project: Path, files: int, env: dict[str, str]) -> None:
    """Commit `files` files, and change one."""
    for index in range(files):
        path = project / f"src/{index // FILES_PER_DIRECTORY}/{index}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("text\n")
    # Git reads again each file that is as young as the index.
    time.sleep(1)
    user = ["-c", "user.name=Dev", "-c", "user.email=dev@example.invalid", "-c", "gc.auto=0"]
    for args in ("init -q", "add -A", "commit -qm Start"):
        subprocess.run(["git", *user, *args.split()], cwd=project, env=env, check=True)
    (project / "src/0/0.txt").write_text("changed\n")


def main() -> None:
    hook = [str(Path(sys.argv[1]).resolve()), "hook"]
    print("| Files | Call | Hook, ms | `git status`, ms | Ratio |\n|---|---|---|---|---|")
    for files in SIZES:
        with tempfile.TemporaryDirectory() as home:
            project, env = Path(home, "project"), {"PATH": os.environ["PATH"], "HOME": home}
            fill(project, files, env)
            status = milliseconds(["git", "status"], project, env)
            for command in COMMANDS:
                event = {
                    "hook_event_name": "PreToolUse",
                    "session_id": "bench",
                    "transcript_path": f"{home}/transcript.jsonl",
                    "cwd": str(project),
                    "tool_name": "Bash",
                    "tool_input": {"command": command},
                    "tool_use_id": "toolu_bench",
                }
                took = milliseconds(hook, project, env, json.dumps(event))
                figures = f"{took:.1f} | {status:.1f} | {took / status:.2f}"
                print(f"| {files:,} | `{command}` | {figures} |")


if __name__ == "__main__":
    main()
