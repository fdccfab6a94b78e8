//! Starts a command confined, with the helpers that let it do what the kernel cannot grant.
//!
//! What the command may do is decided in [`hookgate_core::confine`].

mod git_config;
mod outside;
mod refusal;

use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};

use git_config::GitConfig;
use hookgate::Places;
use hookgate_core::confine::Confinement;
pub(crate) use hookgate_core::confine::is_supported;
use outside::OutsideRunner;
pub(crate) use outside::{RUN_OUTSIDE, run_outside};
pub(super) use refusal::Refusal;

/// Starts one command, and tidies up after it. The default does not confine it.
#[derive(Default)]
pub(super) struct Launcher {
    confinement: Option<Confinement>,
    git_config: Option<GitConfig>,
    outside_runner: Option<OutsideRunner>,
    /// Whether a failure is noted in the output, for an agent that tells its hooks no exit code.
    pub(super) reports_exit_code: bool,
    /// Whether commands find hookgate by its name, although this process may not.
    pub(super) has_hookgate_on_path: bool,
}

impl Launcher {
    pub(super) fn new(confinement: Option<Confinement>, places: &Places) -> io::Result<Self> {
        let mut launcher = Self::default();
        let Some(confinement) = confinement else { return Ok(launcher) };
        if confinement.sets_global_git_config {
            launcher.git_config = GitConfig::copy(places, confinement.temp())?;
        }
        if confinement.inspects_processes {
            // A sandbox forbids the socket, and shows no other process anyway.
            launcher.outside_runner = OutsideRunner::start(confinement.temp()).ok();
        }
        launcher.confinement = Some(confinement);
        Ok(launcher)
    }

    /// What the shell has to run before the command.
    pub(super) fn preamble(&self) -> &str {
        self.outside_runner.as_ref().map_or("", |runner| &runner.functions)
    }

    pub(super) fn confines(&self) -> bool {
        self.confinement.is_some()
    }

    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let Some(confinement) = &self.confinement else { return command.spawn() };
        command.envs(self.git_config.as_ref().map(GitConfig::variable));
        confinement.spawn(command)
    }

    /// Tidies up after the command. `refusal` is what its output has shown.
    pub(super) fn finish(self, status: ExitStatus, refusal: Option<Refusal>) -> anyhow::Result<()> {
        if self.reports_exit_code && !status.success() {
            let code = status.code().unwrap_or(128 + status.signal().unwrap_or_default());
            writeln!(io::stdout(), "\n{}{code}", hookgate_core::EXIT_CODE_NOTE)?;
        }
        let Some(confinement) = &self.confinement else { return Ok(()) };
        if let Some(refusal) = refusal {
            refusal.explain(status, confinement.is_opaque, self.has_hookgate_on_path);
        }
        if let Some(attach) = confinement.started_tmux() {
            writeln!(
                io::stderr(),
                "hookgate: this tmux server is confined, and so kept apart from the user's own. They reach it with `{attach}`."
            )?;
        }
        confinement.tidy_up();
        self.git_config.map_or(Ok(()), GitConfig::write_back)
    }
}
