//! What the analysis says of a call, beside what the real programs do.

use std::path::Path;
use std::process::Command;

/// A program that sees no settings of this machine.
fn isolated(program: &str, cwd: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(cwd).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.envs([("HOME", "/nonexistent"), ("GIT_CONFIG_NOSYSTEM", "1"), ("LC_ALL", "C.UTF-8")]);
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "Dev");
        command.env(format!("GIT_{role}_EMAIL"), "dev@example.invalid");
    }
    command
}

#[track_caller]
pub(crate) fn git(cwd: &Path, args: &str) {
    let output = isolated("git", cwd).args(args.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
