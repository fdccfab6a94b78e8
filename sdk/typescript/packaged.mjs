// An agent that is guarded by the package: `packaged.mjs PROMPT`.
//
// It prints each call's verdict and the head of the trail, as a program reads them.

import { execFileSync } from "node:child_process";
import { query } from "@anthropic-ai/claude-agent-sdk";
import { command, guard } from "hookgate";

/** @type {(...words: string[]) => string} */
const read = (...words) => execFileSync(command, [...words, "--json"], { encoding: "utf8" });

const options = guard({ allowedTools: ["Bash"] }, { policy: "ci.toml", onAsk: "defer" });
let session = "";
for await (const message of query({ prompt: process.argv[2] ?? "", options })) {
  if (message.type === "result") session = message.session_id;
}

const calls = read("log", "--session", session).trim().split("\n").map((line) => JSON.parse(line));
const verdicts = calls.map((call) => [call.decision, call.rule, call.outcome]);
const { head } = JSON.parse(read("verify", "--session", session)).sessions[0];
console.log(JSON.stringify({ verdicts, head }));
