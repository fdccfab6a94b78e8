//! Whose change to the policy counts, event by event.

use std::fs;
use std::process::{Child, Stdio};

use hookgate::event::Input;
use hookgate::{Gate, Object};
use serde_json::{Value, json};

use super::answer;
use crate::secret_project::{SECRET, SecretProject};
use crate::session::hookgate;

pub(super) fn denying(program: &str) -> String {
    format!("version = 1\n[[rule]]\nid = 'no-{program}'\nrun = ['{program}']\ndecision = 'deny'\n")
}

struct Session(SecretProject);

impl Session {
    /// One whose project's policy denies `make`.
    fn new() -> Self {
        let session = Self(SecretProject::new());
        session.0.write("hookgate.toml", denying("make"));
        session.send("SessionStart", json!({"source": "startup"}));
        session
    }

    fn send(&self, event: &str, mut fields: Value) -> Value {
        (fields["hook_event_name"], fields["session_id"]) = (event.into(), "s".into());
        answer(&self.0, fields.to_string())
    }

    fn bash(&self, event: &str, command: &str) -> Value {
        let input = json!({"command": command});
        self.send(event, json!({"tool_name": "Bash", "tool_use_id": "t", "tool_input": input}))
    }

    fn during_a_call<T>(&self, work: impl FnOnce() -> T) -> T {
        assert_eq!(self.bash("PreToolUse", "sh work.sh"), json!({}));
        let result = work();
        self.bash("PostToolUse", "sh work.sh");
        result
    }

    fn denies(&self, command: &str) -> bool {
        let answer = self.bash("PreToolUse", command);
        self.send("PostToolBatch", json!({"tool_calls": []}));
        answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    }

    fn prompt(&self) -> Value {
        self.send("UserPromptSubmit", json!({"prompt": "Go on"}))
    }

    /// A command that outlives its call, until its input is closed.
    fn server(&self) -> Child {
        self.during_a_call(|| {
            let mut prefix = hookgate(&self.0);
            prefix.arg("eval 'echo up; cat' && pwd -P >| /dev/null");
            prefix.env("CLAUDE_CODE_SESSION_ID", "s").stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut server = prefix.spawn().unwrap();
            std::io::Read::read_exact(server.stdout.as_mut().unwrap(), &mut [0; 3]).unwrap();
            server
        })
    }
}

#[test]
fn a_calls_change_adds_rules_and_drops_none_until_the_user_edits_that_file() {
    let session = Session::new();
    session.during_a_call(|| session.0.write("hookgate.toml", denying("ninja")));
    session.prompt();
    assert!(session.denies("make") && session.denies("ninja"));

    session.0.write(session.0.places().user_policy(), denying("cmake"));
    assert!(session.denies("make") && session.denies("cmake"));

    session.0.write("hookgate.toml", "version = 1\n");
    assert!(!session.denies("make") && !session.denies("ninja"));
}

#[test]
fn a_call_can_neither_trust_the_project_nor_turn_masking_off() {
    let session = Session::new();
    session.during_a_call(|| {
        let off = "version = 1\nmask_secrets = false\n[override.secret-files]\ndecision = 'off'\n";
        session.0.write("hookgate.toml", off);
        session.0.places().trust().unwrap();
    });
    assert!(session.denies("cat .env"));
    let output = json!({"tool_name": "mcp__db__get", "tool_input": {}, "tool_response": SECRET});
    assert!(session.send("PostToolUse", output).to_string().contains("hookgate-masked"));
}

#[test]
fn the_secret_files_of_a_policy_that_a_call_broke_are_still_known() {
    let session = Session::new();
    let rule = "version = 1\n[[rule]]\nid = 'vars'\nread = ['*.vars']\ndecision = 'deny'\n";
    session.0.write("hookgate.toml", rule);
    session.0.write("prod.vars", "TOKEN=quince-heron-4410\n");
    session.during_a_call(|| session.0.write("hookgate.toml", "<<<<<<< HEAD\n"));
    let error = json!({"tool_name": "mcp__db__get", "tool_response": "bad quince-heron-4410"});
    assert_eq!(session.send("PostToolBatch", json!({"tool_calls": [error]}))["decision"], "block");
    session.0.write("hookgate.toml", rule);
    assert_eq!(session.prompt()["decision"], "block");
}

#[test]
fn a_change_by_a_process_that_outlived_its_call_loosens_nothing() {
    let session = Session::new();
    let mut server = session.server();
    fs::remove_file(session.0.path("hookgate.toml")).unwrap();
    assert!(session.denies("make"));
    server.wait().unwrap();
    session.prompt();
    assert!(session.denies("make"));
}

#[test]
fn beside_a_running_server_the_users_edit_counts_from_their_next_prompt() {
    let session = Session::new();
    let mut server = session.server();
    session.0.write("hookgate.toml", "version = 1\n");
    session.prompt();
    assert!(!session.denies("make"));
    server.wait().unwrap();
}

#[test]
fn a_directory_that_the_user_adds_is_part_of_that_session_alone() {
    let session = Session::new();
    let directory = "/opt/hookgate-library";
    let write = |id: &str| {
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": id, "tool_name": "Write",
            "tool_input": {"file_path": format!("{directory}/notes"), "content": ""},
        });
        answer(&session.0, event.to_string())
    };
    session.send("DirectoryAdded", json!({"directory": directory, "source": "slash_command"}));
    assert_eq!(write("s"), json!({}));
    assert_ne!(write("other"), json!({}));
}

#[test]
fn calls_that_never_end_do_not_pile_up_in_the_state() {
    let project = SecretProject::new();
    let gate = Gate::discover(project.places(), None);
    for id in 0..300 {
        let call = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "mcp__db__put",
            "tool_use_id": id.to_string(), "tool_input": {},
        });
        assert_eq!(gate.answer(&Input::new(Object::new(&call).unwrap())).decision(), None);
    }
    let session = fs::read_dir(project.places().state().join("sessions")).unwrap().next().unwrap();
    assert_eq!(fs::read_dir(session.unwrap().path().join("activity")).unwrap().count(), 300 - 128);
}

#[test]
fn a_command_that_no_call_announced_is_the_users_only_between_turns() {
    let session = Session::new();
    session.0.write("Makefile", "all:\n\ttouch made\n");
    let runs_make = || {
        let mut prefix = hookgate(&session.0);
        prefix.arg("eval make && pwd -P >| /dev/null").env("CLAUDE_CODE_SESSION_ID", "s");
        prefix.output().unwrap();
        fs::remove_file(session.0.path("made")).is_ok()
    };
    assert!(runs_make());
    session.prompt();
    assert!(!runs_make());
    session.send("SessionStart", json!({"source": "compact"}));
    session.send("SubagentStop", json!({"agent_id": "a"}));
    assert!(!runs_make());
    session.send("Stop", json!({}));
    assert!(runs_make());
}

#[test]
fn a_change_of_settings_that_is_blocked_has_its_decision_in_the_trail() {
    let session = Session::new();
    assert!(hookgate(&session.0).arg("init").output().unwrap().status.success());
    let file = session.0.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    let answer =
        session.send("ConfigChange", json!({"source": "local_settings", "file_path": file}));
    assert_eq!(answer["decision"], "block");
    let trail = session.0.read(session.0.places().trail().join("s.jsonl"));
    let last: Value = serde_json::from_str(trail.lines().last().unwrap()).unwrap();
    assert_eq!([&last["hook"]["event"], &last["hook"]["decision"]], ["ConfigChange", "deny"]);
}

#[test]
fn a_session_in_the_home_directory_is_told_what_is_not_covered() {
    let project = SecretProject::new();
    let start = json!({"hook_event_name": "SessionStart", "session_id": "s", "source": "startup"});
    let told = |directory| {
        let output =
            super::given(&project, start.to_string()).current_dir(directory).output().unwrap();
        String::from_utf8(output.stdout).unwrap().contains("whole home directory")
    };
    assert_eq!([project.home(), project.root()].map(told), [true, false]);
}
