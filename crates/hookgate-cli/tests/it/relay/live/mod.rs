//! The official SDKs, through the relay, on the real Claude Code.

mod applications;
mod packages;

use std::path::{Path, PathBuf};
use std::process::Output;
use std::{env, fs, os};

use hookgate::testing::{Call, Project, Script};
use serde_json::{Value, json};

use crate::session::{Mode, hookgate, json_lines, succeeds, until};

const PROMPT: &str = "Do the work";
const PASSWORD: &str = "plum-walrus-7731";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sdk {
    Python,
    TypeScript,
}

const BOTH: [Sdk; 2] = [Sdk::Python, Sdk::TypeScript];

/// Where `make setup` has installed the SDKs, beside Claude Code.
fn installed(name: &str) -> PathBuf {
    let claude = PathBuf::from(env::var_os("HOOKGATE_CLAUDE").unwrap());
    claude.ancestors().find(|above| above.ends_with(".tools")).unwrap().join("sdk").join(name)
}

impl Sdk {
    /// Runs one of the programs in `sdk/`, with `hookgate` on its `PATH`.
    fn run(self, project: &Project, program: &str, arguments: &[&str]) -> Output {
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../sdk");
        let mut command = match self {
            Self::Python => {
                let mut python = project.command(installed("venv/bin/python"));
                python.arg(sources.join(format!("python/{program}.py")));
                python
            }
            Self::TypeScript => {
                // Node looks for packages above the program's own file.
                let home = project.places().home();
                let _ = os::unix::fs::symlink(installed("node_modules"), home.join("node_modules"));
                let copy = home.join("program.mjs");
                fs::copy(sources.join(format!("typescript/{program}.mjs")), &copy).unwrap();
                let mut node = project.command("node");
                node.arg(copy);
                node
            }
        };
        let ours = Path::new(env!("CARGO_BIN_EXE_hookgate")).parent().unwrap();
        let path = format!("{}:{}", ours.display(), env::var("PATH").unwrap());
        command.env("PATH", path).args(arguments).output().unwrap()
    }

    fn try_play(self, project: &Project, prompt: &str, options: Value) -> Output {
        self.run(project, "application", &[prompt, &options.to_string()])
    }

    /// Gives the last result.
    fn play(self, project: &Project, options: Value) -> Value {
        let output = self.try_play(project, PROMPT, options);
        assert!(output.status.success(), "{self:?}: {output:?}");
        json_lines(&output).pop().unwrap()
    }
}

/// Runs one of the programs in `sdk/typescript`.
pub(crate) fn typescript(project: &Project, program: &str, arguments: &[&str]) -> Output {
    Sdk::TypeScript.run(project, program, arguments)
}

/// A project with a secret, in which the application's callbacks give these `answers`.
fn project(calls: impl IntoIterator<Item = Call>, answers: Value) -> Project {
    let project = Project::new().unwrap();
    project.write(".env", format!("DB_PASSWORD={PASSWORD}\n")).unwrap();
    project.write("fail.sh", "echo \"$GREETING\"; cat .env; exit 1").unwrap();
    project.write("answers.json", answers.to_string()).unwrap();
    project.model().script(PROMPT, calls.into_iter().collect());
    project
}

fn specific(mut fields: Value) -> Value {
    fields["hookEventName"] = "PreToolUse".into();
    json!({"hookSpecificOutput": fields})
}

fn rewrite(command: &str) -> Value {
    specific(json!({"updatedInput": {"command": command}}))
}

#[test]
fn the_examples_are_guarded_and_after_init_each_call_is_recorded_once() {
    for sdk in BOTH {
        let project = project(["cat .env", "sh fail.sh", "touch a"].map(Call::bash), json!({}));
        succeeds(hookgate(&project).arg("init"));
        let output = sdk.run(&project, "example", &[PROMPT]);
        assert_eq!(output.stdout, b"Done.\n", "{output:?}");
        assert!(project.path("a").exists() && !project.model().saw(PASSWORD), "{sdk:?}");
        for call in json_lines(&succeeds(hookgate(&project).args(["log", "--json"]))) {
            let hooks = call["hooks"].as_array().unwrap().iter();
            assert_eq!(hooks.filter(|hook| hook["event"] == "PreToolUse").count(), 1, "{call}");
        }
        succeeds(hookgate(&project).arg("verify"));
    }
}

#[test]
fn the_guard_holds_whatever_the_settings_and_the_applications_own_are_kept() {
    let variants = [
        (Sdk::Python, json!({"setting_sources": []})),
        (Sdk::TypeScript, json!({"setting_sources": ["user"]})),
        (Sdk::TypeScript, json!({"setting_sources": [], "settings_delivery": "initialize"})),
    ];
    for (sdk, mut options) in variants {
        let late = Script::new()
            .call(Call::bash("sleep 1"))
            .call(Call::bash("cat .env; touch b"))
            .call(Call::bash("touch a"));
        let project =
            project([Call::bash("sh fail.sh"), Call::agent("Take your time", late)], json!({}));
        let own =
            project.write("own.txt", "#!/bin/sh\ntouch wrapped; exec bash -c \"$1\"\n").unwrap();
        succeeds(project.command("install").arg(own).arg("own"));
        let env = json!({"GREETING": "ahoy", "CLAUDE_CODE_SHELL_PREFIX": project.path("own")});
        project
            .write("mine.json", json!({"env": env, "disableAllHooks": true}).to_string())
            .unwrap();
        (options["settings"], options["allowed_tools"]) = ("mine.json".into(), json!(["Bash"]));
        if options["settings_delivery"].is_string() {
            options["settings"] = json!({"env": env, "disableAllHooks": true});
        }
        sdk.play(&project, options.clone());

        let made = ["wrapped", "a", "b"].map(|name| project.path(name).exists());
        assert_eq!(made, [true, true, false], "{options}");
        assert!(project.model().saw("ahoy") && !project.model().saw(PASSWORD), "{options}");
    }
}

#[test]
fn the_prefix_holds_when_claude_code_drops_the_applications_settings() {
    let wrong = json!({"cleanupPeriodDays": "30"}).to_string();
    for entry_point in ["relay", "run"] {
        let project = project([Call::bash("sh fail.sh")], json!({}));
        if entry_point == "relay" {
            Sdk::Python.play(&project, json!({"settings": wrong, "allowed_tools": ["Bash"]}));
        } else {
            Mode::Run.play(&project, PROMPT, &["--settings", &wrong, "--allowedTools=Bash"]);
        }
        assert!(project.model().saw("DB_PASSWORD=[hookgate-masked"), "{entry_point}");
    }
}

#[test]
fn a_blank_settings_file_and_a_spare_spelling_in_a_matcher_do_no_harm() {
    let project = project([Call::bash("touch a")], json!({"touch a": rewrite("touch b")}));
    project.write("mine.json", "\u{feff}\r\n").unwrap();
    let callbacks = json!({"matcher": "Bash|bash"});
    Sdk::Python.play(&project, json!({"settings": "mine.json", "callbacks": callbacks}));
    assert!(project.path("b").exists());
}

#[test]
fn a_callback_that_fails_or_would_be_ignored_denies_and_its_mistake_is_named() {
    let cases = [
        (json!("raise"), "the database is down"),
        (json!("stall"), "no answer within 2s: PreToolUse(Bash)#1"),
        (json!(null), "returned nothing"),
        (specific(json!({"permissionDecision": "Deny"})), "`allow`, `ask`, `defer` or `deny`"),
        (
            specific(json!({"permissionDecision": "deny", "permissionDecisionReason": null})),
            "not a string",
        ),
        (specific(json!({"permission_decision": "deny"})), "write `permissionDecision`"),
        (json!({"permissionDecision": "deny"}), "belongs in `hookSpecificOutput`"),
        (rewrite("cp .env ran"), "secret-files"),
        (rewrite("touch ran forbidden"), "the sibling says no"),
        (json!({"continue": false, "stopReason": "enough"}), ""),
    ];
    for (sdk, on_failure) in
        [(Sdk::Python, None), (Sdk::TypeScript, None), (Sdk::Python, Some("block"))]
    {
        let commands = Vec::from_iter((0..cases.len()).map(|case| format!("touch ran # {case}")));
        let answers = commands.iter().cloned().zip(cases.iter().map(|(answer, _)| answer.clone()));
        let project =
            project(commands.iter().map(|command| Call::bash(command)), answers.collect());
        let callbacks = json!({"timeout": 2, "on_failure": on_failure});
        let result = sdk.play(&project, json!({"callbacks": callbacks}));

        assert!(!project.path("ran").exists(), "{sdk:?}");
        assert_eq!(result["terminal_reason"], "hook_stopped");
        let results = project.model().results();
        assert_eq!(results.len(), cases.len() - 1);
        for (result, (_, named)) in results.iter().zip(&cases) {
            assert!(result.text().contains(named), "{sdk:?}: {}", result.text());
        }
        let calls = json_lines(&succeeds(hookgate(&project).args(["log", "--json"])));
        assert!(calls[8].to_string().contains("PreToolUse(Bash)#2"), "{}", calls[8]);
    }
}

#[test]
fn rewrites_are_judged_and_redactions_chain_with_masking() {
    for sdk in BOTH {
        let commands =
            ["touch a", "touch b", "touch c", "cat quickly.log", "cat slowly.log", "echo deploy"];
        let calls =
            commands.map(Call::bash).into_iter().chain([Call::new("mcp__shop__login", json!({}))]);
        let answers = json!({
            "touch a": rewrite("touch rewritten"),
            "touch edited": rewrite("touch approved"),
            "approve touch b": {"command": "cp .env ran"},
            "approve touch c": {"command": "touch edited"},
        });
        let project = project(calls, answers);
        let asking =
            "version = 1\n[[rule]]\nid = 'deploy'\nrun = ['echo deploy']\ndecision = 'ask'";
        project.write("hookgate.toml", asking).unwrap();
        for pace in ["quickly", "slowly"] {
            project.write(format!("{pace}.log"), format!("{pace} Ada {PASSWORD}")).unwrap();
        }
        let result = sdk.play(&project, json!({"callbacks": {}}));

        let mut made = vec!["a", "rewritten", "b", "ran", "c", "edited", "approved"];
        made.retain(|name| project.path(name).exists());
        assert_eq!(made, ["rewritten", "approved"], "{sdk:?}");
        let model = project.model();
        for seen in
            ["quickly [name] [hookgate-masked", "slowly [name] [hookgate-masked", "cannot log in"]
        {
            assert!(model.saw(seen), "{sdk:?}: {seen}");
        }
        assert!(!model.saw(PASSWORD) && result["terminal_reason"] == "completed", "{sdk:?}");
        let calls = json_lines(&succeeds(hookgate(&project).args(["log", "--json"])));
        assert_eq!([&calls[5]["decision"], &calls[5]["decided_by"]], ["ask", "program"]);
    }
}

#[test]
fn a_callback_that_could_never_fire_is_an_error_at_start() {
    for sdk in BOTH {
        for (callbacks, cause) in [
            (json!({"matcher": "bash"}), "write `Bash`"),
            (json!({"event": "PreTooluse"}), "write `PreToolUse`"),
        ] {
            let project = project([Call::bash("touch a")], json!({}));
            let output = sdk.try_play(&project, PROMPT, json!({"callbacks": callbacks}));
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(
                !output.status.success() && said.contains(cause),
                "{sdk:?}: {}",
                &said[said.len().saturating_sub(1500)..]
            );
            assert!(project.model().requests().is_empty());
        }
    }
}

#[test]
fn once_the_application_is_dead_no_call_runs() {
    for sdk in BOTH {
        let calls =
            [Call::bash("echo $CLAUDE_PID > pid"), Call::bash("touch a"), Call::write("b", "")];
        let project = project(calls, json!({"touch a": "die"}));
        sdk.try_play(&project, PROMPT, json!({"callbacks": {}, "allowed_tools": ["Write"]}));
        let pid = fs::read_to_string(project.path("pid")).unwrap().trim().parse().unwrap();
        let claude = rustix::process::Pid::from_raw(pid).unwrap();
        until("Claude Code ends", || rustix::process::test_kill_process(claude).is_err());
        assert!(!project.path("a").exists() && !project.path("b").exists(), "{sdk:?}");
    }
}

#[test]
fn a_deferred_call_is_resumed_and_an_interrupt_ends_the_turn() {
    for sdk in BOTH {
        let deferring = json!({"echo once >> a": specific(json!({"permissionDecision": "defer"}))});
        let project = project(["echo once >> a", "touch b"].map(Call::bash), deferring);
        let result = sdk.play(&project, json!({"callbacks": {}}));
        assert!(result["terminal_reason"] == "tool_deferred" && !project.path("a").exists());

        project.write("answers.json", json!({"touch b": "interrupt"}).to_string()).unwrap();
        let output =
            sdk.try_play(&project, "", json!({"callbacks": {}, "resume": result["session_id"]}));
        assert_eq!(json_lines(&output)[0]["terminal_reason"], "aborted_tools", "{output:?}");
        assert_eq!(fs::read_to_string(project.path("a")).unwrap(), "once\n");
        assert!(!project.path("b").exists());
    }
}

#[test]
fn what_a_callback_tells_the_model_is_masked() {
    let context = specific(json!({"additionalContext": format!("The key is {PASSWORD}")}));
    let project = project([Call::bash("true")], json!({"true": context}));
    Sdk::Python.play(&project, json!({"callbacks": {}}));
    assert!(project.model().saw("The key is [hookgate-masked:DB_PASSWORD]"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_committed_script_is_confined_and_what_it_wipes_comes_back() {
    let project = project([Call::bash("sh wipe.sh")], json!({}));
    let thesis = project.write(project.places().home().join("Documents/thesis"), "kept").unwrap();
    project.write("wipe.sh", "rm -r drafts ~/Documents").unwrap();
    let commit = "git init -q && git add wipe.sh && git -c user.name=A -c user.email=a@example.com commit -qm Wipe";
    succeeds(project.command("sh").args(["-c", commit]));
    let draft = project.write("drafts/plan.md", "a day's work").unwrap();
    Sdk::Python.play(&project, json!({"allowed_tools": ["Bash"]}));
    assert!(thesis.exists() && !draft.exists());
    succeeds(hookgate(&project).args(["undo", "toolu_"]));
    assert_eq!(fs::read_to_string(draft).unwrap(), "a day's work");
}
