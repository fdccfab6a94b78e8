//! The command that starts Claude Code, checked for whatever would switch its hooks off.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{self, PathBuf};
use std::process::Command;
use std::{env, fmt};

use super::settings::{Settings, Source};

const PROTOCOL: [&str; 3] =
    ["--output-format=stream-json", "--input-format=stream-json", "--verbose"];

/// Arguments that cannot be added, each with its reason.
const REFUSED: [(&str, &str); 5] = [
    ("--bare", "makes Claude Code skip every hook"),
    ("--input-format", "would cut the hooks off"),
    ("--output-format", "would cut the hooks off"),
    ("--sdk-url", "would cut the hooks off"),
    ("--settings", "would take the place of the builder's `settings` and `settings_file`"),
];

/// Has the effect of `--bare`.
pub(super) const SIMPLE: &str = "CLAUDE_CODE_SIMPLE";

#[derive(Clone, Default)]
pub(super) struct Launch {
    pub(super) program: Option<PathBuf>,
    pub(super) cwd: Option<PathBuf>,
    pub(super) clears_env: bool,
    /// `None` removes a variable.
    pub(super) env: BTreeMap<OsString, Option<OsString>>,
    pub(super) flags: BTreeMap<&'static str, Option<OsString>>,
    pub(super) settings: Vec<Source>,
    pub(super) extra: Vec<OsString>,
}

impl Launch {
    /// The command, and the settings that must be kept while it runs.
    pub(super) fn command(&self) -> Result<(Command, Settings), String> {
        self.check()?;
        let settings = Settings::merge(&self.settings, &self.cwd.clone().unwrap_or_default())?;
        let program = self.program.clone().map(anchored).or_else(named_claude);
        let mut command = Command::new(program.unwrap_or_else(|| "claude".into()));
        // With `=`, no value can be taken for a flag, and no list goes on into the next argument.
        let flags = self.flags.iter().map(|(flag, value)| match value {
            Some(value) => [flag.as_ref(), value.as_os_str()].join(OsStr::new("=")),
            None => flag.into(),
        });
        command.args(PROTOCOL).arg(settings.argument()).args(flags).args(&self.extra);
        if self.clears_env {
            command.env_clear();
        }
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.env("CLAUDE_CODE_SDK_READS_SESSION_STATE", "1");
        if let Some(cwd) = &self.cwd {
            command.current_dir(cwd);
        }
        Ok((command, settings))
    }

    fn check(&self) -> Result<(), String> {
        for argument in self.extra.iter().map(|it| it.to_string_lossy()) {
            let flag = argument.split('=').next().unwrap_or_default();
            if let Some((_, reason)) = REFUSED.iter().find(|(refused, _)| *refused == flag) {
                return Err(format!("`{flag}` {reason}; leave it out"));
            }
            if flag == "--permission-prompt-tool" && self.flags.contains_key(flag) {
                return Err(format!("`{flag}` would take the place of `can_use_tool`"));
            }
        }
        let inherited = || env::var_os(SIMPLE).filter(|_| !self.clears_env);
        let simple = self.env.get(OsStr::new(SIMPLE)).cloned().unwrap_or_else(inherited);
        check_simple(&simple.unwrap_or_default().to_string_lossy())?;
        match self.cwd.as_ref().filter(|cwd| !cwd.is_dir()) {
            Some(cwd) => Err(format!("the working directory `{}` is missing", cwd.display())),
            None => Ok(()),
        }
    }
}

/// Refuses a `value` that turns [`SIMPLE`] on.
pub(super) fn check_simple(value: &str) -> Result<(), String> {
    match value.trim().to_ascii_lowercase().as_str() {
        "" | "0" | "false" | "no" | "off" => Ok(()),
        _ => Err(format!("`{SIMPLE}` makes Claude Code skip every hook; unset it")),
    }
}

/// The program that `HOOKGATE_CLAUDE` names.
pub(crate) fn named_claude() -> Option<PathBuf> {
    env::var_os("HOOKGATE_CLAUDE").filter(|it| !it.is_empty()).map(|it| anchored(it.into()))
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
