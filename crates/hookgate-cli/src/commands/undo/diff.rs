//! `hookgate undo --diff`: what an undo would change, with secrets masked.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use hookgate::{Places, Secrets};
use hookgate_core::policy::Policy;
use hookgate_core::undo::{Store, Survey};
use hookgate_mask::{Masker, SecretFile};
use similar::TextDiff;

use super::{name, restore};
use crate::ui::output;
use crate::ui::terminal::{plain, plain_lines};

/// Of a larger file, only the name is shown.
const MAX_FILE: u64 = 1 << 20;
/// After this long, a diff is given that is right but not the shortest.
const MAX_DIFFING: Duration = Duration::from_secs(2);

pub(super) fn run(store: &Store, survey: &Survey, places: &Places) -> anyhow::Result<ExitCode> {
    // The call that is looked at may have wrecked the policy too.
    let policy = Policy::discover(places, None).unwrap_or_else(|_| Policy::starter(places));
    let mut masker = Secrets::new(&policy, places).masker()?.clone();
    let mut versions = Vec::new();
    let failures = store.read_old_versions(survey, |path, content| {
        versions.push((path.to_owned(), read_start(content)?));
        Ok(())
    });
    versions.sort();
    // The values that a secret file has lost are no longer on the disk, and may be in other files.
    for (path, content) in versions.iter().filter(|(path, _)| policy.is_secret(path)) {
        SecretFile::parse(path, content)
            .values()
            .iter()
            .for_each(|value| _ = masker.add_value("undo", value));
    }
    for (file, cause) in &failures {
        output::note(&format!("cannot read the copy of {}: {cause}", name(file, places)));
    }
    output::finding(!failures.is_empty() || restore::is_incomplete(survey), |out| {
        for (path, old) in &versions {
            let shown = Shown {
                path,
                name: name(path, places),
                is_secret: policy.is_secret(path),
                masker: &masker,
            };
            writeln!(out, "{}", plain_lines(shown.diff(old).trim_end()))?;
        }
        for path in survey
            .changed
            .iter()
            .filter(|path| versions.binary_search_by(|(it, _)| it.cmp(path)).is_err())
        {
            writeln!(out, "would restore {}", name(path, places))?;
        }
        for subject in &survey.history {
            writeln!(out, "would restore {}", plain(subject))?;
        }
        restore::write_leftovers(out, survey, places)?;
        if survey.changed.is_empty() && survey.history.is_empty() {
            writeln!(out, "An undo would change nothing.")?;
        }
        Ok(())
    })
}

/// One byte more than is shown, so that a larger file can be told.
fn read_start(content: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    content.take(MAX_FILE + 1).read_to_end(&mut start)?;
    Ok(start)
}

struct Shown<'a> {
    path: &'a Path,
    name: String,
    is_secret: bool,
    masker: &'a Masker,
}

impl Shown<'_> {
    /// From the file as it is now to `old`.
    fn diff(&self, old: &[u8]) -> String {
        let now = self.current();
        let texts = self.text(now.as_deref().unwrap_or_default()).zip(self.text(old));
        let Some((now_text, old_text)) = texts else {
            return format!("would restore {} (binary or large)", self.name);
        };
        if now_text == old_text {
            let what = match &now {
                None => "empty",
                Some(now) if now == old => "its mode",
                Some(_) => "only hidden values differ",
            };
            return format!("would restore {} ({what})", self.name);
        }
        let from = if now.is_some() { format!("{} (now)", self.name) } else { "/dev/null".into() };
        let diff = TextDiff::configure().timeout(MAX_DIFFING).diff_lines(&now_text, &old_text);
        diff.unified_diff().header(&from, &format!("{} (after the undo)", self.name)).to_string()
    }

    /// `None` if there is nothing to compare with. A link's content is its target.
    fn current(&self) -> Option<Vec<u8>> {
        let found = self.path.symlink_metadata().ok()?;
        if found.is_symlink() {
            return Some(fs::read_link(self.path).ok()?.into_os_string().into_encoded_bytes());
        }
        if found.is_file() { File::open(self.path).and_then(read_start).ok() } else { None }
    }

    /// Each side is masked whole, since a diff could cut a key in two.
    fn text(&self, content: &[u8]) -> Option<String> {
        if content.len() as u64 > MAX_FILE || content.contains(&0) {
            return None;
        }
        let text = if self.is_secret && !content.is_empty() {
            SecretFile::parse(self.path, content).with_values_hidden()
        } else {
            String::from_utf8_lossy(content).into_owned()
        };
        Some(self.masker.mask(&text).text().to_owned())
    }
}
