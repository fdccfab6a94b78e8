//! A container or another machine, in which a part of the command runs.
//!
//! Rules about paths speak of this machine, so they hold there only for what is mounted from here.
//! Deleting other files that last counts as a command instead: `remote-rm -r PATH` on a server, and
//! `volume-rm PATH` in a container.

use crate::files::{self, Extent, is_within, on_disk};
use crate::gap::{self, NAME};
use crate::repository::{is_disposable, is_irreplaceable};
use crate::{Access, Analysis, Effect, Run, Text};

#[derive(Debug)]
pub(crate) struct Machine {
    /// The words by which the command chooses it.
    pub(crate) name: String,
    /// The only paths there that lead to files of this machine.
    pub(crate) mounts: Vec<Mount>,
    pub(crate) storage: Storage,
    /// Whether it runs on this machine, so that its `localhost` is one for development.
    pub(crate) is_local: bool,
    /// Whether the command itself has started it, empty.
    pub(crate) is_scratch: bool,
}

/// A directory or file of this machine, as a container sees it.
#[derive(Debug)]
pub(crate) struct Mount {
    pub(crate) host: String,
    pub(crate) inside: String,
    pub(crate) is_read_only: bool,
}

/// Which of a machine's files outlast the command.
#[derive(Debug)]
pub(crate) enum Storage {
    /// All of them.
    Server,
    /// Any may, since it is not known where the container has its volumes.
    Container,
    /// Those beneath these paths.
    Volumes(Vec<String>),
}

impl Machine {
    /// The absolute `path` as this machine knows it, if it is mounted and open to `access`.
    pub(crate) fn on_host(&self, path: &str, access: Access) -> Option<String> {
        let path = files::normalize(path);
        let mount = self.mount_of(&path)?;
        let rest = &path[mount.inside.trim_end_matches('/').len()..];
        (access == Access::Read || !mount.is_read_only).then(|| [&mount.host, rest].concat())
    }

    fn mount_of(&self, path: &str) -> Option<&Mount> {
        let holding = self.mounts.iter().filter(|mount| is_within(path, &mount.inside));
        holding.max_by_key(|mount| mount.inside.len())
    }
}

impl Analysis<'_> {
    /// Records the command that deleting `path` counts as, if that happens on another machine.
    pub(crate) fn delete_elsewhere(&mut self, cwd: &str, path: &str, extent: &Extent) {
        let Some(machine) = &self.disk.machine else { return };
        let (path, extent) = self.disk.split_selection(path, Access::Delete, extent.clone());
        let is_tree = matches!(extent, Extent::Tree(_));
        let absolute = files::normalize(&files::join(cwd, path));
        // What a build makes again. Of a server's files, only those in the current project count as such.
        let is_output = || {
            is_disposable(&on_disk(&format!("{}/{NAME}", absolute.trim_start_matches('/'))), true)
        };
        let is_lasting = match &machine.storage {
            Storage::Server => {
                let is_harmless =
                    absolute.starts_with("/tmp/") || (!path.starts_with('/') && is_output());
                if is_tree && !is_harmless {
                    self.add_implied("remote-rm", &["-r", path]);
                }
                return;
            }
            Storage::Container => true,
            Storage::Volumes(volumes) => {
                let top = absolute.trim_end_matches('*');
                volumes.iter().any(|volume| is_within(top, volume) || is_within(volume, top))
            }
        };
        let is_data = is_tree || absolute.ends_with("/*") || is_irreplaceable(&on_disk(path));
        if is_lasting && is_data && !is_output() && machine.mount_of(&absolute).is_none() {
            // Where the container's directory is not known, the path stands as it was typed.
            let shown = if gap::has_gap(cwd) && !path.starts_with('/') {
                format!("./{path}")
            } else {
                absolute
            };
            self.add_implied("volume-rm", &[&shown]);
        }
    }

    fn add_implied(&mut self, program: &str, args: &[&str]) {
        let options = args.iter().filter(|arg| arg.starts_with('-'));
        self.effects.add(Effect::Run(Run {
            program: Text::literal(program),
            args: args.iter().copied().map(Text::from_marked).collect(),
            options: options.copied().map(Text::from_marked).collect(),
            ..Run::default()
        }));
    }
}
