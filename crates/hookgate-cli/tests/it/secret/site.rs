//! A scratch project with a secret in it, and a home of its own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub(super) const HOOKGATE: &str = env!("CARGO_BIN_EXE_hookgate");

/// It matches no pattern, so it is masked only if `.env` was understood.
pub(super) const SECRET: &str = "plum-walrus-7731";
pub(super) const MASKED: &str = "[hookgate-masked:DB_PASSWORD]";

pub(super) struct Site(TempDir);

impl Site {
    pub(super) fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.write(".git/HEAD", "ref: refs/heads/main\n");
        site.write(".env", format!("APP_MODE=harmless-mode\nDB_PASSWORD={SECRET}\n"));
        fs::create_dir(site.home()).unwrap();
        site
    }

    pub(super) fn home(&self) -> PathBuf {
        self.0.path().canonicalize().unwrap().join("home")
    }

    pub(super) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home().with_file_name("project").join(name)
    }

    pub(super) fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Written by a child, since a file that this process has open cannot be run by another test.
    pub(super) fn script(&self, name: &str, body: &str) -> PathBuf {
        let text = self.write(format!("{name}.txt"), format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&text, fs::Permissions::from_mode(0o755)).unwrap();
        assert!(Command::new("cp").args([text, self.path(name)]).status().unwrap().success());
        self.path(name)
    }

    pub(super) fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(super) fn json(&self, name: impl AsRef<Path>) -> Value {
        serde_json::from_str(self.read(name).trim_start_matches('\u{feff}')).unwrap()
    }

    /// `program` in the project, with nothing of the real user's environment but `PATH`.
    pub(super) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.home()).current_dir(self.path(""));
        command
    }

    pub(super) fn hookgate(&self, arguments: &[&str]) -> Output {
        self.command(HOOKGATE).args(arguments).output().unwrap()
    }
}

pub(super) fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}
