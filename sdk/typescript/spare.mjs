// Starts Claude Code in advance, and then gives it its work: `spare.mjs PROMPT CLAIM_AS_JSON`.

import { prewarm } from "@anthropic-ai/claude-agent-sdk";

const [prompt = "", claim = "{}"] = process.argv.slice(2);
const spare = await prewarm({ options: { pathToClaudeCodeExecutable: "hookgate", allowedTools: ["Bash"] } });
for await (const message of spare.claim({ prompt, options: JSON.parse(claim) })) {
  if (message.type === "result") console.log(message.subtype);
}
