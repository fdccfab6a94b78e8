"""An agent that is guarded by the package: `packaged.py PROMPT`.

It prints each call's verdict and the head of the trail, as a program reads them.
"""

import asyncio
import json
import subprocess
import sys

import hookgate
from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query


def read(*arguments: str) -> str:
    command = [hookgate.COMMAND, *arguments, "--json"]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def report(session: str) -> None:
    calls = [json.loads(line) for line in read("log", "--session", session).splitlines()]
    verdicts = [[call["decision"], call["rule"], call["outcome"]] for call in calls]
    head = json.loads(read("verify", "--session", session))["sessions"][0]["head"]
    print(json.dumps({"verdicts": verdicts, "head": head}))


async def main(prompt: str) -> None:
    options = ClaudeAgentOptions(allowed_tools=["Bash"])
    options = hookgate.guard(options, policy="ci.toml", on_ask="defer")
    session = ""
    async for message in query(prompt=prompt, options=options):
        if isinstance(message, ResultMessage):
            session = message.session_id
    report(session)


asyncio.run(main(sys.argv[1]))
