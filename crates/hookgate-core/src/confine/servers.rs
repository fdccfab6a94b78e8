//! Keeps the servers that a confined command starts apart from the user's own.
//!
//! A server such as tmux's or Gradle's outlives its command, stays confined, and would later serve
//! the user too, in any project. So a confined command is given other sockets than the usual ones.

use std::ffi::OsString;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use super::areas::private_directory;
use crate::{Places, store};

/// The variable that moves each server, and its value. `{}` is the project's own directory.
const VARIABLES: [(&str, &str); 7] = [
    ("SCREENDIR", "{}"),
    ("ZELLIJ_SOCKET_DIR", "{}/zellij"),
    ("SCCACHE_SERVER_UDS", "{}/sccache"),
    ("MVND_DAEMON_STORAGE", "{}/mvnd"),
    // These two servers of .NET cannot be moved, so they are not started.
    ("MSBUILDDISABLENODEREUSE", "1"),
    ("UseSharedCompilation", "false"),
    ("DOTNET_CLI_USE_MSBUILD_SERVER", "0"),
];

const TMUX_DIRECTORY: &str = "TMUX_TMPDIR";
const GRADLE_OPTIONS: &str = "GRADLE_OPTS";

/// How many characters of the project's digest name its directory. A socket's path must be short.
const NAME_LENGTH: usize = 8;

/// Where the servers of one project's confined commands listen.
#[derive(Debug)]
pub(super) struct Servers {
    directory: PathBuf,
}

impl Servers {
    /// `None` if no directory can be made in `temp`.
    pub(super) fn new(temp: &Path, places: &Places) -> Option<Self> {
        let digest = store::digest(places.project().as_os_str().as_encoded_bytes());
        let directory = private_directory(temp)?.join(&digest[..NAME_LENGTH]);
        DirBuilder::new().recursive(true).mode(0o700).create(&directory).ok()?;
        Some(Self { directory })
    }

    /// The variables that a confined command gets. One that the user has set is left alone.
    pub(super) fn variables(&self, places: &Places) -> Vec<(&'static str, OsString)> {
        let directory = self.directory.to_string_lossy();
        let unset = VARIABLES.iter().filter(|(name, _)| places.var(name).is_none());
        let mut variables: Vec<(_, OsString)> =
            unset.map(|(name, value)| (*name, value.replace("{}", &directory).into())).collect();

        let mut gradle = places.var(GRADLE_OPTIONS).unwrap_or_default();
        gradle.push(format!(" \"-Dorg.gradle.daemon.registry.base={directory}/gradle\""));
        variables.push((GRADLE_OPTIONS, gradle));

        // A server that the user has started is not confined, and the agent may be meant to use it.
        let usual = places.var(TMUX_DIRECTORY).map_or("/tmp".into(), PathBuf::from);
        if self.has_tmux() || !is_tmux_running(&usual) {
            variables.push((TMUX_DIRECTORY, self.directory.clone().into()));
        }
        variables
    }

    pub(super) fn has_tmux(&self) -> bool {
        is_tmux_running(&self.directory)
    }

    /// The command by which the user reaches that tmux server.
    pub(super) fn tmux_command(&self) -> String {
        format!("{TMUX_DIRECTORY}={} tmux attach", self.directory.display())
    }
}

fn is_tmux_running(directory: &Path) -> bool {
    let user = rustix::process::getuid().as_raw();
    UnixStream::connect(directory.join(format!("tmux-{user}/default"))).is_ok()
}
