//! Decides which of a call's changes the user would mind.
//!
//! That is unsaved work that was deleted, emptied, reverted or replaced, values that are gone from a
//! secret file, and history that is no longer reachable. An edit, as by a formatter, is no damage.
//! Nor is the loss of build output, of the agent's own work, or of what a person agreed to lose.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use hookgate_effects::repository::{Repository, is_settings_file};
use hookgate_mask::{Grade, SecretFile, Value};

use super::Watch;
use super::arrivals::Arrivals;
use crate::undo::entry::{Backup, Entry, Node, Role};
use crate::undo::git;
use crate::undo::point::{Blame, Cause, Change, Damage, Findings, Record};
use crate::undo::scan::Opener;
use crate::undo::snapshot::{PathSet, is_at_or_beneath};
use crate::undo::storage::{Chunks, Digest, OpenCall};
use crate::undo::stored_path::StoredPath;

/// After the loss of this many bytes, the store is cleaned up at once.
const LARGE_LOSS: u64 = 16 << 20;

/// A larger file is judged by its size alone.
const MAX_COMPARED_FILE: u64 = 1 << 20;
/// The most files of one call whose old and new text are compared.
const MAX_COMPARED_FILES: usize = 2_000;
/// A file counts as replaced if less than this share of its words is still in it.
const MIN_SURVIVING_PERCENT: usize = 20;

impl Watch<'_> {
    /// Marks the damage in the point of a call that has ended, and drops what no undo needs.
    pub(super) fn assess(&mut self, record: &mut Record, call: &OpenCall) {
        self.assess_history(record, call);
        if call.heading.cause == Cause::Undo {
            record.history_losses.values_mut().for_each(|loss| loss.is_damage = false);
            return;
        }
        let mut judge = Judge::new(self, call, &record.findings);
        let mut lost_bytes = 0;
        for (path, change) in &mut record.findings.changes {
            change.damage = judge.damage(path, change);
            if change.damage.is_some() {
                lost_bytes += change.before.as_ref().map_or(0, Entry::size);
            }
        }
        // What is lost now takes room from the files that are still there.
        if lost_bytes > LARGE_LOSS {
            self.ledger.last_cleanup = None;
        }
    }
}

pub(super) fn is_sessions_own(entry: &Entry, call: &OpenCall) -> bool {
    entry.author.is_some() && entry.author == call.session
}

struct Judge<'a> {
    watch: &'a Watch<'a>,
    call: &'a OpenCall,
    arrived: Arrivals,
    /// The histories of other version control systems that are gone.
    deleted_histories: PathSet,
    /// What each repository's newest commits and stashes hold, by its top directory.
    saved: BTreeMap<PathBuf, HashSet<Digest>>,
    /// Whether the last commit of a working tree is another than before.
    has_head_moved: bool,
    chunks: Option<Chunks>,
    opener: Opener,
    compared_files: usize,
}

impl<'a> Judge<'a> {
    fn new(watch: &'a Watch<'a>, call: &'a OpenCall, findings: &Findings) -> Self {
        let mut deleted_histories = findings.deleted_histories();
        deleted_histories.retain(|path| {
            let is_gits = |git_dir: &StoredPath| path.starts_with(git_dir);
            !findings.changes.contains_key(path.join("HEAD").as_os_str())
                && !findings.repositories.keys().any(is_gits)
        });
        let has_head_moved = findings.checkouts.values().any(|checkout| {
            checkout.after.as_ref().is_some_and(|after| after.head != checkout.before.head)
        });
        Self {
            watch,
            call,
            arrived: Arrivals::among(findings),
            deleted_histories,
            saved: BTreeMap::new(),
            has_head_moved,
            chunks: None,
            opener: Opener::default(),
            compared_files: 0,
        }
    }

    fn damage(&mut self, path: &StoredPath, change: &Change) -> Option<Damage> {
        let before = change.before.as_ref()?;
        if change.blame == Blame::Shared || before.is_in_git() || is_sessions_own(before, self.call)
        {
            return None;
        }
        let is_named = is_at_or_beneath(path, &self.call.named);
        let is_approved = is_named && self.call.is_loss_approved;
        let is_whole_directory =
            matches!(before.node, Node::Unlisted(_)) || self.deleted_histories.contains(path);
        if is_whole_directory && change.after.is_none() && !is_approved && !before.is_likely_output
        {
            return Some(Damage::Deleted);
        }
        let is_own_file = before.role != Role::History || git::is_configuration(path);
        if before.size() == 0
            || !is_own_file
            || self.arrived.has(before)
            || self.arrived.has_archive_of(path)
        {
            return None;
        }
        let absolute = self.watch.store.root.join(path);
        if before.role == Role::History {
            let is_lost_alone =
                change.after.is_none() && absolute.parent().is_some_and(Path::is_dir);
            let is_sample = path.extension() == Some("sample".as_ref());
            return if is_lost_alone && !is_sample && !is_approved {
                Some(Damage::Deleted)
            } else {
                None
            };
        }
        let after = change.after.as_ref().filter(|after| after.content().is_some());
        let damage = match after {
            // Agreeing to a command is not agreeing to lose keys by a slip in it.
            Some(after) if self.is_secret(path) && self.loses_secrets(&absolute, before, after) => {
                Damage::SecretsGone
            }
            _ if is_approved || before.is_likely_output => return None,
            None => Damage::Deleted,
            Some(after) if after.size() == 0 => Damage::Emptied,
            Some(after) if after.is_in_git() && self.is_reverted(&absolute, before, after) => {
                Damage::Reverted
            }
            Some(after) if !is_named && self.is_replaced(&absolute, before, after) => {
                Damage::Replaced
            }
            Some(_) => return None,
        };
        if self.is_saved_in_git(&absolute, before) { None } else { Some(damage) }
    }

    fn is_secret(&self, path: &StoredPath) -> bool {
        self.watch.ledger.secret_files.contains(path) || is_settings_file(path)
    }

    fn loses_secrets(&mut self, path: &Path, before: &Entry, after: &Entry) -> bool {
        let Some((old, new)) = self.texts(path, before, after) else { return false };
        let kept = SecretFile::parse(path, &new);
        let is_gone = |value: &Value| {
            let has_text = memchr::memmem::find(&new, value.text().as_bytes()).is_some()
                || kept.values().iter().any(|other| other.text() == value.text());
            // Giving a setting another value is an edit.
            let is_edited = value.grade() == Grade::Setting
                && kept
                    .values()
                    .iter()
                    .any(|other| other.name() == value.name() && !other.text().is_empty());
            !has_text && !is_edited
        };
        SecretFile::parse(path, &old).values().iter().any(is_gone)
    }

    /// The file is as committed now. That is harmless if it was formatted and then committed, or if
    /// only its layout differed.
    fn is_reverted(&mut self, path: &Path, before: &Entry, after: &Entry) -> bool {
        let Some((old, new)) = self.texts(path, before, after) else { return true };
        let kept: HashSet<_> = words(&new).collect();
        let has_lost_words = words(&old).any(|word| !kept.contains(word));
        if self.has_head_moved { has_lost_words } else { !words(&old).eq(words(&new)) }
    }

    fn is_replaced(&mut self, path: &Path, before: &Entry, after: &Entry) -> bool {
        let has_shrunk = after.size() * 100 < before.size() * MIN_SURVIVING_PERCENT as u64;
        // Programs rewrite ignored files all the time.
        if before.role == Role::Ignored {
            return has_shrunk;
        }
        let Some((old, new)) = self.texts(path, before, after) else { return has_shrunk };
        let kept: HashSet<_> = words(&new).collect();
        let old: HashSet<_> = words(&old).collect();
        old.intersection(&kept).count() * 100 < old.len() * MIN_SURVIVING_PERCENT
    }

    /// The old content from the store, and the new one from the disk.
    fn texts(&mut self, path: &Path, before: &Entry, after: &Entry) -> Option<(Vec<u8>, Vec<u8>)> {
        self.compared_files += 1;
        if before.size().max(after.size()) > MAX_COMPARED_FILE
            || self.compared_files > MAX_COMPARED_FILES
        {
            return None;
        }
        let Backup::Chunks(blob) = before.content()?.backup else { return None };
        if self.chunks.is_none() {
            self.chunks = Chunks::open(self.watch.store).ok();
        }
        let (mut old, mut new) = (Vec::new(), Vec::new());
        self.chunks.as_mut()?.reader(blob).ok()?.read_to_end(&mut old).ok()?;
        let file = self.opener.open(path).ok()?;
        file.take(MAX_COMPARED_FILE).read_to_end(&mut new).ok()?;
        Some((old, new))
    }

    /// Whether the call has committed or stashed the old content.
    fn is_saved_in_git(&mut self, path: &Path, before: &Entry) -> bool {
        let Some(digest) = before.digest() else { return false };
        let Some(repository) = Repository::holding(path, &self.watch.settings.home) else {
            return false;
        };
        let read = || git::recently_saved(&repository, self.call.since);
        self.saved.entry(repository.root().to_owned()).or_insert_with(read).contains(&digest)
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
}
