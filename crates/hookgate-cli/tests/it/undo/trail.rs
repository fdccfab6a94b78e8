//! What scripts really did is in the trail.

use serde_json::{Value, json};

use super::agent::{Agent, assert_says};
use crate::secret_project::text;
use crate::session::json_lines;

#[test]
fn log_why_and_summary_know_what_a_script_changed() {
    let agent = Agent::after("echo plan > notes.md");
    agent.script("true");
    let played = agent.script("rm notes.md; echo a > made.txt");

    let found = json_lines(&agent.hookgate(&["log", "--json", "--path", "notes.md"]));
    let files = json!([
        {"path": agent.path("notes.md"), "change": "deleted", "damage": true, "kept": true},
        {"path": agent.path("made.txt"), "change": "created", "damage": false, "kept": true},
    ]);
    let changes: Vec<&Value> = found.iter().map(|call| &call["changes"]).collect();
    assert_eq!(changes, [&json!({"files": files, "damage": true})]);

    let said = |arguments: &[&str]| text(&agent.hookgate(arguments).stdout).to_owned();
    assert_says(&said(&["why", &played.id]), "notes.md (damage)");
    assert_says(&said(&["why", "call-01"]), "nothing");
    let summary = said(&["summary"]);
    for expected in ["deleted notes.md", "wrote made.txt", "Calls that did damage"] {
        assert_says(&summary, expected);
    }
    assert!(!summary.contains("not recorded"), "{summary}");
}

#[test]
fn a_search_by_path_misses_none_of_a_great_many_changes() {
    let agent = Agent::new();
    agent.script("mkdir many; touch many/{1000..1999}.txt");
    let found = json_lines(&agent.hookgate(&["log", "--json", "--path", "many/1999.txt"]));
    assert_eq!(found[0]["changes"]["more"]["beneath"], json!(agent.path("many")));
}
