//! Where the workspace, the user's files and the trail are.

mod claude_settings;
mod settings;
mod workspace;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use claude_settings::SettingsCache;
pub use claude_settings::{LOCAL_FILE, PROJECT_FILE, SettingsScope};
use hookgate_effects::repository::layout;
pub(crate) use settings::Granted;
pub use workspace::Workspace;

/// The name of a policy file, wherever it lies.
pub(crate) const POLICY_FILE: &str = "hookgate.toml";
/// No variable moves this, since whoever sets one could then drop the organisation's rules.
const ORGANISATION_POLICY: &str = "/etc/hookgate/hookgate.toml";

/// The directories that a policy and a trail speak of. All are absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Places {
    start: PathBuf,
    project: PathBuf,
    repository: PathBuf,
    /// The directories that an entry point was told to add.
    added: Vec<PathBuf>,
    home: PathBuf,
    real_home: PathBuf,
    config: PathBuf,
    organisation_policy: PathBuf,
    claude_config: PathBuf,
    trail: PathBuf,
    state: PathBuf,
    cache: PathBuf,
    temp: Vec<PathBuf>,
    /// The session's environment, unless it is this process's.
    environment: Option<Environment>,
    /// `None` if the settings are read each time that they are needed.
    settings_cache: Option<SettingsCache>,
}

#[derive(Clone, PartialEq, Eq)]
struct Environment(Arc<BTreeMap<OsString, OsString>>);

impl std::fmt::Debug for Environment {
    /// Names alone, since the values may be secrets.
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}

impl Places {
    /// The variable that tells a process that it was started by a confined command.
    #[doc(hidden)]
    pub const CONFINED: &str = "HOOKGATE_CONFINED";

    /// The places of this process, from its environment and working directory.
    ///
    /// # Errors
    ///
    /// If `HOME` is not set, or the working directory is gone.
    pub fn from_env() -> io::Result<Self> {
        Self::from_vars(&std::env::current_dir()?, |name| std::env::var_os(name))
    }

    /// The places of a process that starts in `start` and reads its environment through `var`.
    ///
    /// # Errors
    ///
    /// If `HOME` is not set.
    pub fn from_vars(start: &Path, var: impl Fn(&str) -> Option<OsString>) -> io::Result<Self> {
        let cwd = std::path::absolute(start)?;
        let var = |name: &str| var(name).filter(|value| !value.is_empty());
        let dir = |name| var(name).map(|value| cwd.join(value));
        let home = dir("HOME").ok_or_else(|| io::Error::other("`HOME` is not set"))?;
        // The XDG specification calls a relative path invalid. It would lead into the repository.
        let xdg = |name, usual| {
            let named = var(name).map(PathBuf::from).filter(|path| path.is_absolute());
            named.unwrap_or_else(|| home.join(usual)).join("hookgate")
        };
        let state = xdg("XDG_STATE_HOME", ".local/state");
        let named_temp = ["TMPDIR", "CLAUDE_CODE_TMPDIR"].into_iter().filter_map(dir);
        let start = dir("CLAUDE_PROJECT_DIR").unwrap_or_else(|| cwd.clone());
        let mut places = Self {
            start: PathBuf::new(),
            project: PathBuf::new(),
            repository: PathBuf::new(),
            added: Vec::new(),
            config: xdg("XDG_CONFIG_HOME", ".config"),
            organisation_policy: ORGANISATION_POLICY.into(),
            claude_config: dir("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude")),
            trail: dir("HOOKGATE_TRAIL").unwrap_or_else(|| state.join("trail")),
            state: state.join("state"),
            cache: xdg("XDG_CACHE_HOME", ".cache"),
            temp: named_temp.chain(["/tmp".into(), "/var/tmp".into()]).collect(),
            environment: None,
            settings_cache: None,
            real_home: real(home.clone()),
            home,
        };
        places.locate(start);
        Ok(places)
    }

    /// The places of a session that starts in `start` with the environment `vars`, which a rule's
    /// `when.env` then sees in place of this process's. Of two values for a name, the later counts.
    ///
    /// # Errors
    ///
    /// If `HOME` is not set.
    pub fn in_environment(
        start: &Path,
        vars: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> io::Result<Self> {
        let vars: BTreeMap<OsString, OsString> =
            vars.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let places = Self::from_vars(start, |name| vars.get(OsStr::new(name)).cloned())?;
        Ok(Self { environment: Some(Environment(Arc::new(vars))), ..places })
    }

    /// The places of the same user, in a session that starts in `start`.
    #[must_use]
    pub fn starting_in(&self, start: &Path) -> Self {
        let mut places = Self { added: Vec::new(), settings_cache: None, ..self.clone() };
        places.locate(self.start.join(start));
        places
    }

    /// Adds directories to the workspace, as Claude Code's `--add-dir` does.
    #[must_use]
    pub fn with_added(mut self, directories: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        for directory in directories {
            let directory = self.resolve(&self.start, directory.as_ref());
            if !self.added.contains(&directory) {
                self.added.push(directory);
            }
        }
        self
    }

    /// The directories that were given to [`with_added`](Self::with_added).
    pub(crate) fn added(&self) -> &[PathBuf] {
        &self.added
    }

    /// Reads the organisation's policy from `file`, as a test of one must.
    #[must_use]
    #[doc(hidden)]
    pub fn with_organisation_policy(self, file: impl AsRef<Path>) -> Self {
        Self { organisation_policy: self.start.join(file), ..self }
    }

    fn locate(&mut self, start: PathBuf) {
        self.start = real(start);
        // A repository of dotfiles, or a stray `/tmp/.git`, does not make one project of all there.
        let counts = |root: &Path| {
            !self.holds_home(root) && !self.temp.iter().any(|temp| real(temp.clone()) == root)
        };
        let root = layout::root_above(&self.start).filter(|root| counts(root));
        let main = root.and_then(layout::main_worktree).filter(|main| counts(main));
        self.project = root.unwrap_or(&self.start).into();
        self.repository = main.unwrap_or_else(|| self.project.clone());
    }

    fn holds_home(&self, directory: &Path) -> bool {
        self.real_home.starts_with(directory)
    }

    /// The real path of `path`, which starts at `base` or with `~`.
    pub(crate) fn resolve(&self, base: &Path, path: &Path) -> PathBuf {
        real(path.strip_prefix("~").map_or_else(|_| base.join(path), |rest| self.home.join(rest)))
    }

    /// Where the session started: `CLAUDE_PROJECT_DIR`, else the working directory.
    pub fn start(&self) -> &Path {
        &self.start
    }

    /// The root of the working tree that holds [`start`](Self::start), else that directory, with
    /// symlinks resolved. A repository at the home directory or above it does not count.
    pub fn project(&self) -> &Path {
        &self.project
    }

    /// The project's main working tree, which is the same from each of its worktrees.
    pub fn repository(&self) -> &Path {
        &self.repository
    }

    /// The directories that the agent works in, as git's files and Claude Code's settings now say.
    pub fn workspace(&self) -> Workspace {
        Workspace::read(self)
    }

    /// The user's home directory.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The user's name: `USER` or `LOGNAME`, else that of this process's account, or its number.
    #[doc(hidden)]
    pub fn user(&self) -> String {
        let mut named =
            ["USER", "LOGNAME"].into_iter().filter_map(|name| self.var(name)?.into_string().ok());
        named.find(|name| !name.is_empty()).unwrap_or_else(account)
    }

    /// The project's policy file, which need not exist.
    #[doc(hidden)]
    pub fn project_policy(&self) -> PathBuf {
        self.project.join(POLICY_FILE)
    }

    /// The user's policy file, under `XDG_CONFIG_HOME` or `~/.config`. It need not exist.
    #[doc(hidden)]
    pub fn user_policy(&self) -> PathBuf {
        self.config.join(POLICY_FILE)
    }

    /// The organisation's policy file, `/etc/hookgate/hookgate.toml`. It need not exist.
    #[doc(hidden)]
    pub fn organisation_policy(&self) -> &Path {
        &self.organisation_policy
    }

    /// Claude Code's own directory: `CLAUDE_CONFIG_DIR`, else `~/.claude`.
    #[doc(hidden)]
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

    /// The part of the state that a confined command may change. An agent that such a command
    /// starts keeps its sessions there, since it can change no other.
    #[doc(hidden)]
    pub fn nested_state(&self) -> PathBuf {
        self.state.join("nested")
    }

    /// Where the paths of secret files are remembered: `hookgate` in the cache directory.
    #[doc(hidden)]
    pub fn cache(&self) -> &Path {
        &self.cache
    }

    /// The directories for temporary files.
    #[doc(hidden)]
    pub fn temp(&self) -> &[PathBuf] {
        &self.temp
    }

    /// A variable of the session's environment.
    #[doc(hidden)]
    pub fn var(&self, name: &str) -> Option<OsString> {
        match &self.environment {
            Some(Environment(vars)) => vars.get(OsStr::new(name)).cloned(),
            None => std::env::var_os(name),
        }
    }
}

fn account() -> String {
    let uid = rustix::process::getuid().as_raw().to_string();
    let name = |line: &str| {
        let mut fields = line.split(':');
        let name = fields.next()?;
        (fields.nth(1)? == uid).then(|| name.to_owned())
    };
    std::fs::read_to_string("/etc/passwd").unwrap_or_default().lines().find_map(name).unwrap_or(uid)
}

fn real(path: PathBuf) -> PathBuf {
    path.canonicalize().unwrap_or(path)
}
