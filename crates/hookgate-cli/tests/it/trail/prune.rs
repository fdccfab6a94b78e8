//! `hookgate prune`.

use std::fs::File;

use jiff::Timestamp;
use serde_json::json;

use super::fixture::{TrailFixture, bash, column, in_session};
use crate::session::succeeds;

#[test]
fn only_sessions_that_ended_before_the_time_go_and_only_once_confirmed() {
    let scene = TrailFixture::new();
    scene.record([in_session("long", bash("first", "ls")), bash("old", "ls")]);
    let block = |role: &str, block| json!({"type": role, "cwd": scene.0.root(), "message": {"content": [block]}});
    let attempt = block("assistant", json!({"type": "tool_use", "id": "old", "name": "Bash"}));
    let result = block("user", json!({"type": "tool_result", "tool_use_id": "old"}));
    let line = format!("prune --before {}", Timestamp::now());
    scene.record([in_session("long", bash("last", "ls"))]);

    let answering = |answer: &str| {
        let stdin = File::open(scene.0.write("answer", answer).unwrap()).unwrap();
        String::from_utf8(succeeds(scene.command(&line).stdin(stdin)).stdout).unwrap()
    };
    for answer in ["", "n\n", "\n"] {
        let text = answering(answer);
        assert!(
            text.starts_with("one ") && !text.contains("long") && scene.file().exists(),
            "{text}"
        );
    }
    assert!(answering("Y\r\n").contains("Deleted 1 session."));
    assert_eq!(column(&scene.json("log"), "tool_use_id"), json!(["first", "last"]));

    // Its transcript outlives it, and is no unguarded session.
    let transcript = scene.0.places().claude_config().join("projects/any/one.jsonl");
    scene.0.write(transcript, format!("{attempt}\n{result}\n")).unwrap();
    assert!(scene.text("verify").contains("was pruned: session one"));
}
