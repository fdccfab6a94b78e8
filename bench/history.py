#!/usr/bin/env python3
"""Time the hooks of one call early and late in a long session whose rules remember.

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
# How many calls are timed at each end of the session.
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


def session(hookgate: Path, policy: str, calls: int) -> list[float]:
    """The time of each call, in seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        project.mkdir()
        (project / "hookgate.toml").write_text(policy)
        for number in range(FILES):
            (project / f"{number}.rs").write_text("fn main() {}\n")
        times = []
        for number in range(calls):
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
            times.append(time.perf_counter() - start)
            if "permissionDecision" in answer:
                raise SystemExit(f"call {number} was stopped: {answer}")
        # Rules that had forgotten everything would be fast for nothing.
        mail: dict[str, object] = {
            "tool_name": "mcp__mail__send",
            "tool_input": {},
            "tool_use_id": "last",
        }
        if policy == POLICY and "web-then-mail" not in hook(hookgate, project, "PreToolUse", mail):
            raise SystemExit("the session's fetches were forgotten")
    return times


def typical_ms(times: list[float]) -> float:
    """The mean over the kinds of call, of the median time of each."""
    kinds = range(len(TURNS))
    return 1000 * statistics.mean(statistics.median(times[kind :: len(TURNS)]) for kind in kinds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hookgate", type=lambda path: Path(path).absolute())
    parser.add_argument("--calls", type=int, default=CALLS)
    args = parser.parse_args()
    plain = typical_ms(session(args.hookgate, "version = 1\n", WINDOW))
    times = session(args.hookgate, POLICY, args.calls)
    print("| The hooks of one call | ms |\n|---|---|")
    print(f"| With no rule that remembers | {plain:.1f} |")
    print(f"| With three, the first {WINDOW} calls | {typical_ms(times[:WINDOW]):.1f} |")
    print(f"| The last {WINDOW} of {args.calls:,} | {typical_ms(times[-WINDOW:]):.1f} |\n")


if __name__ == "__main__":
    main()
