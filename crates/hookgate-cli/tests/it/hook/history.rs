//! Rules that remember, event by event, with commands that really run.

use std::cell::Cell;
use std::fs::{self, File};
use std::process::Stdio;

use hookgate::testing::Project;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use super::answer;
use crate::session::{hookgate, json_lines, succeeds};

const POLICY: &str = r#"version = 1
[[rule]]
id = "test-before-push"
run = ["git push"]
unless.after = { run = ["make test"], unchanged = true }
decision = "deny"
[[rule]]
id = "web-then-mail"
tool = ["mcp__mail__send"]
when.after = { tool = ["WebFetch"], fetch = ["*"] }
decision = "deny"
[[rule]]
id = "few-refunds"
tool = ["mcp__shop__refund"]
allowance = 3
decision = "deny"
[[rule]]
id = "large-refunds"
tool = ["mcp__shop__refund"]
when.input.amount = { above = 100 }
decision = "ask"
"#;

/// One session, whose calls are numbered.
struct Session {
    project: Project,
    calls: Cell<u32>,
}

impl Session {
    fn new(policy: &str) -> Self {
        let project = Project::new().unwrap();
        project.write("hookgate.toml", policy).unwrap();
        project.write("src/lib.rs", "").unwrap();
        project.write(".gitignore", "out/\n").unwrap();
        Self { project, calls: Cell::new(0) }
    }

    fn call(&self, tool: &str, input: Value) -> Value {
        self.calls.set(self.calls.get() + 1);
        json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "cwd": self.project.root(),
            "tool_name": tool, "tool_input": input, "tool_use_id": format!("t{}", self.calls.get()),
        })
    }

    fn bash(&self, command: &str) -> Value {
        self.call("Bash", json!({"command": command}))
    }

    fn refund(&self, amount: impl Into<Value>) -> Value {
        self.call("mcp__shop__refund", json!({"amount": amount.into()}))
    }

    /// The decision, or `-` for none, and the reason.
    fn ask(&self, call: &Value) -> (String, String) {
        let output = &answer(&self.project, call.to_string())["hookSpecificOutput"];
        let text = |key: &str| output[key].as_str().unwrap_or("-").to_owned();
        (text("permissionDecision"), text("permissionDecisionReason"))
    }

    fn end(&self, call: &Value, succeeded: bool) {
        let mut event = call.clone();
        if succeeded {
            event["hook_event_name"] = "PostToolUse".into();
            event["tool_response"] = json!({"stdout": "", "stderr": "", "interrupted": false});
        } else {
            event["hook_event_name"] = "PostToolUseFailure".into();
            event["error"] = "Exit code 1".into();
        }
        answer(&self.project, event.to_string());
    }

    /// The answer to the batch that holds only `call`.
    fn end_batch(&self, call: &Value) -> Value {
        let batch =
            json!({"hook_event_name": "PostToolBatch", "session_id": "s", "tool_calls": [call]});
        answer(&self.project, batch.to_string())
    }

    /// Makes the call, which succeeds if nothing stops it, and gives the decision.
    fn make(&self, call: Value) -> String {
        let (decision, _) = self.ask(&call);
        if decision == "-" {
            self.end(&call, true);
        }
        self.end_batch(&call);
        decision
    }

    fn may_push(&self) -> bool {
        self.make(self.bash("git push")) == "-"
    }

    fn edit(&self, file: &str) {
        let old = fs::read_to_string(self.project.path(file)).unwrap_or_default();
        self.project.write(file, old + "x").unwrap();
    }
}

#[test]
fn a_push_needs_tests_that_passed_on_the_files_as_they_are() {
    let session = Session::new(POLICY);
    let (decision, reason) = session.ask(&session.bash("git push"));
    assert_eq!(decision, "deny");
    assert!(reason.contains("Run `make test` first"), "{reason}");
    session.make(session.bash("make test"));
    session.edit("out/ignored.o");
    assert_eq!(session.make(session.bash("git add -A && git commit -m x && git push")), "-");
    assert_eq!(session.make(session.bash("echo x >> src/lib.rs && git push")), "deny");
    // No call of the agent's does this.
    session.edit("src/lib.rs");
    assert!(!session.may_push());
}

#[test]
fn tests_may_write_files_unless_another_call_could_have() {
    for (command, overlaps, may_push) in [
        ("make test", false, true),
        ("make test", true, false),
        ("make test && make", false, false),
    ] {
        let session = Session::new(POLICY);
        let tests = session.bash(command);
        session.ask(&tests);
        if overlaps {
            session.make(session.bash("echo x >> src/lib.rs"));
        }
        session.edit("Cargo.lock");
        session.end(&tests, true);
        assert_eq!(session.may_push(), may_push, "{command} {overlaps}");
    }
}

#[test]
fn tests_that_went_to_the_background_or_were_rewritten_excuse_nothing() {
    for (key, value) in [
        ("tool_response", json!({"backgroundTaskId": "b1"})),
        ("tool_response", json!({"stdout": "", "interrupted": true})),
        ("tool_input", json!({"command": "make test || true"})),
    ] {
        let session = Session::new(POLICY);
        let mut tests = session.bash("make test");
        session.ask(&tests);
        tests["hook_event_name"] = "PostToolUse".into();
        tests["tool_response"] = json!({"stdout": ""});
        tests[key] = value;
        answer(&session.project, tests.to_string());
        assert!(!session.may_push(), "{tests}");
    }
}

#[test]
fn parallel_calls_of_subagents_cannot_exceed_an_allowance() {
    let session = Session::new(POLICY);
    let hooks = Vec::from_iter((0..8).map(|number| {
        let mut call = session.refund(number);
        call["agent_id"] = format!("agent{number}").into();
        let event = session.project.write(format!("../{number}.json"), call.to_string()).unwrap();
        let mut hook = hookgate(&session.project);
        hook.arg("hook").stdin(File::open(event).unwrap()).stdout(Stdio::piped()).spawn().unwrap()
    }));
    let answers = hooks.into_iter().flat_map(|hook| json_lines(&hook.wait_with_output().unwrap()));
    assert_eq!(answers.filter(|answer| answer["hookSpecificOutput"].is_null()).count(), 3);
}

#[test]
fn an_amount_is_compared_however_it_is_sent() {
    let session = Session::new(POLICY);
    for (amount, expected) in [
        (json!(100.5), "`input.amount` is above 100"),
        (json!(" 150 "), "above 100"),
        (json!("1e3"), "above 100"),
        (json!([5, 500]), "above 100"),
        (json!("1,000"), "not a number"),
        (json!("NaN"), "not a number"),
        (json!(null), "not a number"),
    ] {
        let call = session.refund(amount);
        let (decision, reason) = session.ask(&call);
        assert!(decision == "ask" && reason.contains(expected), "{call}: {reason}");
        session.end_batch(&call);
    }
    // Nobody said yes to those, so the allowance is whole.
    let decisions = [json!(100), json!("100"), json!(-1), json!(1)];
    assert_eq!(decisions.map(|it| session.make(session.refund(it))), ["-", "-", "-", "deny"]);
}

#[test]
fn observe_mode_and_replay_follow_the_same_history() {
    let session = Session::new(&POLICY.replace("version = 1", "version = 1\nmode = 'observe'"));
    for command in ["git push", "make test", "git push origin"] {
        assert_eq!(session.make(session.bash(command)), "-");
    }
    let edit = session.bash("echo x >> src/lib.rs");
    session.ask(&edit);
    session.edit("src/lib.rs");
    session.end(&edit, true);
    assert!(session.may_push());
    for amount in 1..=4 {
        assert_eq!(session.make(session.refund(amount)), "-");
    }
    let ids = |calls: &[Value]| Vec::from_iter(calls.iter().map(|it| it["tool_use_id"].clone()));
    let mut calls = json_lines(&succeeds(hookgate(&session.project).args(["log", "--json"])));
    calls.retain(|call| call["observed"] == "deny");
    assert_eq!(ids(&calls), ["t1", "t5", "t9"]);

    session.project.write("../strict.toml", POLICY).unwrap();
    let replay = |filter: &[&str]| {
        let mut replay = hookgate(&session.project);
        replay.args(["replay", "--json", "--policy", "../strict.toml"]).args(filter);
        ids(json_lines(&replay.output().unwrap())[0]["changed"].as_array().unwrap())
    };
    assert_eq!(replay(&[]), ["t1", "t5", "t9"]);
    assert_eq!(replay(&["--grep", "push"]), ["t1", "t5"]);
}

#[test]
fn only_a_policy_that_remembers_stores_anything_and_that_does_not_grow() {
    let stored = |session: &Session| {
        let sessions = fs::read_dir(session.project.places().state().join("sessions")).unwrap();
        let directory = sessions.flatten().next().unwrap().path();
        fs::read(directory.join("past-calls.json")).ok().map(|bytes| bytes.len())
    };
    let plain = Session::new("version = 1");
    plain.make(plain.bash("make test"));
    assert_eq!(stored(&plain), None);

    let session = Session::new(POLICY);
    let sizes = [0, 1, 2].map(|round| {
        for command in ["make test".into(), format!("curl example.com/{round}"), "make".into()] {
            session.make(session.bash(&command));
        }
        stored(&session).unwrap()
    });
    assert_eq!(sizes, [sizes[0]; 3]);
}

#[test]
fn the_turn_ends_when_the_same_call_is_refused_five_times_in_a_row() {
    let session = Session::new(POLICY);
    let ends_turn = |call: Value| {
        session.ask(&call);
        session.end_batch(&call)["reason"].as_str().map(str::to_owned)
    };
    for _ in 0..4 {
        assert_eq!(ends_turn(session.bash("git push")), None);
    }
    session.make(session.bash("ls"));
    for call in [session.bash("git push"), session.refund(500)] {
        let try_again =
            || session.call(call["tool_name"].as_str().unwrap(), call["tool_input"].clone());
        for _ in 0..4 {
            assert_eq!(ends_turn(try_again()), None);
        }
        assert!(ends_turn(try_again()).unwrap().contains("refused 5 times in a row"));
    }
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Test { succeeds: bool, is_piped: bool },
    Edit,
    Push,
    Fetch { succeeds: bool },
    Mail,
    Refund { amount: u32, is_declined: bool },
    Resume,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        4 => (prop::bool::weighted(0.7), prop::bool::weighted(0.2))
            .prop_map(|(succeeds, is_piped)| Step::Test { succeeds, is_piped }),
        2 => Just(Step::Edit),
        4 => Just(Step::Push),
        1 => any::<bool>().prop_map(|succeeds| Step::Fetch { succeeds }),
        2 => Just(Step::Mail),
        5 => (50..130u32, prop::bool::weighted(0.3))
            .prop_map(|(amount, is_declined)| Step::Refund { amount, is_declined }),
        1 => Just(Step::Resume),
    ];
    prop::collection::vec(step, 10..24)
}

/// The decision on `step`, worked out from the whole list of the steps that ran before it.
fn expected(ran: &[Step], step: Step) -> &'static str {
    let refunds = ran.iter().filter(|step| matches!(step, Step::Refund { .. })).count();
    let last_news =
        ran.iter().rfind(|step| matches!(step, Step::Edit | Step::Test { is_piped: false, .. }));
    match step {
        Step::Push if !matches!(last_news, Some(Step::Test { succeeds: true, .. })) => "deny",
        Step::Mail if ran.iter().any(|step| matches!(step, Step::Fetch { .. })) => "deny",
        Step::Refund { .. } if refunds >= 3 => "deny",
        Step::Refund { amount: 101.., .. } => "ask",
        _ => "-",
    }
}

#[test]
fn verdicts_on_random_histories_agree_with_a_simple_model() {
    let config = ProptestConfig {
        cases: 12,
        failure_persistence: None,
        max_shrink_iters: 30,
        ..ProptestConfig::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&steps(), |steps| {
        let (session, mut ran) = (Session::new(POLICY), Vec::new());
        for step in steps {
            let call = match step {
                Step::Test { is_piped: true, .. } => session.bash("make test | tail"),
                Step::Test { .. } => session.bash("make test"),
                Step::Edit => session.bash("echo x >> src/lib.rs"),
                Step::Push => session.bash("git push"),
                Step::Fetch { .. } => session.call("WebFetch", json!({"url": "https://example.com"})),
                Step::Mail => session.call("mcp__mail__send", json!({})),
                Step::Refund { amount, .. } => session.refund(amount.to_string()),
                Step::Resume => {
                    let event = json!({"hook_event_name": "SessionStart", "session_id": "s", "source": "resume"});
                    answer(&session.project, event.to_string());
                    continue;
                }
            };
            let (decision, _) = session.ask(&call);
            prop_assert_eq!(&decision, expected(&ran, step), "{:?} after {:?}", step, ran);
            if decision != "deny" && !matches!(step, Step::Refund { is_declined: true, .. }) {
                if matches!(step, Step::Edit) {
                    session.edit("src/lib.rs");
                }
                let fails = matches!(step, Step::Test { succeeds: false, .. } | Step::Fetch { succeeds: false });
                session.end(&call, !fails);
                ran.push(step);
            }
            session.end_batch(&call);
        }
        Ok(())
    });
    result.unwrap();
}
