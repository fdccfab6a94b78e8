//! Messages that wait for the application, so that no hook has to.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use tokio::sync::mpsc;

use super::Error;
use crate::Object;

/// The most that unread messages may take up.
pub(super) const MAX_UNREAD: usize = 256 << 20;
/// About what a message takes up beside its text.
const OVERHEAD: usize = 2048;

#[derive(Debug)]
pub(super) enum Item {
    Frame(Object),
    /// Claude Code has nothing left to do for the prompts up to this number.
    Idle(u64),
}

/// What both ends of a session know of it.
#[derive(Debug, Default)]
pub(super) struct Status {
    unread: AtomicUsize,
    failure: OnceLock<Error>,
}

impl Status {
    pub(super) fn fail(&self, error: Error) {
        self.failure.get_or_init(|| error);
    }

    /// Why the session is over.
    pub(super) fn failure(&self) -> Error {
        self.failure.get().cloned().unwrap_or(Error::Closed)
    }
}

pub(super) fn channel(status: &Arc<Status>) -> (InboxSender, Inbox) {
    let (sender, receiver) = mpsc::unbounded_channel();
    (InboxSender(sender, Arc::clone(status)), Inbox(receiver, Arc::clone(status)))
}

pub(super) struct InboxSender(mpsc::UnboundedSender<Item>, Arc<Status>);

impl InboxSender {
    pub(super) fn send(&self, item: Item) -> Result<(), Error> {
        if self.1.unread.fetch_add(item.size(), Ordering::Relaxed) > MAX_UNREAD {
            return Err(Error::Unread);
        }
        // A client that has been dropped wants no more messages.
        let _ = self.0.send(item);
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct Inbox(mpsc::UnboundedReceiver<Item>, Arc<Status>);

impl Inbox {
    pub(super) fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<Item, Error>> {
        let item = ready!(self.0.poll_recv(context)).ok_or_else(|| self.1.failure())?;
        self.1.unread.fetch_sub(item.size(), Ordering::Relaxed);
        Poll::Ready(Ok(item))
    }
}

impl Item {
    fn size(&self) -> usize {
        OVERHEAD + if let Self::Frame(frame) = self { frame.as_json().len() } else { 0 }
    }
}
