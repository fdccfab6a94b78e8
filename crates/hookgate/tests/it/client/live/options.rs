//! Each option, by its effect.

use hookgate::client::{Agent, Effort, McpServer, Prompt, SettingSource, Thinking};
use hookgate::event::*;
use hookgate::testing::Script;
use serde_json::json;

use crate::client::*;

fn offered_tools(project: &Project) -> Vec<String> {
    let request = &project.model().requests()[0];
    request.objects("tools").iter().map(|tool| tool.text("name").unwrap().into()).collect()
}

#[tokio::test]
async fn the_model_its_prompt_and_its_tools_are_as_asked() {
    let project = project([]);
    let long = format!("--be terse {}", "and kind ".repeat(30_000));
    let builder = project.client().model("model-a").system_prompt(&long);
    play(builder.append_system_prompt("Sign as Q.").tools(["Glob", "Read"])).await;

    assert_eq!(project.model().requests()[0].text("model"), Some("model-a"));
    assert!(project.model().saw(long.trim()) && project.model().saw("Sign as Q."));
    let offered = offered_tools(&project);
    let is_offered = |name| offered.iter().any(|tool| tool == name);
    assert_eq!(["Glob", "Read", "Bash"].map(is_offered), [true, true, false]);
}

#[tokio::test]
async fn allow_and_deny_lists_add_up() {
    let names = ["a", "b", "c", "d"];
    let project = project(names.map(|name| Call::bash(&format!("touch {name}"))));
    let builder = project.client().allowed_tools(["Bash(touch a)", "Bash(touch c)"]);
    play(builder.allowed_tools(["Bash(touch b)"]).disallowed_tools(["Bash(touch c)"])).await;
    assert_eq!(names.map(|name| project.path(name).exists()), [true, true, false, false]);
}

#[tokio::test]
async fn the_model_and_the_permission_mode_change_within_a_session() {
    let project = Project::new().unwrap();
    let write = |name: &str| {
        let script = Script::new().call(Call::write(project.path(name), "text"));
        project.model().script(format!("Write the file {name}"), script)
    };
    let mut client = project.client().spawn().await.unwrap();
    client.query(write("a")).messages().await.unwrap();
    client.control().set_model("claude-haiku-4-5").await.unwrap();
    client.control().set_permission_mode(PermissionMode::AcceptEdits).await.unwrap();
    client.query(write("b")).messages().await.unwrap();

    assert!(!project.path("a").exists() && project.path("b").exists());
    assert_eq!(project.model().requests().last().unwrap().text("model"), Some("claude-haiku-4-5"));
    let refused = client.control().set_permission_mode("no-such-mode".into()).await;
    assert!(matches!(refused, Err(hookgate::client::Error::Refused { .. })), "{refused:?}");
}

#[tokio::test]
async fn the_environment_and_settings_reach_commands_and_sources_can_be_left_out() {
    let seen = async |configure: fn(Builder) -> Builder| {
        let project = project([Call::bash("echo [$GIVEN-$REMOVED-$FLAG-$PROJECT]")]);
        project.write(".claude/settings.json", r#"{"env": {"PROJECT": "p"}}"#).unwrap();
        project.write("mine.json", r#"{"env": {"FLAG": "file"}}"#).unwrap();
        let hooks = Hooks::new().on("Bash", saying(PreToolUseOutput::allow("fine")));
        play(configure(project.client().hooks(hooks).env("REMOVED", "r"))).await;
        project.model().results()[0].text()
    };
    let inline =
        seen(|it| it.env("GIVEN", "g").settings(&r#"{"env":{"FLAG":"f"}}"#.parse().unwrap()));
    assert_eq!(inline.await, "[g-r-f-p]");
    let from_file = seen(|it| {
        it.env_remove("REMOVED").settings_file("mine.json").setting_sources([SettingSource::User])
    });
    assert_eq!(from_file.await, "[--file-]");
    assert_eq!(seen(|it| it.setting_sources([])).await, "[-r--]");
}

#[tokio::test]
async fn an_agent_of_ones_own_has_its_type_and_its_prompt() {
    let call = Call::agent("Review it", Script::new().call(Call::bash("true")));
    let project = project([call.with("subagent_type", "reviewer")]);
    let agent = Agent::new("Reviews code", "You review.").tools(["Bash"]).max_turns(5);
    let seen = Seen::new();
    let hooks = Hooks::new().on("Bash", keeping(&seen, PreToolUseOutput::default()));
    play(project.client().hooks(hooks).agent("reviewer", agent.model("haiku"))).await;
    assert_eq!(seen.all()[0].agent_type(), Some("reviewer"));
    assert!(project.model().saw("You review."));
}

/// An MCP server whose one tool says `$WORD`.
const MCP_SERVER: &str = r#"
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} },
                  serverInfo: { name: "words", version: "1" } },
    "tools/list": { tools: [{ name: "say", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: `the word is ${process.env.WORD}` }] },
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: "no such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});"#;

#[tokio::test]
async fn an_mcp_server_is_started_and_its_output_can_be_edited() {
    let project = project([Call::new("mcp__words__say", json!({}))]);
    project.write("server.js", MCP_SERVER).unwrap();
    let server = McpServer::stdio("node", ["server.js"]).env("WORD", "${OUTER}");
    let shout = async |call: PostToolUse, _| Ok(call.edit_text(str::to_uppercase)?);
    let builder = project.client().mcp_server("words", server).env("OUTER", "plum");
    play(builder.allowed_tools(["mcp__words"]).hooks(Hooks::new().on("^mcp__words__", shout)))
        .await;
    assert_eq!(project.model().results()[0].text(), "THE WORD IS PLUM");
}

#[tokio::test]
async fn turn_and_budget_limits_end_the_turn() {
    let by_turns: fn(Builder) -> Builder = |it| it.max_turns(1);
    let by_budget: fn(Builder) -> Builder = |it| it.max_budget_usd(0.000_001);
    for (limit, subtype) in [(by_turns, "error_max_turns"), (by_budget, "error_max_budget_usd")] {
        let project = project([Call::bash("true"), Call::bash("touch a")]);
        let messages = play(limit(trusting(&project, Hooks::new()))).await;
        assert_eq!(last_result(&messages).subtype(), subtype);
        assert!(!project.path("a").exists());
    }
}

#[tokio::test]
async fn a_resumed_session_remembers() {
    let project = project([]);
    let messages = project.client().query("The word is plum").await.unwrap();
    let resumed = project.client().resume(last_result(&messages).session_id());
    let mut client = resumed.spawn().await.unwrap();
    assert!(client.deferred().is_none());
    client.query("Which word?").messages().await.unwrap();
    let last = project.model().requests().pop().unwrap();
    assert!(last.as_json().contains("is plum") && last.as_json().contains("Which word?"));
}

#[tokio::test]
async fn a_prompt_sent_as_written_attaches_no_file() {
    let project = project([]);
    project.write("private.txt", "the combination").unwrap();
    project.client().prompts_as_written().query("See @private.txt").await.unwrap();
    assert!(project.model().saw("@private.txt") && !project.model().saw("the combination"));
    project.client().query("See @private.txt").await.unwrap();
    assert!(project.model().saw("the combination"));
}

#[tokio::test]
async fn a_prompt_can_have_an_image_and_a_turn_can_end_in_a_value() {
    let project = project([Call::new("StructuredOutput", json!({"count": 3}))]);
    let schema = json!({"type": "object", "properties": {"count": {"type": "integer"}}});
    let builder = project.client().output_schema(schema).partial_messages().effort(Effort::Low);
    let prompt = Prompt::from(PROMPT).image("image/gif", PIXEL);
    let messages = builder.thinking(Thinking::Disabled).query(prompt).await.unwrap();

    assert!(project.model().requests()[0].as_json().contains(r#""type":"image""#));
    assert_eq!(last_result(&messages).structured_output(), Some(json!({"count": 3})));
    assert!(messages.iter().any(|message| message.fields().text("type") == Some("stream_event")));
}

const PIXEL: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[tokio::test]
async fn a_fork_has_the_conversation_so_far_under_a_new_id() {
    let (project, id) = (project([]), "0b020bd0-0000-4000-8000-000000000001");
    let first = play(project.client().session_id(id).strict_mcp_config().subagent_text()).await;
    assert_eq!(last_result(&first).session_id(), id);
    let fork = project.client().continue_conversation().fork_session().query("And now?");
    assert_ne!(last_result(&fork.await.unwrap()).session_id(), id);
    assert!(project.model().requests().last().unwrap().as_json().contains(PROMPT));
}
