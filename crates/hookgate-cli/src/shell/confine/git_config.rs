//! Lets `git config --global` work.
//!
//! Git renames a new file over `~/.gitconfig`, and to grant that is to grant all of the home
//! directory. So the command gets a copy, which takes the file's place when it has ended.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use hookgate::Places;
use hookgate_effects::repository::user_config_file;
use tempfile::TempDir;

use crate::agent::settings::replace;

const VARIABLE: &str = "GIT_CONFIG_GLOBAL";

pub(super) struct GitConfig {
    file: PathBuf,
    before: Vec<u8>,
    directory: TempDir,
}

impl GitConfig {
    /// `None` if git would write a file in `~/.config`, as it may.
    pub(super) fn copy(places: &Places, temp: &Path) -> io::Result<Option<Self>> {
        let file = user_config_file(places.home());
        if file.ends_with("git/config") && env::var_os(VARIABLE).is_none() {
            return Ok(None);
        }
        let before = match fs::read(&file) {
            Ok(_) if !file.is_file() => return Ok(None),
            Ok(text) => text,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Ok(None),
            Err(_) => Vec::new(),
        };
        let copy = Self { file, before, directory: tempfile::tempdir_in(temp)? };
        fs::write(copy.variable().1, &copy.before).map(|()| Some(copy))
    }

    pub(super) fn variable(&self) -> (&'static str, PathBuf) {
        (VARIABLE, self.directory.path().join("gitconfig"))
    }

    pub(super) fn write_back(self) -> anyhow::Result<()> {
        match fs::read(self.variable().1) {
            Ok(after) if after != self.before => replace(&self.file, after),
            _ => Ok(()),
        }
    }
}
