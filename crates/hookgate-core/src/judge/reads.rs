//! A read of a secret file is judged by what it would print.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use hookgate_effects::repository::is_settings_file;
use hookgate_effects::{Excerpt, GitVersions};
use hookgate_mask::{Grade, MAX_FILE, SecretFile, read_regular_file};

use crate::policy::{ListedBy, Policy};
use crate::secret;

/// How much of a file a refusal carries.
const MAX_VIEW_BYTES: usize = 8 << 10;

/// Whether the `excerpt` of the secret `file` is sure to have no secret or weak value in it.
pub(super) fn is_harmless(
    file: &Path,
    excerpt: &Excerpt,
    listed: ListedBy,
    policy: &Policy,
) -> bool {
    // Under somebody's own rule, only settings that are picked out of a `.env` file may be shown.
    if listed == ListedBy::OtherRule && (excerpt.is_whole() || !is_settings_file(file)) {
        return false;
    }
    match excerpt.from_git() {
        Some(versions) => git_has_no_secret(file, versions).unwrap_or(false),
        None => prints_no_secret(file, excerpt, policy).unwrap_or(false),
    }
}

/// `None` if that cannot be told, as for a file that does not exist yet.
fn prints_no_secret(path: &Path, excerpt: &Excerpt, policy: &Policy) -> Option<bool> {
    let written = excerpt.written_texts()?;
    for text in &written {
        let mut file = SecretFile::parse(path, text.as_bytes());
        secret::grade_in_workspace(&mut file, path, policy, policy.places());
        if !shows_only_settings(path, &file, &excerpt.of(path, text)?) {
            return Some(false);
        }
    }
    if !written.is_empty() && !path.exists() {
        return Some(true);
    }
    if path.metadata().ok()?.len() > MAX_FILE {
        return None;
    }
    let bytes = read_regular_file(path).ok()??;
    let printed = excerpt.of(path, &String::from_utf8_lossy(&bytes))?;
    if printed.is_empty() {
        return Some(true);
    }
    // The policy and the repository can only lower a grade, and asking them may take git.
    let is_safe = |file: &SecretFile| shows_only_settings(path, file, &printed);
    Some(
        is_safe(&SecretFile::parse(path, &bytes))
            || is_safe(&secret::read_file(path, policy, policy.places()).ok()?),
    )
}

fn shows_only_settings(path: &Path, file: &SecretFile, printed: &str) -> bool {
    // In a piece of UTF-16, a value might not be recognised.
    if printed.contains('\0') {
        return file.grade() == Grade::Setting && is_settings_file(path);
    }
    if file.would_reveal(printed) {
        return false;
    }
    if is_settings_file(path) {
        return true;
    }
    // A file of another format may hold a secret that was not read as a value. So each printed line
    // must be one that the view, which shows only what is plainly a setting, leaves as it is.
    let view = file.with_values_hidden();
    let shown: BTreeSet<&str> = view.lines().filter(|line| is_line_of_settings(line)).collect();
    printed.trim_start_matches('\u{feff}').lines().all(|line| shown.contains(line))
}

/// Whether `line` is a name with a value, a comment, a heading or punctuation. Any other line, such
/// as one of a key or a passphrase, may be a secret as a whole.
fn is_line_of_settings(line: &str) -> bool {
    let line = line.trim();
    let is_name = |name: &str| {
        let name = name.trim_start_matches("export ").trim_start_matches("- ").trim_end();
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.@/\"'".contains(c))
    };
    line.split_once(['=', ':']).is_some_and(|(name, _)| is_name(name))
        || line.starts_with(['#', ';'])
        || (line.starts_with('[') && line.ends_with(']') && !line.contains(','))
        || !line.contains(char::is_alphanumeric)
}

/// Whether none of the `versions` of the file holds a secret. That is so if git has none at all.
fn git_has_no_secret(path: &Path, versions: &GitVersions) -> Option<bool> {
    let repository = &versions.repository;
    let is_plain = |bytes: &[u8]| {
        let file = SecretFile::parse(path, bytes);
        shows_only_settings(path, &file, &String::from_utf8_lossy(bytes))
    };
    let contents = repository.contents_of(path, versions.with_history).ok()??;
    let (mut is_tracked, mut all_plain) = (false, true);
    let read = repository.read_objects(&contents, |_, size, content| {
        let mut bytes = Vec::new();
        content.take(MAX_FILE).read_to_end(&mut bytes)?;
        is_tracked = true;
        all_plain &= size <= MAX_FILE && is_plain(&bytes);
        Ok(())
    });
    read.ok()?;
    if is_tracked && all_plain && path.exists() {
        return Some(is_plain(&read_regular_file(path).ok()??));
    }
    Some(all_plain)
}

/// The file with its values hidden, which is usually all that the model wanted.
pub(super) fn advice(path: &Path, policy: &Policy) -> Option<String> {
    if !path.exists() {
        return Some("There is no such file now.".into());
    }
    let view = secret::read_file(path, policy, policy.places()).ok()?.with_values_hidden();
    let is_shown = |line: &str| is_settings_file(path) || is_line_of_settings(line);
    if !view.lines().any(|line| is_shown(line) && line.contains(['=', ':'])) {
        return None;
    }
    let mut advice = "Programs may load it. Lines with only settings may be read, as with \
        `grep '^NAME='`, and `sed -i` may edit it. Here it is with its values hidden:\n"
        .to_owned();
    let mut lines = view.lines();
    let mut bytes_left = MAX_VIEW_BYTES;
    while let Some(line) = lines.next() {
        let line = if is_shown(line) { line } else { "[hidden]" };
        let Some(rest) = bytes_left.checked_sub(line.len() + 1) else {
            advice += &format!("\n[and {} more lines]", lines.count() + 1);
            break;
        };
        bytes_left = rest;
        // A terminal may show this, and must not take any of it for a command.
        advice += "\n";
        advice += &line.replace(|c: char| c.is_control() && c != '\t', "?");
    }
    Some(advice)
}
