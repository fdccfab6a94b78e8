//! Keeps secrets out of git.
//!
//! The analysis lists each version of a file that a call would stage, commit or push. A secret file
//! among them is refused by the rule that lists it, and a secret in any other file is asked about.
//! Only values of the highest grade count, and only those that git does not have already.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io;

use hookgate_effects::repository::GitError;
use hookgate_effects::{Destination, Effect, Outgoing};
use hookgate_mask::{Grade, MAX_FILE, Masker, SecretFile, Value};

use crate::policy::{ListedBy, Policy};

/// How much of each ordinary file is searched for secrets.
const MAX_SEARCHED_BYTES: u64 = 16 << 20;
/// How much text is searched for one call.
const MAX_TOTAL_BYTES: usize = 512 << 20;
/// How much of a file tells that it is not text. Git looks at as much.
const BINARY_TEST_BYTES: usize = 8000;
/// How a file starts that git-crypt has encrypted.
const GIT_CRYPT_HEADER: &[u8] = b"\0GITCRYPT";

/// Whether `version`, of a file that a rule lists, is sure to bring no secret into git.
pub(super) fn is_harmless(version: &Outgoing, listed: ListedBy, policy: &Policy) -> bool {
    // Somebody's own rule may keep a file private for what no grade knows.
    if listed == ListedBy::OtherRule && version.is_new {
        return false;
    }
    let is_pushed = matches!(version.destination, Destination::Remote(_));
    let is_encrypted = || !is_pushed && matches!(version.is_encrypted_by_git(), Ok(true));
    matches!(brings_secret(version, policy), Ok(false)) || is_encrypted()
}

fn brings_secret(version: &Outgoing, policy: &Policy) -> Result<bool, GitError> {
    if version.is_partly_unknown() {
        return Ok(true);
    }
    let mut bytes = Vec::new();
    Outgoing::read_each(&[version], MAX_FILE + 1, |_, content| {
        bytes = content.to_vec();
        Ok(())
    })?;
    if bytes.starts_with(GIT_CRYPT_HEADER) {
        return Ok(false);
    }
    let file = SecretFile::parse(version.file.real.as_path(), &bytes);
    let is_opaque = file.values().is_empty() && file.grade() == Grade::Secret;
    if is_opaque || bytes.len() as u64 > MAX_FILE {
        return Ok(true);
    }
    let is_secret =
        |value: &&Value| value.grade() == Grade::Secret && !policy.is_exempt(value.name());
    let (words, others): (Vec<&Value>, Vec<&Value>) =
        file.values().iter().filter(is_secret).partition(|value| value.is_word_like());
    // A word that the project's other files hold is only a weak value.
    let mut texts = version.in_no_other_file(&Vec::from_iter(words.iter().map(|it| it.text())))?;
    texts.extend(others.iter().map(|value| value.text()));
    // A line can be read in several ways, of which git can hold only the one that is written.
    let written = String::from_utf8_lossy(&bytes);
    let is_written = |text: &&str| text.lines().all(|line| written.contains(line));
    if texts.iter().any(is_written) {
        texts.retain(is_written);
    }
    Ok(!version.not_yet_in_git(&texts)?.is_empty())
}

pub(super) fn advice_for_secret_file(version: &Outgoing) -> &'static str {
    match version.destination {
        Destination::Index | Destination::Commit => {
            "Keep it out of git: add it to .gitignore, and if git has it already, run \
             `git rm --cached` on it. A template without the values, such as .env.example, may be \
             committed."
        }
        Destination::Remote(_) | Destination::RemoteMessage(_) => {
            "No remote has it yet. Take it out of every unpushed commit, for instance with \
             `git reset --soft`, `git rm --cached` and a new commit, and add it to .gitignore. A \
             later commit that deletes it is not enough. Then push, in a call of its own."
        }
    }
}

/// A question about a call whose `effects` would put a secret into git in a file that is no secret
/// file, or in a commit's message. It also asks if that cannot be told.
pub(crate) fn question_about_git(
    effects: &[Effect],
    masker: &Masker,
    policy: &Policy,
) -> Option<String> {
    let mut versions = Vec::new();
    for effect in effects {
        if let Effect::IntoGit(version) = effect {
            versions.push(version);
        }
    }
    if versions.is_empty() {
        return None;
    }
    let project = policy.places().project();
    match first_new_secret(&versions, masker, policy) {
        Ok(None) => None,
        Ok(Some((version, secret))) => Some(format!(
            "this call would {}, which holds {secret}.\n{}",
            version.describe(project),
            advice_for_other_file(version)
        )),
        Err(error) => Some(format!(
            "what this call would put into git could not be searched for secrets: {}.\n\
             Stage, commit or push less at a time, or ask the user to.",
            cause(&error)
        )),
    }
}

/// The first of `versions` with a secret that git does not have, and words for that secret.
fn first_new_secret<'v>(
    versions: &[&'v Outgoing],
    masker: &Masker,
    policy: &Policy,
) -> Result<Option<(&'v Outgoing, String)>, GitError> {
    // Each text counts where it is first seen, so that git is asked about it once.
    let mut seen = BTreeSet::new();
    let mut suspects = Vec::new();
    let mut total_bytes = 0;
    Outgoing::read_each(versions, MAX_SEARCHED_BYTES, |version, bytes| {
        let Some(text) = as_text(bytes) else { return Ok(()) };
        total_bytes += bytes.len();
        if total_bytes > MAX_TOTAL_BYTES {
            return Err(io::Error::other(format!("it is over {} MiB", MAX_TOTAL_BYTES >> 20)));
        }
        let mut found = masker.find_secrets(&text).peekable();
        // Secret files are judged by the rule that lists them.
        if found.peek().is_none() || policy.is_secret(version.file.real.as_path()) {
            return Ok(());
        }
        let is_pushed = !matches!(version.destination, Destination::Index | Destination::Commit);
        let mut secrets = BTreeMap::new();
        for found in found {
            if seen.insert((found.secret.to_owned(), is_pushed)) {
                let origin = found.origin.map(|it| format!(" from `{it}`")).unwrap_or_default();
                let words = format!("the secret `{}`{origin}", found.name);
                secrets.insert(found.secret.to_owned(), words);
            }
        }
        if !secrets.is_empty() {
            suspects.push((version, secrets));
        }
        Ok(())
    })?;
    for (version, secrets) in suspects {
        let texts = Vec::from_iter(secrets.keys().map(String::as_str));
        if let Some(text) = version.not_yet_in_git(&texts)?.first()
            && !version.is_encrypted_by_git()?
        {
            return Ok(Some((version, secrets[*text].clone())));
        }
    }
    Ok(None)
}

/// `None` for a binary file. Text in UTF-16 is known by its byte-order mark.
fn as_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let has_mark = encoding_rs::Encoding::for_bom(bytes).is_some();
    if !has_mark && bytes[..bytes.len().min(BINARY_TEST_BYTES)].contains(&0) {
        return None;
    }
    Some(encoding_rs::UTF_8.decode(bytes).0)
}

fn advice_for_other_file(version: &Outgoing) -> &'static str {
    match version.destination {
        Destination::Index | Destination::Commit => {
            "Have the file refer to the value by a variable's name, or leave the file out."
        }
        Destination::Remote(_) | Destination::RemoteMessage(_) => {
            "Take the value out of every unpushed commit: a later commit that deletes it is not \
             enough. Then push, in a call of its own."
        }
    }
}

/// An error of input or output is here one of reading a file, and not of starting git.
fn cause(error: &GitError) -> String {
    match error {
        GitError::Io(error) => error.to_string(),
        other => other.to_string(),
    }
}
