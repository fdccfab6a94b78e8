//! The frames that wait to be sent, gathered so that many share one write.

use serde::Serialize;
use serde_json::{Value, json};

use crate::Object;

/// A buffer that has grown past this is given back once it is empty.
const KEPT_CAPACITY: usize = 1 << 20;

#[derive(Default)]
pub struct Outbox {
    bytes: Vec<u8>,
    written: usize,
}

impl Outbox {
    pub fn unwritten(&self) -> &[u8] {
        &self.bytes[self.written..]
    }

    pub(crate) fn advance(&mut self, written: usize) {
        self.written += written;
        if self.written == self.bytes.len() {
            self.written = 0;
            self.bytes.clear();
            self.bytes.shrink_to(KEPT_CAPACITY);
        } else if self.written > KEPT_CAPACITY.max(self.bytes.len() / 2) {
            // Behind a slow reader it may never be empty.
            self.bytes.drain(..std::mem::take(&mut self.written));
        }
    }

    /// Sends a line that has been read from elsewhere.
    pub fn forward(&mut self, line: &[u8]) {
        self.bytes.extend_from_slice(line);
    }

    pub fn send(&mut self, frame: &Object) {
        self.line([frame.as_json()]);
    }

    pub(crate) fn request(&mut self, id: &str, request: &Object) {
        let id = Value::from(id).to_string();
        let head = r#"{"type":"control_request","request_id":"#;
        self.line([head, &id, r#","request":"#, request.as_json(), "}"]);
    }

    /// Withdraws a request.
    pub fn cancel(&mut self, id: &str) {
        self.line([&json!({"type": "control_cancel_request", "request_id": id}).to_string()]);
    }

    pub(crate) fn prompt(&mut self, content: Value, as_written: bool) {
        let mut frame = json!({
            "type": "user", "message": {"role": "user"},
            "parent_tool_use_id": null, "session_id": "",
        });
        frame["message"]["content"] = content;
        if as_written {
            frame["client_composed"] = true.into();
        }
        self.line([&frame.to_string()]);
    }

    /// Answers the control request in `frame`.
    pub(crate) fn answer(&mut self, frame: &Object, answer: &impl Serialize) {
        let start = self.bytes.len();
        self.begin_reply("success", frame, "response");
        match serde_json::to_writer(&mut self.bytes, answer) {
            Ok(()) => self.end_line(start, "}}"),
            Err(error) => {
                self.bytes.truncate(start);
                self.error(frame, &error.to_string());
            }
        }
    }

    /// Says that the control request in `frame` cannot be answered.
    pub fn error(&mut self, frame: &Object, cause: &str) {
        tracing::warn!(cause, "refused a control request");
        self.begin_reply("error", frame, "error");
        self.extend([&Value::from(cause).to_string(), "}}\n"]);
    }

    fn begin_reply(&mut self, subtype: &str, frame: &Object, key: &str) {
        let id = frame.raw("request_id").unwrap_or("null");
        self.extend([r#"{"type":"control_response","response":{"subtype":""#, subtype]);
        self.extend([r#"","request_id":"#, id, r#",""#, key, r#"":"#]);
    }

    fn line<const N: usize>(&mut self, pieces: [&str; N]) {
        let start = self.bytes.len();
        self.extend(pieces);
        self.end_line(start, "");
    }

    /// JSON that was read from a file can have line breaks, though only between its tokens.
    fn end_line(&mut self, start: usize, rest: &str) {
        let mut line = &mut self.bytes[start..];
        while let Some(at) = memchr::memchr2(b'\n', b'\r', line) {
            line[at] = b' ';
            line = &mut line[at..];
        }
        self.extend([rest, "\n"]);
    }

    fn extend<const N: usize>(&mut self, pieces: [&str; N]) {
        for piece in pieces {
            self.bytes.extend_from_slice(piece.as_bytes());
        }
    }
}
