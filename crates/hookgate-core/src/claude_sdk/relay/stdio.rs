//! This process's stdin and stdout, at whose other ends the application is.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use std::thread::{self, JoinHandle};

use hookgate_sdk::protocol::Transport;
use tokio::io::Interest;
use tokio::net::unix::pipe::{Receiver, Sender};

pub(super) struct Stdio {
    pub(super) transport: Transport<Receiver, Sender>,
    /// Stdout once more, to be watched and not written.
    pub(super) output: Sender,
    copier: Option<JoinHandle<io::Result<u64>>>,
}

impl Stdio {
    /// Python gives pipes and Node sockets. A file or a terminal is copied through a pipe, since
    /// it cannot be waited for, or must not be made non-blocking.
    pub(super) fn open() -> io::Result<Self> {
        let (mut input, mut output) = (duplicate(io::stdin())?, duplicate(io::stdout())?);
        if !is_stream(&input)? {
            let (reader, mut writer) = io::pipe()?;
            let mut source = std::mem::replace(&mut input, OwnedFd::from(reader).into());
            thread::Builder::new().spawn(move || io::copy(&mut source, &mut writer))?;
        }
        let mut copier = None;
        if !is_stream(&output)? {
            let (mut reader, writer) = io::pipe()?;
            let mut sink = std::mem::replace(&mut output, OwnedFd::from(writer).into());
            copier = Some(thread::Builder::new().spawn(move || io::copy(&mut reader, &mut sink))?);
        }
        rustix::io::ioctl_fionbio(&input, true)?;
        rustix::io::ioctl_fionbio(&output, true)?;
        let writer = Sender::from_file_unchecked(output.try_clone()?)?;
        let transport = Transport::new(Receiver::from_file_unchecked(input)?, writer);
        Ok(Self { transport, output: Sender::from_file_unchecked(output)?, copier })
    }

    /// Writes what is left, for as long as the application takes to read it.
    pub(super) async fn close(mut self) {
        while self.transport.is_writing() {
            self.transport.exchange(false).await;
        }
        drop((self.transport, self.output));
        self.copier.map(JoinHandle::join);
    }
}

/// Waits until no one reads `output` any more. The end of stdin alone does not tell an application
/// that has died from one that has no more to say.
pub(super) async fn closed(output: &Sender) {
    while output.ready(Interest::WRITABLE).await.is_ok_and(|ready| !ready.is_write_closed()) {
        let _ = output.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
    }
}

fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

fn is_stream(file: &File) -> io::Result<bool> {
    let kind = file.metadata()?.file_type();
    Ok(kind.is_fifo() || kind.is_socket())
}
