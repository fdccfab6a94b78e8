//! What the analysis says of a call, beside what the real programs do.

mod databases;
mod day;
mod hosts;
mod lost_kinds;
mod lost_work;
mod patterns;
mod reads;
mod repository;
mod scripts;
mod searches;
mod tools;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hookgate::{Object, Places};
use hookgate_core::policy::{Call, Judgement, Policy};
use serde_json::{Value, json};
use tempfile::TempDir;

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

/// A scratch home whose `project` is a repository.
struct Checkout {
    _root: TempDir,
    home: PathBuf,
    project: PathBuf,
}

impl Checkout {
    /// With these `files`, of which all are committed that git does not ignore.
    fn new(files: &[(&str, &str)]) -> Self {
        let checkout = Self::empty();
        files.iter().for_each(|(name, text)| checkout.put(name, text));
        checkout.sh(
            "git init -q -b main --template= && git add -A && git commit -qm Start --allow-empty",
        );
        checkout
    }

    fn empty() -> Self {
        // Under a temp directory, the built-in rules would let every write through.
        let outside_temp =
            |base: &&Path| !base.starts_with("/tmp") && !base.starts_with("/var/tmp");
        let bases = [Path::new(env!("CARGO_TARGET_TMPDIR")), Path::new("/dev/shm")];
        let root = TempDir::new_in(bases.into_iter().find(outside_temp).unwrap()).unwrap();
        let home = root.path().canonicalize().unwrap();
        fs::create_dir(home.join("project")).unwrap();
        Self { _root: root, project: home.join("project"), home }
    }

    fn put(&self, name: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        let path = self.project.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Really runs `script` in the project, and gives what it prints.
    fn sh(&self, script: &str) -> String {
        let mut shell = isolated("bash", &self.project);
        // Git must not climb out of the scratch home, whatever the script removes.
        let output = shell.env("GIT_CEILING_DIRECTORIES", &self.home).args(["-c", script]).output();
        String::from_utf8_lossy(&output.unwrap().stdout).into()
    }

    /// The built-in rules, and these `rules` over them.
    fn policy(&self, rules: &str) -> Policy {
        self.policy_in(&self.project, rules)
    }

    fn policy_in(&self, project: &Path, rules: &str) -> Policy {
        let places = Places::in_environment(project, [("HOME", &self.home)]).unwrap();
        let file = self.home.join("named.toml");
        fs::write(&file, format!("version = 1\n{rules}")).unwrap();
        Policy::load(&file, &places).unwrap()
    }

    fn judge(&self, policy: &Policy, tool: &str, input: &Value) -> Judgement {
        let input: Object = input.to_string().parse().unwrap();
        policy.judge(&Call::new(tool, &input, &self.project))
    }

    fn bash(&self, policy: &Policy, command: &str) -> Judgement {
        self.judge(policy, "Bash", &json!({ "command": command }))
    }

    /// Checks that `rule` speaks of each of the commands that it should `hit`, and of no `other`.
    #[track_caller]
    fn assert_hits(&self, policy: &Policy, rule: &str, hit: &[&str], other: &[&str]) {
        let cases = hit
            .iter()
            .map(|command| (command, true))
            .chain(other.iter().map(|command| (command, false)));
        let wrong =
            cases.filter(|(command, hits)| speaks(&self.bash(policy, command), rule) != *hits);
        assert_eq!(wrong.collect::<Vec<_>>(), []);
    }
}

fn speaks(judgement: &Judgement, rule: &str) -> bool {
    judgement.verdicts().iter().any(|verdict| verdict.rule == rule)
}

/// A rule called `r` that denies.
fn denying(subject: &str) -> String {
    format!("[[rule]]\nid = 'r'\n{subject}\ndecision = 'deny'\n")
}
