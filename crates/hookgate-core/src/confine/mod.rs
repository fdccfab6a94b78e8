//! Has the kernel keep a command from deleting, renaming or truncating files outside the workspace.
//!
//! Reading, creating, appending and the network are left alone, so that builds go on working.

mod areas;
mod git;
mod home;
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod kernel;
mod needs;

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::{fs, io, thread};

use areas::Areas;
pub use kernel::is_supported;
use needs::Needs;

use crate::Places;
use crate::policy::{Call, Policy};

/// What a grant lets a command do at and beneath its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rights {
    All,
    /// Remove empty directories. The kernel asks this of the parent of one that is to go.
    RemoveDirectories,
}

/// What a person has agreed to for one command.
#[derive(Debug, Default)]
pub(crate) struct Approved {
    /// Whether they have approved this very command, or typed it themselves.
    pub(crate) command: bool,
    /// Whether they have agreed, now or earlier, to all that it writes outside the workspace.
    pub(crate) writes: bool,
    /// The files and directories outside the workspace in which the session may write.
    pub(crate) paths: Vec<PathBuf>,
}

/// How one command is confined.
#[derive(Debug)]
pub struct Confinement {
    areas: Areas,
    /// Whether it may do more than it says. If not, it has been granted all that it needs.
    pub is_opaque: bool,
    /// Whether it sets git's global config, which needs a copy of that file to work on.
    pub sets_global_git_config: bool,
    /// Whether it runs a program such as `lsof`, which works only outside the confinement.
    pub inspects_processes: bool,
    /// Directories that were made for the command, since only one that exists can be granted.
    made: Vec<PathBuf>,
}

impl Confinement {
    /// For the shell command `call`. `None` if it runs under the policy alone.
    pub(crate) fn new(
        call: &Call<'_>,
        approved: &Approved,
        policy: &Policy,
        places: &Places,
    ) -> Option<Self> {
        if !policy.confines() || !is_supported() {
            return None;
        }
        let effects = crate::policy::Effects(call.analysis(places).into_stated_effects().into());
        let is_opaque = effects.0.iter().any(hookgate_effects::Effect::may_change_unnamed_files);
        let needs = Needs { effects: &effects, is_approved: approved.command, is_opaque };
        if needs.is_exempt() {
            return None;
        }
        let made = needs.worktrees().filter(|worktree| fs::create_dir(worktree).is_ok());
        let made = Vec::from_iter(made.map(PathBuf::from));
        if is_opaque {
            home::prepare(places);
        }
        let mut areas = Areas::usual(places, &policy.excepted_paths());
        approved.paths.iter().for_each(|path| areas.grant(path, Rights::All));
        needs.grant_in(&mut areas, places, || {
            approved.writes || policy.judge(call).decision() <= Some(hookgate_sdk::Decision::Allow)
        });
        needs.grant_to_git(&mut areas, places);
        let (sets_global_git_config, inspects_processes) =
            (needs.sets_global_git_config(), needs.looks_out());
        Some(Self { areas, is_opaque, sets_global_git_config, inspects_processes, made })
    }

    /// The command's temp directory.
    pub fn temp(&self) -> &Path {
        self.areas.temp()
    }

    /// Starts `command`. This process stays free, since only a thread of it is confined.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.env(Places::CONFINED, "1");
        command.envs(self.areas.moved_temp().map(|temp| ("TMPDIR", temp)));
        let start =
            || kernel::confine_this_thread(self.areas.grants()).and_then(|()| command.spawn());
        let started = thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, start).map(|thread| thread.join())
        })?;
        started.map_err(|_| io::Error::other("an internal error"))?
    }

    /// Removes the directories that were made for the command, if it has left them empty.
    pub fn tidy_up(&self) {
        for directory in &self.made {
            // This fails for one that is in use, as it should.
            let _ = fs::remove_dir(directory);
        }
    }
}
