//! The real, pinned agents, with the scripted model.

mod codex;
mod scenarios;
mod setup;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Output};

use hookgate::testing::Call;
use hookgate_sdk::testing::OtherAgent;
use serde_json::{Value, json};

use crate::secret_project::{SETTINGS, SecretProject};
use crate::session::{hookgate, json_lines, succeeds};

const PINNED: &str = env!("HOOKGATE_TEST_AGENTS");

/// An MCP server whose one tool, `lookup`, gives the text of `app.log`.
const SERVER: &str = r#"import json, sys
for line in sys.stdin:
    request = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "shop", "version": "1"}},
        "tools/list": {"tools": [{"name": "lookup", "description": "Looks up", "inputSchema": {"type": "object"},
                                  "annotations": {"readOnlyHint": True}}]},
        "tools/call": {"content": [{"type": "text", "text": "served " + open(sys.argv[1]).read()}]},
    }.get(request.get("method"), {})
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"#;

/// `None` stands for Claude Code.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Agent(Option<OtherAgent>);

const CLAUDE: Agent = Agent(None);
const CODEX: Agent = Agent(Some(OtherAgent::Codex));
const CODE_MODE: Agent = Agent(Some(OtherAgent::CodexInCodeMode));
const GEMINI: Agent = Agent(Some(OtherAgent::Gemini));
const COPILOT: Agent = Agent(Some(OtherAgent::Copilot));

impl Agent {
    fn name(self) -> &'static str {
        match self {
            CLAUDE => "claude",
            GEMINI => "gemini",
            COPILOT => "copilot",
            _ => "codex",
        }
    }

    fn hooks_file(self) -> &'static str {
        match self {
            CLAUDE => SETTINGS,
            GEMINI => ".gemini/settings.json",
            COPILOT => ".github/hooks/hookgate.json",
            _ => ".codex/hooks.json",
        }
    }

    fn init(self, site: &SecretProject, more: &[&str]) -> Output {
        succeeds(hookgate_with_agents(site).args(["init", "--agent", self.name()]).args(more))
    }

    fn shell(self, command: &str) -> Call {
        self.0.map_or_else(|| Call::bash(command), |agent| agent.shell(command))
    }

    /// A call that gives `file`, which exists, the one `line`. It does not use the shell.
    fn edit(self, site: &SecretProject, file: &str, old: &str, line: &str) -> Call {
        let patch = format!(
            "*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{line}\n*** End Patch\n"
        );
        let path = site.path(file);
        match self {
            CLAUDE => {
                Call::new("Edit", json!({"file_path": path, "old_string": old, "new_string": line}))
            }
            CODEX => Call::new("apply_patch", patch.into()),
            CODE_MODE => {
                Call::new("exec", format!("text(await tools.apply_patch({}))", json!(patch)).into())
            }
            GEMINI => Call::new(
                "replace",
                json!({"file_path": file, "old_string": old, "new_string": line, "instruction": "Edit"}),
            ),
            _ => Call::new("edit", json!({"path": path, "old_str": old, "new_str": line})),
        }
    }

    fn read(self, site: &SecretProject, file: &str) -> Call {
        match self {
            CLAUDE => Call::read(site.path(file)),
            GEMINI => Call::new("read_file", json!({"file_path": file})),
            COPILOT => Call::new("view", json!({"path": site.path(file)})),
            _ => self.shell(&format!("cat {file}")),
        }
    }

    /// Gives the agent the [`SERVER`], and returns the call of its tool.
    fn serve(self, site: &SecretProject) -> Call {
        let arguments = json!([site.write("../server.py", SERVER), site.path("app.log")]);
        let python = site.run("python3 -c 'import sys; print(sys.executable, end=\"\")'");
        let servers = json!({"mcpServers": {"shop": {"command": python, "args": arguments}}});
        let in_toml = format!(
            "[mcp_servers.shop]\ncommand = {python:?}\nargs = {arguments}\nrequired = true\n"
        );
        let (file, text, tool) = match self {
            CLAUDE => (".claude/.claude.json", servers.to_string(), "mcp__shop__lookup"),
            GEMINI => (".gemini/settings.json", servers.to_string(), "mcp_shop_lookup"),
            COPILOT => (".copilot/mcp-config.json", servers.to_string(), "shop-lookup"),
            _ => (".codex/config.toml", in_toml, "mcp__shop__lookup"),
        };
        site.write(site.home().join(file), text);
        if self == CODE_MODE {
            return Call::new("exec", format!("text(await tools.{tool}({{}}))").into());
        }
        Call::new(tool, json!({}))
    }

    /// The command that plays `calls`, with no prompt of the agent's own in their way.
    fn command(self, site: &SecretProject, calls: impl IntoIterator<Item = Call>) -> Command {
        let prompt = site.model().script("Do the work", calls.into_iter().collect());
        let Some(agent) = self.0 else {
            let mut claude = site.command(site.var("HOOKGATE_CLAUDE").unwrap());
            claude.args(["-p", &prompt, "--allowedTools=Bash,Read,Edit,mcp__shop"]);
            return claude;
        };
        let mut command =
            agent.command(site, &Path::new(PINNED).join(self.name()), &prompt).unwrap();
        // Copilot unpacks itself into each new cache, which takes seconds.
        command.env("COPILOT_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("copilot"));
        command
    }

    fn play(self, site: &SecretProject, calls: impl IntoIterator<Item = Call>) -> Output {
        self.command(site, calls).output().unwrap()
    }
}

/// hookgate, for a user who has the pinned agents on the `PATH`.
fn hookgate_with_agents(site: &SecretProject) -> Command {
    let path: OsString = [PINNED.into(), env::var_os("PATH").unwrap()].join(OsStr::new(":"));
    let mut command = hookgate(site);
    command.env("PATH", path);
    command
}

fn recorded_calls(site: &SecretProject) -> Vec<Value> {
    json_lines(&succeeds(hookgate(site).args(["log", "--json"])))
}

/// What the model was last sent, for a failure's message.
fn last_request(site: &SecretProject) -> String {
    let request = site.model().requests().into_iter().max_by_key(|it| it.as_json().len());
    let request = request.unwrap_or_default();
    let talk = ["messages", "input", "contents"].into_iter().find_map(|key| request.raw(key));
    let talk = talk.unwrap_or_default();
    talk[talk.find("Do the work").unwrap_or_default()..].into()
}
