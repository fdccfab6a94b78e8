"""Write the linker script that gathers the functions which a hook and the shell filter run.

Plays an ordinary session under callgrind, and lists functions by how many of its processes ran
them. The commands in the events are data: only `echo` is run, behind the filter.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

SECRET = "made-up-4Rw7nBe20Ts"
COMMANDS = [
    "ls -la",
    "git diff --stat && git log --oneline | head -5",
    "cd lib; npm test 2>&1 | tail -30",
    'grep -rn "TODO" lib > /dev/null || echo "none in $PWD"',
    "python3 -m pytest -q tests/*.py",
]
# The C runtime's entry has no section of its own, and callgrind's processor no SHA instructions.
UNSEEN = ["*crt*.o(.text)", "*(.text*._ZN4sha2*)"]
HEADING = "/* Written by `make link-order`. build.rs says what it is for. */"


def events(project: Path) -> Iterator[dict[str, object]]:
    file = str(project / "lib/main.py")
    shown = {"stdout": f"ok\n{SECRET}\n", "stderr": "", "interrupted": False}
    read = {"type": "text", "file": {"filePath": file, "content": "pass\n"}}
    calls: list[tuple[str, object, object]] = [
        *(("Bash", {"command": command}, shown) for command in COMMANDS),
        ("Read", {"file_path": file}, read),
        ("Edit", {"file_path": file, "old_string": "a", "new_string": "b"}, {"filePath": file}),
        ("Write", {"file_path": file, "content": "pass\n"}, {"filePath": file}),
        ("Grep", {"pattern": "main"}, {"mode": "files_with_matches", "filenames": [file]}),
    ]
    yield {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the tests"}
    for number, (tool, given, response) in enumerate(calls):
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"toolu_{number}"}
        yield {"hook_event_name": "PreToolUse", **call}
        yield {"hook_event_name": "PostToolUse", **call, "tool_response": response}
    yield {"hook_event_name": "PostToolBatch", "tool_calls": [{**call, "tool_response": "ok"}]}
    yield {"hook_event_name": "Stop", "stop_hook_active": False}


def play(hookgate: Path, home: Path) -> Iterator[set[str]]:
    """The symbols that each process ran."""
    project = home / "project"
    (project / "lib").mkdir(parents=True)
    (project / "lib/main.py").write_text("pass\n")
    (project / ".env").write_text(f"API_TOKEN={SECRET}\n")
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "CLAUDE_PROJECT_DIR": str(project)}

    def run(*command: str | Path, stdin: str = "") -> None:
        subprocess.check_output(command, cwd=project, env=env, input=stdin, text=True)

    def trace(argument: str, stdin: str = "") -> set[str]:
        profile = home / "profile"
        options = ["--demangle=no", "--compress-strings=no", f"--callgrind-out-file={profile}"]
        run("valgrind", "--quiet", "--tool=callgrind", *options, hookgate, argument, stdin=stdin)
        return set(re.findall(r"^fn=([^'\n]+)", profile.read_text(), re.MULTILINE))

    run(hookgate, "init")
    session = {"session_id": "s", "transcript_path": str(home / "s.jsonl"), "cwd": str(project)}
    for event in events(project):
        yield trace("hook", json.dumps(session | event))
    for _command in COMMANDS:
        yield trace(f"eval 'echo {SECRET}' && pwd -P >| /dev/null")


def pattern(symbol: str) -> str:
    """`symbol` with wildcards for the hashes that differ from build to build."""
    return re.sub(r"(?<=17h)[0-9a-f]{16}E.*|(?<=Cs)[0-9A-Za-z]{10,11}(?=_)|\.\d+$", "*", symbol)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hookgate", type=Path, help="a release build that has its symbols")
    parser.add_argument("script", type=Path, help="the file to write")
    args = parser.parse_args()
    listing = ["nm", "--defined-only", "--format=just-symbols", args.hookgate]
    own = set(subprocess.check_output(listing, text=True).split())
    runs: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as home:
        for symbols in play(args.hookgate.resolve(), Path(home)):
            runs.update({pattern(symbol) for symbol in symbols & own})
    ordered = sorted(runs, key=lambda name: (-runs[name], name))
    lines = [
        HEADING,
        "SECTIONS { .text.hot : {",
        *UNSEEN,
        *(f"*(.text*.{name})" for name in ordered),
    ]
    args.script.write_text("\n".join([*lines, "} } INSERT BEFORE .text;\n"]))


if __name__ == "__main__":
    main()
