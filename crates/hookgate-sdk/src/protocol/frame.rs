//! One line of the protocol, and what kind of frame it is.

use std::collections::BTreeMap;

use crate::Object;

/// A line as it was sent, with what could be read from it. Reading mends broken text, which whoever
/// only passes a frame on must not do.
pub struct Frame {
    pub line: Vec<u8>,
    /// Empty if the line is no JSON object.
    pub fields: Object,
}

impl Frame {
    pub fn new(line: Vec<u8>) -> Self {
        Self { fields: Object::from_bytes(line.clone()).unwrap_or_default(), line }
    }
}

pub enum FrameKind<'a> {
    Request,
    /// Its sender no longer wants the reply to a request.
    Cancel,
    Reply(Reply<'a>),
    KeepAlive,
    /// A prompt, or a part of the message stream.
    Message,
}

impl<'a> FrameKind<'a> {
    pub fn of(frame: &'a Object) -> Self {
        match frame.text("type") {
            Some("control_request") => Self::Request,
            Some("control_cancel_request") => Self::Cancel,
            Some("control_response") => {
                frame.object("response").map_or(Self::Message, |reply| Self::Reply(Reply(reply)))
            }
            Some("keep_alive") => Self::KeepAlive,
            _ => Self::Message,
        }
    }
}

/// The reply to a control request.
#[derive(Clone, Copy)]
pub struct Reply<'a>(pub &'a Object);

impl<'a> Reply<'a> {
    pub fn request_id(self) -> &'a str {
        self.0.text("request_id").unwrap_or_default()
    }

    /// Its body, if that is an object, or the reason for which the request was refused.
    pub fn result(self) -> Result<Option<&'a Object>, &'a str> {
        match self.0.text("subtype") {
            Some("success") => Ok(self.0.object("response")),
            _ => Err(self.0.text("error").unwrap_or("it gave no reason")),
        }
    }
}

/// Whether this `body` of the reply to `initialize` says that a turn begins without a prompt.
pub fn resumes_deferred_call(body: &Object) -> bool {
    body.get("resumes_deferred_tool") == Some(true)
}

#[derive(Debug, thiserror::Error)]
#[error("it did not confirm the hooks; it may need an upgrade")]
pub struct Unconfirmed;

/// Checks this `body` of the reply to an `initialize` that had hooks.
pub fn check_hooks_applied(body: &Object) -> Result<(), Unconfirmed> {
    if body.get("hooks_applied") != Some(true) {
        return Err(Unconfirmed);
    }
    if body.get("hook_on_failure_supported") != Some(true) {
        // No error reply is sent for a hook of ours, so this is a second line of defence only.
        tracing::warn!("this Claude Code ignores `onFailure`; hookgate's own refusals still hold");
    }
    Ok(())
}

/// One object with the fields of all. Of a repeated key the last counts, as it does in Claude Code.
pub fn overlay<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Object {
    let fields = |object: &'a Object| object.keys().filter_map(|key| Some((key, object.raw(key)?)));
    Object::from_raw(BTreeMap::from_iter(objects.into_iter().flat_map(fields)).into_iter())
}
