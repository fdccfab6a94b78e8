//! What the gate does about secrets in each kind of event.

use std::fs::File;

use hookgate::event::{Answer, Input};
use hookgate::testing::Project;
use hookgate::{Decision, Gate};
use hookgate_core::policy::Policy;
use serde_json::{Value, json};

use super::{generated, placeholder};

pub(super) const SECRET: &str = "plum-walrus-7731";

pub(super) fn project() -> Project {
    let project = Project::new().unwrap();
    project.write(".env", format!("DB_PASSWORD={SECRET}\n")).unwrap();
    project
}

/// Each event meets a new gate, as with a command hook.
pub(super) fn answer(project: &Project, event: &str, mut fields: Value) -> Answer {
    fields["hook_event_name"] = event.into();
    fields["cwd"] = json!(project.root());
    fields.as_object_mut().unwrap().entry("session_id").or_insert("one".into());
    let gate = Gate::new(Policy::discover(project.places(), None).unwrap(), project.places());
    gate.answer(&Input::new(fields.to_string().parse().unwrap()))
}

pub(super) fn call(tool: &str, input: Value) -> Value {
    json!({"tool_name": tool, "tool_input": input, "tool_use_id": "toolu_1"})
}

pub(super) fn result(tool: &str, response: Value) -> Value {
    let mut call = call(tool, json!({}));
    call["tool_response"] = response;
    call
}

/// A response of each kind of tool, with `text` wherever it can show.
fn responses(text: &str) -> Vec<(&'static str, Value)> {
    let file = json!({"filePath": "/a", "content": text, "numLines": 1, "startLine": 1});
    vec![
        ("Bash", json!({"stdout": "", "stderr": text, "interrupted": false, "isImage": false})),
        ("Read", json!({"type": "text", "file": file})),
        ("Read", json!({"type": "notebook", "file": {"cells": [{"outputs": [{"text": text}]}]}})),
        ("Grep", json!({"mode": "content", "numFiles": 1, "filenames": [], "content": text})),
        ("WebFetch", json!({"code": 200, "codeText": "OK", "result": text, "url": "http://a"})),
        ("mcp__db__query", json!([{"type": "text", "text": text}])),
        ("mcp__db__query", json!(text)),
        ("BrandNew", json!({"rows": [{"id": 7, "cells": [text]}]})),
    ]
}

#[test]
fn only_the_secret_changes_in_any_tools_output() {
    let project = project();
    let [clear, masked] = [SECRET, &placeholder("DB_PASSWORD")].map(|it| format!("a \"{it}\"\n"));
    for ((tool, response), (_, expected)) in responses(&clear).into_iter().zip(responses(&masked)) {
        let answer = answer(&project, "PostToolUse", result(tool, response));
        assert_eq!((answer.updated_output(), answer.masked()), (Some(&expected), 1), "{tool}");
    }
    for (tool, response) in responses("nothing to hide") {
        let answer = answer(&project, "PostToolUse", result(tool, response));
        assert_eq!(serde_json::to_value(answer).unwrap(), json!({}), "{tool}");
    }
}

#[test]
fn what_cannot_be_masked_is_withheld_and_nothing_more_runs() {
    let project = project();
    project.write(".env.big", "A=1\n".repeat(2 << 20)).unwrap();
    for (tool, response) in responses("unknown to the masker") {
        let answer = answer(&project, "PostToolUse", result(tool, response));
        let output = answer.updated_output().unwrap().to_string();
        assert!(output.contains(".env.big") && !output.contains("unknown to"), "{output}");
    }
    let next = answer(&project, "PreToolUse", call("Bash", json!({"command": "ls"})));
    assert_eq!(next.decision(), Some(Decision::Deny));
    assert!(next.reason().unwrap().contains("larger than 4 MiB"));
    for (event, fields) in
        [("PostToolBatch", json!({"tool_calls": []})), ("PreCompact", json!({"trigger": "auto"}))]
    {
        assert!(answer(&project, event, fields).reason().unwrap().contains(".env.big"));
    }
}

#[test]
fn a_note_on_a_watched_file_that_cannot_be_read_stops_the_turn() {
    let project = project();
    let mut write =
        call("Write", json!({"file_path": project.write("a.txt", "").unwrap(), "content": ""}));
    write["tool_response"] = json!({});
    answer(&project, "PostToolUse", write);
    let batch = || answer(&project, "PostToolBatch", json!({"tool_calls": []})).decision();
    assert_eq!(batch(), None);
    let both_copies = project.places().state().join("sessions/*/watched-files*.json");
    for copy in glob::glob(both_copies.to_str().unwrap()).unwrap() {
        std::fs::write(copy.unwrap(), "{").unwrap();
    }
    assert_eq!(batch(), Some(Decision::Deny));
}

#[test]
fn what_the_shell_filter_masked_is_counted() {
    let (project, twice) = (project(), placeholder("DB_PASSWORD").repeat(2));
    let mut failure = call("Bash", json!({"command": "make"}));
    failure["error"] = twice.clone().into();
    assert_eq!(answer(&project, "PostToolUseFailure", failure).masked(), 2);

    let saved = project.write("saved.txt", twice.repeat(3)).unwrap();
    let large = json!({"stdout": twice, "stderr": "", "persistedOutputPath": saved});
    assert_eq!(answer(&project, "PostToolUse", result("Bash", large)).masked(), 6);
}

#[test]
fn a_placeholder_is_not_written_to_a_file() {
    let (project, masked) = (project(), placeholder("DB_PASSWORD"));
    let file = project.write("app.conf", format!("password={SECRET}\n")).unwrap();
    let bash = |command: &str| call("Bash", json!({"command": command.replace('§', &masked)}));
    let writes = [
        call("Write", json!({"file_path": file, "content": masked})),
        call("Write", json!({"file_path": project.path("new.conf"), "content": masked})),
        call("Edit", json!({"file_path": file, "old_string": "a", "new_string": masked})),
        call("NotebookEdit", json!({"notebook_path": file, "new_source": masked})),
        call("mcp__files__write_file", json!({"path": "a", "text": masked})),
        bash("echo 'password=§' > app.conf"),
        bash("cat >> app.conf <<'EOF'\npassword=§\nEOF"),
        bash("sed -i 's/old/§/' app.conf"),
        bash("printf '§' | tee app.conf"),
        bash("npm config set _authToken '§'"),
        bash("git remote set-url origin 'https://me:§@a.example/b'"),
        bash("python3 -c \"open('app.conf', 'w').write('§')\""),
    ];
    for write in writes {
        let answer = answer(&project, "PreToolUse", write.clone());
        assert_eq!(answer.decision(), Some(Decision::Deny), "{write}");
        assert!(answer.reason().unwrap().contains("Use Edit on only the text around it"));
    }

    let manual = project.write("manual.md", format!("It shows {masked}.\n")).unwrap();
    let harmless = [
        call("Write", json!({"file_path": manual, "content": format!("# Manual\n{masked}\n")})),
        call("Edit", json!({"file_path": file, "old_string": "password", "new_string": "pw"})),
        bash("cd . && grep -F '§' manual.md | head -1 || echo 'no §'"),
        bash("git commit -m 'Explain §'"),
        bash("grep -F '§' manual.md 2>/dev/null"),
    ];
    for call in harmless {
        assert_eq!(answer(&project, "PreToolUse", call.clone()).decision(), None, "{call}");
    }
}

#[test]
fn a_secret_left_in_a_result_ends_that_conversation_and_no_other() {
    for secret in [SECRET.into(), format!("ghp_{}", generated(36))] {
        let project = project();
        let failed = result("mcp__db__query", format!("login with {secret} failed").into());
        let batch = answer(&project, "PostToolBatch", json!({"tool_calls": [failed]}));
        assert_eq!(batch.decision(), Some(Decision::Deny));
        assert!(batch.reason().is_some_and(|it| it.contains("toolu_1") && !it.contains(&secret)));

        std::fs::remove_dir_all(project.places().cache()).unwrap();
        let prompt = |session| json!({"prompt": "go on", "session_id": session});
        let decisions = [
            answer(&project, "UserPromptSubmit", prompt("one")),
            answer(&project, "PreCompact", json!({"trigger": "manual"})),
            answer(&project, "UserPromptSubmit", prompt("two")),
        ];
        assert_eq!(
            decisions.map(|it| it.decision()),
            [Some(Decision::Deny), Some(Decision::Deny), None]
        );
    }
}

#[test]
fn a_result_that_only_echoes_the_model_stops_nothing() {
    let token = format!("ghp_{}", generated(36));
    let mut echo = call("mcp__git__login", json!({"token": token}));
    echo["tool_response"] = format!("{token} is not valid").into();
    assert_eq!(answer(&project(), "PostToolBatch", json!({"tool_calls": [echo]})).decision(), None);
}

#[test]
fn a_prompt_may_not_bring_a_secret_that_the_user_did_not_type() {
    let project = project();
    project.write("copy.txt", SECRET).unwrap();
    project.write("notes.txt", "harmless").unwrap();
    let notice = format!("<task-notification>{SECRET}</task-notification>");
    let cases =
        [("see @copy.txt", true), (&notice, true), ("see @notes.txt", false), (SECRET, false)];
    for (prompt, refused) in cases {
        let answer = answer(&project, "UserPromptSubmit", json!({"prompt": prompt}));
        assert_eq!(answer.decision().is_some(), refused, "{prompt}");
    }
}

#[test]
fn a_file_too_large_to_search_does_not_count_as_free_of_secrets() {
    let (project, masked) = (project(), placeholder("DB_PASSWORD"));
    let file = project.write("dump.txt", &masked).unwrap();
    let grow = |size| File::options().append(true).open(&file).unwrap().set_len(size).unwrap();
    let write = call("Write", json!({"file_path": file, "content": masked}));
    assert_eq!(answer(&project, "PreToolUse", write.clone()).decision(), None);

    grow(65 << 20);
    assert_eq!(answer(&project, "PreToolUse", write).decision(), Some(Decision::Deny));
    let mention = answer(&project, "UserPromptSubmit", json!({"prompt": "see @dump.txt"}));
    assert_eq!(mention.decision(), Some(Decision::Deny));
    assert!(mention.reason().is_some_and(|it| it.contains("dump.txt") && it.contains("64 MiB")));
}
