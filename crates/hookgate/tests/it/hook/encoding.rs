//! What is read from the wire, and what is written to it.

use std::time::Duration;

use hookgate::event::*;
use serde_json::{Value, json};

use super::event;

fn wire<E: Event>(output: Output<E>) -> Value {
    json!(output.answer())
}

#[test]
fn no_opinion_is_an_empty_object() {
    assert_eq!(wire(PreToolUseOutput::default()), json!({}));
    assert_eq!(wire(PermissionRequestOutput::default()), json!({}));
}

#[test]
fn each_event_says_no_in_its_own_way() {
    let specific = json!({
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "no",
    });
    assert_eq!(wire(PreToolUseOutput::deny("no")), json!({"hookSpecificOutput": specific}));
    let specific = json!({
        "hookEventName": "PermissionRequest", "decision": {"behavior": "deny", "message": "no"},
    });
    assert_eq!(wire(PermissionRequestOutput::deny("no")), json!({"hookSpecificOutput": specific}));
    assert_eq!(wire(PreCompactOutput::block("no")), json!({"decision": "block", "reason": "no"}));
}

#[test]
fn a_stop_before_a_call_also_denies() {
    let sent = wire(PreToolUseOutput::allow("fine").stop("enough"));
    assert_eq!((&sent["continue"], &sent["stopReason"]), (&json!(false), &json!("enough")));
    assert_eq!(sent["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn async_is_never_sent_beside_anything_else() {
    let background = || PreToolUseOutput::in_background(Duration::from_secs(2));
    assert_eq!(wire(background()), json!({"async": true, "asyncTimeout": 2000}));
    assert_eq!(wire(background().stop("no")).get("async"), None);
}

#[test]
fn the_common_controls_have_their_wire_names() {
    let output = StopOutput::default().system_message("note").suppress_output();
    assert_eq!(wire(output), json!({"systemMessage": "note", "suppressOutput": true}));
}

#[test]
fn unknown_fields_and_values_are_kept() {
    let call: PreToolUse = event(json!({
        "tool_name": "Teleport", "tool_input": {"to": "Mars"}, "permission_mode": "brand_new",
        "brand_new": [1], "cwd": 5,
    }));
    assert_eq!(call.permission_mode().unwrap().as_str(), "brand_new");
    assert_eq!(call.fields().get("brand_new"), Some([1]));
    assert_eq!(call.tool_input().text("to"), Some("Mars"));
    assert_eq!(call.cwd(), None);
}

#[test]
fn editing_text_keeps_tags_and_paths() {
    let file = json!({"filePath": "/text", "content": "text", "numLines": 1});
    let call: PostToolUse = event(json!({
        "tool_name": "Read", "tool_input": {}, "tool_response": {"type": "text", "file": file},
    }));
    let edited = call.edit_text(str::to_uppercase).unwrap();
    let file = json!({"filePath": "/text", "content": "TEXT", "numLines": 1});
    assert_eq!(edited.answer().updated_output(), Some(&json!({"type": "text", "file": file})));
    assert_eq!(call.edit_text(str::to_owned).unwrap(), Output::default());
}
