//! What Claude Code's transcript adds to the trail, and shows to be missing from it.

use std::fs;

use hookgate::Object;
use hookgate::hook::{Observation, Observer};
use hookgate_core::trail::{Evidence, Fault, Outcome, Trail};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::fixture::{GateFixture, SESSION};

/// The two lines by which a transcript tells of a call that ran.
fn ran(id: &str, command: &str) -> String {
    ran_at(Timestamp::now(), id, command)
}

fn ran_at(time: Timestamp, id: &str, command: &str) -> String {
    let line = |role: &str, block: Value| json!({"type": role, "timestamp": time, "message": {"content": [block]}});
    let attempt =
        json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
    let result = json!({"type": "tool_result", "tool_use_id": id, "content": "done"});
    format!("{}\n{}\n", line("assistant", attempt), line("user", result))
}

fn transcribe(desk: &GateFixture, session: &str, text: &str) {
    desk.project.write(desk.transcript(session), text).unwrap();
}

fn named(desk: &GateFixture) -> Vec<(Fault, String)> {
    let findings = desk.verify(&[]).findings.into_iter();
    findings.map(|finding| (finding.fault, finding.tool_use_id.unwrap())).collect()
}

#[test]
fn a_call_that_ran_unseen_is_named_in_a_session_a_subagent_or_a_session_without_a_trail() {
    let desk = GateFixture::with_reads(1);
    transcribe(&desk, SESSION, &(ran("call-0", "ls") + &ran("unseen", "ls")));
    transcribe(&desk, &format!("{SESSION}/subagents/agent-1"), &ran("below", "ls"));
    transcribe(&desk, "bare", &ran("elsewhere", "ls"));
    let expected = ["unseen", "below", "elsewhere"].map(|id| (Fault::Ungated, id.to_owned()));
    assert_eq!(named(&desk), expected);
}

#[test]
fn the_copy_of_a_call_in_a_forked_session_is_no_finding() {
    let desk = GateFixture::with_reads(1);
    let copied = ran("call-0", "ls");
    desk.send("Stop", json!({"session_id": "fork", "transcript_path": desk.transcript("fork")}));
    [SESSION, "fork"].into_iter().for_each(|session| transcribe(&desk, session, &copied));
    assert_eq!((named(&desk), desk.calls().len()), (vec![], 1));
}

#[test]
fn a_call_that_ran_although_it_was_denied_is_named() {
    let desk = GateFixture::new();
    let secret = desk.project.write(".env", "DB_PASSWORD=plum-walrus-7731\n").unwrap();
    desk.attempt("denied", "Read", json!({"file_path": secret}));
    assert_eq!(desk.calls()[0].outcome, Outcome::NotExecuted);
    transcribe(&desk, SESSION, &ran("denied", "ls"));
    assert_eq!(desk.calls()[0].outcome, Outcome::Succeeded);
    assert_eq!(named(&desk), [(Fault::RanDenied, "denied".to_owned())]);
}

#[test]
fn a_transcript_that_is_gone_or_damaged_is_said_to_be_unchecked() {
    let desk = GateFixture::with_reads(1);
    let says_so = || desk.verify(&[]).unchecked.iter().any(|gap| gap.contains("transcript"));
    assert!(says_so());
    assert_eq!(desk.calls()[0].outcome, Outcome::Unknown);
    transcribe(&desk, SESSION, &ran("call-0", "ls"));
    assert!(!says_so());
    transcribe(&desk, SESSION, "{\"tool_use\"\n");
    assert!(says_so());
}

#[test]
fn what_only_the_transcript_tells_is_written_down_when_the_session_ends() {
    let desk = GateFixture::with_reads(1);
    transcribe(&desk, SESSION, &(ran("call-0", "ls") + &ran("unseen", "ls")));
    desk.send("SessionEnd", json!({"reason": "other"}));
    fs::remove_file(desk.transcript(SESSION)).unwrap();
    let ends: Vec<_> = desk.calls().iter().map(|call| (call.outcome, call.evidence)).collect();
    assert_eq!(ends, [(Outcome::Succeeded, Some(Evidence::Transcript)); 2]);
    assert_eq!(named(&desk), [(Fault::Ungated, "unseen".to_owned())]);
}

#[test]
fn an_input_from_the_transcript_is_masked_or_else_withheld() {
    let desk = GateFixture::with_reads(1);
    transcribe(&desk, SESSION, &ran("unseen", "login plum-walrus-7731"));
    desk.project.write(".env", "DB_PASSWORD=plum-walrus-7731\n").unwrap();
    let inputs = ["version = 1", "broken"].map(|policy| {
        desk.project.write("hookgate.toml", policy).unwrap();
        Value::from(desk.calls()[1].input.clone())
    });
    assert_eq!(inputs, [json!({"command": "login [hookgate-masked:DB_PASSWORD]"}), json!({})]);
}

#[test]
fn an_unguarded_session_is_found_by_where_it_began_whatever_its_directory_is_called() {
    let desk = GateFixture::with_reads(1);
    let (root, projects) =
        (desk.project.root(), desk.project.places().claude_config().join("projects"));
    let starts = [
        ("below", root.join("pkg")),
        ("worktree", root.join(".claude/worktrees/a")),
        ("beside", root.with_extension("other")),
    ];
    for (id, cwd) in starts {
        let text = format!("{}\n{}", json!({"type": "user", "cwd": cwd}), ran(id, "ls"));
        desk.project.write(projects.join(format!("any-name/{id}.jsonl")), text).unwrap();
    }
    assert_eq!(named(&desk), ["below", "worktree"].map(|id| (Fault::Ungated, id.to_owned())));
}

#[test]
fn a_deferred_call_ends_with_the_next_prompt() {
    let desk = GateFixture::new();
    let trail = Trail::open(desk.project.places()).unwrap();
    desk.read("parked");
    let frame =
        json!({"type": "result", "session_id": SESSION, "deferred_tool_use": {"id": "parked"}});
    trail.observe(Observation::Message(&Object::new(&frame).unwrap())).unwrap();
    assert_eq!(desk.calls()[0].outcome, Outcome::Deferred);
    desk.send("UserPromptSubmit", json!({"prompt": "never mind"}));
    assert_eq!(desk.calls()[0].outcome, Outcome::NotExecuted);
}

#[test]
fn a_session_that_was_resumed_from_another_machine_has_its_earlier_trail_elsewhere() {
    let desk = GateFixture::with_reads(1);
    let yesterday = Timestamp::now() - jiff::SignedDuration::from_hours(24);
    transcribe(&desk, SESSION, &(ran_at(yesterday, "there", "ls") + &ran("call-0", "ls")));
    let report = desk.verify(&[]);
    assert!(report.passed(), "{report:?}");
    assert!(report.unchecked.iter().any(|gap| gap.contains("the earlier trail is elsewhere")));
}

#[test]
fn a_call_that_ran_unseen_on_this_machine_before_the_trail_began_is_named() {
    let desk = GateFixture::new();
    transcribe(&desk, SESSION, "");
    transcribe(&desk, SESSION, &ran("unguarded", "ls"));
    desk.read("call-0");
    assert_eq!(named(&desk), [(Fault::Ungated, "unguarded".to_owned())]);
}
