//! Where the project, the user's files and the trail are.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use crate::repository::layout;

/// The directories that a policy and a trail speak of. All are absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Places {
    project: PathBuf,
    home: PathBuf,
    config: PathBuf,
    claude_config: PathBuf,
    trail: PathBuf,
    state: PathBuf,
    cache: PathBuf,
    temp: Vec<PathBuf>,
}

impl Places {
    /// The places of this process, from its environment and working directory.
    pub fn from_env() -> io::Result<Self> {
        Self::from_vars(&std::env::current_dir()?, |name| std::env::var_os(name))
    }

    /// The places of a process that starts in `start` and reads its environment through `var`.
    ///
    /// The project is `CLAUDE_PROJECT_DIR`, else the git root above `start`, else `start`. Fails
    /// if `HOME` is not set.
    pub fn from_vars(start: &Path, var: impl Fn(&str) -> Option<OsString>) -> io::Result<Self> {
        let start = std::path::absolute(start)?;
        let dir = |name| var(name).filter(|value| !value.is_empty()).map(|value| start.join(value));
        let home = dir("HOME").ok_or_else(|| io::Error::other("`HOME` is not set"))?;
        let git_root = || layout::root_above(&start).map(Into::into);
        let project = dir("CLAUDE_PROJECT_DIR").or_else(git_root).unwrap_or_else(|| start.clone());
        let state = dir("XDG_STATE_HOME").unwrap_or_else(|| home.join(".local/state"));
        let named_temp = ["TMPDIR", "CLAUDE_CODE_TMPDIR"].into_iter().filter_map(dir);
        Ok(Self {
            project: project.canonicalize().unwrap_or(project),
            config: dir("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("hookgate"),
            claude_config: dir("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude")),
            trail: dir("HOOKGATE_TRAIL").unwrap_or_else(|| state.join("hookgate/trail")),
            state: state.join("hookgate/state"),
            cache: dir("XDG_CACHE_HOME").unwrap_or_else(|| home.join(".cache")).join("hookgate"),
            temp: named_temp.chain(["/tmp".into(), "/var/tmp".into()]).collect(),
            home,
        })
    }

    /// The project's root, with symlinks resolved.
    pub fn project(&self) -> &Path {
        &self.project
    }

    /// The user's home directory.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The project's policy file, which need not exist.
    pub fn project_policy(&self) -> PathBuf {
        self.project.join("hookgate.toml")
    }

    /// The user's policy file, under `XDG_CONFIG_HOME` or `~/.config`. It need not exist.
    pub fn user_policy(&self) -> PathBuf {
        self.config.join("hookgate.toml")
    }

    /// Claude Code's own directory: `CLAUDE_CONFIG_DIR`, else `~/.claude`.
    pub fn claude_config(&self) -> &Path {
        &self.claude_config
    }

    /// The trail's directory: `HOOKGATE_TRAIL`, else `hookgate/trail` in the state directory.
    pub fn trail(&self) -> &Path {
        &self.trail
    }

    /// What must outlast a process, and cannot be found again: `hookgate/state` in the state
    /// directory.
    pub fn state(&self) -> &Path {
        &self.state
    }

    /// Where the paths of secret files are remembered: `hookgate` in the cache directory.
    pub fn cache(&self) -> &Path {
        &self.cache
    }

    /// The directories for temporary files.
    pub fn temp(&self) -> &[PathBuf] {
        &self.temp
    }
}
