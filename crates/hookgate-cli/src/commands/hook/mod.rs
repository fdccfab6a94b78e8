//! `hookgate hook`: the gate as a command hook.

mod event;

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use anyhow::anyhow;
use event::Event;
use hookgate::event::{Answer, ConfigChangeOutput, Input};
use hookgate::{Gate, Places};
use rustix::process::{Pid, Signal, kill_process};

use super::doctor;
use crate::agent::claude::claim;
use crate::agent::copilot;
use crate::ui::terminal;

/// The exit code by which a command hook refuses without knowing the event.
const BLOCK: u8 = 2;

const NO_OPINION: &str = "{}";

pub(crate) fn run() -> ExitCode {
    let answered = catch_unwind(|| {
        let mut to_end = None;
        io::stdout().write_all((reply(&mut to_end)? + "\n").as_bytes())?;
        Ok(to_end.map_or(Ok(()), |claude| kill_process(claude, Signal::TERM))?)
    });
    match answered.unwrap_or_else(|_| Err(anyhow!("an internal error"))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::print_error(&error);
            ExitCode::from(BLOCK)
        }
    }
}

/// The reply to the event on stdin. Sets the Claude Code that is `to_end` once it has that.
fn reply(to_end: &mut Option<Pid>) -> anyhow::Result<String> {
    let bytes = event::read_stdin()?;
    if hookgate_sdk::client::process::is_owned() {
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
        Event::Claude(input) => {
            let answer = answer(&input, &places);
            *to_end = places.ok().and_then(|places| unsafe_terminal(&input, &answer, &places));
            serde_json::to_string(&answer)?
        }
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

/// The interactive Claude Code whose conversation `answer` stops with a secret in it. Left open, it
/// would send that with no hook: for `/btw`, and for the recap that it writes when left alone.
fn unsafe_terminal(input: &Input, answer: &Answer, places: &Places) -> Option<Pid> {
    let is_stop = input.event() == Some("PostToolBatch") && answer.decision().is_some();
    // A subagent's history goes into no side question.
    let is_held = is_stop && input.agent_id().is_none();
    places.var("CLAUDE_CODE_SESSION_ATTENDED").filter(|attended| is_held && attended == "1")?;
    Gate::discover(places, None).stoppage(input.session_id())?;
    Pid::from_raw(places.var("CLAUDE_PID")?.to_str()?.parse().ok().filter(|pid| *pid > 1)?)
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
