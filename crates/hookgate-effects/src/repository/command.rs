//! The one place that starts git.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;
use std::{env, fmt};

use rustix::process::{Pid, Signal, kill_process_group};

use super::Repository;
use super::precautions::{self, Precautions};

/// How long git may take, unless [`GitCommand::timeout`] says otherwise.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest output that is kept in memory. [`GitCommand::stream`] has no such limit.
const MAX_OUTPUT_BYTES: u64 = 128 << 20;
/// How much of git's error output is searched for the cause of a failure.
const MAX_MESSAGE_BYTES: u64 = 4096;

/// Why git gave no answer. None of these means "no" or "nothing".
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    /// Git could not be started, or its input or output could not be passed on.
    #[error("git could not be run: {0}")]
    Io(#[from] io::Error),
    /// Git was killed after this long.
    #[error("git took more than {} s", .0.as_secs_f32())]
    Timeout(Duration),
    /// The output was too long to keep in memory.
    #[error("git printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)]
    TooLong,
    /// Git reported a failure.
    #[error("`git {subcommand}` failed: {message}")]
    Failed {
        /// What git was asked to do.
        subcommand: String,
        /// The exit code, or `None` if a signal ended it.
        code: Option<i32>,
        /// The line of its error output that names the cause.
        message: String,
    },
    /// Git printed something other than what was asked for.
    #[error("the output of `git {0}` was not understood")]
    UnexpectedOutput(&'static str),
    /// Nobody has worked out which programs this subcommand could start.
    #[error("hookgate does not run `git {0}`")]
    UnknownSubcommand(String),
}

/// One run of git, made by [`Repository::git`].
#[must_use = "git only runs when its output is asked for"]
pub struct GitCommand<'a> {
    repository: &'a Repository,
    subcommand: &'a str,
    args: Vec<OsString>,
    directory: PathBuf,
    variables: Vec<(&'a str, OsString)>,
    input: Option<Box<dyn Read + Send + 'a>>,
    timeout: Duration,
}

impl Repository {
    /// Prepares `git SUBCOMMAND` at the root of the working tree.
    ///
    /// It has a time limit, reaches no network, and starts no program that a config names.
    pub fn git<'a>(&'a self, subcommand: &'a str) -> GitCommand<'a> {
        GitCommand {
            repository: self,
            subcommand,
            args: Vec::new(),
            directory: self.root().to_owned(),
            variables: Vec::new(),
            input: None,
            timeout: DEFAULT_TIMEOUT,
        }
    }
}

impl<'a> GitCommand<'a> {
    /// Adds one argument.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().to_owned());
        self
    }

    /// Adds several arguments.
    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    /// Runs git in this directory of the working tree, where relative paths then start.
    pub fn directory(mut self, directory: impl AsRef<Path>) -> Self {
        self.directory = directory.as_ref().to_owned();
        self
    }

    /// Sets a variable, such as `GIT_INDEX_FILE`.
    pub fn env(mut self, name: &'a str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name, value.as_ref().to_owned()));
        self
    }

    /// Feeds git's standard input from a slice, a file or any other reader.
    pub fn input(mut self, input: impl Read + Send + 'a) -> Self {
        self.input = Some(Box::new(input));
        self
    }

    /// Replaces the time limit of ten seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Runs git and returns all that it prints.
    pub fn output(self) -> Result<Vec<u8>, GitError> {
        let mut bytes = Vec::new();
        let result = self.stream(|output| {
            if output.take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_OUTPUT_BYTES
            {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            Ok(())
        });
        if bytes.len() as u64 > MAX_OUTPUT_BYTES {
            return Err(GitError::TooLong);
        }
        result.map(|()| bytes)
    }

    /// Runs git and returns what it prints as text, without the last line break.
    pub fn text(self) -> Result<String, GitError> {
        let bytes = self.output()?;
        Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\n').to_owned())
    }

    /// Like [`text`](Self::text), for a question that git answers with "no" by exiting with 1, as
    /// `rev-parse --verify --quiet` does. Any other failure is still an error.
    pub fn text_if_found(self) -> Result<Option<String>, GitError> {
        match self.text() {
            Ok(text) => Ok(Some(text)),
            Err(GitError::Failed { code: Some(1), .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Runs git and hands its output to `read` while it is printed. What `read` leaves is skipped.
    ///
    /// The result counts only if git succeeds, so `read` may have seen an incomplete output when
    /// this returns an error.
    pub fn stream<T>(
        mut self,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<T, GitError> {
        let mut child = self.command()?.spawn()?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (stdin, Some(stdout), Some(stderr)) = pipes else {
            return Err(io::Error::from(io::ErrorKind::BrokenPipe).into());
        };
        let input = self.input.take();
        let timeout = self.timeout;
        thread::scope(|scope| {
            let (finished, until_finished) = mpsc::channel();
            let watchdog = thread::Builder::new()
                .spawn_scoped(scope, move || wait_or_kill(child, &until_finished, timeout))?;
            let message = thread::Builder::new().spawn_scoped(scope, || failure_message(stderr))?;
            let mut feeder = None;
            if let (Some(mut input), Some(mut stdin)) = (input, stdin) {
                let feed = move || io::copy(&mut input, &mut stdin);
                feeder = Some(thread::Builder::new().spawn_scoped(scope, feed)?);
            }

            let result = read_to_the_end(stdout, read);
            // The error output ends when git does, so the time limit holds until then.
            let message = join(message)?;
            drop(finished);
            let status = join(watchdog)??;

            // If `read` gave up, git died of the closed pipe, and the reader's error is the cause.
            let was_cut_off = result.is_err() && status.code().is_none();
            if !status.success() && !was_cut_off {
                let subcommand = self.subcommand.to_owned();
                return Err(GitError::Failed { subcommand, code: status.code(), message });
            }
            let value = result?;
            if let Some(feeder) = feeder {
                join(feeder)??;
            }
            Ok(value)
        })
    }

    fn command(&self) -> Result<Command, GitError> {
        let precautions = Precautions::for_subcommand(self.subcommand)
            .ok_or_else(|| GitError::UnknownSubcommand(self.subcommand.to_owned()))?;
        let mut git = Command::new("git");
        // With `env_clear` the standard library would fork, which costs more than a spawn.
        for (name, _) in env::vars_os() {
            if !precautions::INHERITED_VARIABLES.iter().any(|inherited| name == *inherited) {
                git.env_remove(name);
            }
        }
        git.envs(self.variables.iter().map(|(name, value)| (name, value)));
        git.envs(precautions::VARIABLES);
        git.env("HOME", self.repository.home()).env("GIT_DIR", self.repository.git_dir());
        if !self.repository.is_bare() {
            git.env("GIT_WORK_TREE", self.repository.root());
        }
        git.arg("--no-pager").arg("-C").arg(&self.directory);
        git.args(precautions.global_options(self.repository, &self.args)?);
        git.arg(self.subcommand).args(precautions.options()).args(&self.args);
        git.stdin(if self.input.is_some() { Stdio::piped() } else { Stdio::null() });
        // `git` may be a wrapper script. In a group of its own, its children are killed with it.
        git.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        Ok(git)
    }
}

impl fmt::Debug for GitCommand<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "git {} {:?}", self.subcommand, self.args)
    }
}

/// Waits until the sender of `until_finished` is dropped, and kills git if that takes too long.
fn wait_or_kill(
    mut git: Child,
    until_finished: &Receiver<()>,
    timeout: Duration,
) -> Result<ExitStatus, GitError> {
    if until_finished.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
        // This fails only if git has just ended by itself.
        _ = kill_process_group(Pid::from_child(&git), Signal::KILL);
        git.wait()?;
        return Err(GitError::Timeout(timeout));
    }
    Ok(git.wait()?)
}

fn read_to_the_end<T>(
    stdout: impl Read,
    read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
) -> io::Result<T> {
    let mut output = BufReader::new(stdout);
    let value = read(&mut output)?;
    io::copy(&mut output, &mut io::sink())?;
    Ok(value)
}

/// Drains git's error output, and returns the line that best says what went wrong.
fn failure_message(mut stderr: impl Read) -> String {
    let mut start = Vec::new();
    // A message that cannot be read leaves the failure itself to be reported.
    _ = stderr.by_ref().take(MAX_MESSAGE_BYTES).read_to_end(&mut start);
    _ = io::copy(&mut stderr, &mut io::sink());
    let text = String::from_utf8_lossy(&start);
    let cause = text.lines().find_map(|line| line.strip_prefix("fatal: "));
    cause.or(text.lines().next()).unwrap_or("it gave no reason").replace(char::is_control, " ")
}

fn join<T>(thread: ScopedJoinHandle<'_, T>) -> io::Result<T> {
    thread.join().map_err(|_| io::Error::other("a thread that serves git panicked"))
}
