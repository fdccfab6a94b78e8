//! Has the kernel keep a command from deleting, renaming or truncating files outside the workspace.
//!
//! Reading, creating, appending and the network are left alone, so that builds go on working.

mod areas;
mod git;
mod git_config;
mod home;
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod kernel;
mod lookout;
mod needs;
mod refusal;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::{fs, io, thread};

use areas::Areas;
use git_config::GitConfig;
use hookgate::{Decision, Object, Places};
use hookgate_core::policy::Call;
use hookgate_core::{Admission, ShellSession};
pub(crate) use kernel::is_supported;
use lookout::Lookout;
pub(crate) use lookout::{LOOK_OUT, look_out};
use needs::Needs;
pub(super) use refusal::shows_refusal;

/// What a grant lets a command do at and beneath its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rights {
    All,
    /// Remove empty directories. The kernel asks this of the parent of one that is to go.
    RemoveDirectories,
}

/// How one command is confined.
#[derive(Default)]
pub(super) struct Confinement {
    /// `None` if it is not.
    areas: Option<Areas>,
    /// Whether it may do more than it says. If not, it has been granted all that it needs.
    is_opaque: bool,
    git_config: Option<GitConfig>,
    lookout: Option<Lookout>,
    /// Directories that were made for the command, since only one that exists can be granted.
    made: Vec<PathBuf>,
}

impl Confinement {
    /// For `command`, which is about to run in `cwd`.
    pub(super) fn new(
        session: &ShellSession,
        admission: &Admission,
        command: &str,
        cwd: &Path,
    ) -> io::Result<Self> {
        let (policy, places) = (session.policy(), session.places());
        if !policy.confines() || !is_supported() {
            return Ok(Self::default());
        }
        let input = Object::default().with("command", command);
        let call = Call::shell(&input, cwd);
        let effects = session.stated_effects(&call);
        // What no call has asked for, the user has typed.
        let is_approved = admission.was_asked() || !admission.is_agents();
        let is_opaque = hookgate_core::undo::is_opaque(&effects);
        let needs = Needs { effects: &effects, is_approved, is_opaque };
        if needs.is_exempt() {
            return Ok(Self::default());
        }
        let made = needs.worktrees().filter(|worktree| fs::create_dir(worktree).is_ok());
        let made = Vec::from_iter(made.map(PathBuf::from));
        if is_opaque {
            home::prepare(places);
        }
        let mut areas = Areas::usual(places, &policy.excepted_paths());
        admission.approved_paths().for_each(|path| areas.grant(path, Rights::All));
        needs.grant_in(&mut areas, places, || {
            admission.has_leave() || policy.judge(&call).decision() <= Some(Decision::Allow)
        });
        needs.grant_to_git(&mut areas, places);
        let git_config = match needs.sets_global_git_config() {
            true => GitConfig::copy(places, areas.temp())?,
            false => None,
        };
        // A sandbox forbids the socket, and shows no other process anyway.
        let lookout = needs.looks_out().then(|| Lookout::start(areas.temp()).ok()).flatten();
        Ok(Self { areas: Some(areas), is_opaque, git_config, lookout, made })
    }

    /// What the shell has to run before the command.
    pub(super) fn preamble(&self) -> &str {
        self.lookout.as_ref().map_or("", |lookout| &lookout.functions)
    }

    pub(super) fn is_on(&self) -> bool {
        self.areas.is_some()
    }

    /// Starts `command`. This process stays free, since only a thread of it is confined.
    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let Some(areas) = &self.areas else { return command.spawn() };
        command.env(Places::CONFINED, "1");
        command.envs(areas.moved_temp().map(|temp| ("TMPDIR", temp)));
        command.envs(self.git_config.as_ref().map(GitConfig::variable));
        let start = || kernel::confine_this_thread(areas.grants()).and_then(|()| command.spawn());
        let started = thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, start).map(|thread| thread.join())
        })?;
        started.map_err(|_| io::Error::other("an internal error"))?
    }

    /// Tidies up after the command. `is_refused` is whether its output [`shows_refusal`].
    pub(super) fn finish(self, status: ExitStatus, is_refused: bool) -> anyhow::Result<()> {
        if self.is_opaque && is_refused {
            refusal::explain(status);
        }
        // This succeeds only for those that the command has left empty.
        self.made.iter().for_each(|directory| drop(fs::remove_dir(directory)));
        self.git_config.map_or(Ok(()), GitConfig::write_back)
    }
}
