#!/usr/bin/env python3
"""Measure the precision and recall of masking on the labelled values in this directory.

Each `*.txt` file holds cases. A case is a scratch git project and what a script in it prints:

    === The name of the case
    --- ignored .env
    STRIPE_SECRET_KEY=<+sk_live_{alnum:24}+>
    PORT=<-3000->
    --- tracked README.md
    ...
    --- output
    ...

`<+ +>` marks a secret and `<- ->` a value that must stay readable. `{alnum:24}` stands for 24
characters of that alphabet, drawn with a fixed seed. The values are made up and model-labelled.

The script prints the case's output, each file with a label in it, and then each secret of a file
once more with no name beside it. A secret has leaked if it, or any generated part of it, is still
there after masking. Any other value is lost if one of its occurrences is gone.
"""

import argparse
import base64
import json
import os
import random
import re
import string
import subprocess
import tempfile
import uuid
from dataclasses import dataclass, field
from pathlib import Path

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "b64": ALNUM + "+/",
    "url": ALNUM + "-_",
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "digit": string.digits,
    "alpha": string.ascii_letters,
    "lower": string.ascii_lowercase + string.digits,
    "letter": string.ascii_lowercase,
    "upper": string.ascii_uppercase + string.digits,
    "b32": string.ascii_uppercase + "234567",
    "mixed": ALNUM + "!%^*-_+~",
}
TEMPLATE = re.compile(rf"\{{(uuid|jwt|(?:{'|'.join(ALPHABETS)}):\d+)\}}")
LABEL = re.compile(r"<\+(.+?)\+>|<-(.+?)->")
# A generated part that is shorter than this could be in the output by chance.
MIN_PART = 12


@dataclass
class Value:
    text: str
    is_secret: bool
    generated_parts: list[str]


@dataclass
class Case:
    name: str
    files: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    printed: str = ""
    values: list[Value] = field(default_factory=list)


def generate(template: str, chance: random.Random) -> str:
    if template == "uuid":
        return str(uuid.UUID(int=chance.getrandbits(128), version=4))
    if template == "jwt":
        claims = {"sub": generate("uuid", chance), "exp": 1900000000}
        parts = [json.dumps(part).encode() for part in ({"alg": "HS256", "typ": "JWT"}, claims)]
        parts.append(chance.randbytes(32))
        return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    alphabet, length = template.split(":")
    return "".join(chance.choices(ALPHABETS[alphabet], k=int(length)))


def expand(text: str, chance: random.Random) -> tuple[str, list[str]]:
    """Returns the text with its templates filled in, and what they were filled with."""
    pieces = TEMPLATE.split(text)
    pieces[1::2] = [generate(template, chance) for template in pieces[1::2]]
    return "".join(pieces), pieces[1::2]


def read_section(source: str, chance: random.Random) -> tuple[str, list[Value]]:
    values = []

    def take(label: re.Match[str]) -> str:
        text, parts = expand(label[1] or label[2], chance)
        values.append(Value(text, label[1] is not None, parts))
        return text

    text, _ = expand(LABEL.sub(take, source), chance)
    return text, values


def read_case(source: str, seed: int) -> Case:
    name, *sections = re.split(r"^--- (?=ignored |tracked |output$)", source, flags=re.MULTILINE)
    case = Case(name.strip())
    chance = random.Random(f"{seed} {case.name}")
    for section in sections:
        heading, body = section.split("\n", 1)
        kind, _, path = heading.partition(" ")
        text, values = read_section(body, chance)
        case.values += values
        if values:
            case.printed += text
        if kind != "output":
            case.files[path] = text
        if kind == "ignored":
            case.ignored.append(path)
            case.printed += "".join(f"got {it.text} back\n" for it in values if it.is_secret)
    return case


def masked(hookgate: Path, case: Case, home: Path) -> str:
    """What the model would get when a script prints the case's text."""
    project = home / "project"
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_PROJECT_DIR": str(project)}
    for name, text in ({".gitignore": "\n".join(case.ignored)} | case.files).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    git = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.invalid"]
    for arguments in ("init -q", "add -A", "commit -qm Start"):
        subprocess.run([*git, *arguments.split()], cwd=project, env=env, check=True)
    response = {"stdout": case.printed, "stderr": "", "interrupted": False, "isImage": False}
    event = {
        "hook_event_name": "PostToolUse",
        "session_id": "bench",
        "cwd": str(project),
        "tool_name": "Bash",
        "tool_input": {"command": "sh report.sh"},
        "tool_use_id": "toolu_bench",
        "tool_response": response,
    }
    answer = subprocess.check_output(
        [hookgate, "hook"], input=json.dumps(event), cwd=project, env=env, text=True
    )
    specific = json.loads(answer or "{}").get("hookSpecificOutput", {})
    return str(specific.get("updatedToolOutput", response)["stdout"])


def is_hidden(value: Value, printed: str, seen: str) -> bool:
    if not value.is_secret:
        return seen.count(value.text) < printed.count(value.text)
    long_parts = [part for part in value.generated_parts if len(part) >= MIN_PART]
    return not any(text in seen for text in [value.text, *long_parts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("hookgate", type=Path)
    parser.add_argument("files", type=Path, nargs="*", help="by default, all in this directory")
    parser.add_argument("--seed", type=int, default=0, help="draws other generated values")
    args = parser.parse_args()
    files = args.files or sorted(Path(__file__).parent.glob("*.txt"))
    sources = [it for file in files for it in re.split(r"(?m)^=== ", file.read_text())[1:]]
    hidden_secrets = leaked = shown_others = lost = 0
    for case in (read_case(source, args.seed) for source in sources):
        with tempfile.TemporaryDirectory() as home:
            seen = masked(args.hookgate.resolve(), case, Path(home).resolve())
        for value in case.values:
            hidden = is_hidden(value, case.printed, seen)
            if value.is_secret and hidden:
                hidden_secrets += 1
            elif value.is_secret:
                leaked += 1
                print(f"leaked: {case.name}: {value.text}")
            elif hidden:
                lost += 1
                print(f"lost: {case.name}: {value.text}")
            else:
                shown_others += 1
    secrets = hidden_secrets + leaked
    precision = hidden_secrets / (hidden_secrets + lost)
    print("| Secrets | Leaked | Other values | Masked wrongly | Precision | Recall |")
    print("|---|---|---|---|---|---|")
    counts = f"{secrets} | {leaked} | {shown_others + lost} | {lost}"
    print(f"| {counts} | {precision:.1%} | {hidden_secrets / secrets:.1%} |")


if __name__ == "__main__":
    main()
