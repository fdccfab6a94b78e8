"""Reading and appending to a trail of 100,000 records beside one of 1,000,000.

Usage: python3 bench/trail.py [HOOKGATE]
"""

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = (100_000, 1_000_000)
COMMANDS = ("log", "log --json", "log --path test.log", "verify")
APPEND_ROUNDS = 300
MAX_MEGABYTES = 200
# Ten times the records may take this many times as long, and an append this many.
MAX_READ_GROWTH = 15
MAX_APPEND_GROWTH = 1.25
MODEL_ID = "toolu_MODEL"
INPUT = {"command": "cargo test --workspace 2>&1 | tee test.log", "description": "Run the tests"}


class Trail:
    """One session of `records` records, with Claude Code's transcript of it."""

    def __init__(self, hookgate: Path, home: Path, records: int) -> None:
        self.hookgate, self.home = hookgate, home
        self.env = {"HOME": str(home), "HOOKGATE_TRAIL": str(home / "trail")}
        self.project = home / "project"
        self.project.mkdir(parents=True)
        self.file = home / "trail" / "bench.jsonl"
        self.transcript = home / "transcript.jsonl"
        self.calls = 0
        output = {"stdout": "ok", "stderr": "", "interrupted": False}
        ran = {**self.call(MODEL_ID), "tool_response": output}
        self.hook("PreToolUse", self.call(MODEL_ID))
        self.hook("PostToolUse", ran)
        self.hook("PostToolBatch", {"tool_calls": [ran]})
        self.repeat(records)

    @staticmethod
    def call(call_id: str) -> dict[str, object]:
        return {"tool_use_id": call_id, "tool_name": "Bash", "tool_input": INPUT}

    def hook(self, event: str, fields: dict[str, object]) -> float:
        """Puts one event to `hookgate hook`, and gives the seconds that it took."""
        where = {"cwd": str(self.project), "transcript_path": str(self.transcript)}
        text = json.dumps({"hook_event_name": event, "session_id": "bench", **where, **fields})
        start = time.perf_counter()
        answer = subprocess.check_output(
            [self.hookgate, "hook"], input=text.encode(), env=self.env, cwd=self.project
        )
        elapsed = time.perf_counter() - start
        if json.loads(answer) != {}:
            sys.exit(f"the hook answered {answer!r}")
        return elapsed

    def repeat(self, records: int) -> None:
        """Chains copies of the one real call, as docs/trail-format.md specifies."""
        header, *lines = self.file.read_text().splitlines()
        middles = [line[line.index('"time":') : line.rindex(',"sum":')] for line in lines]
        attempt = {"type": "tool_use", "id": MODEL_ID, "name": "Bash", "input": INPUT}
        result = {"type": "tool_result", "tool_use_id": MODEL_ID, "content": "ok"}
        told = "".join(
            json.dumps({"type": role, "message": {"content": [block]}}) + "\n"
            for role, block in (("assistant", attempt), ("user", result))
        )
        line, seq = header, 1
        with self.file.open("w") as trail, self.transcript.open("w") as transcript:
            print(header, file=trail)
            while seq < records:
                self.calls += 1
                call_id = f"toolu_01{sha256(str(seq))[:22]}"
                transcript.write(told.replace(MODEL_ID, call_id))
                for middle in middles:
                    seq += 1
                    body = f'{{"v":1,"seq":{seq},"prev":"{sha256(line)}",{middle}'
                    body = body.replace(MODEL_ID, call_id)
                    line = f'{body},"sum":"{sha256(body)[:16]}"}}'
                    print(line, file=trail)

    def read(self, command: str) -> tuple[float, float]:
        """The seconds and the megabytes that `command` takes."""
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            arguments = [str(self.hookgate), *command.split()]
            child = subprocess.Popen(arguments, stdout=output, env=self.env, cwd=self.project)
            _, status, usage = os.wait4(child.pid, 0)
            elapsed = time.perf_counter() - start
            output.seek(0)
            rows = sum(b"succeeded" in line for line in output)
        if status != 0 or (command != "verify" and rows != self.calls):
            sys.exit(f"`{command}` ended with status {status} and {rows} of {self.calls} calls")
        return elapsed, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hookgate", nargs="?", type=Path, default="target/release/hookgate")
    hookgate = parser.parse_args().hookgate.resolve()
    missed = []
    with tempfile.TemporaryDirectory() as root:
        trails = [Trail(hookgate, Path(root) / str(size), size) for size in SIZES]
        print(f"| Records | {SIZES[0]:,} | {SIZES[1]:,} | Growth |\n|---|---|---|---|")
        megabytes = [f"{trail.file.stat().st_size / 1e6:.0f} MB" for trail in trails]
        print(f"| The file | {' | '.join(megabytes)} | |")
        for command in COMMANDS:
            costs = [min(trail.read(command) for _ in range(2)) for trail in trails]
            growth = costs[1][0] / costs[0][0]
            cells = " | ".join(f"{seconds:.2f} s, {memory:.0f} MB" for seconds, memory in costs)
            print(f"| `{command}` | {cells} | {growth:.1f} times |", flush=True)
            if growth > MAX_READ_GROWTH or costs[1][1] > MAX_MEGABYTES:
                missed.append(command)
        rounds = [
            [trail.hook("PreToolUse", trail.call(f"toolu_{number}")) for trail in trails]
            for number in range(APPEND_ROUNDS)
        ]
        short, long = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
        print(f"| One `hook` | {short:.2f} ms | {long:.2f} ms | {long / short:.2f} times |")
        if long / short > MAX_APPEND_GROWTH:
            missed.append("hook")
    if missed:
        sys.exit(f"past its target: {', '.join(missed)}")


if __name__ == "__main__":
    main()
