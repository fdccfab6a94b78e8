//! A project with a trail, and the commands that read it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use hookgate::event::Input;
use hookgate::testing::Project;
use hookgate::{Gate, Object};
use hookgate_core::policy::Policy;
use serde_json::{Value, json};

use crate::session::{hookgate, json_lines, succeeds};

/// Text that tries to be markup, to steer a terminal and to forge a row.
pub(super) const HOSTILE: &str = "</style></code>\"><img src=x><script>alert(1)</script>\x1b[2J\x1b]0;t\x07\u{9b}31m\u{202e}\r\nforged";

pub(super) struct TrailFixture(pub(super) Project);

impl TrailFixture {
    /// A project with one secret file, which the built-in rules keep calls from reading.
    pub(super) fn new() -> Self {
        let project = Project::new().unwrap();
        project.write(".env", "DB_PASSWORD=plum-walrus-7731\n").unwrap();
        Self(project)
    }

    /// A project whose trail holds the recorded sessions of another.
    pub(super) fn recorded() -> Self {
        let scene = Self::new();
        for file in fixture("trail").read_dir().unwrap().map(Result::unwrap) {
            let copy = scene.0.places().trail().join(file.file_name());
            scene.0.write(copy, fs::read(file.path()).unwrap()).unwrap();
        }
        scene
    }

    /// A project with one denied call that has [`HOSTILE`] wherever a model or a rule can put it.
    pub(super) fn hostile() -> Self {
        let scene = Self::new();
        let reason = json!(HOSTILE);
        let rule = format!("id = 'all'\ntool = ['*']\ndecision = 'deny'\nreason = {reason}");
        scene.0.write("hookgate.toml", format!("version = 1\n[[rule]]\n{rule}\n")).unwrap();
        let mut event =
            attempt(&format!("id{HOSTILE}"), HOSTILE, json!({"command": HOSTILE, HOSTILE: 1}));
        for field in ["session_id", "agent_id", "agent_type", "cwd", "permission_mode"] {
            event[field] = HOSTILE.into();
        }
        scene.record([event]);
        scene
    }

    /// Puts `events` to a gate in this process.
    pub(super) fn record(&self, events: impl IntoIterator<Item = Value>) {
        let places = self.0.places();
        let gate = Gate::new(Policy::discover(places, None).unwrap(), places);
        for event in events {
            gate.answer(&Input::new(Object::new(&event).unwrap()));
        }
    }

    /// `hookgate` with the words of `line`, in a zone of its own.
    pub(super) fn command(&self, line: &str) -> Command {
        let mut command = hookgate(&self.0);
        command.args(shlex::split(line).unwrap()).env("TZ", "UTC");
        command
    }

    pub(super) fn text(&self, line: &str) -> String {
        String::from_utf8(succeeds(&mut self.command(line)).stdout).unwrap()
    }

    pub(super) fn json(&self, line: &str) -> Vec<Value> {
        json_lines(&succeeds(self.command(line).arg("--json")))
    }

    /// The exit code, and all that was printed.
    pub(super) fn outcome(&self, line: &str) -> (i32, String) {
        printed(&self.command(line).output().unwrap())
    }

    pub(super) fn file(&self) -> PathBuf {
        self.0.places().trail().join("one.jsonl")
    }
}

pub(super) fn printed(output: &Output) -> (i32, String) {
    let text = String::from_utf8([&output.stdout[..], &output.stderr].concat());
    (output.status.code().unwrap(), text.unwrap())
}

pub(super) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/trail/fixtures/v1").join(name)
}

/// The PreToolUse of a call in the session `one`.
pub(super) fn attempt(id: &str, tool: &str, input: Value) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "session_id": "one", "cwd": ".",
        "tool_use_id": id, "tool_name": tool, "tool_input": input,
    })
}

pub(super) fn bash(id: &str, command: &str) -> Value {
    attempt(id, "Bash", json!({"command": command}))
}

/// The events of a command that is judged as `judged`, and then runs as `ran` and succeeds.
pub(super) fn ran_as(id: &str, judged: &str, ran: &str) -> [Value; 2] {
    let mut after = bash(id, ran);
    after["hook_event_name"] = "PostToolUse".into();
    after["tool_response"] = json!({"stdout": "", "stderr": "", "interrupted": false});
    [bash(id, judged), after]
}

/// `event` in another session.
pub(super) fn in_session(session: &str, mut event: Value) -> Value {
    event["session_id"] = session.into();
    event
}

/// Starts a command hook and gives it `event`.
pub(super) fn feed(hook: &mut Command, event: &Value) -> Child {
    let mut child = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
    child
}

/// One field of each of `objects`.
pub(super) fn column(objects: &[Value], field: &str) -> Value {
    objects.iter().map(|object| object[field].clone()).collect()
}

pub(super) fn assert_inert(text: &str) {
    let steers = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
    assert!(text.contains("<script>") && !text.contains(steers), "{text:?}");
    assert!(!text.contains("\nforged"), "{text}");
}
