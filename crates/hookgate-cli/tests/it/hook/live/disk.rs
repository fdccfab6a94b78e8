//! A disk that fails, by the faults that strace injects.
#![cfg(target_os = "linux")]

use std::fs::File;

use serde_json::json;

use crate::hook::answer;
use crate::secret_project::{MASKED, SECRET, SecretProject};
use crate::session::{json_lines, succeeds};

#[test]
fn a_directory_that_cannot_be_listed_withholds_output_and_is_not_taken_for_empty() {
    let project = SecretProject::new();
    let event = json!({
        "hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "mcp__db__get",
        "tool_input": {}, "tool_response": SECRET,
    });
    let stdin = File::open(project.write("../event.json", event.to_string())).unwrap();
    let mut strace = project.command("strace");
    strace.args(["-o", "/dev/null", "-e", "inject=getdents64:error=EIO", "-P"]).arg(project.root());
    strace.args([env!("CARGO_BIN_EXE_hookgate"), "hook"]).stdin(stdin);
    let failing = json_lines(&succeeds(&mut strace))[0].to_string();
    assert!(failing.contains("output withheld") && !failing.contains(SECRET), "{failing}");
    assert!(answer(&project, event.to_string()).to_string().contains(MASKED));
}
