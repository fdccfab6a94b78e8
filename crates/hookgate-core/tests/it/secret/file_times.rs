//! The modification times that the gate sets, so that no notice of a change shows a secret.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use hookgate::Decision;
use hookgate::testing::Project;
use serde_json::{Value, json};

use super::events::{SECRET, answer, call, project};

fn at(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000 + seconds)
}

fn save(project: &Project, content: &str, time: SystemTime) {
    let file = project.write("db.py", content).unwrap();
    File::open(file).unwrap().set_modified(time).unwrap();
}

fn modified(project: &Project) -> SystemTime {
    fs::metadata(project.path("db.py")).unwrap().modified().unwrap()
}

fn batch(project: &Project) -> Value {
    json!(answer(project, "PostToolBatch", json!({"tool_calls": []})))
}

/// A project in which the agent wrote `db.py` at 0 s, and something else put `added` in at 60 s.
fn changed_project(added: &str) -> Project {
    let project = project();
    save(&project, "a = 1\n", at(0));
    let mut write =
        call("Write", json!({"file_path": project.path("db.py"), "content": "a = 1\n"}));
    write["tool_response"] = json!({});
    answer(&project, "PostToolUse", write);
    save(&project, &format!("a = 1\n{added}\n"), at(60));
    project
}

#[test]
fn a_time_is_given_back_by_whatever_comes_next() {
    let ls = call("Bash", json!({"command": "ls"}));
    let of_subagent =
        json!({"agent_id": "a1", "tool_name": "Glob", "tool_input": {}, "tool_use_id": "t"});
    let events = [
        ("PreToolUse", ls),
        ("Stop", json!({})),
        ("Interrupt", json!({})),
        ("SessionEnd", json!({"reason": "other"})),
        ("PreToolUse", of_subagent),
        // The session that held it back was killed.
        ("SessionStart", json!({"source": "startup", "session_id": "two"})),
    ];
    for (event, fields) in events {
        let project = changed_project(SECRET);
        batch(&project);
        assert_eq!(modified(&project), at(0));
        answer(&project, event, fields.clone());
        assert_eq!(modified(&project), at(60), "{event} {fields}");
    }
}

#[test]
fn a_time_is_given_back_even_if_the_policy_has_broken() {
    let project = changed_project(SECRET);
    batch(&project);
    project.write("hookgate.toml", "version = [").unwrap();
    let stop = json!({"hook_event_name": "Stop", "session_id": "one"}).to_string();
    let gate = hookgate::Gate::discover(project.places(), None);
    gate.answer(&hookgate::event::Input::new(stop.parse().unwrap()));
    assert_eq!(modified(&project), at(60));
}

#[test]
fn a_file_that_is_saved_while_its_time_is_held_back_keeps_its_new_time() {
    let project = changed_project(SECRET);
    batch(&project);
    save(&project, SECRET, at(90));
    answer(&project, "Stop", json!({}));
    assert_eq!(modified(&project), at(90));
}

#[test]
fn the_model_hears_of_each_hidden_change_once_and_a_read_ends_the_holding() {
    let project = changed_project(SECRET);
    let is_told = || batch(&project).to_string().contains("db.py` has changed");
    assert_eq!([is_told(), is_told()], [true, false]);
    let mut read = call("Read", json!({"file_path": project.path("db.py")}));
    answer(&project, "PreToolUse", read.clone());
    read["tool_response"] = json!({});
    answer(&project, "PostToolUse", read);
    assert!(!is_told());
    assert_eq!(modified(&project), at(60));
}

#[test]
fn a_weak_value_is_kept_from_the_notice_but_refuses_no_prompt() {
    let project = changed_project("TEST_PASSWORD=password123");
    project.write(".env", "TEST_PASSWORD=password123\n").unwrap();
    batch(&project);
    assert_eq!(modified(&project), at(0));
    answer(&project, "Stop", json!({}));
    assert_eq!(answer(&project, "UserPromptSubmit", json!({"prompt": "go"})).decision(), None);
}

#[test]
fn a_users_prompt_is_refused_once_and_a_tasks_report_not_at_all() {
    let project = changed_project(SECRET);
    let prompt = |text: &str| answer(&project, "UserPromptSubmit", json!({"prompt": text}));
    assert_eq!(prompt("<task-notification>done").decision(), None);
    assert_eq!(modified(&project), at(0));
    answer(&project, "Stop", json!({}));

    let refused = prompt("go");
    assert_eq!(refused.decision(), Some(Decision::Deny));
    let reason = refused.reason().unwrap();
    assert!(reason.contains("send the prompt again") && reason.contains("DB_PASSWORD"), "{reason}");
    assert_eq!(modified(&project), at(60));
    assert_eq!(prompt("go").decision(), None);
}
