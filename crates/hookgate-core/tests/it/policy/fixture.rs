//! A throwaway home directory with a project in it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use hookgate::{Object, Places, Verdict};
use hookgate_core::policy::{Call, Judgement, Policy};
use serde_json::{Value, json};
use tempfile::TempDir;

/// The file that version 0.1.0's `init` wrote.
pub(super) const RELEASED: &str = include_str!("released.toml");
const SECRET: &str = "API_KEY=Hh3nB9cVx1Qe\nTOKEN=Zr6NxC1fbT8q\nPASSWORD=vq7Lm2xRt9Kp\n\
    DATABASE_URL=postgres://app:Wc4sJ8dn2LpY@localhost/app\n";
const PROJECT_FILES: [(&str, &str); 17] = [
    (".env", SECRET),
    (".env.local", SECRET),
    ("config/.env.production", SECRET),
    (".env.example", "API_KEY=\n"),
    (".git/HEAD", "ref: refs/heads/main\n"),
    (".gitignore", ".env\n.env.local\n.env.production\ntarget/\n"),
    (".claude/settings.json", "{}\n"),
    ("hookgate.toml", hookgate_core::policy::STARTER),
    ("Cargo.toml", "[package]\n"),
    ("build/out.txt", ""),
    ("dist/index.js", ""),
    ("docs/credentials.md", "# Credentials\n"),
    ("node_modules/x/index.js", ""),
    ("scripts/dev.sh", "cargo run\n"),
    ("src/main.rs", "fn main() {}\n"),
    ("target/debug/app.o", ""),
    ("tests/test_app.py", "def test_app(): pass\n"),
];
const HOME_FILES: [(&str, &str); 7] = [
    (".aws/credentials", "[default]\naws_secret_access_key = Qe6YuJh3nB9cVx1m\n"),
    (".bashrc", ""),
    (".cache/x", ""),
    (".ssh/id_ed25519", "PRIVATE KEY made-up\n"),
    (".ssh/id_ed25519.pub", "made-up\n"),
    ("Documents/todo.md", ""),
    ("code/other/config.yml", "port: 8080\n"),
];

pub(super) struct PolicyFixture {
    _root: TempDir,
    pub(super) home: PathBuf,
    pub(super) project: PathBuf,
    pub(super) places: Places,
}

impl PolicyFixture {
    pub(super) fn new() -> Self {
        // Under a temp directory, the starter policy would let every write through.
        let outside_temp = |dir: &&Path| !dir.starts_with("/tmp") && !dir.starts_with("/var/tmp");
        let bases = [Path::new(env!("CARGO_TARGET_TMPDIR")), Path::new("/dev/shm")];
        let root = TempDir::new_in(bases.into_iter().find(outside_temp).unwrap()).unwrap();
        let home = root.path().canonicalize().unwrap().join("dev");
        let project = home.join("code/project");
        let var = |name: &str| match name {
            "HOME" => Some(home.clone().into()),
            "CLAUDE_PROJECT_DIR" => Some(project.clone().into()),
            _ => None,
        };
        HOME_FILES.iter().for_each(|(name, text)| put(&home.join(name), text));
        PROJECT_FILES.iter().for_each(|(name, text)| put(&project.join(name), text));
        symlink(".env", project.join("notes.txt")).unwrap();
        let places = Places::from_vars(&project, var).unwrap();
        let places = places.with_organisation_policy(home.with_file_name("etc/hookgate.toml"));
        Self { _root: root, home, project, places }
    }

    pub(super) fn starter(&self) -> Policy {
        Policy::starter(&self.places)
    }

    /// Adds a linked worktree with the real git, and gives its root.
    pub(super) fn add_worktree(&self, path: &str) -> PathBuf {
        let commit =
            ["-c", "user.name=a", "-c", "user.email=a@b.invalid", "commit", "--allow-empty", "-m."];
        for args in [&["init"][..], &commit, &["worktree", "add", path]] {
            self.git(args);
        }
        self.project.join(path).canonicalize().unwrap()
    }

    pub(super) fn git(&self, args: &[&str]) {
        let mut git = Command::new("git");
        git.current_dir(&self.project).env("HOME", &self.home).env_remove("GIT_DIR");
        let output = git.args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Judges a call in the project. `{project}` and `{home}` in the input are filled in.
    pub(super) fn judge(&self, policy: &Policy, tool: &str, input: &Value) -> Judgement {
        let input = input.to_string().replace("{project}", self.project.to_str().unwrap());
        let input: Object = input.replace("{home}", self.home.to_str().unwrap()).parse().unwrap();
        policy.judge(&Call::new(tool, &input, &self.project))
    }

    pub(super) fn bash(&self, policy: &Policy, command: &str) -> Judgement {
        self.judge(policy, "Bash", &json!({ "command": command }))
    }

    /// The policy of these rules alone, as if named with `--policy`.
    pub(super) fn policy(&self, rules: &str) -> Policy {
        let file = self.home.join("named.toml");
        let mut text = format!("version = 1\n{rules}\n");
        for rule in self.starter().rules().iter().filter(|rule| rule.source.is_some()) {
            text += &format!("[override.{}]\ndecision = 'off'\n", rule.id);
        }
        put(&file, text);
        Policy::load(&file, &self.places).unwrap()
    }

    /// Writes a policy file, with its version.
    pub(super) fn put_policy(&self, path: impl AsRef<Path>, text: &str) {
        put(&self.project.join(path), format!("version = 1\n{text}"));
    }

    pub(super) fn discover(&self) -> Policy {
        Policy::discover(&self.places, None).unwrap()
    }

    /// The id of the rule that decides each command, or `pass`.
    pub(super) fn deciders<const N: usize>(
        &self,
        policy: &Policy,
        commands: [&str; N],
    ) -> [String; N] {
        commands.map(|command| decider(&self.bash(policy, command)).into())
    }
}

pub(super) fn rule(id: &str, body: &str, decision: &str) -> String {
    format!("[[rule]]\nid = '{id}'\n{body}\ndecision = '{decision}'\n")
}

pub(super) fn put(path: &Path, text: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// The id of the rule that decided, or `pass`.
pub(super) fn decider(judgement: &Judgement) -> &str {
    Verdict::deciding(judgement.verdicts()).map_or("pass", |verdict| &verdict.rule)
}
