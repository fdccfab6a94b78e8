#!/usr/bin/env python3
"""Time the hooks of one call in a new session and in a long one, with rules that remember.

The calls take turns: tests, a push, a fetch and a refund. Each is three `hookgate hook` processes.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

CALLS = 10_000
# How many calls are timed in each session. The sessions take turns, so that they share any noise.
WINDOW = 200
FILES = 200
POLICY = """version = 1
[[rule]]
id = "test-before-push"
run = ["git push"]
unless.after = { run = ["cargo test"], unchanged = true }
decision = "deny"
[[rule]]
id = "web-then-mail"
tool = ["mcp__mail__send"]
when.after = { tool = ["WebFetch"] }
decision = "deny"
[[rule]]
id = "few-refunds"
tool = ["mcp__shop__refund"]
allowance = 1000000
decision = "deny"
"""
TURNS: list[tuple[str, dict[str, object]]] = [
    ("Bash", {"command": "cargo test"}),
    ("Bash", {"command": "git push"}),
    ("WebFetch", {"url": "https://example.com"}),
    ("mcp__shop__refund", {"amount": 5}),
]


def hook(hookgate: Path, project: Path, name: str, fields: dict[str, object]) -> str:
    event = {"hook_event_name": name, "session_id": "s", "cwd": str(project), **fields}
    env = {"PATH": os.environ["PATH"], "HOME": str(project.parent)}
    return subprocess.check_output(
        [hookgate, "hook"], cwd=project, env=env, input=json.dumps(event), text=True
    )


def new_project(home: Path, policy: str) -> Path:
    project = home / "project"
    project.mkdir(parents=True)
    (project / "hookgate.toml").write_text(policy)
    for number in range(FILES):
        (project / f"{number}.rs").write_text("fn main() {}\n")
    return project


def time_call(hookgate: Path, project: Path, number: int) -> float:
    """The time of the three hooks, in seconds."""
    tool, tool_input = TURNS[number % len(TURNS)]
    call: dict[str, object] = {
        "tool_name": tool,
        "tool_input": tool_input,
        "tool_use_id": f"t{number}",
    }
    result = {**call, "tool_response": {"stdout": ""}}
    start = time.perf_counter()
    answer = hook(hookgate, project, "PreToolUse", call)
    hook(hookgate, project, "PostToolUse", result)
    hook(hookgate, project, "PostToolBatch", {"tool_calls": [result]})
    elapsed = time.perf_counter() - start
    if "permissionDecision" in answer:
        raise SystemExit(f"call {number} was stopped: {answer}")
    return elapsed


def check_memory(hookgate: Path, project: Path) -> None:
    """Rules that had forgotten everything would be fast for nothing."""
    mail: dict[str, object] = {
        "tool_name": "mcp__mail__send",
        "tool_input": {},
        "tool_use_id": "last",
    }
    if "web-then-mail" not in hook(hookgate, project, "PreToolUse", mail):
        raise SystemExit("the session's fetches were forgotten")


def typical_ms(times: list[float]) -> float:
    """The mean over the kinds of call, of the median time of each."""
    kinds = range(len(TURNS))
    return 1000 * statistics.mean(statistics.median(times[kind :: len(TURNS)]) for kind in kinds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hookgate", type=lambda path: Path(path).absolute())
    parser.add_argument("--calls", type=int, default=CALLS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        long = new_project(Path(scratch, "long"), POLICY)
        for number in range(args.calls):
            time_call(args.hookgate, long, number)
        # Each session's project, and the number of its next call.
        sessions = {
            "A new session, with no rule that remembers": (
                new_project(Path(scratch, "plain"), "version = 1\n"),
                0,
            ),
            "A new session, with three": (new_project(Path(scratch, "new"), POLICY), 0),
            f"After {args.calls:,} calls, with three": (long, args.calls),
        }
        times: dict[str, list[float]] = {name: [] for name in sessions}
        for number in range(WINDOW):
            for name, (project, first) in sessions.items():
                times[name].append(time_call(args.hookgate, project, first + number))
        check_memory(args.hookgate, long)
    print("| The hooks of one call | ms |\n|---|---|")
    for name, timed in times.items():
        print(f"| {name} | {typical_ms(timed):.1f} |")
    print()


if __name__ == "__main__":
    main()
