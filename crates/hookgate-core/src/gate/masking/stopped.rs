//! Conversations that were stopped with a secret in their history, and the copies made of them.
//!
//! A fork has a new id and does not say where it came from. So the secret is struck out of the
//! transcript as soon as that has it, and until then every fork in the repository is stopped too.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use hookgate_mask::Masker;
use hookgate_sdk::event::Input;
use hookgate_sdk::json::strings;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::Places;
use crate::state::{Entry, SessionState, StateError};

/// How many are remembered for one repository.
const MAX_STOPPED: usize = 64;

#[derive(Default, Serialize, Deserialize)]
struct Stopped(Vec<Conversation>);

impl Entry for Stopped {
    const NAME: &'static str = "stopped-conversations";
}

#[derive(Serialize, Deserialize)]
struct Conversation {
    /// The call whose result holds the secret.
    tool_use_id: String,
    /// `None` once the secret is struck out of it.
    transcript: Option<PathBuf>,
}

/// Blocks the conversation of `batch`, whose call `tool_use_id` has a secret in its result.
pub(super) fn stop(
    places: &Places,
    batch: &Input,
    tool_use_id: &str,
    reason: &str,
) -> Result<(), StateError> {
    SessionState::open(places, batch.session_id()).block(reason)?;
    // A subagent's history goes into no fork.
    let Some(transcript) = transcript(batch).filter(|_| batch.agent_id().is_none()) else {
        return Ok(());
    };
    SessionState::shared(places).update(|Stopped(stopped)| {
        stopped.truncate(MAX_STOPPED - 1);
        stopped.insert(
            0,
            Conversation { tool_use_id: tool_use_id.into(), transcript: Some(transcript.into()) },
        );
    })
}

/// Whether a transcript may still hold a secret.
pub(in crate::gate) fn are_pending(places: &Places) -> Result<bool, StateError> {
    let Stopped(stopped) = SessionState::shared(places).get()?.unwrap_or_default();
    Ok(stopped.iter().any(|conversation| conversation.transcript.is_some()))
}

/// Strikes the secrets out of the transcripts that have their results by now.
pub(super) fn strike_out(places: &Places, masker: &Masker) -> Result<(), StateError> {
    SessionState::shared(places).update(|Stopped(stopped)| {
        for Conversation { tool_use_id, transcript } in stopped {
            transcript.take_if(|file| match overwrite(file, tool_use_id, masker) {
                Ok(has_result) => has_result,
                Err(error) => error.kind() == ErrorKind::NotFound,
            });
        }
    })
}

/// Whether the session that `start` begins may have copied a stopped conversation's secret.
pub(super) fn is_copy(places: &Places, start: &Input, masker: &Masker) -> Result<bool, StateError> {
    let Stopped(stopped) = SessionState::shared(places).get()?.unwrap_or_default();
    if stopped.is_empty() {
        return Ok(false);
    }
    let Some(copy) = transcript(start).and_then(|file| fs::read(file).ok()) else {
        return Ok(start.fields().text("source") == Some("fork") && are_pending(places)?);
    };
    let mut results =
        stopped.iter().flat_map(|conversation| results(&copy, &conversation.tool_use_id));
    Ok(results.any(|(_, line)| !secrets(line, masker).is_empty()))
}

fn transcript(input: &Input) -> Option<&Path> {
    input.fields().text("transcript_path").map(Path::new)
}

/// Says whether the result was there. The length stays, as Claude Code may still append to it.
fn overwrite(transcript: &Path, tool_use_id: &str, masker: &Masker) -> io::Result<bool> {
    let (bytes, file) = (fs::read(transcript)?, File::options().write(true).open(transcript)?);
    let Some((first, _)) = results(&bytes, tool_use_id).next() else { return Ok(false) };
    // The other results of its batch follow it.
    for (start, line) in results(&bytes[first..], "") {
        for secret in secrets(line, masker) {
            for at in memmem::find_iter(line.as_bytes(), &secret) {
                file.write_all_at(&b"*".repeat(secret.len()), (first + start + at) as u64)?;
            }
        }
    }
    Ok(true)
}

/// The whole lines that have a result and `tool_use_id`, each with where it begins.
fn results<'a>(
    transcript: &'a [u8],
    tool_use_id: &'a str,
) -> impl Iterator<Item = (usize, &'a str)> {
    let lines = transcript.split_inclusive(|&byte| byte == b'\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), str::from_utf8(line).unwrap_or_default()))
    });
    lines.filter(move |(_, line)| {
        line.ends_with('\n') && line.contains(r#""tool_result""#) && line.contains(tool_use_id)
    })
}

/// The secrets in a line of JSON, as it spells them.
fn secrets(line: &str, masker: &Masker) -> Vec<String> {
    let spelled = |secret: &str| {
        let quoted = serde_json::Value::from(secret).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let in_text = |text: &str| Vec::from_iter(masker.find(text).map(|found| spelled(found.secret)));
    let found = strings::leaves(line).flat_map(|leaf| in_text(&leaf.text));
    found.filter(|secret| secret.bytes().any(|byte| byte != b'*')).collect()
}
