//! Which values the repository holds too, so that they are no secret from its readers.
//!
//! With `POSTGRES_PASSWORD=storefront` in `.env` and a package called `storefront` in the code,
//! masking that word would garble every import. So the last commit is searched for each value whose
//! grade depends on it. Uncommitted text does not count: a script that copies a password into a
//! tracked file must not unmask it.
//!
//! A search runs git, so its result is cached. It is repeated for a new value, and after a commit
//! for the files that changed. Any failure leaves a value a secret.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io::{self, BufRead};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, iter};

use hookgate_effects::repository::Repository;
use hookgate_mask::{Masker, SecretFile, Value};
use memchr::memmem;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::cache::Cache;
use crate::Places;
use crate::policy::Policy;
use crate::stamp::Stamp;

/// How long one search may take. What it has found by then counts.
const SEARCH_TIME: Duration = Duration::from_secs(3);

/// The most values that are searched for in one repository at a time.
const MAX_SEARCHED: usize = 256;

/// After commits that changed more files than this, all files are searched again.
const MAX_CHANGED_FILES: usize = 1_000;

/// The most entries of a directory that are looked through for a template.
const MAX_ENTRIES: usize = 5_000;

/// One of these files in a git directory changes whenever `HEAD` comes to name another commit.
const HEAD_FILES: [&str; 4] = ["HEAD", "logs/HEAD", "COMMIT_EDITMSG", "reftable/tables.list"];

/// What is known of one repository. It is cached, and so must not give a secret away.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Searches {
    /// The [`HEAD_FILES`] as they were when `commit` was looked up.
    head_files: Vec<Option<Stamp>>,
    commit: Option<String>,
    /// The digests of the values that the repository holds, which anyone can read there.
    found: BTreeSet<[u8; 32]>,
    /// Two bytes of the digest of each value that it does not hold: too few to tell which that is.
    not_found: BTreeSet<[u8; 2]>,
}

pub(super) struct Committed {
    policy: Policy,
    places: Places,
    repositories: BTreeMap<PathBuf, Searches>,
    /// The values in the templates of each directory that has been looked through.
    templates: BTreeMap<PathBuf, BTreeSet<String>>,
}

impl Committed {
    pub(super) fn new(policy: &Policy, places: &Places) -> Self {
        Self {
            policy: policy.clone(),
            places: places.clone(),
            repositories: BTreeMap::new(),
            templates: BTreeMap::new(),
        }
    }

    /// Lowers the grade of each value that a repository or a template holds, and returns their
    /// texts. Each list of values comes with its file, or with `None` if it has none.
    pub(super) fn mark(&mut self, files: &mut [(Option<&Path>, &mut [Value])]) -> BTreeSet<String> {
        let mut wanted = BTreeMap::<PathBuf, (Repository, BTreeMap<String, bool>)>::new();
        let mut held = BTreeSet::new();
        for (file, values) in files.iter() {
            let candidates: Vec<_> = values.iter().filter(|it| depends_on_repository(it)).collect();
            if candidates.is_empty() {
                continue;
            }
            for place in iter::once(self.places.project()).chain(*file) {
                if let Some(repository) = Repository::holding(place, self.places.home()) {
                    let texts = candidates.iter().map(|it| (it.text().into(), it.is_word_like()));
                    let entry = wanted.entry(repository.root().into());
                    entry.or_insert((repository, BTreeMap::new())).1.extend(texts);
                }
            }
            if let Some(directory) = file.and_then(Path::parent) {
                let shown = self.templates.entry(directory.into());
                let shown = shown.or_insert_with(|| in_templates(directory, &self.policy));
                let words = candidates.iter().filter(|it| it.is_word_like()).map(|it| it.text());
                held.extend(words.filter(|word| shown.contains(*word)).map(str::to_owned));
            }
        }
        for (repository, texts) in wanted.into_values() {
            held.extend(self.held_by(&repository, &texts));
        }
        for value in files.iter_mut().flat_map(|(_, values)| values.iter_mut()) {
            if held.contains(value.text()) {
                value.mark_committed();
            }
        }
        held
    }

    /// Those of `texts` that `repository` holds. Each comes with whether it is like a word.
    fn held_by(&mut self, repository: &Repository, texts: &BTreeMap<String, bool>) -> Vec<String> {
        let cache = || Cache::new(repository.root(), "committed", &self.policy, &self.places);
        let searches =
            self.repositories.entry(repository.root().into()).or_insert_with(|| cache().load());
        let before = searches.clone();
        searches.update(&Search { repository, policy: &self.policy, texts });
        if *searches != before {
            cache().save(searches);
        }
        texts.keys().filter(|text| searches.found.contains(&digest(text))).cloned().collect()
    }
}

/// The values in the templates of `directory`, such as `.env.example`. They are meant to be shared,
/// and so count before they are committed.
fn in_templates(directory: &Path, policy: &Policy) -> BTreeSet<String> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten().take(MAX_ENTRIES);
    let paths = entries.map(|entry| entry.path());
    let templates = paths.filter(|path| policy.is_template_of_secret_file(path));
    // A template that cannot be read leaves its values secret.
    let values =
        templates.flat_map(|path| SecretFile::read(&path)).flat_map(SecretFile::into_values);
    values.map(|value| value.text().to_owned()).collect()
}

fn depends_on_repository(value: &Value) -> bool {
    // Git takes one line for one pattern.
    value.grade_if_committed().is_some() && !value.text().contains(['\n', '\r', '\0'])
}

impl Searches {
    /// Brings what is known of the texts of `search` up to the repository's last commit.
    fn update(&mut self, search: &Search<'_>) {
        let open = search.texts.keys().filter(|text| !self.found.contains(&digest(text)));
        let open: Vec<&str> = open.map(String::as_str).take(MAX_SEARCHED).collect();
        if open.is_empty() {
            return;
        }
        let (searched, mut new): (Vec<_>, Vec<_>) =
            open.into_iter().partition(|text| self.not_found.contains(&tag(text)));
        let former_commit = self.commit.clone();
        self.follow_head(search.repository);
        let Some(commit) = self.commit.clone() else { return };
        if former_commit.as_ref() != Some(&commit) {
            self.not_found.clear();
            match former_commit.and_then(|former| search.changed_files(&former, &commit)) {
                Some(files) if files.is_empty() => self.note(&searched, &[]),
                Some(files) => self.note(&searched, &search.run(&commit, &files, &searched)),
                None => new.extend(searched),
            }
        }
        self.note(&new, &search.run(&commit, &[], &new));
    }

    fn follow_head(&mut self, repository: &Repository) {
        let stamp = |name| rustix::fs::stat(repository.git_dir().join(name)).ok();
        let head_files = HEAD_FILES.map(|name| stamp(name).as_ref().map(Stamp::of));
        if self.head_files != head_files {
            self.head_files = head_files.into();
            // Without a commit, or without git, nothing is committed.
            self.commit = repository.resolve("HEAD").unwrap_or_default();
        }
    }

    fn note(&mut self, searched: &[&str], found: &[&str]) {
        for text in searched {
            if found.contains(text) {
                self.found.insert(digest(text));
            } else {
                self.not_found.insert(tag(text));
            }
        }
    }
}

struct Search<'a> {
    repository: &'a Repository,
    policy: &'a Policy,
    /// Each with whether it is like a word.
    texts: &'a BTreeMap<String, bool>,
}

impl Search<'_> {
    /// The files that differ between two commits, as pathspecs, unless there are too many.
    fn changed_files(&self, former: &str, commit: &str) -> Option<Vec<Vec<u8>>> {
        let diff =
            self.repository.git("diff-tree").args(["-r", "-z", "--name-only", former, commit]);
        let names = diff.timeout(SEARCH_TIME).output().ok()?;
        let names = names.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        let files: Vec<_> = names.map(|name| [b":(top,literal)", name].concat()).collect();
        (files.len() <= MAX_CHANGED_FILES).then_some(files)
    }

    /// Those of `texts` that stand as whole words in `files` at `commit`. No files means all.
    fn run<'t>(&self, commit: &str, files: &[Vec<u8>], texts: &[&'t str]) -> Vec<&'t str> {
        let mut found = Vec::new();
        if texts.is_empty() {
            return found;
        }
        // The values go through a pipe, since any process can read another's arguments.
        let patterns = texts.join("\n");
        let options =
            ["--no-color", "--no-line-number", "--no-column", "-I", "-F", "-w", "-z", "-f", "-"];
        let grep = self.repository.git("grep").args(options).args([commit, "--"]);
        let grep = grep.args(files.iter().map(|file| OsStr::from_bytes(file)));
        // Git also fails if nothing matches, if it is too slow, and if it is not read to the end.
        _ = grep.input(patterns.as_bytes()).timeout(SEARCH_TIME).stream(|output| {
            let (mut name, mut line) = (Vec::new(), Vec::new());
            while found.len() < texts.len() {
                if !read_match(output, &mut name, &mut line)? {
                    return Ok(());
                }
                let file = OsStr::from_bytes(name.get(commit.len() + 1..).unwrap_or_default());
                for text in texts {
                    if !found.contains(text) && self.is_held(text, Path::new(file), &line) {
                        found.push(*text);
                    }
                }
            }
            Err(io::Error::other("all values are found"))
        });
        found
    }

    /// Whether `line` of `file` shows that `text` is no secret.
    fn is_held(&self, text: &str, file: &Path, line: &[u8]) -> bool {
        let in_word = |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric());
        let is_whole_word =
            |at: usize| !in_word(line[..at].last()) && !in_word(line.get(at + text.len()));
        if !memmem::find_iter(line, text).any(is_whole_word) {
            return false;
        }
        // A generated value that was committed as a secret was committed by mistake.
        let is_committed_as_secret = || {
            let line = String::from_utf8_lossy(line);
            self.policy.is_secret(&self.repository.root().join(file))
                || Masker::new().find(&line).any(|found| found.secret.contains(text))
        };
        self.texts.get(text) == Some(&true) || !is_committed_as_secret()
    }
}

/// Reads `COMMIT:FILE`, a zero byte and a line. Returns whether there was one.
fn read_match(
    output: &mut dyn BufRead,
    name: &mut Vec<u8>,
    line: &mut Vec<u8>,
) -> io::Result<bool> {
    name.clear();
    line.clear();
    output.read_until(0, name)?;
    name.pop();
    Ok(output.read_until(b'\n', line)? > 0)
}

fn digest(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}

fn tag(text: &str) -> [u8; 2] {
    let [first, second, ..] = digest(text);
    [first, second]
}
