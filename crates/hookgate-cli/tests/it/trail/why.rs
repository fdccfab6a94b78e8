//! `hookgate why`: which call an id means. `version_1` has the stories.

use super::fixture::{TrailFixture, bash};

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
