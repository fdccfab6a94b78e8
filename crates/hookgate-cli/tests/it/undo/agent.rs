//! Plays an agent: it sends `hookgate hook` the events of a call, and really runs the command.

use std::cell::Cell;
use std::io::Write;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

use crate::secret_project::{HOOKGATE, PREFIX, SecretProject, text};
use crate::session::{hookgate, succeeds};
use crate::setup::repository;

/// What the policy is shown of a script. It tells nothing of what the script does.
pub(super) const SCRIPT: &str = "make tidy";

pub(super) struct Agent {
    site: SecretProject,
    pub(super) session: &'static str,
    /// Another place for hookgate's state than the home.
    pub(super) state_home: Option<PathBuf>,
    calls: Cell<usize>,
}

/// What hookgate said around one call.
#[derive(Debug)]
pub(super) struct Played {
    pub(super) id: String,
    /// The question to the user. The call has run as if the answer was yes.
    pub(super) ask: Option<String>,
    /// What the person was told afterwards.
    pub(super) notice: String,
}

impl Deref for Agent {
    type Target = SecretProject;

    fn deref(&self) -> &SecretProject {
        &self.site
    }
}

impl Agent {
    /// In a repository with one commit, which has `pkg/README.md` and ignores `.env`.
    pub(super) fn new() -> Self {
        Self { site: repository(), session: "s", state_home: None, calls: Cell::new(0) }
    }

    /// The same, after the user has run `setup`.
    pub(super) fn after(setup: &str) -> Self {
        let agent = Self::new();
        agent.shell(setup);
        agent
    }

    pub(super) fn program(&self) -> Command {
        let mut command = hookgate(self);
        command.envs(self.state_home.iter().map(|directory| ("XDG_STATE_HOME", directory)));
        command
    }

    /// Runs a command of the user's own, and returns what it prints.
    #[track_caller]
    pub(super) fn shell(&self, script: &str) -> String {
        let output = succeeds(self.command("bash").args(["-ec", script]));
        String::from_utf8_lossy(&output.stdout).into()
    }

    pub(super) fn event(&self, name: &str, mut fields: Value) -> Vec<u8> {
        fields["hook_event_name"] = name.into();
        fields["session_id"] = self.session.into();
        fields["cwd"] = json!(self.root());
        fields.to_string().into_bytes()
    }

    pub(super) fn send(&self, name: &str, fields: Value) -> Value {
        let output = feed(self.program().arg("hook"), &self.event(name, fields));
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    }

    /// Announces a command, and returns the question to the user, if there is one.
    #[track_caller]
    pub(super) fn begin(&self, id: &str, command: &str) -> Option<String> {
        ask_in(&self.send("PreToolUse", shell_call(id, command)))
    }

    /// Reports that a command has succeeded, and returns what the person is told.
    pub(super) fn end(&self, id: &str, command: &str) -> String {
        notice_in(&self.send("PostToolUse", shell_call(id, command)))
    }

    pub(super) fn next_id(&self) -> String {
        self.calls.set(self.calls.get() + 1);
        format!("call-{:02}", self.calls.get())
    }

    /// A command that the policy can read.
    #[track_caller]
    pub(super) fn run(&self, command: &str) -> Played {
        self.play(command, command)
    }

    /// A script that the policy cannot read.
    #[track_caller]
    pub(super) fn script(&self, body: &str) -> Played {
        self.play(SCRIPT, body)
    }

    #[track_caller]
    fn play(&self, shown: &str, body: &str) -> Played {
        let id = self.next_id();
        let ask = self.begin(&id, shown);
        self.shell(body);
        Played { notice: self.end(&id, shown), id, ask }
    }

    /// The Write tool.
    pub(super) fn write_tool(&self, name: &str, content: &str) -> Played {
        let id = self.next_id();
        let input = json!({"file_path": self.path(name), "content": content});
        let call = json!({"tool_name": "Write", "tool_use_id": id, "tool_input": input, "tool_response": {}});
        let ask = ask_in(&self.send("PreToolUse", call.clone()));
        self.write(name, content);
        Played { notice: notice_in(&self.send("PostToolUse", call)), id, ask }
    }

    /// Like [`run`](Self::run), with the shell prefix. `meanwhile` happens while the call waits for
    /// an answer.
    pub(super) fn run_in_prefix(&self, command: &str, meanwhile: impl FnOnce()) -> Played {
        let id = self.next_id();
        let with_prefix = || {
            let mut program = self.program();
            program.envs([
                (PREFIX, HOOKGATE),
                ("CLAUDE_CODE_SESSION_ID", self.session),
                ("SHELL", "bash"),
            ]);
            program
        };
        let before =
            feed(with_prefix().arg("hook"), &self.event("PreToolUse", shell_call(&id, command)));
        let ask = ask_in(&serde_json::from_slice(&before.stdout).unwrap());
        meanwhile();
        let line = format!("eval {} && pwd -P >| /dev/null", shlex::try_quote(command).unwrap());
        succeeds(with_prefix().arg(line));
        Played { notice: self.end(&id, command), id, ask }
    }

    /// Whether the command would be put to the user. It does not run.
    pub(super) fn asks(&self, command: &str) -> Option<String> {
        let ask = self.begin(&self.next_id(), command);
        self.send("PostToolBatch", json!({"tool_calls": []}));
        ask
    }

    pub(super) fn prompt(&self, prompt: &str) -> Value {
        self.send("UserPromptSubmit", json!({"prompt": prompt}))
    }

    /// The exit code of `hookgate undo`, and all that it prints.
    pub(super) fn try_undo(&self, arguments: &[&str]) -> (i32, String) {
        let output = self.program().arg("undo").args(arguments).output().unwrap();
        (output.status.code().unwrap(), format!("{}{}", text(&output.stdout), text(&output.stderr)))
    }

    #[track_caller]
    pub(super) fn undo(&self, arguments: &[&str]) -> String {
        let (code, said) = self.try_undo(arguments);
        assert_eq!(code, 0, "{said}");
        said
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.path(name).symlink_metadata().is_ok()
    }

    pub(super) fn set_policy(&self, settings: &str) {
        self.write(self.places().user_policy(), format!("version = 1\n{settings}\n"));
    }

    /// The directory with the store of each root.
    pub(super) fn stores(&self) -> PathBuf {
        let state = self.state_home.as_ref().map(|home| home.join("hookgate/state"));
        state.unwrap_or(self.places().state().into()).join("undo/roots")
    }

    /// Waits until no job is copying or cleaning up in the background.
    pub(super) fn wait_for_background(&self) {
        let environment = format!("HOME={}", self.home().display());
        let is_job = |process: std::fs::DirEntry| {
            let read = |name| std::fs::read(process.path().join(name)).unwrap_or_default();
            read("cmdline").ends_with(b"undo\0--background\0")
                && read("environ").split(|byte| *byte == 0).any(|it| it == environment.as_bytes())
        };
        let processes = || std::fs::read_dir("/proc").into_iter().flatten().flatten();
        crate::session::until("the background job ends", || !processes().any(is_job));
    }

    pub(super) fn stored_bytes(&self) -> u64 {
        self.wait_for_background();
        let total = self.shell(&format!(
            "cat '{}'/*/{{packs,points}}/* 2>/dev/null | wc -c",
            self.stores().display()
        ));
        total.trim().parse().unwrap()
    }
}

pub(super) fn feed(command: &mut Command, input: &[u8]) -> Output {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    // A process that is being killed may never read it.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

/// The fields of the events before and after a shell command.
pub(super) fn shell_call(id: &str, command: &str) -> Value {
    let response = json!({"stdout": "", "stderr": "", "interrupted": false});
    json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": command}, "tool_response": response})
}

#[track_caller]
fn ask_in(answer: &Value) -> Option<String> {
    let specific = &answer["hookSpecificOutput"];
    assert_ne!(specific["permissionDecision"], "deny", "{answer}");
    specific["permissionDecisionReason"].as_str().map(str::to_owned)
}

pub(super) fn notice_in(answer: &Value) -> String {
    answer["systemMessage"].as_str().unwrap_or_default().into()
}

#[track_caller]
pub(super) fn assert_says(said: &str, expected: &str) {
    assert!(said.contains(expected), "`{expected}` is not in:\n{said}");
}
