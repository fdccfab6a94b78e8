//! Lines from a reader, and frames to a writer.

use std::future::pending;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::lines::Lines;
use super::{LineTooLong, MAX_LINE, Outbox};

/// The most that is read at once. Answering a few requests at a time lets Claude Code work on those
/// answers while we work on the next.
const READ_SIZE: usize = 16 << 10;

/// One end of a connection.
pub struct Transport<R, W> {
    /// `None` after its end.
    reader: Option<R>,
    /// `None` once it is closed or has failed.
    writer: Option<W>,
    chunk: Vec<u8>,
    taken: usize,
    lines: Lines,
    needs_flush: bool,
    pub outbox: Outbox,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    /// There may be new [lines](Transport::line).
    Read,
    /// As for `Read`, and nothing more will come.
    Ended,
    Wrote,
    /// The other end takes nothing more. What is meant for it is dropped from now on.
    Broken,
}

impl<R: AsyncRead + Unpin, W: AsyncWrite + Unpin> Transport<R, W> {
    pub fn new(reader: R, writer: W) -> Self {
        Self {
            reader: Some(reader),
            writer: Some(writer),
            chunk: Vec::with_capacity(READ_SIZE),
            taken: 0,
            lines: Lines::default(),
            needs_flush: false,
            outbox: Outbox::default(),
        }
    }

    /// Writes or, if it `reads`, reads. Nothing is lost if this future is dropped.
    pub async fn exchange(&mut self, reads: bool) -> Activity {
        if self.writer.is_none() {
            self.outbox.advance(self.outbox.unwritten().len());
        }
        self.chunk.drain(..std::mem::take(&mut self.taken));
        let unwritten = self.outbox.unwritten();
        let write = async {
            match &mut self.writer {
                Some(writer) if !unwritten.is_empty() => writer.write(unwritten).await.map(Some),
                Some(writer) if self.needs_flush => writer.flush().await.map(|()| None),
                _ => pending().await,
            }
        };
        let read = async {
            match &mut self.reader {
                Some(reader) if reads && unwritten.len() < MAX_LINE => {
                    reader.read_buf(&mut self.chunk).await
                }
                _ => pending().await,
            }
        };
        tokio::select! {
            biased;
            written = write => match written {
                Ok(Some(0)) | Err(_) => {
                    self.writer = None;
                    Activity::Broken
                }
                Ok(written) => {
                    self.needs_flush = written.is_some();
                    self.outbox.advance(written.unwrap_or(0));
                    Activity::Wrote
                }
            },
            read = read => match read {
                Ok(1..) => Activity::Read,
                _ => {
                    self.reader = None;
                    self.chunk.push(b'\n');
                    Activity::Ended
                }
            },
        }
    }

    /// The next line that has been read whole and is not blank.
    pub fn line(&mut self) -> Result<Option<Vec<u8>>, LineTooLong> {
        loop {
            let mut rest = &self.chunk[self.taken..];
            let line = self.lines.next(&mut rest);
            self.taken = self.chunk.len() - rest.len();
            if !matches!(&line, Ok(Some(line)) if line.trim_ascii().is_empty()) {
                return line;
            }
        }
    }

    /// Whether more may be read.
    pub fn is_open(&self) -> bool {
        self.reader.is_some()
    }

    /// Whether anything is left to write, and can be.
    pub fn is_writing(&self) -> bool {
        self.writer.is_some() && (self.needs_flush || !self.outbox.unwritten().is_empty())
    }

    /// Whether all has been written, and more could be.
    pub fn is_drained(&self) -> bool {
        self.writer.is_some() && !self.is_writing()
    }

    /// Lets the other end see the end of its input.
    pub async fn hang_up(&mut self) {
        if let Some(mut writer) = self.writer.take() {
            // Dropping it says the same to a pipe.
            let _ = writer.shutdown().await;
        }
    }
}
