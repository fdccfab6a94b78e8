//! What a command says that it needs.

use std::cell::LazyCell;
use std::path::Path;

use hookgate_effects::Behaviour;

use super::{Areas, Rights, git, real};
use crate::Places;
use crate::executable::NAME;
use crate::policy::{Command, Effect, Effects};

/// How many of a line's git commands are looked into, each of which may take a question to git.
const MAX_GIT_COMMANDS: usize = 256;

pub(super) struct Needs<'a> {
    pub(super) effects: &'a Effects<'a>,
    /// Whether a person has agreed to this very command.
    pub(super) is_approved: bool,
    /// Whether it may do more than it says, as a script or a build may.
    pub(super) is_opaque: bool,
}

impl<'a> Needs<'a> {
    /// Whether the command runs under the policy alone, for any reason but its privileges.
    pub(super) fn is_exempt(&self) -> bool {
        let lifts_confinement = |effect| match effect {
            Effect::Run(command) => {
                command.program() == NAME && command.args().next() == Some(Some("unconfined"))
            }
            // Nothing can be granted for a path of which not even the start is known.
            Effect::Write(file) | Effect::Delete(file) => {
                file.known_part().and_then(Path::parent).is_none()
            }
            _ => false,
        };
        (self.inspects_processes() && !self.is_opaque)
            || (self.is_approved && self.effects().any(lifts_confinement))
    }

    /// The names of the programs on the line that may do anything.
    pub(super) fn programs(&self) -> impl Iterator<Item = &'a str> {
        self.commands().filter(|command| command.run().runs_code()).map(|command| command.program())
    }

    /// Whether it looks into other processes.
    pub(super) fn inspects_processes(&self) -> bool {
        self.does(Behaviour::InspectsProcesses)
    }

    pub(super) fn sets_global_git_config(&self) -> bool {
        self.runs_git(&["config", "--global"]) || self.runs_git(&["lfs", "install"])
    }

    pub(super) fn worktrees(&self) -> impl Iterator<Item = &'a Path> {
        self.effects().filter_map(|effect| match effect {
            Effect::Worktree(path) => Some(path),
            _ => None,
        })
    }

    /// Grants the narrowest rights that cover the paths which the command names, if the policy `passes` it or a
    /// person has approved it.
    pub(super) fn grant_in(&self, areas: &mut Areas, places: &Places, passes: impl Fn() -> bool) {
        let is_permitted = LazyCell::new(|| self.is_approved || passes());
        self.worktrees().for_each(|worktree| areas.grant(worktree, Rights::All));
        let replaces = self.does(Behaviour::ReplacesByRename);
        let home = real(places.home());
        for effect in self.effects() {
            let (file, is_deleted) = match effect {
                Effect::Write(file) => (file, false),
                Effect::Delete(file) => (file, true),
                _ => continue,
            };
            let Some(path) = file.known_part() else { continue };
            let Some(parent) = path.ancestors().skip(1).find(|above| above.is_dir()) else {
                continue;
            };
            let is_copied = path.ends_with(".gitconfig") && self.sets_global_git_config();
            if is_copied
                || areas.is_free(parent)
                || (!file.is_resolved() && areas.is_free(path))
                || !*is_permitted
            {
                continue;
            }
            // A grant holds for all beneath its directory, and for the call's scripts too.
            let frees_home_for_scripts =
                |directory: &Path| home.starts_with(directory) && self.runs_code();
            if path.is_dir() && !file.is_resolved() {
                if self.is_approved || !frees_home_for_scripts(path) {
                    areas.grant(path, Rights::All);
                }
            } else if path.is_dir() && !path.is_symlink() && !replaces {
                areas.grant(path, Rights::All);
                if is_deleted {
                    areas.grant(parent, Rights::RemoveDirectories);
                }
            } else {
                // What is not there yet can be granted only through its parent.
                let is_new_tree = (file.is_recursive() || !file.is_resolved()) && !path.exists();
                let needs_parent = if is_deleted || replaces || is_new_tree {
                    self.is_approved || !frees_home_for_scripts(parent)
                } else {
                    self.is_approved && !frees_home_for_scripts(parent)
                };
                areas.grant(if needs_parent { parent } else { path }, Rights::All);
            }
        }
    }

    /// Grants another repository that git works in, remotes on disk, and the key ring for signing.
    pub(super) fn grant_to_git(&self, areas: &mut Areas, places: &Places) {
        let (home, keys) = (real(places.home()), places.home().join(".gnupg"));
        let mut uses_keys = self.does(Behaviour::UsesKeyRing);
        for command in self.git_commands(&[]).take(MAX_GIT_COMMANDS) {
            let is_outside = command.directory().is_some_and(|cwd| !areas.is_free(&real(cwd)));
            if is_outside && let Some(repository) = git::repository(&command, &home) {
                areas.grant(&repository.common_dir(), Rights::All);
                if !self.runs_code() && !home.starts_with(repository.root()) {
                    areas.grant(repository.root(), Rights::All);
                }
            }
            git::bare_remotes(&command, &home)
                .iter()
                .for_each(|remote| areas.grant(remote, Rights::All));
            uses_keys = uses_keys || (keys.exists() && git::signs(&command, &home));
        }
        if uses_keys {
            areas.grant(&keys, Rights::All);
        }
    }

    /// Whether it runs a script, a build or an unknown program. Git's own hooks do not count.
    fn runs_code(&self) -> bool {
        let is_code = |effect| match effect {
            Effect::Run(command) => command.run().runs_code(),
            Effect::Unknown(_) | Effect::RunDownload(_) => true,
            _ => false,
        };
        self.is_opaque && self.effects().any(is_code)
    }

    fn does(&self, behaviour: Behaviour) -> bool {
        self.commands().any(|command| command.run().does(behaviour))
    }

    /// Its git commands that have all these `words`.
    fn git_commands(&self, words: &[&str]) -> impl Iterator<Item = Command<'a>> {
        let has = |command: &Command<'_>, word: &&str| command.args().any(|arg| arg == Some(word));
        let commands = self.commands().filter(|command| command.program() == "git");
        commands.filter(move |command| words.iter().all(|word| has(command, word)))
    }

    fn runs_git(&self, words: &[&str]) -> bool {
        self.git_commands(words).next().is_some()
    }

    /// Those that the line itself holds, and not a script or a command for another machine.
    fn commands(&self) -> impl Iterator<Item = Command<'a>> {
        self.effects().filter_map(|effect| match effect {
            Effect::Run(command) if !command.is_implied() => Some(command),
            _ => None,
        })
    }

    fn effects(&self) -> impl Iterator<Item = Effect<'a>> + use<'a> {
        self.effects.iter()
    }
}
