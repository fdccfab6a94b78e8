//! Interactive Claude Code in a terminal of 80 columns, whose screen a test can read.

use std::env;
use std::path::Path;
use std::process::Command;

use hookgate::testing::Project;
use serde_json::json;

use crate::secret_project::{HOOKGATE, text};
use crate::session::{hookgate, succeeds, until};

/// A tmux server of the test's own, with Claude Code in its only window.
pub(crate) struct Terminal<'a> {
    project: &'a Project,
}

impl<'a> Terminal<'a> {
    /// Runs `hookgate init`, and starts Claude Code on `prompt`. Bash needs no permission.
    pub(crate) fn start(project: &'a Project, prompt: &str) -> Self {
        succeeds(hookgate(project).arg("init"));
        let known = json!({
            "hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["scripted"]},
            "projects": {project.root().to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        let config = project.places().claude_config().join(".claude.json");
        project.write(config, known.to_string()).unwrap();

        let terminal = Self { project };
        let bin = Path::new(HOOKGATE).parent().unwrap().display();
        let mut tmux = terminal.tmux();
        tmux.env("PATH", format!("{bin}:{}", env::var("PATH").unwrap()));
        tmux.args(["new-session", "-d", "-x", "80", "-y", "50"]);
        tmux.arg(env::var_os("HOOKGATE_CLAUDE").unwrap());
        succeeds(tmux.args([prompt, "--allowedTools=Bash", "--permission-mode=default"]));
        terminal
    }

    fn tmux(&self) -> Command {
        let mut tmux = self.project.command("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.project.path("../tmux"));
        tmux
    }

    /// The words on the screen, without the line breaks and the bars that frame a message.
    pub(crate) fn screen(&self) -> String {
        let shown = succeeds(self.tmux().args(["capture-pane", "-p"])).stdout;
        Vec::from_iter(text(&shown).split_whitespace().filter(|word| *word != "│")).join(" ")
    }

    /// Waits until the screen shows `words` so many `times`, and returns it.
    pub(crate) fn wait_for(&self, words: &str, times: usize) -> String {
        until(&format!("the screen shows `{words}`"), || {
            self.screen().matches(words).count() >= times
        });
        self.screen()
    }

    /// A dialog ignores keys for a moment after it opens.
    pub(crate) fn press_until(&self, key: &str, has_happened: impl Fn() -> bool) {
        until(&format!("{key} has had its effect"), || {
            self.press(key);
            std::thread::sleep(std::time::Duration::from_millis(300));
            has_happened()
        });
    }

    /// Picks the option that starts with `label` in the dialog that is open.
    pub(crate) fn choose(&self, label: &str) {
        let is_picked = || {
            self.screen().split('❯').next_back().is_some_and(|rest| {
                rest.trim_start_matches([' ', '1', '2', '.']).starts_with(label)
            })
        };
        if !is_picked() {
            self.press_until("Down", is_picked);
        }
        self.press_until("Enter", || !is_picked());
    }

    fn press(&self, key: &str) {
        succeeds(self.tmux().args(["send-keys", key]));
    }

    pub(crate) fn type_text(&self, text: &str) {
        succeeds(self.tmux().args(["send-keys", "-l", text]));
    }

    pub(crate) fn send_prompt(&self, prompt: &str) {
        self.type_text(prompt);
        self.wait_for(&format!("❯ {prompt}"), 1);
        self.press("Enter");
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{:?}", self.tmux().args(["capture-pane", "-p"]).status());
        }
        // It fails only if Claude Code has ended already.
        let _ = self.tmux().arg("kill-server").output();
    }
}
