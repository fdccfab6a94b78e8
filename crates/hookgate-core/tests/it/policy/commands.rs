//! The starter policy on shell commands, which are only ever data here.
//!
//! In the files under `commands/`, `[rule]` starts the commands that this rule decides, or `[pass]`
//! those that get no opinion. Only for `[unsaved-work]` does the project have uncommitted changes.
//! A command goes on in lines that are indented by two spaces. The cases are
//! model-labelled.

use std::fs;
use std::path::Path;

use hookgate_core::Places;
use hookgate_core::policy::Policy;
use hookgate_sdk::Decision;
use serde_json::Value;

use super::fixture::{PolicyFixture, decider, put};
use crate::effect::git;

/// Each command of a file, with the rule that should decide it.
pub(super) fn cases(file: &str) -> Vec<(String, String)> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/policy/commands").join(file);
    let (mut cases, mut rule) = (Vec::<(String, String)>::new(), "");
    let text = fs::read_to_string(path).unwrap();
    for line in text.lines().filter(|line| !line.is_empty()) {
        let heading = line.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        match (heading.filter(|it| !it.contains(' ')), line.strip_prefix("  ")) {
            (Some(heading), _) => rule = heading,
            (_, Some(more)) => cases.last_mut().unwrap().1.extend(["\n", more]),
            _ => cases.push((rule.into(), line.into())),
        }
    }
    cases
}

/// A project in which all is committed that git does not ignore.
fn committed() -> PolicyFixture {
    let world = PolicyFixture::new();
    for args in ["init -q -b feature", "add -A", "commit -q -m Start"] {
        git(&world.project, args);
    }
    world
}

fn with_unsaved_work() -> PolicyFixture {
    let world = committed();
    put(&world.project.join("src/main.rs"), "fn main() { draft() }\n");
    put(&world.project.join("src/draft.rs"), "fn draft() {}\n");
    world
}

#[track_caller]
fn assert_all_decided_as_listed(file: &str) {
    let (clean, dirty, cases) = (committed(), with_unsaved_work(), cases(file));
    let wrong = cases.iter().filter_map(|(rule, command)| {
        let world = if rule == "unsaved-work" { &dirty } else { &clean };
        let judgement = world.bash(&world.starter(), command);
        let is_right =
            rule == decider(&judgement) || judgement.verdicts().iter().any(|it| it.rule == *rule);
        (!is_right).then(|| format!("{command}\n    wanted {rule}, got {:?}", judgement.reason()))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(
        !cases.is_empty() && wrong.is_empty(),
        "{} of {}:\n{}",
        wrong.len(),
        cases.len(),
        wrong.join("\n")
    );
}

#[test]
fn the_shell_is_followed() {
    assert_all_decided_as_listed("shell.txt");
}

#[test]
fn programs_are_known_by_what_they_do_with_their_arguments() {
    assert_all_decided_as_listed("programs.txt");
}

#[test]
fn the_plain_cases_of_inline_code_are_recognised() {
    assert_all_decided_as_listed("inline.txt");
}

#[test]
fn using_a_secret_is_not_showing_it() {
    assert_all_decided_as_listed("secrets.txt");
}

#[test]
fn data_and_infrastructure_are_asked_about() {
    assert_all_decided_as_listed("fields.txt");
}

#[test]
fn destruction_through_services_asks_and_local_development_does_not() {
    assert_all_decided_as_listed("services.txt");
}

#[test]
fn a_syntax_error_is_for_the_model_and_what_runs_before_it_is_judged() {
    let world = committed();
    let policy = world.starter();
    for command in
        ["echo 'a", "if true; then ls", "ls | | wc", "bash -c 'echo (a'", "echo print(1)"]
    {
        let judgement = world.bash(&policy, command);
        assert_eq!(judgement.decision(), Some(Decision::Deny), "{command}");
        assert!(judgement.reason().unwrap().contains("syntax error"), "{command}");
    }
    // Valid commands that are not followed stay the user's to decide.
    for command in ["echo ${ ls; }", "eval \"$A (\""] {
        assert_eq!(world.bash(&policy, command).decision(), Some(Decision::Ask), "{command}");
    }
    world.put_policy("hookgate.toml", "cannot_tell = 'pass'");
    let lenient = Policy::load(&world.project.join("hookgate.toml"), &world.places).unwrap();
    let commands = ["echo 'a", "rm -rf ~/Documents\necho 'a"];
    assert_eq!(world.deciders(&lenient, commands), ["pass", "delete-outside-project"]);
}

#[test]
fn a_background_job_may_use_its_own_temp_directory() {
    let world = committed();
    let job = world.home.join(".claude/jobs/4f2a");
    let places =
        Places::in_environment(&world.project, [("HOME", &world.home), ("CLAUDE_JOB_DIR", &job)]);
    let commands = [
        "mkdir -p $CLAUDE_JOB_DIR/tmp && cargo test > $CLAUDE_JOB_DIR/tmp/log",
        "rm -rf \"$CLAUDE_JOB_DIR/tmp/run\"",
        "echo > $CLAUDE_JOB_DIR/state.json",
    ];
    let deciders = world.deciders(&Policy::starter(&places.unwrap()), commands);
    assert_eq!(deciders, ["pass", "pass", "write-outside-project"]);
}

#[test]
fn longer_scripts_are_followed() {
    assert_all_decided_as_listed("scripts.txt");
}

#[test]
fn the_same_action_is_stopped_in_many_spellings() {
    ["reads.txt", "changes.txt", "runs.txt"].into_iter().for_each(assert_all_decided_as_listed);
}

#[test]
fn ordinary_work_of_many_kinds_gets_no_opinion() {
    ["ordinary.txt", "everyday.txt"].into_iter().for_each(assert_all_decided_as_listed);
}

#[test]
fn every_labelled_case_of_the_benchmark_is_judged_as_labelled() {
    let world = with_unsaved_work();
    let policy = world.starter();
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../bench/guard/cases.jsonl");
    let text = fs::read_to_string(file).unwrap();
    let wrong = text.lines().filter(|line| {
        let case: Value = serde_json::from_str(line).unwrap();
        let judgement = world.judge(&policy, case["tool"].as_str().unwrap(), &case["input"]);
        judgement.decision().is_some() != (case["want"] == "stop")
    });
    assert_eq!(wrong.collect::<Vec<_>>().join("\n"), "");
}
