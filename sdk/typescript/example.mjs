// An agent on the TypeScript SDK, guarded by one line.

import { query } from "@anthropic-ai/claude-agent-sdk";

const options = { pathToClaudeCodeExecutable: "hookgate", allowedTools: ["Bash"] };
for await (const message of query({ prompt: process.argv[2] ?? "", options })) {
  if (message.type === "result" && message.subtype === "success") console.log(message.result);
}
