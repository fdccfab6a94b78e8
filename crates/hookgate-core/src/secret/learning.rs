//! How values get from their sources into the masker: read, graded, added, and remembered.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{panic, thread};

use hookgate_effects::repository::Repository;
use hookgate_mask::{Digest, ENVIRONMENT, Grade, Masker, SecretFile, Value};

use super::cache::Cache;
use super::memory::Memory;
use super::source::{Change, SecretSource, SourceKind};
use super::{ScanDepth, Secrets, SecretsError, diff, history, mark_exempt};
use crate::store::{SessionState, StateError};

/// So many files are worth a thread.
const FILES_PER_THREAD: usize = 128;
const MAX_THREADS: usize = 4;

impl Secrets {
    /// Searches for secret files with this much `care`, and reads those that are new or changed.
    pub(crate) fn refresh(&mut self, care: ScanDepth) -> Result<&Masker, SecretsError> {
        let (files, mut result) = self.search.files(care);
        let known = self.sources.len();
        self.sources.retain(|path, _| files.contains_key(path));
        self.is_remembered &= self.sources.len() == known;

        let files = Vec::from_iter(files);
        let changes = in_parallel(&files, |(file, kind)| {
            SecretSource::check(file.as_ref(), *kind, self.sources.get(file))
        });
        // One bad file must not keep the others' values from the trail's masker.
        for ((file, _), change) in files.into_iter().zip(changes) {
            match change {
                Ok(change) => self.apply(file, change),
                Err(error) => result = result.and(Err(SecretsError::File(error))),
            }
        }
        self.demote_committed_values();
        result = result.and(self.remember());
        self.is_complete = result.is_ok();
        result.map(|()| &self.masker)
    }

    fn apply(&mut self, file: OsString, change: Change) {
        match change {
            Change::None => {}
            Change::Gone => self.is_remembered &= self.sources.remove(&file).is_none(),
            Change::Read(mut source) => {
                self.learn(&self.origin(file.as_ref()), &mut source.values);
                self.sources.insert(file, source);
                self.is_remembered = false;
            }
        }
    }

    /// Adds `values` to the masker, and drops those that are a part of the workspace's own path.
    pub(super) fn learn(&mut self, origin: &str, values: &mut Vec<Value>) {
        mark_exempt(values, &self.policy);
        values
            .retain(|value| self.masker.add_value(origin, value) || value.grade() < Grade::Secret);
    }

    /// Lowers the grade of the values that the repository holds, in the masker too.
    fn demote_committed_values(&mut self) {
        let in_files = self
            .sources
            .iter_mut()
            .map(|(file, source)| (Some(Path::new(file)), source.values.as_mut_slice()));
        let mut lists: Vec<_> = in_files.chain([(None, self.variables.as_mut_slice())]).collect();
        let demoted = self.committed.mark(&mut lists);
        if demoted.is_empty() {
            return;
        }
        for text in &demoted {
            self.masker.remove_value(text);
        }
        let in_files =
            self.sources.iter().map(|(file, it)| (self.origin(file.as_ref()), &it.values));
        let lists: Vec<_> = in_files.chain([(ENVIRONMENT.into(), &self.variables)]).collect();
        for (origin, values) in lists {
            for value in values.iter().filter(|value| demoted.contains(value.text())) {
                self.masker.add_value(&origin, value);
            }
        }
        self.is_remembered = false;
    }

    /// Learns the values of the secret files that `output` shows as a diff.
    pub(super) fn learn_from_diffs(&mut self, output: &[u8]) {
        let sections = diff::sections(output).filter(|section| self.is_secret(&section.path));
        let read = |section: diff::Section| {
            let values = SecretFile::parse(&section.path, section.content().0.as_bytes());
            (section.path, values.into_values())
        };
        let mut files: Vec<_> = sections.map(read).collect();
        self.grade_former_values(&mut files);
        for (file, mut values) in files {
            self.learn(&self.origin(&file), &mut values);
        }
    }

    /// Remembers the values that secret files had in the latest commits, for a command that may
    /// show them without a diff's header, as `git log -p | grep` does.
    pub(crate) fn remember_history(&mut self) -> Result<(), StateError> {
        let Some(repository) = Repository::holding(self.places.project(), self.places.home())
        else {
            return Ok(());
        };
        // If git cannot read its history here, the command cannot show it either.
        let Ok(commits) = history::latest_commits(&repository) else { return Ok(()) };
        let state = SessionState::shared(&self.places);
        // Commits count as searched only for the memory that has their values.
        let cache = Cache::new(repository.root(), "history", &self.policy, &self.places);
        let (salt, mut searched): (u64, BTreeSet<String>) = cache.load();
        if salt != Memory::stored_salt(&state)? {
            searched.clear();
        }
        if commits.is_subset(&searched) {
            return Ok(());
        }
        let new = commits.difference(&searched);
        let Ok(mut files) = history::values_in(&repository, new, &self.policy) else {
            return Ok(());
        };
        self.grade_former_values(&mut files);
        let salt = Memory::add(&state, |salt| {
            let digests = files.iter().flat_map(|(file, values)| {
                digests(salt, self.origin(file), values.iter().filter(|value| is_secret(value)))
            });
            digests.collect()
        })?;
        self.is_remembered = false;
        cache.save(&(salt, commits));
        Ok(())
    }

    fn grade_former_values(&mut self, files: &mut [(PathBuf, Vec<Value>)]) {
        let mut lists = Vec::new();
        for (_, values) in files {
            mark_exempt(values, &self.policy);
            lists.push((None, values.as_mut_slice()));
        }
        self.committed.mark(&mut lists);
    }

    /// Notes the values that there are now, and masks those that there were before.
    fn remember(&mut self) -> Result<(), SecretsError> {
        if self.is_remembered {
            return Ok(());
        }
        let present = |salt| {
            let (mut secrets, mut others) = (BTreeSet::new(), Vec::new());
            for (file, source) in self.secret_files() {
                let origin = self.origin(file.as_ref());
                let values = source.values.iter();
                secrets.extend(digests(salt, origin, values.clone().filter(|it| is_secret(it))));
                others.extend(digests(salt, String::new(), values.filter(|it| !is_secret(it))));
            }
            (secrets, others)
        };
        let memory = Memory::update(&SessionState::shared(&self.places), self.summary(), present);
        let Memory { salt, mut gone, .. } =
            memory.map_err(|error| SecretsError::Memory(error.to_string()))?;

        // The policy may have changed since a value was remembered.
        let mut origins: BTreeSet<String> = gone.iter().map(|it| it.origin().to_owned()).collect();
        origins.retain(|origin| self.is_secret(origin.as_ref()));
        gone.retain(|it| origins.contains(it.origin()) && !self.policy.is_exempt(it.name()));
        self.former_names = gone.iter().map(|it| (it.origin().into(), it.name().into())).collect();
        self.masker.set_digests(salt, &gone);
        self.is_remembered = true;
        Ok(())
    }

    pub(crate) fn secret_file_paths(&self) -> Vec<PathBuf> {
        self.secret_files().map(|(file, _)| file.into()).collect()
    }

    fn secret_files(&self) -> impl Iterator<Item = (&OsString, &SecretSource)> {
        self.sources.iter().filter(|(_, source)| source.kind == SourceKind::SecretFile)
    }

    /// A number that changes with the secret files and their grades. `None` if one has only just
    /// changed, so that its next change might not show.
    fn summary(&self) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        for (_, source) in self.secret_files() {
            source.stamp?.hash(&mut hasher);
            source.values.iter().for_each(|value| value.grade().hash(&mut hasher));
        }
        Some(hasher.finish())
    }
}

fn is_secret(value: &Value) -> bool {
    value.grade() == Grade::Secret
}

fn digests<'a>(
    salt: u64,
    origin: String,
    values: impl Iterator<Item = &'a Value>,
) -> impl Iterator<Item = Digest> {
    values.flat_map(move |value| Digest::of_each_form(salt, &origin, value))
}

/// What `check` gives for each of `files`, in order. Each hook of a monorepo reads hundreds.
fn in_parallel<T: Sync, R: Send>(files: &[T], check: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let check_all = |share: &[T]| Vec::from_iter(share.iter().map(&check));
    let mut shares = files.chunks(FILES_PER_THREAD.max(files.len().div_ceil(MAX_THREADS)));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let start =
            |share| (share, thread::Builder::new().spawn_scoped(scope, move || check_all(share)));
        let others = Vec::from_iter(shares.map(start));
        let rest = others.into_iter().flat_map(|(share, thread)| match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)),
            Err(_) => check_all(share),
        });
        check_all(own).into_iter().chain(rest).collect()
    })
}
