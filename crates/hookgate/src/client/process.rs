//! The Claude Code process: its start, its stderr and its end.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::net::unix::pipe;
use tokio::sync::oneshot;

use super::Error;
use super::strays::Strays;

/// How long Claude Code has between SIGTERM and SIGKILL.
pub(super) const EXIT_GRACE: Duration = Duration::from_secs(3);
/// How much of the end of stderr is kept for an error.
const STDERR_TAIL: usize = 4096;
/// How long stderr may stay open after the process has ended.
const STDERR_GRACE: Duration = Duration::from_millis(500);
/// Claude Code can write this much without waiting for us.
#[cfg(target_os = "linux")]
const PIPE_SIZE: usize = 256 << 10;

/// Leads the process group, and ends it once its stdin closes, which also happens when this process
/// is killed. Left to itself, Claude Code would go on for seconds with no one to answer its hooks.
const KEEPER: &str = r#"trap '' TERM; read -r claude; read -r _; kill -TERM 0; tenths=$1
while [ "$tenths" -gt 0 ] && kill -0 "$claude"; do sleep 0.1; tenths=$((tenths - 1)); done
kill -KILL 0"#;

pub(super) struct Process {
    pub(super) pid: u32,
    pub(super) stdin: pipe::Sender,
    pub(super) stdout: pipe::Receiver,
    /// Gives the error to report if the process ends while it is needed.
    pub(super) exit: oneshot::Receiver<Error>,
    pub(super) lifeline: Lifeline,
}

/// The process lives until this is cut, or its last clone is dropped.
#[derive(Clone, Debug)]
pub(super) struct Lifeline(Arc<Mutex<Option<ChildStdin>>>);

impl Lifeline {
    pub(super) fn cut(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Process {
    pub(super) fn start(mut command: Command) -> Result<(Self, Strays), Error> {
        let program = command.get_program().to_owned();
        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", KEEPER, "hookgate-keeper", &(EXIT_GRACE.as_millis() / 100).to_string()]);
        keeper.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        keeper.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut keeper = keeper.spawn().map_err(Error::starting("/bin/sh"))?;

        let group = Pid::from_child(&keeper);
        let strays = Strays::mark(&mut command, group);
        command.process_group(group.as_raw_pid());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let claude = command.spawn().map_err(|error| {
            end_group(&mut keeper);
            match error.kind() {
                io::ErrorKind::NotFound => Error::NotFound { program: program.clone().into() },
                _ => Error::starting(&program)(error),
            }
        })?;
        tracing::debug!(pid = claude.id(), ?program, "started Claude Code");
        Ok((Self::attach(claude, keeper).map_err(Error::starting(program))?, strays))
    }

    fn attach(mut claude: Child, mut keeper: Child) -> io::Result<Self> {
        let pipes = (claude.stdin.take(), claude.stdout.take(), claude.stderr.take());
        let ((Some(stdin), Some(stdout), Some(stderr)), Some(mut lifeline)) =
            (pipes, keeper.stdin.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let pid = claude.id();
        writeln!(lifeline, "{pid}")?;
        let tail = Tail::follow(stderr)?;
        let (ended, exit) = oneshot::channel();
        thread::Builder::new().name("hookgate-wait".into()).spawn(move || {
            let status = claude.wait().ok();
            end_group(&mut keeper);
            let _ = ended.send(tail.error(status));
        })?;
        // Only speed depends on this.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&stdout, PIPE_SIZE);
        Ok(Self {
            pid,
            stdin: pipe::Sender::from_owned_fd(stdin.into())?,
            stdout: pipe::Receiver::from_owned_fd(stdout.into())?,
            exit,
            lifeline: Lifeline(Arc::new(Mutex::new(Some(lifeline)))),
        })
    }
}

/// The keeper is waited for last, so until then its id cannot come to mean another group.
fn end_group(keeper: &mut Child) {
    let _ = kill_process_group(Pid::from_child(keeper), Signal::KILL);
    let _ = keeper.wait();
}

/// The end of stderr. The rest is read too, or the process would stall on a full pipe.
struct Tail {
    bytes: Arc<Mutex<VecDeque<u8>>>,
    closed: mpsc::Receiver<()>,
}

impl Tail {
    fn follow(mut stderr: ChildStderr) -> io::Result<Self> {
        let bytes = Arc::<Mutex<VecDeque<u8>>>::default();
        let (tail, (open, closed)) = (Arc::clone(&bytes), mpsc::channel());
        thread::Builder::new().name("hookgate-stderr".into()).spawn(move || {
            let _open = open;
            let mut chunk = [0; STDERR_TAIL];
            while let Ok(read @ 1..) = stderr.read(&mut chunk) {
                tracing::debug!(text = ?String::from_utf8_lossy(&chunk[..read]), "stderr");
                let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
                let excess = (tail.len() + read).saturating_sub(STDERR_TAIL);
                tail.drain(..excess);
                tail.extend(&chunk[..read]);
            }
        })?;
        Ok(Self { bytes, closed })
    }

    fn error(self, status: Option<ExitStatus>) -> Error {
        let _ = self.closed.recv_timeout(STDERR_GRACE);
        let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        Error::Exited { status, stderr: String::from_utf8_lossy(bytes.make_contiguous()).into() }
    }
}
