//! Many command hooks at once, killed ones, and a trail with no room.

use std::collections::HashSet;
use std::os::unix::process::ExitStatusExt;
use std::time::Instant;
use std::{fs, thread};

use serde_json::{Value, json};

use super::fixture::{TrailFixture, attempt, bash, column, feed};

const WRITERS: u32 = 32;
const CALLS: u32 = 6;

fn forbidden(id: &str) -> Value {
    attempt(id, "Read", json!({"file_path": ".env", "padding": "x".repeat(6000)}))
}

fn denial(stdout: &[u8]) -> Option<String> {
    let answer = &serde_json::from_slice::<Value>(stdout).ok()?["hookSpecificOutput"];
    (answer["permissionDecision"] == "deny").then(|| answer["permissionDecisionReason"].to_string())
}

/// Has all writers work at once, and gives the calls that were answered.
fn at_once(write: impl Fn(&str, u32) -> bool + Sync) -> HashSet<String> {
    thread::scope(|scope| {
        let write = &write;
        let writer = |writer| {
            let calls = (0..CALLS).map(move |call| (format!("{writer}-{call}"), call));
            scope.spawn(move || Vec::from_iter(calls.filter(|(id, call)| write(id, *call))))
        };
        let writers: Vec<_> = (0..WRITERS).map(writer).collect();
        writers.into_iter().flat_map(|it| it.join().unwrap()).map(|(id, _)| id).collect()
    })
}

fn denied(scene: &TrailFixture) -> HashSet<String> {
    assert_eq!(scene.json("verify")[0]["sessions"][0]["intact"], true);
    serde_json::from_value(column(&scene.json("log --decision deny"), "tool_use_id")).unwrap()
}

#[test]
fn thirty_two_writers_at_once_leave_one_chain_with_every_decision() {
    let scene = TrailFixture::new();
    let answered = at_once(|id, _| {
        let output = feed(&mut scene.command("hook"), &forbidden(id)).wait_with_output().unwrap();
        denial(&output.stdout).is_some()
    });
    assert_eq!(answered.len(), (WRITERS * CALLS) as usize);
    assert_eq!(denied(&scene), answered);
}

#[test]
fn writers_killed_at_random_points_lose_no_answered_decision() {
    let scene = TrailFixture::new();
    let lives = std::sync::Mutex::new(Vec::new());
    let answered = at_once(|id, call| {
        let mut hook = feed(&mut scene.command("hook"), &forbidden(id));
        let began = Instant::now();
        // Each writer's first call is left alone, and shows how long a life is on this machine.
        if call > 0 {
            let life: std::time::Duration = *lives.lock().unwrap().last().unwrap();
            thread::sleep(life * (call - 1) / CALLS);
            hook.kill().unwrap();
        }
        let output = hook.wait_with_output().unwrap();
        lives.lock().unwrap().extend((call == 0).then(|| began.elapsed()));
        denial(&output.stdout).is_some()
    });
    assert!(answered.len() >= WRITERS as usize && denied(&scene).is_superset(&answered));
}

/// `hookgate hook` where no file may grow past `blocks` of 512 bytes.
fn cramped(scene: &TrailFixture, set_up: &str, blocks: u64, event: &Value) -> std::process::Output {
    let script = format!("{set_up}; ulimit -c 0; ulimit -f {blocks}; exec \"$0\" hook");
    let mut shell = scene.0.command("sh");
    feed(shell.args(["-c", &script, env!("CARGO_BIN_EXE_hookgate")]), event)
        .wait_with_output()
        .unwrap()
}

#[test]
fn a_writer_that_dies_in_the_middle_of_a_record_is_mended_by_the_next() {
    let scene = TrailFixture::new();
    scene.record([forbidden("first")]);
    let blocks = scene.file().metadata().unwrap().len() / 512 + 3;
    let died = cramped(&scene, ":", blocks, &forbidden("torn"));
    assert!(died.status.signal().is_some() && died.stdout.is_empty(), "{died:?}");
    assert!(scene.text("verify").contains("never finished"));
    scene.record([forbidden("next")]);
    assert_eq!(denied(&scene), ["first", "next"].map(String::from).into());
}

#[test]
fn a_full_trail_denies_a_harmless_call_and_stays_as_it_was() {
    let scene = TrailFixture::new();
    scene.record([forbidden("first")]);
    let before = fs::read(scene.file()).unwrap();
    let harmless = bash("refused", &format!("echo {}", "x".repeat(2000)));
    let output = cramped(&scene, "trap '' XFSZ", before.len() as u64 / 512 + 1, &harmless);
    let reason = denial(&output.stdout).unwrap();
    assert!(reason.contains("cannot write the trail") && reason.contains("too large"), "{reason}");
    assert!(fs::read(scene.file()).unwrap().starts_with(&before));
    assert!(denied(&scene).contains("first"));
}
