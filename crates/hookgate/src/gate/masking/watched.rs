//! The files whose later changes Claude Code shows to the model unasked.
//!
//! Once an agent has written or edited a file, and until it reads it again, Claude Code follows
//! it: any other change is sent with the lines around it, past every hook. So each such file has a
//! note of what stood around its secrets, and a difference there means that one would be sent.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::MAX_SEARCHED;
use crate::secret::project::cache::digest;
use crate::secret::project::fingerprint::fingerprint;
use crate::Places;
use crate::event::Input;
use crate::secret::Masker;
use crate::state::{self, make_parent};

/// How many lines Claude Code shows on each side of a change.
const CONTEXT: usize = 8;

const WRITING_TOOLS: [&str; 3] = ["Write", "Edit", "MultiEdit"];

/// The notes of one agent, a file for each.
pub(super) struct WatchedFiles(PathBuf);

impl WatchedFiles {
    pub(super) fn of(places: &Places, input: &Input) -> Self {
        let agent = digest(input.agent_id());
        Self(state::note(places, input.session_id(), &format!("{agent}.followed")))
    }

    /// Takes in a call that has succeeded, and says whether it leaves a secret in a followed file.
    pub(super) fn update(&self, call: &Input, masker: &Masker) -> io::Result<bool> {
        let (Some(tool), Some(file)) = (call.tool_name(), call.file_path()) else {
            return Ok(false);
        };
        if tool == "Read" {
            let _ = fs::remove_file(self.0.join(digest(file)));
        }
        if !WRITING_TOOLS.contains(&tool) {
            return Ok(false);
        }
        let fingerprint = fingerprint_of(file);
        let passages = passages(file, masker);
        self.save(file, &fingerprint, &passages).map(|()| !passages.is_empty())
    }

    /// What is wrong with the first file whose change would show a secret.
    pub(super) fn pending_leak(&self, masker: &Masker) -> Option<String> {
        fs::read_dir(&self.0).ok()?.flatten().find_map(|note| {
            let note = fs::read(note.path()).ok()?;
            let mut fields = note.split(|&byte| byte == 0);
            let file = Path::new(OsStr::from_bytes(fields.next()?));
            let (noted, fingerprint) = (fields.next()?, fingerprint_of(file));
            if !fingerprint.is_empty() && noted == fingerprint.as_bytes() {
                return None;
            }
            let (known, passages): (BTreeSet<_>, _) = (fields.collect(), passages(file, masker));
            let Some(shown) = passages.iter().find(|it| !known.contains(it.digest.as_bytes()))
            else {
                let _ = self.save(file, &fingerprint, &passages);
                return None;
            };
            let trouble = match &shown.secret {
                Some(name) => {
                    format!(" with the secret {name} in it. Take the secret out of that file")
                }
                None => format!(
                    ". At over {} MiB it is too large to search for secrets. Move that file",
                    MAX_SEARCHED >> 20
                ),
            };
            Some(format!(
                "`{}` has changed since the agent wrote it, and Claude Code would show the model \
                 the change{trouble}, or start a new conversation with /clear.",
                file.display(),
            ))
        })
    }

    fn save(&self, file: &Path, fingerprint: &str, passages: &[Passage]) -> io::Result<()> {
        let mut fields = vec![file.as_os_str().as_bytes(), fingerprint.as_bytes()];
        fields.extend(passages.iter().map(|passage| passage.digest.as_bytes()));
        let note = self.0.join(digest(file));
        make_parent(&note).and_then(|()| fs::write(note, fields.join(&0)))
    }
}

/// A line with a secret value in it, and the lines around it.
struct Passage {
    /// `None` for a file that is too large to search, which counts as one passage.
    secret: Option<String>,
    /// Of the masked text, so that no value can be guessed from it.
    digest: String,
}

fn passages(file: &Path, masker: &Masker) -> Vec<Passage> {
    if super::is_too_large(file) {
        let state = fs::metadata(file).map(|it| (it.len(), it.ctime(), it.ctime_nsec()));
        return vec![Passage { secret: None, digest: digest(state.ok()) }];
    }
    let text = super::content(file).unwrap_or_default();
    if !masker.find(&text).any(|found| found.is_value) {
        return Vec::new();
    }
    let lines: Vec<_> = text.lines().collect();
    let passage = |(at, line): (usize, &&str)| {
        let secret = Some(masker.find(line).find(|found| found.is_value)?.name.into());
        let around =
            lines[at.saturating_sub(CONTEXT)..lines.len().min(at + CONTEXT + 1)].join("\n");
        Some(Passage { secret, digest: digest(masker.mask(&around).text()) })
    };
    lines.iter().enumerate().filter_map(passage).collect()
}

/// Empty if it cannot be told yet whether the file changes again.
fn fingerprint_of(file: &Path) -> String {
    let fingerprint = rustix::fs::stat(file).ok().and_then(fingerprint);
    fingerprint.map(|fingerprint| format!("{fingerprint:x}")).unwrap_or_default()
}
