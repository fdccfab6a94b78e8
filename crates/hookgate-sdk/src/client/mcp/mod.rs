//! MCP servers that run in this process, and are spoken to through the control protocol.

#[cfg(feature = "mcp")]
mod server;

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::mpsc::UnboundedSender;

use super::connection::Command;
use crate::Object;
use crate::protocol::dispatch::NotOurs;
use crate::protocol::mcp;

/// Starts a server that sends its replies here, and gives the way to hand it a request's frame.
pub(super) type Start =
    Arc<dyn Fn(UnboundedSender<Command>) -> UnboundedSender<Object> + Send + Sync>;

/// The running servers, by name.
pub(super) struct Servers(BTreeMap<String, UnboundedSender<Object>>);

impl Servers {
    pub(super) fn start(
        servers: &BTreeMap<String, Start>,
        replies: &UnboundedSender<Command>,
    ) -> Self {
        Self(servers.iter().map(|(name, start)| (name.clone(), start(replies.clone()))).collect())
    }

    /// Hands a request to the server that it is for, or else back.
    pub(super) fn take(&self, NotOurs(frame): NotOurs) -> Result<(), NotOurs> {
        let name = mcp::request_in(&frame).and_then(|request| request.text("server_name"));
        match name.and_then(|name| self.0.get(name)) {
            Some(server) => server.send(frame).map_err(|unsent| NotOurs(unsent.0)),
            None => Err(NotOurs(frame)),
        }
    }
}
