//! The names by which an agent can start this program.

use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::{env, fs, io};

use anyhow::Context;
use hookgate::Places;
pub(crate) use hookgate_core::executable::{NAME, find, search_path};
use hookgate_core::store::make_private;
use rustix::fs::{Access, access};
use tempfile::NamedTempFile;

/// The directories in which npm and pip keep packages, and which they empty at will.
const PACKAGE_DIRECTORIES: [&str; 3] = ["node_modules", "site-packages", "dist-packages"];

/// The path by which this program was started. Links are kept, since a package manager points
/// them at each new version and deletes the old one.
pub(crate) fn path() -> anyhow::Result<PathBuf> {
    let started = env::args_os().next().and_then(|name| find(name.as_ref(), &search_path()));
    match started.filter(|path| is_this(path)) {
        Some(path) => Ok(path::absolute(path)?),
        None => env::current_exe().context("cannot find the path of this program"),
    }
}

/// A path to this program that still works after `npm ci`, or once `npx` or `uvx` has tidied up.
/// For a program in a package, that is the path of a copy in hookgate's state.
pub(crate) fn lasting_path(places: &Places) -> anyhow::Result<PathBuf> {
    let path = path()?;
    if !is_in_package(&path) {
        return Ok(path);
    }
    let directory = places.state().join("programs").join(env!("CARGO_PKG_VERSION"));
    let failed = || {
        format!(
            "cannot keep a copy of hookgate in `{}`; set XDG_STATE_HOME to a directory in which \
             this user can write and run programs",
            directory.display()
        )
    };
    copy_into(&directory, &path).with_context(failed)
}

/// The [lasting path](lasting_path) for one session. Where no copy can be made or run, the program
/// serves from its package, and commands fail if that is deleted.
pub(crate) fn path_for_session() -> anyhow::Result<PathBuf> {
    match Places::from_env().map(|places| lasting_path(&places)) {
        Ok(Ok(path)) => Ok(path),
        _ => path(),
    }
}

/// Whether `path` lies where a package manager may delete it.
pub(crate) fn is_in_package(path: &Path) -> bool {
    path.iter().any(|name| PACKAGE_DIRECTORIES.iter().any(|directory| name == *directory))
}

fn copy_into(directory: &Path, program: &Path) -> io::Result<PathBuf> {
    let (copy, bytes) = (directory.join(NAME), fs::read(program)?);
    if !fs::read(&copy).is_ok_and(|kept| kept == bytes) {
        make_private(directory)?;
        // The draft is closed before it gets its name, since a file that is open cannot be run.
        let draft = NamedTempFile::new_in(directory)?.into_temp_path();
        fs::write(&draft, bytes)?;
        fs::set_permissions(&draft, fs::Permissions::from_mode(0o700))?;
        draft.persist(&copy)?;
    }
    access(&copy, Access::EXEC_OK)?;
    Ok(copy)
}

/// Whether `hookgate` means this very program, in whichever directory it is typed. `npx` puts it on
/// the `PATH` for one command only.
pub(crate) fn is_on_path() -> bool {
    let found = find(NAME.as_ref(), &search_path());
    found.is_some_and(|path| path.is_absolute() && !is_in_package(&path) && is_this(&path))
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
