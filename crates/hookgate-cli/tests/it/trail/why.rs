//! `hookgate why`: which call an id means. `version_1` has the stories.

use super::fixture::{TrailFixture, bash, in_session, ran_as};

#[test]
fn a_whole_id_or_a_unique_start_finds_the_call_and_anything_else_says_why_not() {
    let scene = TrailFixture::new();
    scene.record(["toolu_1", "toolu_12", "toolu_345"].map(|id| bash(id, "ls")));
    for (given, id) in [("toolu_1", "toolu_1"), ("toolu_3", "toolu_345"), ("34", "toolu_345")] {
        let found = scene.json(&format!("why {given}"));
        assert_eq!((found.len(), &found[0]["tool_use_id"]), (1, &id.into()));
    }
    let (code, text) = scene.outcome("why toolu");
    assert!(code == 2 && text.contains("3 ids") && text.contains("toolu_345  Bash  ls"), "{text}");
    let (code, text) = scene.outcome("why toolu_9");
    assert!(code == 2 && text.contains("no call `toolu_9`"), "{text}");
}

#[test]
fn a_call_or_a_session_is_found_without_reading_the_others_and_also_without_the_cache() {
    let scene = TrailFixture::new();
    scene.record([bash("toolu_01abcdefgh", "ls"), in_session("two", bash("toolu_02", "ls"))]);
    // Opening this one is an error.
    let other = scene.file().with_file_name("loop.jsonl");
    std::os::unix::fs::symlink(&other, &other).unwrap();
    assert_eq!(scene.outcome("log").0, 2);
    for line in ["why toolu_01abcdef", "why 01abcd", "why toolu_02", "log --session tw"] {
        assert_eq!(scene.json(line).len(), 1, "{line}");
    }
    std::fs::remove_file(other).unwrap();
    std::fs::remove_dir_all(scene.0.places().cache()).unwrap();
    assert_eq!(scene.json("why toolu_01abcdef").len(), 1);
}

#[test]
fn the_story_names_effects_observing_rules_masks_and_invisible_characters() {
    let scene = TrailFixture::new();
    let rule =
        "version = 1\n[[rule]]\nid = 'trial'\nrun = ['rm']\nmode = 'observe'\ndecision = 'deny'";
    scene.0.write("hookgate.toml", rule).unwrap();
    let command = "rm old # \u{200b}\u{e0041}";
    let mut events = ran_as("it", command, command);
    events[1]["tool_response"]["stdout"] = "plum-walrus-7731".into();
    scene.record(events);
    let text = scene.text("why it");
    let deleted = format!("delete       {}", scene.0.path("old").display());
    for part in [&deleted, "would deny", "DB_PASSWORD from .env", r"\u{200b}\u{e0041}"] {
        assert!(text.contains(part), "{part}\n{text}");
    }
    let call = &scene.json("log")[0];
    assert_eq!((&call["observed"], &call["input"]["command"]), (&"deny".into(), &command.into()));
    assert!(call["decision"].is_null());
}
