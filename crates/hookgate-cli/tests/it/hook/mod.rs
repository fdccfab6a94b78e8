//! `hookgate hook`, given events by hand.

mod approvals;
mod copilot;
mod history;
mod live;
mod pinning;
mod retry;

use std::fs::{self, File};
use std::process::{Command, Output};

use hookgate::testing::Project;
use serde_json::{Value, json};

use crate::secret_project::{SECRET, SecretProject};
use crate::session::{hookgate, json_lines, succeeds};

fn given(project: &Project, event: impl AsRef<[u8]>) -> Command {
    let mut hook = hookgate(project);
    hook.arg("hook").stdin(File::open(project.write("../event.json", event).unwrap()).unwrap());
    hook
}

fn hook(project: &Project, event: impl AsRef<[u8]>) -> Output {
    given(project, event).output().unwrap()
}

/// The answer, which must be all that stdout holds.
fn answer(project: &Project, event: impl AsRef<[u8]>) -> Value {
    let output = hook(project, event);
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn event(name: &str, command: &str) -> String {
    let response = json!({"stdout": "private text", "stderr": "", "interrupted": false});
    let rest = json!({
        "session_id": "s", "tool_use_id": "t", "permission_mode": "brand_new", "prompt": "hello",
        "tool_input": {"command": command}, "tool_response": response,
    });
    format!(r#"{{"hook_event_name":"{name}","tool_name":"Bash",{}"#, &rest.to_string()[1..])
}

fn denial(answer: &Value) -> &str {
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny", "{answer}");
    answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap()
}

fn blockage(answer: &Value) -> &str {
    assert_eq!(answer["decision"], "block", "{answer}");
    answer["reason"].as_str().unwrap()
}

const UNGATED: [&str; 5] =
    ["Stop", "SubagentStop", "PostToolUseFailure", "SessionStart", "PermissionRequest"];

#[test]
fn a_forbidden_command_is_denied_and_a_harmless_one_gets_no_opinion() {
    let project = Project::new().unwrap();
    let saved = format!("\u{feff}{}\r\n", event("PreToolUse", "cat ~/.ssh/id_rsa"));
    assert!(denial(&answer(&project, saved)).contains("hookgate rule"));
    assert_eq!(answer(&project, event("PreToolUse", "git push")), json!({}));
}

#[test]
fn input_that_names_no_event_blocks_with_the_cause() {
    let project = Project::new().unwrap();
    for input in ["", "not json", "[]", "{}", r#"{"hook_event_name":5}"#] {
        let output = hook(&project, input);
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]), "{input}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot read the event"));
    }
}

#[test]
fn an_event_that_is_cut_off_is_refused_only_where_it_gates() {
    let project = Project::new().unwrap();
    let cut = |name| answer(&project, event(name, "ls").trim_end_matches('}'));
    assert!(denial(&cut("PreToolUse")).contains("cannot read the event"));
    assert!(cut("PostToolUse").to_string().contains("output withheld"));
    for name in ["PostToolBatch", "PreCompact"] {
        assert!(blockage(&cut(name)).contains("cannot read the event"));
    }
    assert_eq!(UNGATED.map(cut), UNGATED.map(|_| json!({})));
    let no_input = r#"{"hook_event_name":"PreToolUse","tool_name":"Bash"}"#;
    assert!(denial(&answer(&project, no_input)).contains("`tool_input` is missing"));
}

#[test]
fn an_event_past_the_limit_is_denied() {
    let project = Project::new().unwrap();
    let answer = answer(&project, event("PreToolUse", "@").replace('@', &"x".repeat(129 << 20)));
    assert!(denial(&answer).contains("larger than 128 MiB"));
}

#[test]
fn a_broken_policy_refuses_what_gates_and_is_recorded() {
    let project = Project::new().unwrap();
    project.write("hookgate.toml", "version = 1\nrulez = 1\n").unwrap();
    let to = |name| answer(&project, event(name, "ls"));
    assert!(denial(&to("PreToolUse")).contains("hookgate.toml:2"));
    let calls = json_lines(&succeeds(hookgate(&project).args(["log", "--json"])));
    assert_eq!(calls[0]["decision"], "deny");

    for name in ["UserPromptSubmit", "PostToolBatch", "PreCompact"] {
        assert!(blockage(&to(name)).contains("hookgate.toml:2"), "{name}");
    }
    let after = to("PostToolUse");
    assert!(after.get("decision").is_none() && !after.to_string().contains("private text"));
    assert!(after["hookSpecificOutput"]["updatedToolOutput"]["stdout"].is_string());
    assert_eq!(UNGATED.map(to), UNGATED.map(|_| json!({})));
}

const PROMPT: &str = r#"{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"go on"}"#;

fn batch(result: &str) -> String {
    let call = json!({"tool_name": "mcp__db__query", "tool_use_id": "t", "tool_response": result});
    let calls = json!([call]);
    format!(r#"{{"hook_event_name":"PostToolBatch","session_id":"s","tool_calls":{calls}}}"#)
}

#[test]
fn a_secret_in_a_batch_holds_the_conversation_although_the_policy_was_broken_then() {
    for (result, is_held) in [("no luck", false), (SECRET, true)] {
        let project = SecretProject::new();
        let policy = project.write("hookgate.toml", "version = ");
        blockage(&answer(&project, batch(result)));
        fs::remove_file(policy).unwrap();
        let prompt = answer(&project, PROMPT);
        assert_eq!(prompt["decision"] == "block", is_held, "{prompt}");
    }
}

#[test]
fn a_batch_that_cannot_be_checked_stops_the_turn_and_holds_the_conversation() {
    let project = Project::new().unwrap();
    let homeless = succeeds(given(&project, batch("text")).env_remove("HOME"));
    assert!(blockage(&json_lines(&homeless)[0]).contains("HOME"));
    let huge = batch("@").replace('@', &"x".repeat(129 << 20));
    assert!(blockage(&answer(&project, huge)).contains("larger than 128 MiB"));
    blockage(&answer(&project, PROMPT));
}

#[test]
fn a_defer_becomes_an_ask_wherever_it_might_be_ignored() {
    let project = Project::new().unwrap();
    let policy = "version = 1\n[[rule]]\nid = 'deploy'\nrun = ['make deploy']\ndecision = 'defer'";
    project.write("hookgate.toml", policy).unwrap();
    for (entry_point, attended, expected) in [
        ("sdk-cli", "0", "defer"),
        ("sdk-py", "0", "defer"),
        ("cli", "1", "ask"),
        ("cli", "0", "ask"),
        ("sdk-py", "1", "ask"),
        ("", "", "ask"),
    ] {
        let mut hook = given(&project, event("PreToolUse", "make deploy"));
        hook.env("CLAUDE_CODE_ENTRYPOINT", entry_point);
        let answer = &json_lines(&succeeds(hook.env("CLAUDE_CODE_SESSION_ATTENDED", attended)))[0];
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], expected, "{entry_point}");
    }
}

#[test]
fn an_event_of_an_unknown_sender_or_an_unknown_event_about_a_call_is_refused() {
    let project = Project::new().unwrap();
    let of_another = json!({
        "hook_event_name": "BeforeShell", "session_id": "s", "timestamp": 1, "tool_use_id": "c",
        "tool_name": "shell", "tool_input": {"command": "cat .env"},
    });
    for sent in [of_another.to_string(), event("BrandNew", "ls")] {
        let output = hook(&project, &sent);
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]), "{sent}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("does not know"));
    }
    assert_eq!(answer(&project, r#"{"hook_event_name":"BrandNew","session_id":"s"}"#), json!({}));
}
