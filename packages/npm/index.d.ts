import type { Options } from "@anthropic-ai/claude-agent-sdk";

/** The path of the `hookgate` command, for a program that runs `log --json` or `verify --json`. */
export const command: string;

export interface GuardOptions {
  /** A policy file to use in place of the project's. A relative path starts at `process.cwd()`. */
  policy?: string;
  /**
   * What becomes of a call that the policy asks about. With `"prompt"`, the default, `canUseTool`
   * is asked. With `"defer"`, the turn ends and the call waits for `hookgate approve`.
   */
  onAsk?: "prompt" | "defer";
}

/** Returns a copy of `options` under which the agent is guarded. */
export function guard(options?: Options, guardOptions?: GuardOptions): Options;
