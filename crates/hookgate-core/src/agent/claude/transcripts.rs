//! Finds secrets in the tool results of Claude Code's transcripts, and overwrites them.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use hookgate_mask::Masker;
use hookgate_sdk::json::strings;
use memchr::memmem;

use super::Claude;
use crate::agent::Transcripts;

/// Claude Code cuts a longer name of a directory of transcripts, and adds a hash to it.
const MAX_DIRECTORY_NAME: usize = 200;

impl Transcripts for Claude {
    fn has_secret(&self, transcript: &[u8], call_id: &str, masker: &Masker) -> bool {
        results(transcript, call_id).any(|(_, line)| !secrets(line, masker).is_empty())
    }

    /// The file keeps its length, since Claude Code may still append to it.
    fn redact(&self, transcript: &Path, call_id: &str, masker: &Masker) -> io::Result<bool> {
        let bytes = fs::read(transcript)?;
        let file = File::options().write(true).open(transcript)?;
        let Some((first, _)) = results(&bytes, call_id).next() else { return Ok(false) };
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

    fn way_on(&self) -> &'static str {
        "Once Claude Code has ended, go on without the secret by `claude --resume --fork-session`, \
         or start anew, as with /clear."
    }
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
    let in_text =
        |text: &str| Vec::from_iter(masker.find_secrets(text).map(|found| spelled(found.secret)));
    let found = strings::leaves(line).flat_map(|leaf| in_text(&leaf.text));
    found.filter(|secret| secret.bytes().any(|byte| byte != b'*')).collect()
}

/// Whether `name` is that of the directory with the transcripts of the sessions that work in `cwd`.
pub(super) fn is_directory_for(name: &str, cwd: &Path) -> bool {
    let plain = |unit: u16| {
        u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from)
    };
    let expected: String = cwd.to_string_lossy().encode_utf16().map(plain).collect();
    match expected.get(..MAX_DIRECTORY_NAME) {
        Some(start) if expected.len() > MAX_DIRECTORY_NAME => name.starts_with(start),
        _ => name == expected,
    }
}
