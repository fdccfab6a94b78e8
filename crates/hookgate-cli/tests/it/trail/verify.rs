//! `hookgate verify`: what it prints, and its exit codes.

use std::fs;
use std::process::Stdio;

use super::fixture::{TrailFixture, bash, ran_as};

fn two_calls() -> (TrailFixture, String) {
    let scene = TrailFixture::new();
    scene.record([bash("first", "ls"), bash("second", "pwd")]);
    let head = scene.json("verify")[0]["sessions"][0]["head"].as_str().unwrap().into();
    (scene, head)
}

#[test]
fn a_sound_trail_passes_with_its_head_and_with_what_could_not_be_checked() {
    let (scene, head) = two_calls();
    let text = scene.text("verify");
    assert!(text.contains("intact, 7 records, 2 calls") && text.contains(&head), "{text}");
    assert_eq!(text.matches("Not checked:").count(), 2);
    assert_eq!(scene.text(&format!("verify --head {head}")).matches("Not checked:").count(), 1);
}

#[test]
fn an_edit_is_named_fails_even_into_a_closed_pipe_and_makes_log_warn() {
    let (scene, _) = two_calls();
    let edited = fs::read_to_string(scene.file()).unwrap().replace("pwd", "id");
    fs::write(scene.file(), edited).unwrap();
    let (code, text) = scene.outcome("verify");
    assert!(code == 1 && text.contains("record 5 was edited, at line 5 of"), "{text}");
    assert!(scene.outcome("log").1.contains("session one was altered"));

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        scene.command("verify").stdout(Stdio::from(writer)).status().unwrap().code(),
        Some(1)
    );
}

#[test]
fn a_kept_head_shows_that_a_session_was_removed() {
    let (scene, head) = two_calls();
    fs::remove_file(scene.file()).unwrap();
    for line in ["verify", "verify --all"] {
        let (code, text) = scene.outcome(line);
        assert!(code == 1 && text.contains("there are no records"), "{text}");
    }
    assert_eq!(scene.outcome("verify --session one").0, 2);
    let (code, text) = scene.outcome(&format!("verify --session one --head {head}"));
    assert!(code == 1 && text.contains("no record has the head"), "{text}");
    let (code, text) = scene.outcome(&format!("verify --head {head:.12}"));
    assert!(code == 2 && text.contains("64 hexadecimal digits"), "{text}");
}

#[test]
fn a_call_that_ran_with_another_input_than_was_judged_is_a_fault() {
    let scene = TrailFixture::new();
    scene.record(ran_as("same", "ls", "ls"));
    assert_eq!(scene.outcome("verify").0, 0);
    scene.record(ran_as("swapped", "ls", "rm -rf build"));
    let (code, text) = scene.outcome("verify");
    assert!(code == 1 && text.contains("swapped of session one ran with another input"), "{text}");
    assert!(scene.text("log").contains("[ran with another input than was judged] ls"));
}
