//! The frames that go to Claude Code, gathered so that many share one write.

use serde_json::{Value, json};

use crate::Object;
use crate::event::Answer;

/// A buffer that has grown past this is given back once it is empty.
const KEPT_CAPACITY: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Outbox {
    bytes: Vec<u8>,
    written: usize,
}

impl Outbox {
    pub(crate) fn unwritten(&self) -> &[u8] {
        &self.bytes[self.written..]
    }

    pub(crate) fn advance(&mut self, written: usize) {
        self.written += written;
        if self.written == self.bytes.len() {
            self.written = 0;
            self.bytes.clear();
            self.bytes.shrink_to(KEPT_CAPACITY);
        }
    }

    pub(crate) fn request(&mut self, id: &str, request: Value) {
        self.push(&json!({"type": "control_request", "request_id": id, "request": request}));
    }

    pub(crate) fn prompt(&mut self, text: &str, as_written: bool) {
        let mut frame = json!({
            "type": "user", "message": {"role": "user", "content": text},
            "parent_tool_use_id": null, "session_id": "",
        });
        if as_written {
            frame["client_composed"] = true.into();
        }
        self.push(&frame);
    }

    /// Answers the control request in `frame`.
    pub(crate) fn answer(&mut self, frame: &Object, answer: &Answer) {
        let start = self.bytes.len();
        self.begin_reply("success", frame, "response");
        match serde_json::to_writer(&mut self.bytes, answer) {
            Ok(()) => self.bytes.extend_from_slice(b"}}\n"),
            Err(error) => {
                self.bytes.truncate(start);
                self.error(frame, &error.to_string());
            }
        }
    }

    /// Says that the control request in `frame` cannot be answered.
    pub(crate) fn error(&mut self, frame: &Object, cause: &str) {
        tracing::warn!(cause, "refused a control request");
        self.begin_reply("error", frame, "error");
        self.extend([&Value::from(cause).to_string(), "}}\n"]);
    }

    fn begin_reply(&mut self, subtype: &str, frame: &Object, key: &str) {
        let id = frame.raw("request_id").unwrap_or("null");
        self.extend([r#"{"type":"control_response","response":{"subtype":""#, subtype]);
        self.extend([r#"","request_id":"#, id, r#",""#, key, r#"":"#]);
    }

    fn push(&mut self, frame: &Value) {
        self.extend([&frame.to_string(), "\n"]);
    }

    fn extend<const N: usize>(&mut self, pieces: [&str; N]) {
        for piece in pieces {
            self.bytes.extend_from_slice(piece.as_bytes());
        }
    }
}
