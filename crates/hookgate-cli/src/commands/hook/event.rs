//! The event on stdin, as far as it can be read.

use std::io::{self, Read};

use anyhow::{Context, ensure};
use hookgate::Object;
use hookgate::event::Input;
use memchr::memmem;
use serde_json::{Map, Value};

use crate::agent::copilot;

/// The largest event. A 10 MB Write makes one of 20 MB.
const MAX_EVENT: u64 = 128 << 20;
/// The longest name or id that is picked out of an event that cannot be read.
const MAX_SALVAGED: usize = 256;

pub(super) enum Event {
    Claude(Input),
    /// In Claude Code's terms, which may take several events or none.
    Copilot(Vec<Input>),
    /// What can still be told of it, and why that is all.
    Unreadable(Input, anyhow::Error),
}

pub(super) fn read_stdin() -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_EVENT + 1).read_to_end(&mut bytes).context("cannot read the event")?;
    Ok(bytes)
}

impl Event {
    /// Fails if not even the event's name can be told.
    pub(super) fn parse(bytes: Vec<u8>) -> anyhow::Result<Self> {
        let outline = outline(&bytes);
        match Self::whole(bytes).context("cannot read the event") {
            Err(error) if outline.contains_key("hook_event_name") => {
                Ok(Self::Unreadable(Input::new(Object::new(&outline)?), error))
            }
            whole => whole,
        }
    }

    fn whole(bytes: Vec<u8>) -> anyhow::Result<Self> {
        ensure!(bytes.len() as u64 <= MAX_EVENT, "it is larger than {} MiB", MAX_EVENT >> 20);
        let fields = Object::from_bytes(bytes)?;
        if copilot::is_sender(&fields) {
            return copilot::events(&fields).map(Self::Copilot);
        }
        let input = Input::new(fields);
        ensure!(input.event().is_some_and(|name| !name.is_empty()), "it has no `hook_event_name`");
        Ok(Self::Claude(input))
    }
}

/// What can be told of an event without parsing it. Its name decides how a failure is answered:
/// a blocked Stop would loop, and an output has to be withheld in its tool's shape.
fn outline(bytes: &[u8]) -> Map<String, Value> {
    let field = |key: &str| {
        let quoted = format!("\"{key}\"");
        let rest = &bytes[memmem::find(bytes, quoted.as_bytes())? + quoted.len()..];
        let rest = rest[..rest.len().min(MAX_SALVAGED)].trim_ascii_start().strip_prefix(b":")?;
        let text: String = serde_json::Deserializer::from_slice(rest).into_iter().next()?.ok()?;
        (!text.is_empty()).then(|| (key.to_owned(), text.into()))
    };
    ["hook_event_name", "session_id", "tool_name", "tool_use_id"]
        .into_iter()
        .filter_map(field)
        .collect()
}
