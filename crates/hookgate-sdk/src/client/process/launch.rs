//! The command that starts Claude Code.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fmt};

use super::settings::Source;

/// Has Claude Code say when it is idle.
pub const REPORTS_STATE: &str = "CLAUDE_CODE_SDK_READS_SESSION_STATE";

const RESUMING: [&str; 4] = ["--resume", "-r", "--continue", "-c"];
const AWAITS_HOOKS: &str = "--await-initialize";

#[derive(Clone, Default)]
pub struct Launch {
    pub(crate) program: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub(crate) clears_env: bool,
    /// `None` removes a variable.
    pub env: BTreeMap<OsString, Option<OsString>>,
    pub(crate) flags: BTreeMap<&'static str, Option<OsString>>,
    pub settings: Vec<Source>,
    pub(crate) extra: Vec<OsString>,
}

impl Launch {
    /// Adds arguments. Claude Code reads only the last `--settings`, so those are set aside, to be
    /// merged.
    pub fn add_arguments(&mut self, arguments: impl IntoIterator<Item = OsString>) {
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            match split(&argument) {
                (b"--settings", value) => {
                    let value = value.map(OsStr::to_owned).or_else(|| arguments.next());
                    self.settings.push(Source::Argument(value.unwrap_or_default()));
                }
                _ => self.extra.push(argument),
            }
        }
    }

    /// What follows each use of `flag`, up to the next flag. `None` if it is not used.
    pub fn values(&self, flag: &str) -> Option<Vec<&OsStr>> {
        let mut values = self.flags.get(flag).map(|value| Vec::from_iter(value.as_deref()));
        let mut follows = false;
        for argument in &self.extra {
            let (name, value) = split(argument);
            if name == flag.as_bytes() {
                values.get_or_insert_default().extend(value);
                follows = value.is_none();
            } else if name.starts_with(b"-") {
                follows = false;
            } else if follows {
                values.get_or_insert_default().push(argument);
            }
        }
        values
    }

    pub fn has(&self, flag: &str) -> bool {
        self.values(flag).is_some()
    }

    /// Whether `item` is in the comma-separated list that `flag` gives, if it gives one.
    pub fn lists(&self, flag: &str, item: &str) -> Option<bool> {
        let list = self.values(flag)?.pop().unwrap_or_default().to_string_lossy();
        Some(list.split(',').any(|listed| listed.trim() == item))
    }

    /// The directory that Claude Code starts in, which may be relative.
    pub fn directory(&self) -> &Path {
        self.cwd.as_deref().unwrap_or(Path::new("."))
    }

    /// The environment that Claude Code starts with.
    pub fn vars(&self) -> BTreeMap<OsString, OsString> {
        let inherited =
            env::vars_os().filter(|(name, _)| !self.clears_env && !self.env.contains_key(name));
        let set = self.env.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?)));
        inherited.chain(set).collect()
    }

    /// The command, with `first` before the other arguments.
    pub fn command(&self, first: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let program = self.program.clone().map(anchored).or_else(named_claude);
        let mut command = Command::new(program.unwrap_or_else(|| "claude".into()));
        // With `=`, no value can be taken for a flag, and no list goes on into the next argument.
        let flags = self.flags.iter().map(|(flag, value)| match value {
            Some(value) => [flag.as_ref(), value.as_os_str()].join(OsStr::new("=")),
            None => flag.into(),
        });
        // Or a deferred call would be put again before there are hooks to hear it.
        let awaits = RESUMING.iter().any(|flag| self.has(flag)) && !self.has(AWAITS_HOOKS);
        command.args(first).args(awaits.then_some(AWAITS_HOOKS)).args(flags).args(&self.extra);
        if self.clears_env {
            command.env_clear();
        }
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.env(REPORTS_STATE, "1");
        if let Some(cwd) = &self.cwd {
            command.current_dir(cwd);
        }
        command
    }
}

/// An argument's name, and its value if that follows an `=`.
fn split(argument: &OsStr) -> (&[u8], Option<&OsStr>) {
    let mut parts = argument.as_bytes().splitn(2, |&byte| byte == b'=');
    (parts.next().unwrap_or_default(), parts.next().map(OsStr::from_bytes))
}

/// The program that `HOOKGATE_CLAUDE` names.
pub(crate) fn named_claude() -> Option<PathBuf> {
    env::var_os("HOOKGATE_CLAUDE").filter(|path| !path.is_empty()).map(|path| anchored(path.into()))
}

/// `program` with a path that holds in any working directory. A bare name is left to the `PATH`.
fn anchored(program: PathBuf) -> PathBuf {
    let is_path = program.components().count() > 1;
    path::absolute(&program).ok().filter(|_| is_path).unwrap_or(program)
}

/// Values are left out, since they may be secrets.
impl fmt::Debug for Launch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut launch = formatter.debug_struct("Launch");
        launch.field("program", &self.program).field("cwd", &self.cwd);
        launch.field("env", &self.env.keys()).field("flags", &self.flags.keys());
        launch.finish_non_exhaustive()
    }
}
