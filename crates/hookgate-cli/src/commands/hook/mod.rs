//! `hookgate hook`: the gate as a command hook.

use std::io::{self, Read, Write};
use std::panic::catch_unwind;
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
use hookgate::event::{Answer, Input};
use hookgate::policy::Policy;
use hookgate::{Gate, Object, Places};
use memchr::memmem;
use serde_json::{Map, Value};

use crate::agent::claude::owner;
use crate::ui::terminal;

/// The largest event. A 10 MB Write makes one of 20 MB.
const MAX_EVENT: u64 = 128 << 20;
/// The longest name or id that is picked out of an event that cannot be read.
const MAX_SALVAGED: usize = 256;
/// The exit code by which a command hook refuses without knowing the event.
const BLOCK: u8 = 2;

pub(crate) fn run() -> ExitCode {
    let answered = catch_unwind(|| {
        let mut line = match answer()? {
            Some(answer) => serde_json::to_vec(&answer)?,
            None => b"{}".into(),
        };
        line.push(b'\n');
        io::stdout().write_all(&line)?;
        Ok(io::stdout().flush()?)
    });
    match answered.unwrap_or_else(|_| Err(anyhow!("an internal error"))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::print_error(&error);
            ExitCode::from(BLOCK)
        }
    }
}

/// The answer to the event on stdin, unless `hookgate run` gives it.
fn answer() -> anyhow::Result<Option<Answer>> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_EVENT + 1).read_to_end(&mut bytes).context("cannot read the event")?;
    if owner::is_owned() {
        return Ok(None);
    }
    let outline = outline(&bytes);
    let input = read(bytes).context("cannot read the event");
    let places = Places::from_env().map_err(|error| error.to_string());
    let (input, failure) = match input {
        Ok(input) => match catch_unwind(|| anyhow::Ok(gate(&places)?.answer(&input))) {
            Ok(Ok(answer)) => return Ok(Some(answer)),
            Ok(Err(error)) => (input, error),
            Err(_) => (input, anyhow!("an internal error")),
        },
        Err(error) if !outline.contains_key("hook_event_name") => return Err(error),
        Err(error) => (Input::new(Object::new(&outline)?), error),
    };
    terminal::print_error(&failure);
    let cause = format!("hookgate: {failure:#}");
    Ok(Some(Gate::answer_failure(&input, &cause, places.as_ref().ok())))
}

fn gate(places: &Result<Places, String>) -> anyhow::Result<Gate> {
    let places = places.as_ref().map_err(|cause| anyhow!("{cause}"))?;
    Ok(Gate::new(Policy::discover(places, None)?, places))
}

fn read(bytes: Vec<u8>) -> anyhow::Result<Input> {
    ensure!(bytes.len() as u64 <= MAX_EVENT, "it is larger than {} MiB", MAX_EVENT >> 20);
    let input = Input::new(Object::from_bytes(bytes)?);
    ensure!(input.event().is_some_and(|name| !name.is_empty()), "it has no `hook_event_name`");
    Ok(input)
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
