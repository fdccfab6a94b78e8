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

ROUNDS = {1_000: 101, 100_000: 11}
FILES_PER_DIRECTORY = 100
# The first needs no state, and shows what the hook costs by itself.
COMMANDS = ("git log", "git reset --hard", "rm -rf src", "git clean -fd")


def milliseconds(argv: list[str], stdin: str, project: Path, env: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(
        argv, input=stdin, cwd=project, env=env, text=True, capture_output=True, check=True
    )
    return (time.perf_counter() - start) * 1000


def event(command: str, project: Path) -> str:
    return json.dumps(
        {
            "hook_event_name": "PreToolUse",
            "session_id": "bench",
            "cwd": str(project),
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": "toolu_bench",
        }
    )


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
    print("| Files | Call | Hook, ms | `git status`, ms | Ratio | Less a stateless hook |")
    print("|---|---|---|---|---|---|")
    for files, rounds in ROUNDS.items():
        with tempfile.TemporaryDirectory() as home:
            project, env = Path(home, "project"), {"PATH": os.environ["PATH"], "HOME": home}
            fill(project, files, env)
            cases = [(["git", "status"], ""), *((hook, event(it, project)) for it in COMMANDS)]
            # The cases take turns, so that a busy moment costs each the same.
            samples = [[milliseconds(*case, project, env) for case in cases] for _ in range(rounds)]
            status, *hooks = map(statistics.median, zip(*samples, strict=True))
            for command, took in zip(COMMANDS, hooks, strict=True):
                ratios = f"{took / status:.2f} | {(took - hooks[0]) / status:.2f}"
                print(f"| {files:,} | `{command}` | {took:.1f} | {status:.1f} | {ratios} |")


if __name__ == "__main__":
    main()
