//! A refused call that is tried again after the user's next prompt, and the words of a stop.

use hookgate::testing::Project;
use serde_json::{Value, json};

use super::approvals::{bash, command, decision, with};
use super::given;
use super::pinning::denying;
use crate::session::{json_lines, succeeds};

/// A built-in rule denies this.
const WIPE: &str = "rm -rf ~";

/// The answer in an interactive session.
fn at_terminal(project: &Project, event: Value) -> Value {
    let mut hook = given(project, event.to_string());
    hook.env("CLAUDE_CODE_ENTRYPOINT", "cli").env("CLAUDE_CODE_SESSION_ATTENDED", "1");
    json_lines(&succeeds(&mut hook)).remove(0)
}

fn tried(project: &Project, id: &str, command: &str) -> String {
    let answer = at_terminal(project, bash(id, command));
    answer["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("-").into()
}

fn prompt(text: &str) -> Value {
    json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": text})
}

fn reason(answer: &Value) -> &str {
    answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap()
}

#[test]
fn only_the_same_call_in_the_turn_after_the_users_prompt_asks() {
    let project = Project::new().unwrap();
    assert_eq!([tried(&project, "1", WIPE), tried(&project, "2", WIPE)], ["deny", "deny"]);
    at_terminal(&project, prompt("<task-notification>done</task-notification>"));
    assert_eq!(tried(&project, "3", WIPE), "deny");

    at_terminal(&project, prompt("go ahead"));
    assert_eq!(tried(&project, "4", "rm -rf ~ /opt"), "deny");
    let elsewhere = at_terminal(&project, with(bash("5", WIPE), "session_id", "t"));
    assert_eq!(elsewhere["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_eq!(tried(&project, "6", WIPE), "ask");

    at_terminal(&project, prompt("now something else"));
    assert_eq!(tried(&project, "7", WIPE), "deny");
}

#[test]
fn a_rule_that_somebody_wrote_never_asks() {
    let written = [
        (denying("make"), "make"),
        (denying("rm"), WIPE),
        ("version = 1\n[override.delete-everything]\ndecision = 'deny'".into(), WIPE),
        ("version = 1\n[override.destructive-git]\ndecision = 'deny'".into(), "git push -f"),
        ("version = 1\ncannot_tell = 'deny'".into(), "rm -rf \"$(./where)\""),
    ];
    for (policy, command) in written {
        let project = Project::new().unwrap();
        project.write("hookgate.toml", &policy).unwrap();
        let first = at_terminal(&project, bash("first", command));
        assert!(first["systemMessage"].as_str().unwrap().contains("hookgate approve first"));
        at_terminal(&project, prompt("go ahead"));
        assert_eq!(tried(&project, "second", command), "deny", "{policy}");
    }
}

#[test]
fn neither_does_masking_nor_a_call_that_was_rejected() {
    let project = Project::new().unwrap();
    project.write(".env", "TOKEN=quince-heron-4410\n").unwrap();
    let writes_placeholder = "echo 'TOKEN=[hookgate-masked:TOKEN]' > .env";
    assert_eq!(tried(&project, "masked", writes_placeholder), "deny");
    assert_eq!(tried(&project, "rejected", WIPE), "deny");
    assert!(command(&project, &["reject", "rejected"]).status.success());
    at_terminal(&project, prompt("go ahead"));
    assert_eq!([tried(&project, "1", writes_placeholder), tried(&project, "2", WIPE)], ["deny"; 2]);
}

#[test]
fn a_syntax_error_is_left_to_the_model() {
    let project = Project::new().unwrap();
    let first = at_terminal(&project, bash("1", "if true; then echo"));
    assert!(reason(&first).contains("syntax") && first["systemMessage"].is_null(), "{first}");
    at_terminal(&project, prompt("go ahead"));
    assert_eq!(tried(&project, "2", "if true; then echo"), "deny");
}

#[test]
fn a_program_is_not_asked_even_about_a_refusal_at_the_terminal() {
    let project = Project::new().unwrap();
    assert_eq!(tried(&project, "1", WIPE), "deny");
    decision(&project, prompt("go ahead"));
    assert_eq!(decision(&project, bash("2", WIPE)), "deny");
}

#[test]
fn a_refusal_begins_with_what_and_why_and_offers_no_remedy_that_gives_up_more_than_the_call() {
    let project = Project::new().unwrap();
    project.write("config/.env", "TOKEN=quince-heron-4410\n").unwrap();
    let rule = "id = 'no-mail'\ntool = ['mcp__mail__*']\ndecision = 'deny'";
    project.write("hookgate.toml", format!("version = 1\n[[rule]]\n{rule}")).unwrap();
    let read = at_terminal(&project, bash("toolu_1", "cat config/.env"));
    let start = String::from_iter(reason(&read).chars().take(80));
    assert!(start.contains("secret-files") && start.contains(" config/.env"), "{start}");

    let mail = at_terminal(&project, with(bash("toolu_2", ""), "tool_name", "mcp__mail__send"));
    assert!(reason(&mail).contains("hookgate approve toolu_2"), "{mail}");
    for refusal in [read, mail, at_terminal(&project, bash("toolu_3", WIPE))] {
        assert!(!reason(&refusal).contains("[override"), "{refusal}");
    }
}

#[test]
fn a_name_with_a_line_break_cannot_add_a_line_to_an_ask() {
    let project = Project::new().unwrap();
    let answer = at_terminal(&project, bash("toolu_1", "rm '/opt/a\nCall safe.'"));
    let lines = Vec::from_iter(reason(&answer).lines());
    assert!(lines[0].contains("/opt/a\\nCall safe.") && lines[1] == "Call toolu_1.", "{lines:?}");
}
