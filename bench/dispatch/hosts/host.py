"""Host for the official Python SDK. See the host contract in ../README.md."""

import asyncio
import os
import sys

from claude_agent_sdk import AssistantMessage, ClaudeAgentOptions, ClaudeSDKClient, HookMatcher
from claude_agent_sdk.types import HookContext, HookInput, HookJSONOutput

cancelled = False


async def guard(event: HookInput, tool_use_id: str | None, context: HookContext) -> HookJSONOutput:
    global cancelled
    if event["hook_event_name"] != "PreToolUse":
        return {}
    path = event["tool_input"].get("file_path", "")
    if path == "/panic":
        raise RuntimeError("the hook failed")
    if path == "/slow":
        try:
            await asyncio.sleep(30)
        except asyncio.CancelledError:
            cancelled = True
            raise
    if path.endswith(".env") or (path == "/was-cancelled" and cancelled):
        return {
            "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": path,
            }
        }
    return {}


async def main() -> None:
    options = ClaudeAgentOptions(
        cli_path=os.environ.get("HOST_RELAY", sys.argv[1]),
        env={"HOOKGATE_CLAUDE": sys.argv[1]},
        hooks={"PreToolUse": [HookMatcher(hooks=[guard])]},
    )
    messages = 0
    async with ClaudeSDKClient(options) as client:
        await client.query("go")
        await asyncio.sleep(int(os.environ.get("HOST_READ_DELAY_S", 0)))
        async for message in client.receive_response():
            messages += isinstance(message, AssistantMessage)
    print(messages)


asyncio.run(main())
