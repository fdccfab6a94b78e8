//! The signals that arrive while a command runs.
//!
//! They wake the supervisor through a pipe. Codex's sandbox would not let them send on a socket.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use signal_hook::low_level::pipe;

/// The signals that are meant for the command.
const FORWARDED: [Signal; 6] =
    [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM, Signal::USR1, Signal::USR2];

/// It can be read from once a signal has arrived, or a child has ended.
pub(super) struct Signals {
    wake_ups: PipeReader,
    have_arrived: [Arc<AtomicBool>; FORWARDED.len()],
}

impl Signals {
    pub(super) fn catch() -> io::Result<Self> {
        let (wake_ups, waker) = io::pipe()?;
        rustix::io::ioctl_fionbio(&wake_ups, true)?;
        let signals = Self { wake_ups, have_arrived: Default::default() };
        for (signal, has_arrived) in FORWARDED.iter().zip(&signals.have_arrived) {
            signal_hook::flag::register(signal.as_raw(), Arc::clone(has_arrived))?;
            pipe::register(signal.as_raw(), waker.try_clone()?)?;
        }
        pipe::register(Signal::CHILD.as_raw(), waker)?;
        Ok(signals)
    }

    /// The signals for the command that have arrived since the last call.
    pub(super) fn take(&mut self) -> impl Iterator<Item = Signal> {
        // An empty pipe is no error, and what is left in a full one wakes us again.
        let _ = self.wake_ups.read(&mut [0; 64]);
        let flags = FORWARDED.into_iter().zip(&self.have_arrived);
        flags.filter(|(_, flag)| flag.swap(false, Ordering::SeqCst)).map(|(signal, _)| signal)
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.wake_ups.as_fd()
    }
}
