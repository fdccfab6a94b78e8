//! Asks git about a repository, so that it changes nothing and runs nothing that a config names.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use super::layout;

/// How long one answer of git may take.
const TIMEOUT: Duration = Duration::from_secs(10);
/// The longest answer.
const OUTPUT_BYTES: u64 = 128 << 20;
/// Settings that name a program, or make git start one, with the values that switch them off.
const HARMLESS: [(&str, &str); 5] = [
    ("core.fsmonitor", "false"),
    ("core.hooksPath", "/dev/null"),
    ("core.quotePath", "false"),
    ("log.showSignature", "false"),
    ("submodule.recurse", "false"),
];
const FILTER_KEYS: [&str; 4] = ["clean", "process", "required", "smudge"];

/// One working tree of a repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repository {
    root: PathBuf,
    git_dir: PathBuf,
    home: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("git took more than {} s", TIMEOUT.as_secs())]
    Timeout,
    #[error("git printed more than {} MiB", OUTPUT_BYTES >> 20)]
    TooLong,
    /// Git answered with this exit code, which for many questions means "no".
    #[error("git failed with exit code {0}")]
    Failed(i32),
    #[error("{} holds more than {} files", .0.display(), super::unsaved::MAX_ENTRIES)]
    TooManyFiles(PathBuf),
    #[error("{steps} steps are too many to follow for {files} unsaved files")]
    TooManySteps { steps: usize, files: usize },
}

impl Repository {
    /// The working tree whose root is `root`. The user's own git settings are under `home`.
    pub(crate) fn at(root: &Path, home: &Path) -> Option<Self> {
        let git_dir = layout::git_dir(root)?;
        let has_objects = layout::common_dir(&git_dir).join("objects").is_dir();
        has_objects.then(|| Self { root: root.into(), git_dir, home: home.into() })
    }

    /// The innermost working tree that holds the real path `path`.
    pub fn holding(path: &Path, home: &Path) -> Option<Self> {
        path.ancestors().find_map(|root| Self::at(root, home))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// Whether the index has the file at `path`.
    pub fn tracks(&self, path: &Path) -> Result<bool, GitError> {
        let args = ["ls-files".into(), "-z".into(), "--".into(), self.pathspec(path)];
        Ok(!self.run::<OsString>(&args)?.is_empty())
    }

    /// The content of the file at `path` in the last commit, if git can give it.
    pub fn committed(&self, path: &Path) -> Option<Vec<u8>> {
        let mut object = OsString::from("HEAD:");
        object.push(path.strip_prefix(&self.root).ok()?);
        self.run::<OsString>(&["cat-file".into(), "blob".into(), object]).ok()
    }

    /// What git prints for `args` at the root. They must not make it compare or show the files of
    /// the working tree, which takes [`run_unfiltered`](Self::run_unfiltered), nor make a diff.
    pub fn run<S: AsRef<OsStr>>(&self, args: &[S]) -> Result<Vec<u8>, GitError> {
        output(self.command(&[]).args(args))
    }

    /// Like [`run`](Self::run), with the filters off that git would pass a file's content through.
    pub(super) fn run_unfiltered(&self, args: &[OsString]) -> Result<Vec<u8>, GitError> {
        let names = match self.plain_filter_keys() {
            Some(keys) => keys.into_bytes(),
            None => self.run(&["config", "--list", "--name-only", "-z"])?,
        };
        let keys = names.split(|byte| *byte == 0).filter(|key| key.starts_with(b"filter."));
        // An empty value is no program, and false for `required`.
        let off: Vec<_> = keys.map(|key| (OsStr::from_bytes(key), "")).collect();
        output(self.command(&off).args(args))
    }

    /// The keys of all filters as git would list them, if its settings are plain enough to tell.
    /// Asking git takes as long as the status of a small tree.
    fn plain_filter_keys(&self) -> Option<String> {
        let xdg =
            env::var_os("XDG_CONFIG_HOME").map_or_else(|| self.home.join(".config"), PathBuf::from);
        let files = [
            layout::common_dir(&self.git_dir).join("config"),
            self.git_dir.join("config.worktree"),
            self.home.join(".gitconfig"),
            xdg.join("git/config"),
            "/etc/gitconfig".into(),
        ];
        // A git that is installed elsewhere has a system file of its own, often with this filter.
        let mut names = BTreeSet::from(["lfs".to_owned()]);
        for file in files.iter().filter(|file| file.exists()) {
            let text = file.is_file().then(|| fs::read_to_string(file).ok())??;
            let may_bring_filter = |line: &&str| {
                let small = line.to_lowercase();
                small.contains('[') && (small.contains("filter") || small.contains("include"))
            };
            for header in text.lines().filter(may_bring_filter) {
                let name = header.trim().strip_prefix("[filter \"")?.strip_suffix("\"]")?;
                names.insert((!name.contains(['"', '\\', '\0'])).then_some(name)?.into());
            }
        }
        let keys = |name| FILTER_KEYS.map(|key| format!("filter.{name}.{key}\0"));
        Some(names.iter().flat_map(keys).collect())
    }

    /// Names exactly `path`, whatever characters it has.
    pub(super) fn pathspec(&self, path: &Path) -> OsString {
        let mut pathspec = OsString::from(":(top,literal)");
        pathspec.push(path.strip_prefix(&self.root).unwrap_or(path));
        pathspec
    }

    fn command(&self, settings: &[(&OsStr, &str)]) -> Command {
        let mut git = Command::new("git");
        let kept = ["PATH", "XDG_CONFIG_HOME", "DEVELOPER_DIR"];
        // With `env_clear` the standard library would fork, which costs more than a spawn.
        for (name, _) in env::vars_os().filter(|(name, _)| kept.iter().all(|kept| name != kept)) {
            git.env_remove(name);
        }
        git.env("HOME", &self.home).env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.root);
        // The index stays as it is, and a partial clone fetches nothing.
        git.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1")]);
        git.envs([("GIT_ALLOW_PROTOCOL", ""), ("LC_ALL", "C")]);
        git.args(HARMLESS.iter().flat_map(|(key, value)| ["-c".into(), format!("{key}={value}")]));
        // Unlike `-c`, these take a key that has a `=` in it.
        git.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (index, (key, value)) in settings.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key);
            git.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        git.arg("--no-pager").arg("-C").arg(&self.root);
        git
    }
}

fn output(git: &mut Command) -> Result<Vec<u8>, GitError> {
    let (reader, writer) = io::pipe()?;
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        _ = sender.send(reader.take(OUTPUT_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes));
    })?;
    let child = git.stdin(Stdio::null()).stdout(writer).stderr(Stdio::null()).spawn();
    // The command holds the pipe open until it is given another output.
    git.stdout(Stdio::null());
    let mut child = child?;
    let answer = match receiver.recv_timeout(TIMEOUT) {
        Ok(Ok(bytes)) if bytes.len() as u64 > OUTPUT_BYTES => Err(GitError::TooLong),
        Ok(read) => read.map_err(GitError::Io),
        Err(_) => Err(GitError::Timeout),
    };
    if answer.is_err() {
        _ = child.kill();
    }
    let (status, bytes) = (child.wait()?, answer?);
    if status.success() { Ok(bytes) } else { Err(GitError::Failed(status.code().unwrap_or(-1))) }
}
