//! `--path`, `--grep` and `--trail`.

use std::fs;

use serde_json::{Value, json};

use super::fixture::{TrailFixture, attempt, bash, column, in_session, ran_as};

fn found(scene: &TrailFixture, options: &str) -> Value {
    column(&scene.json(&format!("log {options}")), "tool_use_id")
}

fn worked_in() -> TrailFixture {
    let scene = TrailFixture::new();
    for file in ["db/schema.sql", "db/old/1.sql", "src/a.rs", "src/b.rs"] {
        scene.0.write(file, "").unwrap();
    }
    std::os::unix::fs::symlink("db/schema.sql", scene.0.path("link")).unwrap();
    let mut below = attempt("below", "Edit", json!({"file_path": scene.0.path("db/schema.sql")}));
    below["agent_id"] = "a1".into();
    scene.record([
        bash("spelt", "cd src && f=schema; echo x > ../db/\"$f\".sql"),
        bash("linked", "cat link"),
        below,
        bash("tree", "rm -r db/old"),
        bash("globbed", "cat src/*.rs"),
        bash("mentioned", "echo db/Schema.sql"),
        bash("worktree", "touch .claude/worktrees/w/src/a.rs"),
    ]);
    scene
}

#[test]
fn a_path_is_found_however_the_call_and_the_question_spell_it() {
    let scene = worked_in();
    let schema = json!(["spelt", "linked", "below"]);
    let absolute = scene.0.path("db/schema.sql").display().to_string();
    let cases = [
        ("db/schema.sql", &schema),
        ("./src/../db/schema.sql", &schema),
        ("schema.sql", &schema),
        ("'db/*.{sql,txt}'", &schema),
        (&absolute, &schema),
        ("db/old/1.sql", &json!(["tree"])),
        ("db/", &json!(["spelt", "linked", "below", "tree"])),
        ("'src/**'", &json!(["globbed", "worktree"])),
        ("'*.rs' --path db/old", &json!(["tree", "globbed", "worktree"])),
        ("README.md", &json!([])),
    ];
    for (glob, expected) in cases {
        assert_eq!(&found(&scene, &format!("--path {glob}")), expected, "{glob}");
    }
    assert_eq!(found(&scene, "--grep 'ECHO db/schema'"), json!(["mentioned"]));
    assert_eq!(scene.outcome("log --path 'a{b'").0, 2);
}

#[test]
fn a_file_is_still_found_among_more_effects_than_a_record_holds_or_by_a_part_of_its_name() {
    let scene = TrailFixture::new();
    let names = String::from_iter((0..999).map(|number| format!(" out/f{number}")));
    scene.record([bash("many", &format!("touch{names}")), bash("dated", "touch out/f$(date +%s)")]);
    assert_eq!(found(&scene, "--path out/f998"), json!(["many", "dated"]));
    assert_eq!(found(&scene, "--path out/g1"), json!(["many"]));
    assert_eq!(found(&scene, "--path elsewhere/f999"), json!([]));
    assert!(scene.file().metadata().unwrap().len() < 96 * 1024);
}

#[test]
fn a_rewritten_call_is_found_by_what_ran() {
    let scene = TrailFixture::new();
    scene.record(ran_as("swapped", "ls", "rm -rf build"));
    assert_eq!(found(&scene, "--path build/app"), json!(["swapped"]));
}

#[test]
fn an_answer_says_when_a_script_may_have_touched_the_file() {
    let scene = TrailFixture::new();
    scene.record(ran_as("listed", "ls", "ls"));
    scene.record(ran_as("compared", "make clean", "make clean"));
    assert!(!scene.outcome("log --path data").1.contains("ran a script"));
    scene.0.write(scene.0.places().user_policy(), "version = 1\nundo = false\n").unwrap();
    scene.record(ran_as("built", "make clean", "make clean"));
    assert!(scene.outcome("log --path data").1.contains("1 call ran a script"));
    scene.record(ran_as("merged", "git merge a", "git merge a"));
    assert!(scene.outcome("log --path data").1.contains("1 call ran whose effects are not all"));
}

#[test]
fn sessions_that_are_too_old_to_answer_are_named() {
    let (code, text) = TrailFixture::recorded().outcome("log --all --path .env");
    assert!(code == 0 && text.contains("3 sessions too old") && text.contains("Read"), "{text}");
    assert!(text.contains("85351399-f167-40cc-941b-7883d60c0067"), "{text}");
}

#[test]
fn gathered_trails_are_read_at_any_depth_each_once_by_their_own_projects_paths() {
    let (there, here) = (worked_in(), TrailFixture::new());
    let gather = |copy: &str| here.0.write(copy, fs::read(there.file()).unwrap()).unwrap();
    gather("ci/early/one.jsonl");
    there.record([bash("later", "rm src/b.rs")]);
    gather("ci/job/7/trail/one.jsonl");
    here.0.write("ci/other.jsonl", "{\"not\": \"a trail\"}\n").unwrap();
    here.record([in_session("own", bash("own", "rm src/b.rs"))]);

    assert_eq!(found(&here, "--trail ci --path src/b.rs"), json!(["globbed", "later"]));
    assert_eq!(here.json("verify --trail ci")[0]["sessions"].as_array().unwrap().len(), 1);
    assert!(here.text("export --trail ci --grep 'rm src'").contains("<b>1</b> tool call<"));
    assert_eq!(here.outcome("log --trail nowhere").0, 2);

    let named = "ci/85351399-f167-40cc-941b-7883d60c0067.jsonl";
    for (content, is_altered) in [("{\"type\": \"user\"}\n", false), ("junk\n", true)] {
        here.0.write(named, content).unwrap();
        assert_eq!(here.outcome("verify --trail ci").1.contains("broken"), is_altered);
    }
}
