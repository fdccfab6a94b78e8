//! The Claude Code process: its start, its stderr and its end.

mod checks;
mod launch;
mod orphans;
mod owner;
pub mod prefix;
mod settings;
mod watchdog;

use std::collections::VecDeque;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

pub use checks::OptionError;
#[cfg(feature = "testing")]
pub(crate) use launch::named_claude;
pub use launch::{Launch, REPORTS_STATE};
pub(crate) use orphans::OrphanGuard;
use orphans::Orphans;
pub use owner::{OwnerFile, is_owned};
use rustix::process::{Pid, Signal, kill_process_group};
pub use settings::{Settings, Source, vars_in};
use tokio::net::unix::pipe;
use tokio::sync::oneshot;
pub use watchdog::Watchdog;

use super::Error;

/// How long Claude Code has between SIGTERM and SIGKILL.
pub(crate) const EXIT_GRACE: Duration = Duration::from_secs(3);
/// How long output is still read after the process has ended. A child of it may hold the pipe.
pub const DRAIN_TIMEOUT: Duration = Duration::from_millis(500);
/// How much of the end of stderr is kept for an error.
const STDERR_TAIL: usize = 4096;
/// The exit code of a wrapper whose Claude Code was killed.
const KILLED: i32 = 137;
/// Claude Code can write this much without waiting for us.
#[cfg(target_os = "linux")]
const PIPE_SIZE: usize = 256 << 10;

#[derive(Debug)]
pub struct Process {
    pub pid: u32,
    pub watchdog: Watchdog,
    pub orphans: Option<OrphanGuard>,
}

pub struct Pipes {
    pub stdin: pipe::Sender,
    pub stdout: pipe::Receiver,
    pub exit: oneshot::Receiver<Exit>,
}

#[derive(Debug, Default)]
pub struct Exit {
    pub status: Option<ExitStatus>,
    pub(crate) stderr: String,
}

#[derive(Clone, Copy)]
pub enum Stderr {
    /// Its end is kept for an error.
    Kept,
    Inherited,
}

impl Process {
    /// Must be called on the runtime that is to use the pipes.
    pub fn start(mut command: Command, stderr: Stderr) -> Result<(Self, Pipes), Error> {
        let program = command.get_program().to_owned();
        let (watchdog, mut leader) = Watchdog::start().map_err(Error::starting(watchdog::SHELL))?;
        let group = Pid::from_child(&leader);
        let orphans = Orphans::mark(&mut command, group);
        command.process_group(group.as_raw_pid()).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(match stderr {
            Stderr::Kept => Stdio::piped(),
            Stderr::Inherited => Stdio::inherit(),
        });
        let claude = command.spawn().map_err(|error| {
            end_group(&mut leader);
            match error.kind() {
                io::ErrorKind::NotFound => Error::NotFound { program: program.clone().into() },
                _ => Error::starting(&program)(error),
            }
        })?;
        let pid = claude.id();
        tracing::debug!(pid, ?program, "started Claude Code");
        let pipes = watchdog.watch(pid).and_then(|()| follow(claude, leader, orphans.clone()));
        let pipes = pipes.map_err(Error::starting(program))?;
        Ok((Self { pid, watchdog, orphans: Some(OrphanGuard(Some(orphans))) }, pipes))
    }
}

fn follow(mut claude: Child, mut leader: Child, orphans: Orphans) -> io::Result<Pipes> {
    let (stdin, stdout) =
        claude.stdin.take().zip(claude.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let tail = claude.stderr.take().map(Tail::follow).transpose()?;
    let (ended, exit) = oneshot::channel();
    thread::Builder::new().name("hookgate-wait".into()).spawn(move || {
        let status = claude.wait().ok();
        end_group(&mut leader);
        // Only a Claude Code that ends by itself takes its running command with it.
        if status.and_then(|status| status.code()).is_none_or(|code| code == KILLED) {
            orphans.end();
        }
        let _ = ended.send(Exit { status, stderr: tail.map(Tail::text).unwrap_or_default() });
    })?;
    // Only speed depends on this.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&stdout, PIPE_SIZE);
    let stdin = pipe::Sender::from_owned_fd(stdin.into())?;
    Ok(Pipes { stdin, stdout: pipe::Receiver::from_owned_fd(stdout.into())?, exit })
}

/// The leader is waited for last, so until then its id cannot come to mean another group.
fn end_group(leader: &mut Child) {
    let _ = kill_process_group(Pid::from_child(leader), Signal::KILL);
    let _ = leader.wait();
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

    fn text(self) -> String {
        let _ = self.closed.recv_timeout(DRAIN_TIMEOUT);
        let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(bytes.make_contiguous()).into()
    }
}
