//! A trail and a policy of version 1, which every later release must read as this one does.
//! Never change the files in `fixtures/v1/trail`, nor `hookgate.toml` and `calls.jsonl`.

use std::fs;

use serde_json::{Value, json};

use super::fixture::{TrailFixture, bash, fixture};

fn expected(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

/// Whether `now` has all that `then` had. A later release may add fields.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| keeps(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn the_trail_gives_the_calls_that_it_gave_then() {
    let (now, then) =
        (TrailFixture::recorded().json("log --all --events"), expected("calls.jsonl"));
    assert_eq!(now.len(), then.lines().count());
    for (now, then) in now.iter().zip(then.lines()) {
        assert!(keeps(now, &serde_json::from_str(then).unwrap()), "{now}\n{then}");
    }
}

#[test]
fn the_trail_verifies_against_its_heads_and_can_be_added_to() {
    let scene = TrailFixture::recorded();
    let mut event = bash("later", "ls");
    event["session_id"] = scene.json("log --all")[0]["session_id"].clone();
    scene.record([event]);
    let heads = expected("heads.txt").lines().fold(String::new(), |all, it| all + " --head " + it);
    assert_eq!(scene.json(&format!("verify --all {heads}"))[0]["passed"], true);
}

#[test]
fn the_policy_gives_the_verdicts_that_it_gave_then() {
    let scene = TrailFixture::recorded();
    scene.0.write("v1.toml", expected("hookgate.toml")).unwrap();
    let report = &scene.json("replay --all --policy v1.toml")[0];
    assert_eq!((&report["changed"], &report["unused_rules"]), (&json!([]), &json!([])));
}

#[test]
fn the_table_and_the_stories_read_as_expected() {
    let scene = TrailFixture::recorded();
    assert_eq!(scene.text("log --all --events"), expected("../log.txt"));
    let calls = scene.json("log --all");
    let stories =
        calls.iter().map(|call| scene.text(&format!("why --all {}", call["tool_use_id"])));
    let stories = stories.map(|story| story.split_once("Story\n").unwrap().1.to_owned());
    assert_eq!(stories.collect::<Vec<_>>().join("\n"), expected("../stories.txt"));
}
