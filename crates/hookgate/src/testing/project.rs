//! A scratch project, with a home of its own.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use super::Model;
use super::scratch::Scratch;
use crate::client::Builder;
use crate::{Client, Places};

/// A directory for an agent to work in, with a scratch home and a scripted [`Model`].
///
/// What it starts gets none of this process's environment but `PATH` and `HOOKGATE_CLAUDE`, and so
/// none of your credentials or settings. If the temp directory lies in a repository, the project
/// is an empty repository of its own, so that nothing climbs out. It is all deleted on drop.
#[derive(Debug)]
pub struct Project {
    model: Model,
    places: Places,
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
        let variable = |name: &str| env.iter().find(|it| it.0 == name).map(|it| it.1.clone());
        Ok(Self { places: Places::from_vars(&project, variable)?, model, env, scratch })
    }

    /// The project's directory.
    pub fn root(&self) -> &Path {
        self.places.project()
    }

    /// The path of `name` in the project.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    /// Its home, its trail and its other places.
    pub fn places(&self) -> &Places {
        &self.places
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
        let builder =
            Client::builder().cwd(self.root()).env_clear().settings(&self.scratch.settings());
        self.env.iter().fold(builder, |builder, (name, value)| builder.env(name, value))
    }

    /// A command that runs in this project, with the environment that Claude Code would get.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env_clear().envs(self.env.iter().cloned());
        command
    }
}
