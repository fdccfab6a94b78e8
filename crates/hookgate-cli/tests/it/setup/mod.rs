//! `hookgate init` and `hookgate doctor`.

mod init;
mod live;
mod round_trip;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::secret_project::{HOOKGATE, SecretProject, text};
use crate::session::succeeds;

/// A project in a real repository, with one commit and an ignored `.env`.
pub(crate) fn repository() -> SecretProject {
    let site = SecretProject::new();
    site.write(".gitignore", ".env\n");
    site.write("pkg/README.md", "A package.\n");
    site.write(site.home().join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
    for arguments in ["init", "add .", "commit -m first"] {
        git(&site, arguments);
    }
    site
}

#[track_caller]
pub(crate) fn git(site: &SecretProject, arguments: &str) -> String {
    text(&succeeds(site.command("git").args(arguments.split(' '))).stdout).into()
}

/// `program`, for a user who has hookgate on the `PATH`.
pub(crate) fn on_path(site: &SecretProject, program: impl AsRef<OsStr>) -> Command {
    let mut command = site.command(program);
    command.env("PATH", path_with(Path::new(HOOKGATE).parent().unwrap()));
    command
}

pub(crate) fn path_with(directory: &Path) -> OsString {
    [directory.into(), env::var_os("PATH").unwrap()].join(OsStr::new(":"))
}
