//! A scratch project with a secret in it.

use std::fs;
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use hookgate::testing::Project;
use serde_json::Value;

use crate::session::{hookgate, succeeds};

pub(crate) const HOOKGATE: &str = env!("CARGO_BIN_EXE_hookgate");
pub(crate) const SETTINGS: &str = ".claude/settings.json";
pub(crate) const LOCAL: &str = ".claude/settings.local.json";
pub(crate) const PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";

/// It matches no pattern, so it is masked only if `.env` was understood.
pub(crate) const SECRET: &str = "plum-walrus-7731";
pub(crate) const MASKED: &str = "[hookgate-masked:DB_PASSWORD]";

pub(crate) struct SecretProject(Project);

impl Deref for SecretProject {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl SecretProject {
    pub(crate) fn new() -> Self {
        let site = Self(Project::new().unwrap());
        site.write(".git/HEAD", "ref: refs/heads/main\n");
        site.write(".env", format!("APP_MODE=harmless-mode\nDB_PASSWORD={SECRET}\n"));
        site
    }

    pub(crate) fn home(&self) -> &Path {
        self.places().home()
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        self.0.write(name, content).unwrap()
    }

    /// Written by a child, since a file that this process has open cannot be run by another test.
    pub(crate) fn script(&self, name: &str, body: &str) -> PathBuf {
        let text = self.write(format!("{name}.txt"), format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&text, fs::Permissions::from_mode(0o755)).unwrap();
        succeeds(Command::new("cp").args([text, self.path(name)]));
        self.path(name)
    }

    /// Runs a shell command as the user would, and returns its output.
    pub(crate) fn run(&self, command: &str) -> String {
        text(&succeeds(self.command("sh").args(["-c", command])).stdout).into()
    }

    /// Makes the project a real repository, whose branch `work` has what `commit` commits, and whose
    /// remote is `../remote.git`.
    pub(crate) fn make_repository(&self, commit: &str) {
        fs::remove_dir_all(self.path(".git")).unwrap();
        self.run("git init -qb work && git init -q --bare ../remote.git");
        self.run("git config user.name Ann && git config user.email ann@shop.example");
        self.run(&format!("git remote add origin ../remote.git && {commit}"));
    }

    /// A copy of the program, in `directory`.
    pub(crate) fn install(&self, directory: &str) -> PathBuf {
        let program = self.write(format!("{directory}/README"), "").with_file_name("hookgate");
        succeeds(Command::new("cp").arg(HOOKGATE).arg(&program));
        program
    }

    pub(crate) fn turn_masking_off(&self) {
        self.write(self.places().user_policy(), "version = 1\nmask_secrets = false\n");
    }

    #[track_caller]
    pub(crate) fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn json(&self, name: impl AsRef<Path>) -> Value {
        serde_json::from_str(self.read(name).trim_start_matches('\u{feff}')).unwrap()
    }

    /// Whether any file beneath `directory` has the secret in it.
    pub(crate) fn is_kept_in(&self, directory: &Path) -> bool {
        assert!(directory.is_dir(), "{}", directory.display());
        Command::new("grep").args(["-rq", SECRET]).arg(directory).status().unwrap().success()
    }

    pub(crate) fn hookgate(&self, arguments: &[&str]) -> Output {
        hookgate(self).args(arguments).output().unwrap()
    }
}

pub(crate) fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}
