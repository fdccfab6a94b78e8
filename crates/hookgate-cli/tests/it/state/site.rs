//! The project and the sessions of `play.sh`, at `/srv` in a private mount namespace.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::secret_project::{HOOKGATE, text};
use crate::session::succeeds;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/release-state");

pub(super) const STATE: &str = "home/.local/state/hookgate/state";
pub(super) const ROTATED_SECRET: &str = "first-quince-heron-4410";
pub(super) const SECRET: &str = "second-plum-walrus-7731";

/// A scratch directory, which the commands that it starts see as `/srv`.
pub(super) struct Site(TempDir);

impl Site {
    /// The project with the state that the release wrote.
    pub(super) fn of_release() -> Self {
        let site = Self::played_by("true");
        let parent = site.path("home/.local/state");
        fs::create_dir_all(&parent).unwrap();
        succeeds(Command::new("cp").arg("-R").arg(format!("{FIXTURE}/hookgate")).arg(parent));
        site.make_recording_recent();
        // The release saw this file change last during the recording.
        let watched = File::open(site.path("shop/config.py")).unwrap();
        watched.set_modified(std::time::UNIX_EPOCH).unwrap();
        site
    }

    pub(super) fn played_by(program: &str) -> Self {
        let site = Self(TempDir::new().unwrap());
        fs::create_dir(site.path("bin")).unwrap();
        fs::create_dir(site.path("shop")).unwrap();
        symlink(HOOKGATE, site.path("bin/hookgate")).unwrap();
        succeeds(&mut site.command(&["sh", &format!("{FIXTURE}/play.sh"), program]));
        site
    }

    pub(super) fn copy(&self) -> Self {
        let copy = TempDir::new().unwrap();
        succeeds(Command::new("cp").arg("-a").arg(self.path(".")).arg(copy.path()));
        Self(copy)
    }

    /// Approvals and undo points expire, so they are moved to the time of this test.
    fn make_recording_recent(&self) {
        let trail = self.read("home/.local/state/hookgate/trail/stopped.jsonl");
        let last: Value = serde_json::from_str(trail.lines().last().unwrap()).unwrap();
        let recorded: Timestamp = last["time"].as_str().unwrap().parse().unwrap();
        let age = Timestamp::now().duration_since(recorded);
        for file in self.stored_files() {
            if file.ends_with("approvals.json") || file.parent().unwrap().ends_with("points") {
                shift_times(&file, age);
            }
        }
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(super) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub(super) fn stored_files(&self) -> Vec<PathBuf> {
        let found = succeeds(Command::new("find").arg(self.path(STATE)).args(["-type", "f"]));
        text(&found.stdout).lines().map(PathBuf::from).collect()
    }

    /// A program that starts in `/srv/shop`.
    pub(super) fn command(&self, words: &[&str]) -> Command {
        let enter = r#"mount --bind "$0" /srv && cd /srv/shop && exec "$@""#;
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", enter]).arg(self.0.path());
        command.args(words).env_clear().env("HOME", "/srv/home").env("USER", "dev");
        command.env("PATH", format!("/srv/bin:{}", std::env::var("PATH").unwrap()));
        command
    }

    #[track_caller]
    pub(super) fn hookgate(&self, arguments: &[&str]) -> String {
        text(&succeeds(self.command(&["hookgate"]).args(arguments)).stdout).into()
    }

    /// Like [`hookgate`](Self::hookgate), for a command that may fail.
    pub(super) fn hookgate_anyway(&self, arguments: &[&str]) -> Output {
        self.command(&["hookgate"]).args(arguments).output().unwrap()
    }

    /// The answer to one event of a `claude -p`.
    pub(super) fn event(&self, session: &str, name: &str, mut fields: Value) -> Value {
        fields["session_id"] = session.into();
        fields["hook_event_name"] = name.into();
        fields["transcript_path"] =
            format!("/srv/home/.claude/projects/shop/{session}.jsonl").into();
        if fields["cwd"].is_null() {
            fields["cwd"] = "/srv/shop".into();
        }
        fs::write(self.path("event.json"), fields.to_string()).unwrap();
        let mut hook = self.command(&["hookgate", "hook"]);
        hook.env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
        hook.env("CLAUDE_PROJECT_DIR", fields["cwd"].as_str().unwrap());
        hook.stdin(File::open(self.path("event.json")).unwrap());
        serde_json::from_slice(&succeeds(&mut hook).stdout).unwrap()
    }

    /// Why the next prompt of `session` would not be sent, if it would not.
    pub(super) fn refusal_of_prompt(&self, session: &str) -> Option<String> {
        let answer = self.event(session, "UserPromptSubmit", json!({"prompt": "Go on"}));
        (answer["decision"] == "block").then(|| answer["reason"].as_str().unwrap().into())
    }

    /// Makes a Bash call as Claude Code does with nobody to ask. Returns what the command printed,
    /// or why it was not run.
    pub(super) fn call(&self, session: &str, id: &str, command: &str) -> Result<String, String> {
        let mut call =
            json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": command}});
        let answer = &self.event(session, "PreToolUse", call.clone())["hookSpecificOutput"];
        if answer["permissionDecision"].as_str().is_some_and(|decision| decision != "allow") {
            return Err(answer["permissionDecisionReason"].as_str().unwrap().into());
        }
        let output = self.run_in_prefix(session, command);
        let printed = [text(&output.stdout), text(&output.stderr)].concat();
        call["tool_response"] = json!({"stdout": printed, "stderr": "", "interrupted": false});
        self.event(session, "PostToolUse", call);
        if output.status.success() { Ok(printed) } else { Err(printed) }
    }

    /// Starts `command` through the shell prefix.
    pub(super) fn run_in_prefix(&self, session: &str, command: &str) -> Output {
        let line = format!("eval '{command}' && pwd -P >| /dev/null");
        self.command(&["hookgate", &line]).env("CLAUDE_CODE_SESSION_ID", session).output().unwrap()
    }
}

/// Adds `shift` to every `time` in a JSON file, and changes no other byte.
fn shift_times(file: &Path, shift: jiff::SignedDuration) {
    const KEY: &str = r#""time":""#;
    let old = fs::read_to_string(file).unwrap();
    let mut parts = old.split(KEY);
    let mut new = parts.next().unwrap().to_owned();
    for part in parts {
        let (time, rest) = part.split_once('"').unwrap();
        let time = time.parse::<Timestamp>().unwrap() + shift;
        new += &format!("{KEY}{time}\"{rest}");
    }
    fs::write(file, new).unwrap();
}
