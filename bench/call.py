#!/usr/bin/env python3
"""Time one whole Bash call on the real Claude Code, bare and guarded, and print Markdown.

A scripted model on loopback asks for one command after another. A call's time is that from one of
its requests to the next. The set-ups take turns within each round, each with a scratch home.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from subprocess import PIPE
from typing import ClassVar

ROUNDS = 9
CALLS = 40
# The first calls of a session also start its shell.
WARM_UP = 5
SECRET = "made-up-8Zq2vLx91Kd"
TRUSTING = ["--allowedTools=Bash", "--permission-mode=default"]
STREAMS = ["--output-format=stream-json", "--input-format=stream-json", "--verbose"]
CALL_EVENTS = ["PreToolUse", "PostToolUse", "PostToolBatch"]
IDLE_PREFIX = "a prefix that does nothing"
IDLE_HOOKS = "and three hooks that do nothing"
IDLE_CALLBACKS = "and three callbacks that do nothing"
MANY_FILES = "after `init`, with 400 `.env` files"
UNGUARDED = ["bare", IDLE_PREFIX, IDLE_HOOKS, IDLE_CALLBACKS]
SETUPS = [*UNGUARDED, "after `init`", MANY_FILES, "`run`", "the relay"]
# The build is as short as one can be, so that the guard's share of it shows.
COMMANDS = {"A read-only command": "ls src | wc -l", "A build": "make --silent"}


class Model(BaseHTTPRequestHandler):
    """Answers the first requests of a session with a call each. The last prints a secret."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    times: ClassVar[list[float]] = []
    last: ClassVar[bytes] = b""
    shell_command: ClassVar[str] = ""

    def do_POST(self) -> None:
        Model.last = self.rfile.read(int(self.headers["content-length"]))
        if b'"name":"Bash"' in Model.last:
            Model.times.append(time.perf_counter())
        count = len(Model.times)
        command = "cat notes.txt" if count == CALLS else f"{Model.shell_command}; echo {count}"
        body = reply(command if 0 < count <= CALLS else None)
        head = f"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: {len(body)}"
        self.wfile.write(f"{head}\r\n\r\n{body}".encode())

    def log_message(self, *_: object) -> None:
        pass


def reply(command: str | None) -> str:
    name = uuid.uuid4().hex
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{name}",
        "role": "assistant",
        "model": "m",
        "content": [],
        "usage": usage,
    }
    if command:
        block = {"type": "tool_use", "id": f"toolu_{name}", "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    end = {"stop_reason": "tool_use" if command else "end_turn"}
    events: dict[str, dict[str, object]] = {
        "message_start": {"message": message},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": end, "usage": usage},
        "message_stop": {},
    }
    return "".join(
        f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"
        for kind, data in events.items()
    )


def frames(events: list[str]) -> str:
    """What an SDK sends for one prompt, when its application has a callback for each event."""
    hooks = {event: [{"hookCallbackIds": [event]}] for event in events}
    request = {"subtype": "initialize", "hooks": hooks}
    start = {"type": "control_request", "request_id": "1", "request": request}
    prompt = {"type": "user", "message": {"role": "user", "content": "Work"}}
    return f"{json.dumps(start)}\n{json.dumps(prompt)}\n"


def converse(program: Path, events: list[str], project: Path, env: dict[str, str]) -> None:
    """Sends one prompt as an SDK does, and answers each callback at once with no opinion."""
    command = [str(program), *STREAMS, *TRUSTING]
    with subprocess.Popen(command, cwd=project, env=env, stdin=PIPE, stdout=PIPE) as agent:
        assert agent.stdin
        assert agent.stdout
        os.write(agent.stdin.fileno(), frames(events).encode())
        for frame in map(json.loads, agent.stdout):
            if frame["type"] == "result":
                agent.stdin.close()
            elif frame["type"] == "control_request":
                answer = {"subtype": "success", "request_id": frame["request_id"], "response": {}}
                line = json.dumps({"type": "control_response", "response": answer})
                os.write(agent.stdin.fileno(), f"{line}\n".encode())
    if agent.returncode:
        raise subprocess.CalledProcessError(agent.returncode, command)


def idle_settings(setup: str) -> str:
    """What any guard of this shape costs before it has done anything."""
    events = CALL_EVENTS if setup == IDLE_HOOKS else []
    hooks = [{"hooks": [{"type": "command", "command": "/bin/true", "args": ["hook"]}]}]
    prefix = {"CLAUDE_CODE_SHELL_PREFIX": "/bin/bash -c"}
    return json.dumps({"env": prefix, "hooks": dict.fromkeys(events, hooks)})


def session(setup: str, hookgate: Path, claude: Path, url: str) -> float:
    """The median time of a call, in seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        project, home, temp = (Path(scratch, name) for name in ("project", "home", "tmp"))
        for directory in (project / "src", home, temp):
            directory.mkdir(parents=True)
        (project / ".env").write_text(f"DB_PASSWORD={SECRET}\n")
        (project / "Makefile").write_text("all:\n\tmkdir -p out && echo $$$$ > out/app\n")
        (project / ".gitignore").write_text(".env\nout\n")
        (project / "notes.txt").write_text(f"The password is {SECRET}\n")
        env = {
            "PATH": f"{hookgate.parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(home),
            "TMPDIR": str(temp),
            "CLAUDE_CODE_TMPDIR": str(temp),
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "HOOKGATE_CLAUDE": str(claude),
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

        def run(*command: str | Path) -> None:
            subprocess.check_output(command, cwd=project, env=env, input=b"")

        run("git", "-c", "init.defaultBranch=main", "init", "--quiet")
        run("git", "add", "Makefile", ".gitignore")
        run("git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-qm1")
        for number in range(400 if setup == MANY_FILES else 0):
            (service := project / "services" / f"{number}").mkdir(parents=True)
            (service / ".env").write_text(f"TOKEN_{number}=made-up-{number * 7919:x}-Zq2vLx\n")
        if setup.startswith("after `init`"):
            run(hookgate, "init")
        elif setup in (IDLE_PREFIX, IDLE_HOOKS, IDLE_CALLBACKS):
            (project / ".claude").mkdir()
            (project / ".claude/settings.json").write_text(idle_settings(setup))
        Model.times.clear()
        if setup == "`run`":
            run(hookgate, "run", "--json", "Work", "--", *TRUSTING)
        else:
            events = CALL_EVENTS if setup == IDLE_CALLBACKS else []
            converse(hookgate if setup == "the relay" else claude, events, project, env)
    # A set-up that ran nothing, or guarded nothing, would be fast for nothing.
    expected = SECRET if setup in UNGUARDED else "[hookgate-masked:DB_PASSWORD]"
    if f"The password is {expected}".encode() not in Model.last:
        raise SystemExit(f"{setup}: the last call's output was not `{expected}`")
    return statistics.median(b - a for a, b in itertools.pairwise(Model.times[WARM_UP:]))


def report(title: str, rounds: list[list[float]]) -> None:
    print(f"| {title} | ms | to the bare CLI |\n|---|---|---|")
    for index, setup in enumerate(SETUPS):
        seconds = statistics.median(times[index] for times in rounds)
        ratio = statistics.median(times[index] / times[0] for times in rounds)
        print(f"| {setup} | {seconds * 1000:.1f} | {ratio:.2f} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("hookgate", "claude"):
        parser.add_argument(name, type=lambda path: Path(path).absolute())
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    args = parser.parse_args()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    for title, command in COMMANDS.items():
        Model.shell_command = command
        rounds = [
            [session(setup, args.hookgate, args.claude, url) for setup in SETUPS]
            for _ in range(args.rounds)
        ]
        report(title, rounds)


if __name__ == "__main__":
    main()
