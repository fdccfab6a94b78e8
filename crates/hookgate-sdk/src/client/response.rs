//! The messages that answer one prompt.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::Stream;

use super::inbox::{Inbox, Item};
use super::{Error, Message};

/// The messages that follow a prompt, until Claude Code is idle, background subagents included.
/// It is also a [`Stream`].
///
/// Dropping it does not stop the turn. What was not read comes at the start of the next response.
#[derive(Debug)]
#[must_use = "the turn runs all the same, but only its response tells when it is over"]
pub struct Response<'a> {
    /// `None` once the response is over.
    inbox: Option<&'a mut Inbox>,
    turn: u64,
}

impl<'a> Response<'a> {
    pub(super) fn new(inbox: &'a mut Inbox, turn: u64) -> Self {
        Self { inbox: Some(inbox), turn }
    }

    /// The next message. No message is lost if this future is dropped.
    pub async fn next(&mut self) -> Option<Result<Message, Error>> {
        poll_fn(|context| Pin::new(&mut *self).poll_next(context)).await
    }

    /// Waits for the end, and gives all the messages that are left.
    pub async fn messages(mut self) -> Result<Vec<Message>, Error> {
        let mut messages = Vec::new();
        while let Some(message) = self.next().await {
            messages.push(message?);
        }
        Ok(messages)
    }
}

impl Stream for Response<'_> {
    type Item = Result<Message, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        while let Some(inbox) = &mut self.inbox {
            match ready!(inbox.poll(context)) {
                Ok(Item::Frame(frame)) => return Poll::Ready(Some(Ok(frame.into()))),
                Ok(Item::Idle(turn)) if turn < self.turn => {}
                Ok(Item::Idle(_)) => self.inbox = None,
                Err(error) => {
                    self.inbox = None;
                    return Poll::Ready(Some(Err(error)));
                }
            }
        }
        Poll::Ready(None)
    }
}
