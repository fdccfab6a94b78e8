//! Events in the shapes that Copilot CLI sends to the hooks which `init` registers.

use hookgate::testing::Project;
use serde_json::{Value, json};

use super::answer;
use crate::secret_project::{MASKED, SECRET, SecretProject};

const POLICY: &str = r#"version = 1
[[rule]]
id = "private"
read = ["private/**"]
write = ["private/**"]
delete = ["private/**"]
decision = "deny"
[[rule]]
id = "docs"
tool = ["mcp__my-docs__get-*"]
decision = "deny"
"#;

fn event(project: &Project, name: &str, tool: &str, input: Value) -> Value {
    json!({
        "hook_event_name": name, "session_id": "s", "timestamp": "2026-12-26T19:19:38.507Z",
        "cwd": project.root(), "tool_name": tool, "tool_input": input,
    })
}

/// One call of each shape, all about `file`.
fn calls(file: &str) -> Vec<(&'static str, Value)> {
    let patch = |body: String| {
        json!(format!("*** Begin Patch\n*** Add File: new\n+hi\n{body}\n*** End Patch\n"))
    };
    vec![
        ("Bash", json!({"command": format!("cat {file}"), "description": "Show it"})),
        ("Read", json!({"path": file})),
        ("Write", json!({"path": file, "file_text": "hi\n"})),
        ("Edit", json!({"path": file, "old_str": "a", "new_str": "b"})),
        ("Grep", json!({"pattern": "note", "paths": file})),
        ("Grep", json!({"pattern": "note", "paths": ["README.md", file]})),
        ("Edit", patch(format!("*** Update File: {file}\n@@\n-a\n+b"))),
        ("Edit", patch(format!("*** Update File: new\n*** Move to: {file}.new\n@@\n-a\n+b"))),
    ]
}

#[test]
fn ordinary_work_goes_on_and_what_the_policy_denies_stays_denied() {
    let project = SecretProject::new();
    project.write("hookgate.toml", POLICY);
    project.write("private/notes", "a note");
    project.write("public/notes", "a note");
    let decision = |(tool, input)| {
        let answer = answer(&project, event(&project, "PreToolUse", tool, input).to_string());
        answer["hookSpecificOutput"]["permissionDecision"].clone()
    };
    for call in calls("public/notes").into_iter().chain([("my-docs-search", json!({}))]) {
        assert_eq!(decision(call.clone()), Value::Null, "{call:?}");
    }
    let deletion = json!("*** Begin Patch\r\n*** Delete File: private/notes\r\n*** End Patch");
    let more = [("my-docs-get-page", json!({})), ("Edit", deletion), ("Edit", json!("no patch"))];
    for call in calls("private/notes").into_iter().chain(more) {
        assert_eq!(decision(call.clone()), "deny", "{call:?}");
    }
}

#[test]
fn a_permission_request_is_left_to_copilot() {
    let request = json!({
        "hookName": "permissionRequest", "sessionId": "s", "timestamp": 1_798_312_778_743_u64,
        "toolName": "bash", "toolInput": {"command": "echo hi"},
    });
    assert_eq!(answer(&SecretProject::new(), request.to_string()), json!({}));
}

#[test]
fn output_is_masked_or_withheld_in_the_form_that_copilot_honours() {
    let project = SecretProject::new();
    let replaced = |tool, text: &str| {
        let mut event = event(&project, "PostToolUse", tool, json!({"command": "sh run.sh"}));
        event["tool_result"] = json!({"result_type": "success", "text_result_for_llm": text});
        answer(&project, event.to_string())["modifiedResult"]["textResultForLlm"].clone()
    };
    for tool in ["Bash", "read_bash", "shop-lookup"] {
        assert_eq!(replaced(tool, &format!("no {SECRET}!")), format!("no {MASKED}!"));
        assert_eq!(replaced(tool, "hi"), Value::Null);
    }
    project.write("hookgate.toml", "version = ");
    assert!(!replaced("Bash", SECRET).as_str().unwrap().contains(SECRET));
}

#[test]
fn a_search_of_more_files_than_the_limit_is_refused() {
    let project = SecretProject::new();
    let input = json!({"pattern": "x", "paths": vec!["a"; 100_000]});
    let answer = answer(&project, event(&project, "PreToolUse", "Grep", input).to_string());
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    assert!(answer.to_string().contains("more than 2000 files"), "{answer}");
}
