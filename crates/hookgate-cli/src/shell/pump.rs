//! Carries one stream of a command's output to where it was going, masked.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use hookgate::Secrets;
use hookgate::secret::Stream;
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// The argument with which a process is started to go on pumping after the command has ended.
pub(crate) const CARRY_ON: &str = "--carry-on-filtering";

/// The most that is read at once.
const MAX_READ: usize = 1 << 20;

/// So much is masked and written at a time, so that it stays in the processor's cache.
const PIECE: usize = 64 << 10;

/// How long output must stand still before the last bytes of a prompt are let go.
const PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Pump {
    /// `None` once the stream has ended, or nobody reads it any more.
    source: Option<OwnedFd>,
    sink: File,
    stream: Option<Stream>,
    input: Vec<u8>,
    output: Vec<u8>,
    paused: bool,
}

impl Pump {
    pub(super) fn new(
        source: OwnedFd,
        sink: impl AsFd,
        secrets: &mut Secrets,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            source: Some(source),
            sink: sink.as_fd().try_clone_to_owned()?.into(),
            stream: Some(secrets.masker()?.stream()),
            input: Vec::with_capacity(MAX_READ),
            output: Vec::new(),
            paused: true,
        })
    }

    pub(super) fn is_open(&self) -> bool {
        self.source.is_some()
    }

    /// Passes on what has arrived, or ends the stream. Never waits for input.
    pub(super) fn pump(&mut self, secrets: &mut Secrets) -> anyhow::Result<()> {
        let (Some(source), Some(stream)) = (&self.source, &mut self.stream) else { return Ok(()) };
        if !wait(&mut [PollFd::new(source, PollFlags::IN)], Some(Duration::ZERO))? {
            return Ok(());
        }
        self.input.clear();
        if rustix::io::read(source, spare_capacity(&mut self.input))? == 0 {
            self.source = None;
            self.stream.take().into_iter().for_each(|stream| stream.finish(&mut self.output));
            self.flush();
            return Ok(());
        }
        widen_if_busy(source, self.input.len());
        // The command may have just written the secret file that it now prints from.
        stream.set_masker(secrets.masker()?);
        self.paused = false;
        let input = std::mem::take(&mut self.input);
        for piece in input.chunks(PIECE) {
            self.stream.iter_mut().for_each(|stream| stream.push(piece, &mut self.output));
            self.flush();
            if !self.is_open() {
                break;
            }
        }
        self.input = input;
        Ok(())
    }

    /// The command has ended. If a child of it still has the pipe, leaves a process to serve it.
    pub(super) fn leave(mut self, secrets: &mut Secrets) -> anyhow::Result<()> {
        // A pipe holds no more than one read takes, and the second finds its end.
        self.pump(secrets)?;
        self.pump(secrets)?;
        self.pause();
        let (Some(source), Some(stream)) = (self.source, self.stream) else { return Ok(()) };
        let (held, mut hand_over) = io::pipe()?;
        let mut heir = Command::new(std::env::current_exe()?);
        // In a group of its own it outlives a hang-up that the child is set to ignore.
        heir.arg(CARRY_ON).stdin(held).stdout(self.sink).stderr(source).process_group(0).spawn()?;
        drop(heir);
        Ok(hand_over.write_all(stream.held())?)
    }

    fn pause(&mut self) {
        self.stream.iter_mut().for_each(|stream| stream.pause(&mut self.output));
        self.paused = true;
        self.flush();
    }

    /// If the reader has gone, closes the pipe so that the command learns of it as it would have.
    fn flush(&mut self) {
        let mut rest = self.output.as_slice();
        while !rest.is_empty()
            && self.sink.write(rest).map_or_else(
                |error| match error.kind() {
                    ErrorKind::WouldBlock => {
                        wait(&mut [PollFd::new(&self.sink, PollFlags::OUT)], None).is_ok()
                    }
                    kind => kind == ErrorKind::Interrupted,
                },
                |written| {
                    rest = &rest[written..];
                    written > 0
                },
            )
        {}
        if !rest.is_empty() {
            self.source = None;
        }
        self.output.clear();
    }
}

/// Waits until a pump has input or `other` is readable, and passes on what there is.
pub(super) fn step(
    pumps: &mut [Pump],
    other: Option<impl AsFd>,
    secrets: &mut Secrets,
) -> anyhow::Result<()> {
    let sources = pumps.iter().filter_map(|pump| Some(pump.source.as_ref()?.as_fd()));
    let watched = sources.chain(other.as_ref().map(AsFd::as_fd));
    let mut watched: Vec<_> =
        watched.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
    let patience = pumps.iter().any(|pump| !pump.paused).then_some(PAUSE);
    if !wait(&mut watched, patience)? {
        pumps.iter_mut().for_each(Pump::pause);
    }
    pumps.iter_mut().try_for_each(|pump| pump.pump(secrets))
}

/// Takes over from [`Pump::leave`]: standard input has what was held, standard error the pipe.
pub(super) fn carry_on(secrets: Option<Secrets>) -> anyhow::Result<()> {
    let source = io::stderr().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stderr(io::stdout())?;
    let Some(mut secrets) = secrets else {
        return Ok(io::copy(&mut File::from(source), &mut io::stdout()).map(drop)?);
    };
    let mut pump = Pump::new(source, io::stdout(), &mut secrets)?;
    io::copy(&mut io::stdin(), &mut pump.input)?;
    if let Some(stream) = &mut pump.stream {
        let mut written_already = Vec::new();
        stream.push(&pump.input, &mut written_already);
        stream.pause(&mut written_already);
    }
    while pump.is_open() {
        step(std::slice::from_mut(&mut pump), None::<File>, &mut secrets)?;
    }
    Ok(())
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
