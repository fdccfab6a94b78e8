//! `hookgate hook`: the gate as a command hook.

mod event;

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use anyhow::anyhow;
use event::Event;
use hookgate::event::{Answer, ConfigChangeOutput, Input};
use hookgate::{Gate, Places};

use super::doctor;
use crate::agent::claude::claim;
use crate::agent::copilot;
use crate::ui::terminal;

/// The exit code by which a command hook refuses without knowing the event.
const BLOCK: u8 = 2;

const NO_OPINION: &str = "{}";

pub(crate) fn run() -> ExitCode {
    let answered = catch_unwind(|| Ok(io::stdout().write_all((reply()? + "\n").as_bytes())?));
    match answered.unwrap_or_else(|_| Err(anyhow!("an internal error"))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::print_error(&error);
            ExitCode::from(BLOCK)
        }
    }
}

/// The reply to the event on stdin.
fn reply() -> anyhow::Result<String> {
    let bytes = event::read_stdin()?;
    if hookgate::client::is_owned() {
        return Ok(NO_OPINION.into());
    }
    let places = Places::from_env();
    if places.as_ref().is_ok_and(|places| claim::is_taken(&bytes, places)) {
        return Ok(NO_OPINION.into());
    }
    Ok(match Event::parse(bytes)? {
        Event::Claude(input) if input.event() == Some("SessionEnd") => {
            // As it ends, Claude Code shows only what a hook says by failing.
            match serde_json::to_value(answer(&input, &places))?["systemMessage"].as_str() {
                Some(message) => return Err(anyhow!("{message}")),
                None => NO_OPINION.into(),
            }
        }
        Event::Claude(input) => serde_json::to_string(&answer(&input, &places))?,
        Event::Copilot(inputs) => {
            let answers = inputs.iter().map(|input| answer(input, &places));
            copilot::reply(answers)?.unwrap_or(NO_OPINION.into())
        }
        Event::Unreadable(input, error) => serde_json::to_string(&refuse(&input, &error, &places))?,
    })
}

fn answer(input: &Input, places: &io::Result<Places>) -> Answer {
    let answered = catch_unwind(AssertUnwindSafe(|| {
        let places = places.as_ref().map_err(|cause| anyhow!("{cause}"))?;
        let answer = Gate::discover(places, None).answer(input);
        Ok(keep_guard(input, places).unwrap_or(answer))
    }));
    let answered = answered.unwrap_or_else(|_| Err(anyhow!("an internal error")));
    answered.unwrap_or_else(|error| refuse(input, &error, places))
}

/// Refuses a change of settings that would take this session's hooks or prefix away.
fn keep_guard(input: &Input, places: &Places) -> Option<Answer> {
    let is_change =
        input.event() == Some("ConfigChange") && input.fields().text("source") != Some("skills");
    let cause = is_change.then(|| doctor::would_drop_guard(places))??;
    let reason = format!("hookgate keeps this session's settings until it is restarted: {cause}");
    Some(ConfigChangeOutput::block(reason).answer().clone())
}

fn refuse(input: &Input, error: &anyhow::Error, places: &io::Result<Places>) -> Answer {
    terminal::print_error(error);
    Gate::answer_failure(input, &format!("hookgate: {error:#}"), places.as_ref().ok())
}
