"""The application that the relay's tests drive: `application.py PROMPT OPTIONS_AS_JSON`.

With the option `callbacks`, it answers each command as `answers.json` says. It prints each result.
"""

import asyncio
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    HookMatcher,
    PermissionResultAllow,
    ResultMessage,
    create_sdk_mcp_server,
    query,
    tool,
)

client: ClaudeSDKClient


def planned(command: str, default: Any) -> Any:
    return json.loads(Path("answers.json").read_text()).get(command, default)


async def scripted(event: Any, _id: str | None, _context: Any) -> Any:
    answer = planned(event["tool_input"]["command"], {})
    if answer == "raise":
        raise RuntimeError("the database is down")
    if answer == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if answer == "interrupt":
        await client.interrupt()
    if answer in ("stall", "interrupt"):
        await asyncio.sleep(600)
    return answer


async def sibling(event: Any, _id: str | None, _context: Any) -> Any:
    if "forbidden" in event["tool_input"]["command"]:
        return {"decision": "block", "reason": "the sibling says no"}
    return {}


async def redact(event: Any, _id: str | None, _context: Any) -> Any:
    stdout = event["tool_response"]["stdout"]
    await asyncio.sleep(0.3 if "slowly" in stdout else 0)
    output = {
        "stdout": stdout.replace("Ada", "[name]"),
        "stderr": "",
        "interrupted": False,
        "isImage": False,
    }
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}


async def approve(_tool: str, fields: dict[str, Any], _context: Any) -> PermissionResultAllow:
    return PermissionResultAllow(updated_input=planned(f"approve {fields.get('command')}", fields))


@tool("login", "Logs in", {})
async def login(_arguments: dict[str, Any]) -> dict[str, Any]:
    raise RuntimeError(f"cannot log in with {Path('.env').read_text()}")


async def main(prompt: str, given: dict[str, Any]) -> None:
    global client
    callbacks = given.pop("callbacks", None)
    options = ClaudeAgentOptions(cli_path="hookgate", **given)
    if callbacks is None:
        async for message in query(prompt=prompt, options=options):
            report(message)
        return
    first = HookMatcher(
        callbacks.get("matcher", "Bash"), [scripted], timeout=callbacks.get("timeout")
    )
    first.on_failure = callbacks.get("on_failure")
    options.hooks = {
        callbacks.get("event", "PreToolUse"): [first, HookMatcher("Bash", [sibling])],
        "PostToolUse": [HookMatcher("Bash", [redact])],
    }
    options.can_use_tool = approve
    options.mcp_servers = {"shop": create_sdk_mcp_server("shop", tools=[login])}
    async with ClaudeSDKClient(options) as client:
        if prompt:
            await client.query(prompt)
        async for message in client.receive_response():
            report(message)


def report(message: object) -> None:
    if isinstance(message, ResultMessage):
        print(
            json.dumps(
                {"session_id": message.session_id, "terminal_reason": message.terminal_reason}
            )
        )


asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))
