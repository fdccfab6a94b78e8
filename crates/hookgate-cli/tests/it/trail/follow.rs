//! `hookgate log --follow`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::fixture::{TrailFixture, attempt, bash};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn old_calls_new_calls_new_sessions_and_late_outcomes_are_each_printed_once() {
    let scene = TrailFixture::new();
    let denied = |id: &str, session: &str| {
        let mut event = attempt(id, "Read", json!({"file_path": ".env"}));
        event["session_id"] = session.into();
        event
    };
    scene.record([denied("old", "one")]);
    let mut log = Running(scene.command("log -f --json").stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(log.0.stdout.take().unwrap()).lines();
    let mut expect = |id: &str, outcome: &str| {
        let call: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        assert_eq!((&call["tool_use_id"], &call["outcome"]), (&id.into(), &outcome.into()));
    };
    expect("old", "not_executed");

    let mut slow = bash("slow", "ls");
    scene.record([slow.clone()]);
    expect("slow", "unknown");
    slow["hook_event_name"] = "PostToolUse".into();
    slow["tool_response"] = json!({"stdout": "", "stderr": "", "interrupted": false});
    scene.record([slow]);
    expect("slow", "succeeded");

    let batch = json!([{"tool_use_id": "old"}, {"tool_use_id": "slow"}]);
    let again =
        json!({"hook_event_name": "PostToolBatch", "session_id": "one", "tool_calls": batch});
    scene.record([again, denied("new", "two")]);
    expect("new", "not_executed");
}
