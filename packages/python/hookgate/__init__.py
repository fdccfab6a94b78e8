"""Guards an agent on the Claude Agent SDK with hookgate's policy, masking, undo and trail.

    options = hookgate.guard(ClaudeAgentOptions(...), policy="ci.toml", on_ask="defer")

The guard itself is the `hookgate` command in this package, which the SDK then starts in place of
Claude Code.
"""

from __future__ import annotations

import dataclasses
import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from claude_agent_sdk import ClaudeAgentOptions

__all__ = ["COMMAND", "guard"]

COMMAND = str(Path(__file__).absolute().parent / "bin" / "hookgate")
"""The path of the `hookgate` command, for a program that runs `log --json` or `verify --json`."""


def guard(
    options: ClaudeAgentOptions,
    *,
    policy: str | os.PathLike[str] | None = None,
    on_ask: Literal["prompt", "defer"] | None = None,
) -> ClaudeAgentOptions:
    """Returns a copy of `options` under which the agent is guarded.

    Args:
        options: The application's own options, which are not changed.
        policy: A policy file to use in place of the project's. A relative path starts at this
            process's working directory.
        on_ask: What becomes of a call that the policy asks about. With "prompt", the default,
            `can_use_tool` is asked. With "defer", the turn ends and the call waits for
            `hookgate approve`.
    """
    env = dict(options.env)
    claude = _claude_for(options)
    if claude is not None:
        env["HOOKGATE_CLAUDE"] = claude
    if policy is not None:
        env["HOOKGATE_POLICY"] = os.path.abspath(policy)
    if on_ask is not None:
        env["HOOKGATE_ON_ASK"] = on_ask
    return dataclasses.replace(options, cli_path=COMMAND, env=env)


def _claude_for(options: ClaudeAgentOptions) -> str | None:
    """The Claude Code that the SDK would start, or None to leave the choice to the command."""
    if options.cli_path and Path(options.cli_path).name != "hookgate":
        return os.fspath(options.cli_path)
    if options.env.get("HOOKGATE_CLAUDE") or os.environ.get("HOOKGATE_CLAUDE"):
        return None
    sdk = find_spec("claude_agent_sdk")
    if sdk is None or sdk.origin is None:
        return None
    bundled = Path(sdk.origin).parent / "_bundled" / "claude"
    return str(bundled) if bundled.is_file() else None
