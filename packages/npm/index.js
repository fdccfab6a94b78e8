// Guards an agent on the Claude Agent SDK. The guard itself is the `hookgate` command in this
// package, which the SDK then starts in place of Claude Code.

import { createRequire } from "node:module";
import { basename, join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath, URL } from "node:url";

const SDK = "@anthropic-ai/claude-agent-sdk";

export const command = fileURLToPath(new URL("bin/hookgate", import.meta.url));

/** @type {typeof import("./index.d.ts").guard} */
export function guard(options = {}, { policy, onAsk, ...unknown } = {}) {
  const [misspelt] = Object.keys(unknown);
  if (misspelt) throw new TypeError(`hookgate: unknown option \`${misspelt}\`, expected \`policy\` or \`onAsk\``);
  // The SDK gives Claude Code `env` in place of this process's variables, and not beside them.
  const env = { ...(options.env ?? process.env) };
  const named = options.pathToClaudeCodeExecutable;
  const claude = named && basename(named) !== "hookgate" ? named : env.HOOKGATE_CLAUDE || bundledClaude();
  if (claude) env.HOOKGATE_CLAUDE = claude;
  if (policy !== undefined) env.HOOKGATE_POLICY = resolve(policy);
  if (onAsk !== undefined) env.HOOKGATE_ON_ASK = onAsk;
  return { ...options, pathToClaudeCodeExecutable: command, env };
}

/** The Claude Code that came with the SDK, which keeps it in a package for each platform. */
function bundledClaude() {
  const sdk = locate(SDK, import.meta.url) ?? locate(SDK, join(process.cwd(), "index.js"));
  if (!sdk) return undefined;
  const platform = `${SDK}-${process.platform}-${process.arch}`;
  const packages = usesMusl() ? [`${platform}-musl`, platform] : [platform, `${platform}-musl`];
  return packages.map((name) => locate(`${name}/claude`, sdk)).find(Boolean);
}

function usesMusl() {
  if (process.platform !== "linux") return false;
  const report = /** @type {{header?: {glibcVersionRuntime?: string}}} */ (process.report.getReport());
  return !report.header?.glibcVersionRuntime;
}

/**
 * The file that `name` means to the module `from`, if it is installed.
 * @type {(name: string, from: string) => string | undefined}
 */
function locate(name, from) {
  try {
    return createRequire(from).resolve(name);
  } catch {
    return undefined;
  }
}
