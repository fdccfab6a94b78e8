//! A scratch project, with a home of its own.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use super::Model;
use super::scratch::Scratch;
use crate::client::{Builder, BuilderWith};

/// A directory for an agent to work in, with a scratch home and a scripted [`Model`].
///
/// What it starts gets none of this process's environment but `PATH` and `HOOKGATE_CLAUDE`, and so
/// none of your credentials or settings. If the temp directory lies in a repository, the project
/// is an empty repository of its own, so that nothing climbs out. It is all deleted on drop.
#[derive(Debug)]
pub struct Project {
    model: Model,
    root: PathBuf,
    env: Vec<(&'static str, OsString)>,
    scratch: Scratch,
}

impl Project {
    /// Makes the directories and starts the model.
    pub fn new() -> io::Result<Self> {
        let (scratch, model) = (Scratch::new()?, Model::start()?);
        let project = scratch.project("project")?;
        let [home, config, temp] =
            ["home", "home/.claude", "tmp"].map(|name| scratch.directory(name));
        let temp = temp?;
        let mut env: Vec<(_, OsString)> = vec![
            ("ANTHROPIC_BASE_URL", model.url().into()),
            ("ANTHROPIC_API_KEY", "scripted".into()),
            ("HOME", home?.into()),
            ("CLAUDE_CONFIG_DIR", config?.into()),
            ("CLAUDE_CODE_TMPDIR", temp.clone().into()),
            ("TMPDIR", temp.into()),
            ("GIT_CEILING_DIRECTORIES", scratch.root().into()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into()),
            ("DISABLE_AUTOUPDATER", "1".into()),
        ];
        env.extend(env::var_os("PATH").map(|path| ("PATH", path)));
        if let Some(claude) = crate::client::named_claude() {
            env.push(("HOOKGATE_CLAUDE", claude.into()));
        }
        Ok(Self { root: project, model, env, scratch })
    }

    /// The project's directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The path of `name` in the project.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    /// A variable of the environment that programs get here.
    #[doc(hidden)]
    pub fn var(&self, name: &str) -> Option<OsString> {
        self.env.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone())
    }

    /// The model that Claude Code talks to here.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Writes a file in the project, with its directories, and gives its path.
    ///
    /// # Errors
    ///
    /// Also if `name` leads out of the project, its home and its temp directory.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> io::Result<PathBuf> {
        let path = self.path(name);
        self.scratch.write(&path, content.as_ref()).map(|()| path)
    }

    /// Options for a session in this project. Without hooks of its own, such a session shows what
    /// the command hooks in the project's settings do.
    pub fn client(&self) -> Builder {
        self.client_with()
    }

    /// Like [`client`](Self::client), for a session that can have the guard `G`.
    #[doc(hidden)]
    pub fn client_with<G>(&self) -> BuilderWith<G> {
        let builder =
            BuilderWith::default().cwd(self.root()).env_clear().settings(&self.scratch.settings());
        self.env.iter().fold(builder, |builder, (name, value)| builder.env(name, value))
    }

    /// A command that runs in this project, with the environment that Claude Code would get.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env_clear().envs(self.env.iter().cloned());
        command
    }
}
