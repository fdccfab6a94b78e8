// The application that the relay's tests drive: `application.mjs PROMPT OPTIONS_AS_JSON`.
//
// With the option `callbacks`, it answers each command as `answers.json` says. It prints each result.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createSdkMcpServer, query, tool } from "@anthropic-ai/claude-agent-sdk";

/** @typedef {(event: any, id: string | undefined, more: {signal: AbortSignal}) => Promise<any>} Hook */

/** @type {(command: string, otherwise: unknown) => any} */
function planned(command, otherwise) {
  const answers = JSON.parse(readFileSync("answers.json", "utf8"));
  return command in answers ? (answers[command] ?? undefined) : otherwise;
}

/** @type {Hook} */
async function scripted(event, _id, { signal }) {
  const answer = planned(event.tool_input.command, {});
  if (answer === "raise") throw new Error("the database is down");
  if (answer === "die") process.kill(process.pid, "SIGKILL");
  if (answer === "interrupt") await session.interrupt();
  if (answer === "stall" || answer === "interrupt") await sleep(600_000, undefined, { signal });
  return answer;
}

/** @type {Hook} */
async function sibling(event) {
  const refusal = { decision: "block", reason: "the sibling says no" };
  return event.tool_input.command.includes("forbidden") ? refusal : {};
}

/** @type {Hook} */
async function redact(event) {
  const { stdout } = event.tool_response;
  await sleep(stdout.includes("slowly") ? 300 : 0);
  const output = { ...event.tool_response, stdout: stdout.replaceAll("Ada", "[name]") };
  return { hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput: output } };
}

/** @type {import("@anthropic-ai/claude-agent-sdk").CanUseTool} */
async function approve(_tool, input) {
  return { behavior: "allow", updatedInput: planned(`approve ${input.command}`, input) };
}

const login = tool("login", "Logs in", {}, async () => {
  throw new Error(`cannot log in with ${readFileSync(".env", "utf8")}`);
});

/** @type {(name: string) => string} */
const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

const [prompt = "", json = "{}"] = process.argv.slice(2);
const { callbacks, ...given } = JSON.parse(json);
/** @type {import("@anthropic-ai/claude-agent-sdk").Options} */
const options = Object.fromEntries(Object.entries(given).map(([name, value]) => [camelCase(name), value]));
options.pathToClaudeCodeExecutable = "hookgate";
if (callbacks) {
  const { event = "PreToolUse", matcher = "Bash", timeout, on_failure: onFailure } = callbacks;
  options.hooks = {
    [event]: [{ matcher, hooks: [scripted], timeout, onFailure }, { matcher: "Bash", hooks: [sibling] }],
    PostToolUse: [{ matcher: "Bash", hooks: [redact] }],
  };
  options.canUseTool = approve;
  options.mcpServers = { shop: createSdkMcpServer({ name: "shop", tools: [login] }) };
}

// Node would bury the message beneath a long line of the SDK's source.
process.on("uncaughtException", (error) => {
  console.error(error.message);
  process.exit(1);
});

/** A resumed call needs no prompt, only an input that stays open. @type {AsyncIterable<never>} */
const silence = { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) };
const session = query({ prompt: prompt || silence, options });
for await (const message of session) {
  if (message.type !== "result") continue;
  console.log(JSON.stringify({ session_id: message.session_id, terminal_reason: message.terminal_reason }));
  if (callbacks) break;
}
