//! The names by which Claude Code can start this program.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::Context;
pub(crate) use hookgate_core::executable::{NAME, find, search_path};

/// The path by which this program was started. Links are kept, since a package manager points
/// them at each new version and deletes the old one.
pub(crate) fn path() -> anyhow::Result<PathBuf> {
    let started = env::args_os().next().and_then(|name| find(name.as_ref(), &search_path()));
    match started.filter(|path| is_this(path)) {
        Some(path) => Ok(path::absolute(path)?),
        None => env::current_exe().context("cannot find the path of this program"),
    }
}

/// Whether `hookgate` means this very program, in whichever directory it is typed.
pub(crate) fn is_on_path() -> bool {
    find(NAME.as_ref(), &search_path()).is_some_and(|path| path.is_absolute() && is_this(&path))
}

/// Whether `program` is hookgate, wherever it was installed at the time.
pub(crate) fn is_hookgate(program: &str) -> bool {
    let program = Path::new(program);
    program.ends_with(NAME) || (program.is_absolute() && is_this(program))
}

fn is_this(path: &Path) -> bool {
    let this = env::current_exe().and_then(|this| this.canonicalize());
    this.is_ok_and(|this| path.canonicalize().is_ok_and(|path| path == this))
}
