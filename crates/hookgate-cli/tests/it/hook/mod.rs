//! `hookgate hook`, given events by hand.

mod copilot;

use std::fs::File;
use std::process::Output;

use hookgate::testing::Project;
use serde_json::{Value, json};

use crate::session::{hookgate, json_lines, succeeds};

fn hook(project: &Project, event: impl AsRef<[u8]>) -> Output {
    let stdin = File::open(project.write("../event.json", event).unwrap()).unwrap();
    hookgate(project).arg("hook").stdin(stdin).output().unwrap()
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

const UNGATED: [&str; 8] = [
    "Stop",
    "SubagentStop",
    "PreCompact",
    "PostToolBatch",
    "PostToolUseFailure",
    "SessionStart",
    "PermissionRequest",
    "BrandNew",
];

#[test]
fn a_forbidden_command_is_denied_and_a_harmless_one_gets_no_opinion() {
    let project = Project::new().unwrap();
    let saved = format!("\u{feff}{}\r\n", event("PreToolUse", "git push -f"));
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

    assert_eq!(to("UserPromptSubmit")["decision"], "block");
    let after = to("PostToolUse");
    assert!(after.get("decision").is_none() && !after.to_string().contains("private text"));
    assert!(after["hookSpecificOutput"]["updatedToolOutput"]["stdout"].is_string());
    assert_eq!(UNGATED.map(to), UNGATED.map(|_| json!({})));
}
