//! One prompt on the real Claude Code, guarded in either of the two ways.

use std::process::{Command, Output};
use std::thread::sleep;
use std::time::Duration;

use hookgate::testing::Project;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// `hookgate run`, with no set-up.
    Run,
    /// `hookgate init`, then Claude Code with no hooks but those in its settings.
    Hook,
}

impl Mode {
    pub(crate) const BOTH: [Self; 2] = [Self::Run, Self::Hook];

    /// Plays `prompt` to its end, and gives the frames of the message stream.
    pub(crate) fn play(self, project: &Project, prompt: &str, claude_args: &[&str]) -> Vec<Value> {
        if self == Self::Hook {
            succeeds(hookgate(project).arg("init"));
            return unguarded(project, prompt, claude_args);
        }
        let mut run = hookgate(project);
        let output = run.args(["run", "--json", prompt, "--"]).args(claude_args).output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
        json_lines(&output)
    }
}

/// Like [`Mode::play`], with nothing added to what the project's settings say.
#[tokio::main(flavor = "current_thread")]
pub(crate) async fn unguarded(project: &Project, prompt: &str, claude_args: &[&str]) -> Vec<Value> {
    let messages = project.client().args(claude_args).query(prompt).await.unwrap();
    messages.iter().map(|message| message.fields().deserialize().unwrap()).collect()
}

/// The command under test, in `project`.
pub(crate) fn hookgate(project: &Project) -> Command {
    project.command(env!("CARGO_BIN_EXE_hookgate"))
}

pub(crate) fn succeeds(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output
}

pub(crate) fn json_lines(output: &Output) -> Vec<Value> {
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    lines.collect::<Result<_, _>>().unwrap()
}

pub(crate) fn until(what: &str, holds: impl Fn() -> bool) {
    let held = (0..6000).any(|_| {
        sleep(Duration::from_millis(20));
        holds()
    });
    assert!(held, "never happened: {what}");
}
