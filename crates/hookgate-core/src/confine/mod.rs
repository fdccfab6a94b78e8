//! Has the kernel keep a command from deleting, renaming or truncating files outside the workspace.
//!
//! Reading, creating, appending and the network are left alone, so that builds go on working.
//!
//! Each command gets its own [`Confinement`]. That starts from the usual `areas`: the workspace,
//! the temp and system directories and those of `tools`, less the `protected` places in them.
//! Both lists are data, in `free.txt` and `protected.txt`. To these it adds what the command
//! `needs` for the paths that it names, if the policy or a person has allowed that.
//!
//! For instance, `make clean` may delete in the project and in `~/.cache`, and fails on
//! `~/.mozilla`. `cd ../library && make` would fail halfway, so the gate `asks` about it first.

mod areas;
pub(crate) mod asks;
mod git;
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod kernel;
mod needs;
pub(crate) mod neighbours;
mod privileges;
mod protected;
mod servers;
mod tools;
mod version_control;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::{env, fs, io, thread};

use areas::Areas;
use hookgate_effects::Effect;
use hookgate_sdk::{Decision, Object};
pub use kernel::is_supported;
use needs::Needs;
use privileges::Privileges;
use servers::Servers;
#[cfg(feature = "client")]
pub(crate) use tools::build_directories;

use crate::Places;
use crate::policy::{Call, Effects, Policy};

/// How the shell prefix begins the line in which it says that the kernel may have refused something.
pub const REFUSAL_NOTE: &str = "hookgate: commands are confined.";

/// The most programs of one line for which directories are made beforehand.
const MAX_PROGRAMS: usize = 16;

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
    /// Whether they know that it runs unconfined if it needs privileges.
    pub(crate) privileges: bool,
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
    variables: Vec<(&'static str, OsString)>,
    /// The project's servers, unless they include tmux already.
    servers_without_tmux: Option<Servers>,
    /// On 9p, which WSL uses for Windows drives, a grant holds only while its directory is open.
    _open_roots: Vec<File>,
}

impl Confinement {
    /// For the shell `command`, which is about to run in `cwd`. `None` if it runs under the policy alone.
    pub(crate) fn new(
        command: &str,
        cwd: &Path,
        approved: &Approved,
        policy: &Policy,
        places: &Places,
    ) -> Option<Self> {
        if !policy.confines() || !is_supported() {
            return None;
        }
        let input = Object::default().with("command", command);
        let call = Call::shell(&input, cwd);
        let effects = Effects(call.analysis(places).into_stated_effects().into());
        let is_opaque = effects.0.iter().any(Effect::may_change_unnamed_files);
        let needs = Needs { effects: &effects, is_approved: approved.command, is_opaque };
        let has_privileges = match privileges::needed(&effects.0) {
            Privileges::NotNeeded => false,
            Privileges::ForWholeLine => true,
            Privileges::BesideScript { .. } => approved.privileges,
        };
        if has_privileges || needs.is_exempt() {
            return None;
        }

        let mut made: Vec<PathBuf> = needs.worktrees().map(PathBuf::from).collect();
        made.retain(|worktree| fs::create_dir(worktree).is_ok());
        if is_opaque {
            tools::prepare(places);
        }
        let mut areas = Areas::usual(places, &policy.excepted_paths());
        for program in needs.programs().take(MAX_PROGRAMS) {
            for directory in tools::own_directories(program, &real(places.home())) {
                let is_needed =
                    directory.parent().is_some_and(|shared| areas.is_granted_in_pieces(shared));
                if is_needed && fs::create_dir(&directory).is_ok() {
                    areas.grant(&directory, Rights::All);
                    made.push(directory);
                }
            }
        }
        for path in &approved.paths {
            areas.grant(path, Rights::All);
        }
        needs.grant_in(&mut areas, places, || {
            approved.writes || policy.judge(&call).decision() <= Some(Decision::Allow)
        });
        needs.grant_to_git(&mut areas, places);

        let mut variables = Vec::new();
        if areas.temp() != env::temp_dir() {
            variables.push(("TMPDIR", areas.temp().into()));
        }
        let mut servers = None;
        if is_opaque {
            for environment in tools::virtual_environments(command, cwd, places) {
                areas.grant(&environment, Rights::All);
            }
            servers = Servers::new(&env::temp_dir(), places);
            variables.extend(servers.iter().flat_map(|servers| servers.variables(places)));
        }
        let workspace = places.workspace();
        let roots = workspace.roots().chain(approved.paths.iter().map(PathBuf::as_path));
        Some(Self {
            is_opaque,
            sets_global_git_config: needs.sets_global_git_config(),
            inspects_processes: needs.inspects_processes(),
            areas,
            made,
            variables,
            servers_without_tmux: servers.filter(|servers| !servers.has_tmux()),
            _open_roots: roots.filter(|root| root.is_dir()).flat_map(File::open).collect(),
        })
    }

    /// Once the command has ended: how the user reaches the tmux server that it started, if it did.
    pub fn started_tmux(&self) -> Option<String> {
        let servers = self.servers_without_tmux.as_ref()?;
        if servers.has_tmux() { Some(servers.tmux_command()) } else { None }
    }

    /// The command's temp directory.
    pub fn temp(&self) -> &Path {
        self.areas.temp()
    }

    /// Starts `command`. This process stays free, since only a thread of it is confined.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.env(Places::CONFINED, "1");
        command.envs(self.variables.iter().cloned());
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

/// What a person should know when a session starts, if its workspace is their whole home.
pub fn warning_for_home(places: &Places) -> Option<&'static str> {
    let warning = "hookgate: this session's workspace is your whole home directory. Scripts can delete \
        in any project there, and undo covers only the files that a command names. Start in a project's \
        directory to be fully guarded.";
    if real(places.home()).starts_with(places.project()) { Some(warning) } else { None }
}

/// What the person is told of a command whose `output` says that the kernel refused something.
pub(crate) fn refusal_notice(output: &str) -> Option<&'static str> {
    let notice = "hookgate: a command failed, probably because it tried to delete or overwrite files outside \
        the workspace. To let it work in another directory, type /add-dir and that directory.";
    if output.contains(REFUSAL_NOTE) { Some(notice) } else { None }
}

/// `path` with its links followed. One that does not exist stays as it is.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
