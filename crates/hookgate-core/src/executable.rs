//! Finds programs as a shell would.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

/// The name of the `hookgate` command.
pub const NAME: &str = "hookgate";

/// The file that a shell would run for `program`, with `search` as its `PATH`.
pub fn find(program: &Path, search: &OsStr) -> Option<PathBuf> {
    let runs = |file: &PathBuf| file.is_file() && access(file, Access::EXEC_OK).is_ok();
    if program.components().count() > 1 {
        return Some(program.into()).filter(runs);
    }
    env::split_paths(search).map(|directory| directory.join(program)).find(runs)
}

/// The `PATH` of this process.
pub fn search_path() -> OsString {
    env::var_os("PATH").unwrap_or_default()
}
