//! An `rmcp` server at the other end of a pipe in memory.

use std::collections::HashMap;
use std::sync::Arc;

use rmcp::{ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::io::{self, DuplexStream};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use crate::Object;
use crate::client::connection::Command;
use crate::client::{BuilderWith, McpServer};
use crate::protocol::{Activity, Transport, mcp};

const PIPE_SIZE: usize = 64 << 10;
/// JSON-RPC's codes for a method that is not there, and for a fault of the server.
const NO_SUCH_METHOD: i32 = -32601;
const INTERNAL_ERROR: i32 = -32603;

impl<G> BuilderWith<G> {
    /// Adds the tools of an [`rmcp`] server, which runs in this process. They are called
    /// `mcp__NAME__TOOL`, and pass the same hooks as any other. A gate also masks their errors.
    pub fn mcp_tools(mut self, name: &str, server: impl ServerHandler + Clone) -> Self {
        let start = move |replies| {
            let ((ours, theirs), server) = (io::duplex(PIPE_SIZE), server.clone());
            tokio::spawn(async move {
                match server.serve(theirs).await {
                    Ok(service) => drop(service.waiting().await),
                    Err(error) => tracing::warn!(%error, "an MCP server did not start"),
                }
            });
            let (requests, received) = mpsc::unbounded_channel();
            tokio::spawn(bridge(ours, received, replies));
            requests
        };
        self.servers.insert(name.into(), Arc::new(start));
        self.mcp_server(name, McpServer(json!({"type": "sdk", "name": name})))
    }
}

/// Passes messages to the server, and each of its replies back with the frame that asked for it.
async fn bridge(
    pipe: DuplexStream,
    mut requests: UnboundedReceiver<Object>,
    replies: UnboundedSender<Command>,
) {
    let (reader, writer) = io::split(pipe);
    let mut server = Transport::new(reader, writer);
    let mut waiting = HashMap::<String, Object>::new();
    // Once the session is over, no reply is wanted.
    let reply = |frame, message| drop(replies.send(Command::McpReply(frame, message)));
    loop {
        tokio::select! {
            frame = requests.recv() => {
                let Some(frame) = frame else { return };
                let message = mcp::request_in(&frame).and_then(|request| request.object("message"));
                let message = message.cloned().unwrap_or_default();
                server.outbox.send(&message);
                match message.raw("id").filter(|_| message.raw("method").is_some()) {
                    Some(id) => drop(waiting.insert(id.into(), frame)),
                    // Claude Code waits for a reply even to a notification.
                    None => reply(frame, rpc("0", "result", json!({}))),
                }
            }
            activity = server.exchange(true) => {
                while let Ok(Some(line)) = server.line() {
                    let message = Object::from_bytes(line).unwrap_or_default();
                    let Some(id) = message.raw("id") else { continue };
                    if message.raw("method").is_some() {
                        server.outbox.send(&error(id, NO_SUCH_METHOD, "the client takes no requests"));
                    } else if let Some(frame) = waiting.remove(id) {
                        reply(frame, message);
                    }
                }
                if activity == Activity::Ended {
                    break;
                }
            }
        }
    }
    for (id, frame) in waiting {
        reply(frame, error(&id, INTERNAL_ERROR, "the server has stopped"));
    }
}

fn error(id: &str, code: i32, message: &str) -> Object {
    rpc(id, "error", json!({"code": code, "message": message}))
}

fn rpc(id: &str, key: &str, value: Value) -> Object {
    Object::default().with("jsonrpc", "2.0").with_raw("id", id).with(key, value)
}
