//! Carries one stream of a command's output to where it was going, through its filter.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use hookgate::Secrets;
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::confine::Refusal;
use super::filter::{Filter, Format, Next};

/// The argument with which a process is started to go on pumping after the command has ended.
pub(crate) const CARRY_ON: &str = "--carry-on-filtering";

/// The most that is read at once.
const MAX_READ: usize = 1 << 20;

/// After a look for new secret files, output is gathered for so many times as long as the look
/// took, so that a large project is not searched for each line.
const GATHERING: u32 = 4;

/// The most that is gathered.
const MAX_GATHERED: usize = 8 << 20;

/// A look that is quicker than this costs less than gathering would.
const QUICK_LOOK: Duration = Duration::from_micros(400);

/// How long output must stand still before the last bytes of a prompt are let go.
const PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Pump {
    /// `None` once the stream has ended, or nobody reads it any more.
    source: Option<OwnedFd>,
    sink: File,
    filter: Filter,
    /// Whether output that cannot be masked in full is dropped. A hook's or a server's is not: that
    /// would break it, and the gate lets nothing go to the model meanwhile.
    withholds: bool,
    pub(super) has_withheld: bool,
    /// Why some output was lost, as on a full disk.
    write_error: Option<io::Error>,
    /// Whether the output has told of a refusal that confinement may have caused.
    pub(super) refusal: Option<Refusal>,
    gather_until: Instant,
    paused: bool,
}

impl Pump {
    pub(super) fn new(
        source: OwnedFd,
        sink: impl AsFd,
        format: Format,
        secrets: &Secrets,
    ) -> io::Result<Self> {
        Ok(Self {
            source: Some(source),
            sink: sink.as_fd().try_clone_to_owned()?.into(),
            filter: Filter::new(format, secrets.known()),
            withholds: format == Format::Text,
            has_withheld: false,
            write_error: None,
            refusal: None,
            gather_until: Instant::now(),
            paused: true,
        })
    }

    /// Passes on what has arrived, or ends the stream. Waits for input only to gather it.
    fn pump(&mut self, secrets: &mut Secrets) -> io::Result<()> {
        let (before, mut patience) = (self.filter.input.len(), Duration::ZERO);
        while let Some(source) = &self.source
            && wait(&mut [PollFd::new(source, PollFlags::IN)], Some(patience))?
        {
            self.filter.input.reserve(MAX_READ);
            let length = rustix::io::read(source, spare_capacity(&mut self.filter.input))?;
            if length == 0 {
                self.source = None;
                self.pass(secrets, Next::End);
                return Ok(());
            }
            let read = &self.filter.input[self.filter.input.len() - length..];
            self.refusal = self.refusal.max(Refusal::shown_in(read));
            widen_if_busy(source, length);
            patience = self.gather_until.saturating_duration_since(Instant::now());
            if patience.is_zero() || self.filter.input.len() >= MAX_GATHERED {
                break;
            }
        }
        if self.filter.input.len() > before {
            self.pass(secrets, Next::More);
        }
        Ok(())
    }

    fn pass(&mut self, secrets: &mut Secrets, next: Next) {
        self.paused = next != Next::More;
        if self.filter.format == Format::Unmasked {
            let is_read = write(&mut self.sink, &self.filter.input, &mut self.write_error);
            self.source.take_if(|_| !is_read);
            return self.filter.input.clear();
        }
        let (length, start) = (self.filter.ready(secrets, next), Instant::now());
        // The command may have just written the secret file that it now prints from.
        let fresh = &self.filter.input[self.filter.seen().min(length)..length];
        let failure = (!fresh.is_empty()).then(|| secrets.masker_for(fresh).err()).flatten();
        if start.elapsed() > QUICK_LOOK {
            self.gather_until = Instant::now() + start.elapsed() * GATHERING;
        }
        if let Some(error) = failure.filter(|_| self.withholds) {
            if !std::mem::replace(&mut self.has_withheld, true) {
                super::report("output withheld", &error.into());
            }
            return self.filter.discard(secrets.known());
        }
        let mut is_read = true;
        let mut write =
            |bytes: &[u8]| is_read = is_read && write(&mut self.sink, bytes, &mut self.write_error);
        self.filter.pass(length, secrets.known(), next, &mut write);
        // The command learns that its reader has gone, as it would have.
        self.source.take_if(|_| !is_read);
    }

    /// The command has ended. If a child of it still has the pipe, leaves a process to serve it.
    pub(super) fn leave(&mut self, secrets: &mut Secrets, session_id: &str) -> io::Result<()> {
        // A pipe holds no more than one read takes, and the second finds its end.
        self.pump(secrets)?;
        self.pump(secrets)?;
        if self.source.is_none() {
            return Ok(());
        }
        self.pass(secrets, if self.withholds { Next::Pause } else { Next::End });
        let Some(source) = &self.source else { return Ok(()) };
        let (held, mut hand_over) = io::pipe()?;
        // In a group of its own it outlives a hang-up that the child is set to ignore.
        let background_filter = Command::new(this_program()?)
            .arg0("hookgate")
            .arg(CARRY_ON)
            .env(super::SESSION_VARIABLE, session_id)
            .stdin(held)
            .stdout(self.sink.try_clone()?)
            .stderr(source.try_clone()?)
            .process_group(0)
            .spawn();
        match background_filter {
            Ok(_) => hand_over.write_all(self.filter.held()),
            // Making Claude Code wait is better than killing a server by closing its pipe.
            Err(_) => self.run_to_end(secrets),
        }
    }

    fn run_to_end(&mut self, secrets: &mut Secrets) -> io::Result<()> {
        while self.source.is_some() {
            step(std::slice::from_mut(self), None::<File>, secrets)?;
        }
        Ok(())
    }
}

/// Waits until a pump has input or `other` is readable, and passes on what there is.
pub(super) fn step(
    pumps: &mut [Pump],
    other: Option<impl AsFd>,
    secrets: &mut Secrets,
) -> io::Result<()> {
    let sources = pumps.iter().filter_map(|pump| Some(pump.source.as_ref()?.as_fd()));
    let watched = sources.chain(other.as_ref().map(AsFd::as_fd));
    let mut watched: Vec<_> =
        watched.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
    let patience = pumps.iter().any(|pump| !pump.paused).then_some(PAUSE);
    if !wait(&mut watched, patience)? {
        pumps.iter_mut().for_each(|pump| pump.pass(secrets, Next::Pause));
    }
    pumps.iter_mut().try_for_each(|pump| pump.pump(secrets))
}

/// Takes over from [`Pump::leave`]: standard input has what was held, standard error the pipe.
pub(super) fn carry_on(format: Format, secrets: anyhow::Result<Secrets>) -> io::Result<()> {
    let source = io::stderr().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stderr(io::stdout())?;
    let mut held = Vec::new();
    io::stdin().read_to_end(&mut held)?;
    let loaded = secrets.inspect_err(|error| super::report("output withheld", error));
    let Ok(mut secrets) = loaded else {
        return io::copy(&mut File::from(source), &mut io::sink()).map(drop);
    };
    // A failure shows with the next output.
    let _ = secrets.masker();
    let mut pump = Pump::new(source, io::stdout(), format, &secrets)?;
    pump.filter.take_over(&held);
    pump.run_to_end(&mut secrets)
}

/// Copies standard input to standard output through the filter.
pub(crate) fn mask_standard_input(secrets: &mut Secrets) -> anyhow::Result<()> {
    let source = io::stdin().as_fd().try_clone_to_owned()?;
    let mut pump = Pump::new(source, io::stdout(), Format::Text, secrets)?;
    while pump.source.is_some() {
        step(std::slice::from_mut(&mut pump), None::<File>, secrets)
            .context("cannot read standard input")?;
        if let Some(error) = pump.write_error {
            return Err(error).context("cannot write to standard output");
        }
        ensure!(!pump.has_withheld, "the output is incomplete");
    }
    Ok(())
}

/// Says whether the sink still has a reader. What a full disk refuses is lost, as it would be
/// without the filter, and `failure` then has the cause.
fn write(sink: &mut File, mut bytes: &[u8], failure: &mut Option<io::Error>) -> bool {
    while !bytes.is_empty() {
        let error = match sink.write(bytes) {
            Ok(0) => ErrorKind::WriteZero.into(),
            Ok(written) => {
                bytes = &bytes[written..];
                continue;
            }
            Err(error) => error,
        };
        match error.kind() {
            ErrorKind::Interrupted => {}
            ErrorKind::WouldBlock
                if wait(&mut [PollFd::new(sink, PollFlags::OUT)], None).is_ok() => {}
            ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => return false,
            _ => {
                *failure = Some(error);
                break;
            }
        }
    }
    true
}

/// On Linux this holds also after an upgrade has replaced the file.
fn this_program() -> io::Result<PathBuf> {
    let running = PathBuf::from("/proc/self/exe");
    if running.exists() { Ok(running) } else { std::env::current_exe() }
}

/// Whether one of `watched` became ready in time.
fn wait(watched: &mut [PollFd], patience: Option<Duration>) -> io::Result<bool> {
    let timeout = patience.and_then(|patience| Timespec::try_from(patience).ok());
    loop {
        match poll(watched, timeout.as_ref()) {
            Err(Errno::INTR) => {}
            ready => return Ok(ready? > 0),
        }
    }
}

/// A wider pipe spreads the look for new secret files over more output.
#[cfg(target_os = "linux")]
fn widen_if_busy(pipe: impl AsFd, last_read: usize) {
    const USUAL_WIDTH: usize = 64 << 10;
    if last_read == USUAL_WIDTH {
        let _ = rustix::pipe::fcntl_setpipe_size(pipe, MAX_READ);
    }
}

#[cfg(not(target_os = "linux"))]
fn widen_if_busy(_: impl AsFd, _: usize) {}
