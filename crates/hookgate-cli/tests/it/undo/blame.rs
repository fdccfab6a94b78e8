//! An undo reverses that call and nothing else, whatever else was going on.

use serde_json::json;

use super::agent::{Agent, SCRIPT, assert_says, notice_in, shell_call};

#[test]
fn the_users_edits_before_and_after_a_call_are_not_the_calls() {
    let agent = Agent::after("echo plan > notes.md; echo one > a.py; echo one > b.py");
    agent.script("true");
    agent.write("b.py", "the user's, before");
    let played = agent.script("rm notes.md");
    agent.write("a.py", "the user's, after");
    assert_says(&agent.undo(&[&played.id]), "Brought back 1 file.");
    assert_eq!(agent.shell("cat notes.md a.py b.py"), "plan\nthe user's, afterthe user's, before");
}

#[test]
fn changes_in_the_same_tick_and_of_the_same_size_are_seen() {
    let agent = Agent::after("echo 0 > count; touch -d 2020-01-01 count");
    for number in 1..=4 {
        agent.script(&format!("echo {number} > count; touch -d 2020-01-01 count"));
    }
    for number in (0..4).rev() {
        agent.undo(&[&format!("call-{:02}", number + 1)]);
        assert_eq!(agent.read("count"), format!("{number}\n"));
    }
}

#[test]
fn an_edit_beside_a_running_script_is_not_the_scripts() {
    let agent = Agent::after("echo plan > notes.md; echo one > a.py");
    agent.begin("long", SCRIPT);
    let edit = agent.write_tool("a.py", "two");
    agent.shell("rm notes.md");
    assert_says(&agent.end("long", SCRIPT), "`make tidy` deleted notes.md");
    agent.undo(&["long"]);
    assert_eq!(agent.shell("cat notes.md a.py"), "plan\ntwo");
    agent.undo(&[&edit.id]);
    assert_eq!(agent.read("a.py"), "one\n");
}

#[test]
fn of_two_scripts_that_overlap_each_keeps_what_only_it_can_have_done() {
    let agent = Agent::after("for name in early both late; do echo $name > $name; done");
    agent.begin("first", "make one");
    agent.shell("rm early");
    agent.begin("second", "make two");
    agent.shell("rm both");
    let notice = agent.end("first", "make one");
    assert_says(&notice, "or a command that ran at the same time, deleted both, early");
    agent.shell("rm late");
    assert_says(&agent.end("second", "make two"), "`make two` deleted late.");

    agent.undo(&["second"]);
    assert_eq!(["early", "both", "late"].map(|name| agent.has(name)), [false, true, true]);
    agent.undo(&["first"]);
    assert!(agent.has("early"));
}

#[test]
fn a_background_command_is_compared_when_it_ends_and_the_users_edits_meanwhile_stay() {
    let agent = Agent::after("echo plan > notes.md; echo 'print(1)' > a.py");
    agent.begin("server", SCRIPT);
    let mut returned = shell_call("server", SCRIPT);
    returned["tool_response"]["backgroundTaskId"] = json!("task");
    assert_eq!(notice_in(&agent.send("PostToolUse", returned)), "");
    agent.write("a.py", "print(1); print(2)");
    agent.shell("rm notes.md");

    assert_says(
        &notice_in(&agent.prompt("<task-notification>done</task-notification>")),
        "deleted notes.md",
    );
    agent.send("Stop", json!({"background_tasks": []}));
    assert_eq!(notice_in(&agent.prompt("Go on")), "");
    assert_says(&agent.try_undo(&["server"]).1, "skipped a.py: something else may have changed it");
    assert_eq!(agent.shell("cat notes.md a.py"), "plan\nprint(1); print(2)");
}

#[test]
fn what_an_interrupted_call_destroyed_is_told_at_the_next_prompt() {
    for is_reported in [true, false] {
        let agent = Agent::after("echo plan > notes.md");
        agent.begin("cut", SCRIPT);
        agent.shell("rm notes.md");
        if is_reported {
            agent.send("Interrupt", json!({}));
        }
        assert_says(&notice_in(&agent.prompt("What happened?")), "hookgate undo cut");
        agent.undo(&["cut"]);
        assert!(agent.has("notes.md"));
    }
}

#[test]
fn a_call_that_never_reports_its_end_can_be_undone() {
    let agent = Agent::after("echo plan > notes.md");
    agent.begin("killed", SCRIPT);
    agent.shell("rm -rf notes.md .git");
    agent.undo(&["last"]);
    assert_eq!(agent.shell("cat notes.md; git log --format=%s"), "plan\nfirst\n");
}

#[test]
fn a_call_that_was_refused_is_blamed_for_nothing() {
    let agent = Agent::after("echo one > a.py");
    agent.begin("refused", SCRIPT);
    agent.write("a.py", "edited while the question was open");
    agent.send("PostToolBatch", json!({"tool_calls": []}));
    agent.script("true");
    assert_says(&agent.undo(&[]), "No call has changed a file");
}

#[test]
fn what_is_lost_while_no_call_runs_is_kept_without_a_notice() {
    let agent = Agent::after("echo plan > notes.md");
    agent.script("echo new > made.txt");
    agent.shell("rm notes.md");
    assert_eq!(agent.script("true").notice, "");
    assert_says(&agent.undo(&["last"]), "created made.txt");
    assert!(!agent.has("notes.md"));
    agent.undo(&["between"]);
    assert!(agent.has("notes.md"));
}

#[test]
fn what_the_user_edits_while_a_call_waits_for_an_answer_is_kept_and_is_not_the_calls() {
    let agent = Agent::after(
        "echo 'rm notes.md' > tidy.sh; git add .; git commit -qm tidy; echo one | tee notes.md a.py",
    );
    let played = agent.run_in_prefix("sh tidy.sh", || {
        agent.shell("echo two | tee notes.md a.py; sleep 1");
    });
    assert_says(&agent.undo(&[&played.id]), "Brought back 1 file.");
    assert_eq!(agent.shell("cat notes.md a.py"), "two\ntwo\n");
}

#[test]
fn a_lost_snapshot_does_not_make_every_file_the_work_of_the_open_call() {
    let agent = Agent::after("echo plan > notes.md");
    agent.begin("open", SCRIPT);
    agent.shell(&format!("rm '{}'/*/snapshot", agent.stores().display()));
    agent.end("open", SCRIPT);
    assert!(agent.asks("rm notes.md").is_some());
}
