//! Every kind of call on the real Claude Code, through `run` and through command hooks.

use std::fs;

use hookgate::event::{Permission, ToolRequest};
use hookgate::testing::{Call, Script};
use serde_json::{Value, json};

use crate::session::{Mode, succeeds, unguarded};
use crate::trail::fixture::{TrailFixture, column};

const ALLOWED: [&str; 2] = ["--allowedTools", "Bash"];

fn play(mode: Mode, scene: &TrailFixture, script: Script, claude_args: &[&str]) -> Vec<Value> {
    mode.play(&scene.0, &scene.0.model().script("go", script), claude_args);
    assert_eq!(scene.json("verify")[0]["findings"], json!([]), "{mode:?}");
    scene.json("log")
}

fn ends(calls: &[Value]) -> Value {
    let fields = ["tool", "decision", "outcome", "cause", "decided_by"];
    calls.iter().map(|call| Value::from_iter(fields.map(|field| call[field].clone()))).collect()
}

#[test]
fn a_good_a_failing_a_denied_an_invalid_and_an_unknown_tools_call_each_come_out_right() {
    for mode in Mode::BOTH {
        let scene = TrailFixture::new();
        let path = |name| scene.0.write(name, "A=1\n").unwrap();
        let script = [
            Call::bash("touch ran"),
            Call::bash("exit 3"),
            Call::read(scene.0.path("missing")),
            Call::read(scene.0.path(".env")),
            Call::new("Read", json!({"path": 5})),
            Call::new("Teleport", json!({"to": "mars"})),
            Call::new(
                "Edit",
                json!({"file_path": path("a"), "old_string": "x", "new_string": "y"}),
            ),
        ];
        let calls = play(mode, &scene, script.into_iter().collect(), &ALLOWED);
        let expected = json!([
            ["Bash", null, "succeeded", null, "claude_code"],
            ["Bash", null, "failed", null, "claude_code"],
            ["Read", null, "failed", null, "claude_code"],
            ["Read", "deny", "not_executed", "rule", "rule"],
            ["Read", null, "not_executed", "invalid_input", null],
            ["Teleport", null, "not_executed", "unknown_tool", null],
            ["Edit", null, "not_executed", "invalid_input", null],
        ]);
        assert_eq!(ends(&calls), expected, "{mode:?}");
        assert!(scene.0.path("ran").exists());
        let told =
            scene.0.model().results().iter().map(|it| json!(it.tool_use_id())).collect::<Value>();
        assert_eq!(column(&calls, "tool_use_id"), told);
        assert_eq!((&calls[0]["ran_as_judged"], &calls[1]["exit_code"]), (&json!(true), &json!(3)));
        assert_eq!(calls[5]["input"], json!({"to": "mars"}));

        let session = &scene.json("summary")[0]["sessions"][0];
        assert!(session["model"].is_string() && session["claude_code"].is_string(), "{session}");
        assert!(session["cost_usd"].as_f64() > Some(0.0), "{mode:?} {session}");

        let gate = &calls[3]["hooks"][0];
        assert_eq!((&gate["event"], &gate["status"]), (&json!("PreToolUse"), &json!("answered")));
        assert_eq!(gate["verdicts"][0]["rule"], "secret-files");
        assert!(gate["verdicts"][0]["line"].is_u64() && gate["policy"].is_string());
    }
}

#[test]
fn a_decision_that_is_not_ours_names_who_made_it() {
    for mode in Mode::BOTH {
        let scene = TrailFixture::new();
        let other =
            json!({"matcher": "Write", "hooks": [{"type": "command", "command": "exit 2"}]});
        let settings = json!({
            "permissions": {"deny": ["Read(./private.txt)", "Bash(touch ruled)"], "allow": ["Bash(touch fine)"]},
            "hooks": {"PreToolUse": [other]},
        });
        scene.0.write(".claude/settings.local.json", settings.to_string()).unwrap();
        let script = [
            Call::read(scene.0.write("private.txt", "dear diary").unwrap()),
            Call::bash("touch ruled"),
            Call::write(scene.0.path("hooked"), ""),
            Call::bash("touch unasked"),
            Call::bash("touch fine"),
        ];
        let mut calls = play(mode, &scene, script.into_iter().collect(), &[]);
        let allowed = ends(&calls.split_off(4));
        assert_eq!(allowed, json!([["Bash", null, "succeeded", null, "claude_code"]]), "{mode:?}");
        let causes = json!(["claude_code", "claude_code", "other_hook", "nobody_to_ask"]);
        assert_eq!(column(&calls, "cause"), causes, "{mode:?}");
        assert_eq!(column(&calls, "outcome"), json!(vec!["not_executed"; 4]));
        assert!(!["ruled", "hooked", "unasked"].iter().any(|name| scene.0.path(name).exists()));
        assert!(!scene.0.model().saw("dear diary"));
    }
}

#[test]
fn each_subagents_calls_have_its_id_also_those_that_no_hook_saw() {
    for mode in Mode::BOTH {
        let scene = TrailFixture::new();
        let agents = [("first", false), ("second", true)].map(|(name, background)| {
            let read = Call::read(scene.0.write(name, "text").unwrap());
            let script = [read, Call::new("Teleport", json!({"to": name}))].into_iter().collect();
            Call::agent(&format!("read the {name}"), script).with("run_in_background", background)
        });
        let calls = play(mode, &scene, Script::new().parallel(agents), &[]);
        let ids = ["first", "second"].map(|name| {
            let about = |call: &&Value| call["input"].to_string().contains(name);
            let own: Vec<_> = calls.iter().filter(about).cloned().collect();
            assert_eq!(column(&own, "outcome"), json!(["succeeded", "not_executed"]), "{mode:?}");
            assert_eq!(column(&own, "agent_type"), json!(vec!["general-purpose"; 2]), "{mode:?}");
            assert_eq!(own[0]["agent_id"], own[1]["agent_id"], "{mode:?}");
            own[0]["agent_id"].as_str().unwrap().to_owned()
        });
        assert_ne!(ids[0], ids[1]);
        assert_eq!(column(&scene.json("log --agent main"), "outcome"), json!(vec!["succeeded"; 2]));
        let events = scene.json(&format!("log --events --agent {}", ids[0]));
        assert_eq!(column(&events, "event"), json!(["SubagentStart", null, null, "SubagentStop"]));
    }
}

#[test]
fn a_token_in_a_command_is_in_no_file_and_no_export() {
    for mode in Mode::BOTH {
        let scene = TrailFixture::new();
        let token = "q7Zr2mK9xW4vB8nL5cT1";
        let command = format!("echo curl -H 'Authorization: Bearer {token}'");
        let script = [Call::bash(&command), Call::new("Teleport", json!({"with": command}))];
        let calls = play(mode, &scene, script.into_iter().collect(), &ALLOWED);
        assert_eq!(calls[0]["altered"], json!({"command": "masked"}));
        let file = scene.json("verify")[0]["sessions"][0]["file"].clone();
        let shown = [fs::read_to_string(file.as_str().unwrap()).unwrap(), scene.text("export")];
        assert!(shown.iter().all(|text| text.contains("Bearer") && !text.contains(token)));
    }
}

#[test]
fn verify_names_a_call_that_ran_with_the_hooks_switched_off() {
    let scene = TrailFixture::new();
    succeeds(&mut scene.command("init"));
    let prompt = scene.0.model().script("go", Script::new().call(Call::bash("touch ran")));
    unguarded(&scene.0, &prompt, &["--allowedTools", "Bash", "--setting-sources", ""]);
    let (code, text) = scene.outcome("verify");
    let call = scene.0.model().results()[0].tool_use_id().to_owned();
    assert!(scene.0.path("ran").exists());
    assert!(code == 1 && text.contains(&call) && text.contains("without the gate"), "{text}");
}

#[test]
fn a_run_ends_with_a_summary_and_a_head_that_vouches_for_all_of_it() {
    let scene = TrailFixture::new();
    let calls = [Call::bash("true"), Call::read(scene.0.path(".env"))];
    scene.0.model().script("go", calls.into_iter().collect());
    let (_, text) = scene.outcome("run go -- --allowedTools Bash");
    assert!(text.contains("2 tool calls: 1 succeeded, 1 not executed\n"), "{text}");
    assert!(text.contains("not executed: Read .env (rule secret-files)\n"), "{text}");
    let head = &text.split_once("Trail head ").unwrap().1[..64];
    let report = &scene.json(&format!("verify --head {head}"))[0];
    assert_eq!((&report["passed"], &report["unchecked"]), (&json!(true), &json!([])));
}

#[tokio::test]
async fn command_hooks_learn_of_answers_and_of_an_interrupt_from_the_transcript() {
    let scene = TrailFixture::new();
    succeeds(&mut scene.command("init"));
    let rules = json!({"permissions": {"ask": ["Bash(touch ruled*)"]}});
    let commands =
        ["touch yes", "touch no", "touch ruled-yes", "touch ruled-no", "touch begun; sleep 600"];
    let prompt = scene.0.model().script("go", commands.map(Call::bash).into_iter().collect());
    let client = scene.0.client().args(["--settings", &rules.to_string()]).can_use_tool(
        async |request: ToolRequest, _| {
            let refused = request.command().is_some_and(|command| command.ends_with("no"));
            Ok(if refused { Permission::deny("no") } else { Permission::allow() })
        },
    );
    let mut client = client.spawn().await.unwrap();
    let (control, begun) = (client.control(), scene.0.path("begun"));
    let stop = async {
        let waiting = move || crate::session::until("the last call begins", || begun.exists());
        tokio::task::spawn_blocking(waiting).await.unwrap();
        control.interrupt().await.unwrap();
    };
    tokio::join!(client.query(prompt).messages(), stop).0.unwrap();
    client.close().await;

    let calls = scene.json("log");
    let (yes, no) = (
        json!(["Bash", null, "succeeded", null, "program"]),
        json!(["Bash", null, "not_executed", "program", "program"]),
    );
    assert_eq!(ends(&calls[..4]), json!([yes, no, yes, no]));
    assert_eq!(calls[4]["outcome"], "interrupted");
}

#[test]
fn a_monitor_keeps_its_name_and_a_background_task_gets_its_end() {
    for mode in Mode::BOTH {
        let scene = TrailFixture::new();
        let script = [
            Call::monitor("cat .env"),
            Call::monitor("echo once"),
            Call::bash("exit 3").with("run_in_background", true),
        ];
        let calls =
            play(mode, &scene, script.into_iter().collect(), &["--allowedTools", "Bash,Monitor"]);
        assert_eq!(column(&calls, "tool"), json!(["Monitor", "Monitor", "Bash"]), "{mode:?}");
        assert_eq!(
            column(&calls, "outcome"),
            json!(["not_executed", "succeeded", "failed"]),
            "{mode:?}"
        );
    }
}

#[test]
fn a_deferred_call_and_a_skills_shell_are_recorded() {
    for mode in Mode::BOTH {
        let scene = TrailFixture::new();
        let rule = "[[rule]]\nid = 'later'\nrun = ['touch']\ndecision = 'defer'";
        scene.0.write("hookgate.toml", format!("version = 1\n{rule}\n")).unwrap();
        scene.0.write(".claude/commands/look.md", "go !`echo inline`").unwrap();
        scene.0.model().script("go inline", Script::new().call(Call::bash("touch a")));
        mode.play(&scene.0, "/look", &ALLOWED);
        let calls = scene.json("log");
        let commands = json!([{"command": "echo inline"}, {"command": "touch a"}]);
        assert_eq!(column(&calls, "input"), commands, "{mode:?}");
        assert_eq!(calls[0]["hooks"][0]["event"], "PreSkillShellCommand");
        assert_eq!(
            ends(&calls[1..]),
            json!([["Bash", "defer", "deferred", null, "rule"]]),
            "{mode:?}"
        );
        assert!(!scene.0.path("a").exists() && scene.outcome("verify").0 == 0);
    }
}
