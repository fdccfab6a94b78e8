//! Which texts make up a policy, and who vouches for each.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ready_made::{self, ReadyMade};
use super::{PolicyError, STARTER, file, format};
use crate::Places;
use crate::places::{Granted, POLICY_FILE};

/// The most files in one policy, counting a file each time that it is included.
pub(super) const MAX_FILES: usize = 256;

/// Whose a rule is. Those with more say come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Authority {
    /// `/etc/hookgate/hookgate.toml`, whose rules nothing else loosens.
    Organisation,
    /// The user's own file.
    User,
    /// The file that `--policy` names.
    Named,
    /// A file that came with the repository.
    Project,
    /// hookgate's own rules, which lie beneath every policy.
    BuiltIn,
}

impl fmt::Display for Authority {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Organisation => "organisation",
            Self::User => "user",
            Self::Named => "--policy",
            Self::Project => "project",
            Self::BuiltIn => "built-in",
        })
    }
}

/// All that a [`Policy`](super::Policy) is made from, as it was at one moment: the texts, whether
/// the project is trusted, and the directories that were added to the workspace.
///
/// It can be stored and compared, so that a session can keep the policy that it began with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sources {
    /// The files that apply by their place, in order of authority.
    pub(super) tops: Vec<Top>,
    /// Those and all that they include, by path.
    pub(super) files: BTreeMap<String, File>,
    pub(super) is_trusted: bool,
    pub(super) granted: Granted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Top {
    pub(super) authority: Authority,
    pub(super) path: String,
    /// For a project's file below the root, its directory with a slash before each name.
    pub(super) subdirectory: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct File {
    pub(super) text: String,
    /// The path of each entry of `include`.
    pub(super) includes: Vec<String>,
}

impl Sources {
    /// Reads the organisation's file, the user's, and the project's or `named` in its place.
    ///
    /// # Errors
    ///
    /// If one of them, or one that it includes, cannot be read or is no policy file.
    pub fn read(places: &Places, named: Option<&Path>) -> Result<Self, PolicyError> {
        let mut sources = Self::of_organisation(places)?;
        sources.add_if_present(Authority::User, &places.user_policy(), "", places)?;
        match named {
            Some(path) => sources.add(Authority::Named, path, "", places)?,
            None => sources.add_project(places)?,
        }
        Ok(sources)
    }

    /// No file, so that the built-in rules alone apply.
    pub(super) fn none(places: &Places) -> Self {
        Self { granted: Granted::read(places), ..Self::default() }
    }

    pub(super) fn of_organisation(places: &Places) -> Result<Self, PolicyError> {
        let mut sources = Self::none(places);
        sources.add_if_present(
            Authority::Organisation,
            places.organisation_policy(),
            "",
            places,
        )?;
        Ok(sources)
    }

    /// The main worktree's file holds in each worktree, where it may not be committed. A worktree's
    /// own adds to it, and so does one between there and where the session started.
    fn add_project(&mut self, places: &Places) -> Result<(), PolicyError> {
        self.is_trusted = places.is_trusted();
        let (main, own) = (places.repository().join(POLICY_FILE), places.project_policy());
        self.add_if_present(Authority::Project, &main, "", places)?;
        if own != main && file::read(&own).ok() != file::read(&main).ok() {
            self.add_if_present(Authority::Project, &own, "", places)?;
        }
        let below =
            places.start().strip_prefix(places.project()).into_iter().flat_map(Path::ancestors);
        for directory in below.filter(|directory| *directory != Path::new("")) {
            let path = places.project().join(directory).join(POLICY_FILE);
            self.add_if_present(
                Authority::Project,
                &path,
                &format!("/{}", directory.display()),
                places,
            )?;
        }
        Ok(())
    }

    fn add_if_present(
        &mut self,
        authority: Authority,
        path: &Path,
        subdirectory: &str,
        places: &Places,
    ) -> Result<(), PolicyError> {
        if file::is_present(path) {
            self.add(authority, path, subdirectory, places)
        } else {
            Ok(())
        }
    }

    pub(super) fn add(
        &mut self,
        authority: Authority,
        path: &Path,
        subdirectory: &str,
        places: &Places,
    ) -> Result<(), PolicyError> {
        let unreadable = |cause| PolicyError::Unreadable { path: path.into(), cause };
        let text = file::read(path).map_err(unreadable)?;
        let path = self.store(&std::path::absolute(path).map_err(unreadable)?, text, places)?;
        self.tops.push(Top { authority, path, subdirectory: subdirectory.into() });
        Ok(())
    }

    /// Keeps the text of the file at `path` and of all that it includes, and gives its name.
    fn store(&mut self, path: &Path, text: String, places: &Places) -> Result<String, PolicyError> {
        let name = path.to_string_lossy().into_owned();
        if self.files.contains_key(&name) {
            return Ok(name);
        }
        let entries = format::includes(&text).map_err(|fault| fault.locate(&name, &text))?;
        let paths: Vec<_> =
            entries.iter().map(|entry| included(path, &entry.text, places)).collect();
        let includes = paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
        self.files.insert(name.clone(), File { text: text.clone(), includes });
        for (entry, path) in entries.iter().zip(paths) {
            if is_ready_made(&entry.text) {
                let message = |cause| format!("cannot include `{}`: {cause}", entry.text);
                let set = ReadyMade::text_of(&entry.text)
                    .map_err(|cause| entry.fault(message(cause)).locate(&name, &text))?;
                self.store(&path, set.into(), places)?;
                continue;
            }
            let cause = match file::read(&path) {
                _ if self.files.len() > MAX_FILES => {
                    format!("a policy has at most {MAX_FILES} files")
                }
                Err(cause) => cause.to_string(),
                // An error quotes its line, which must not be one of a secret file.
                Ok(text) if !text.lines().any(states_version) => "it has no `version = 1`".into(),
                Ok(text) => {
                    self.store(&path, text, places)?;
                    continue;
                }
            };
            let message = format!("cannot include `{}`: {cause}", path.display());
            return Err(entry.fault(message).locate(&name, &text));
        }
        Ok(name)
    }

    /// Adds a directory to the workspace.
    pub(crate) fn add_directory(&mut self, directory: &Path, places: &Places) {
        self.granted.add(&places.resolve(places.start(), directory), places);
    }

    /// The file that stands in the place of the project's.
    pub(crate) fn named(&self) -> Option<&Path> {
        self.tops.iter().find(|top| top.authority == Authority::Named).map(|top| top.path.as_ref())
    }

    /// The paths of the files, those that are included too.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let names = self.in_order().into_iter().map(|(name, _)| name);
        names.filter(|name| !is_ready_made(name)).map(Path::new)
    }

    /// Whether one of the files includes `set`.
    pub fn includes(&self, set: &ReadyMade) -> bool {
        self.files.contains_key(set.name)
    }

    /// These sources, with just those parts changed that differ between `before` and `after`: each
    /// file, the trust and the added directories.
    #[must_use]
    pub fn with_edits(&self, before: &Self, after: &Self) -> Self {
        let mut edited = self.clone();
        edited.tops.retain(|top| after.tops.contains(top) || !before.tops.contains(top));
        let is_new = |top: &&Top| !before.tops.contains(top) && !self.tops.contains(top);
        edited.tops.extend(after.tops.iter().filter(is_new).cloned());
        edited.tops.sort_by_key(|top| top.authority);
        for (path, file) in &after.files {
            if before.files.get(path) != Some(file) || !self.files.contains_key(path) {
                edited.files.insert(path.clone(), file.clone());
            }
        }
        if before.is_trusted != after.is_trusted {
            edited.is_trusted = after.is_trusted;
        }
        edited.granted = self.granted.with_edits(&before.granted, &after.granted);
        let files = edited.in_order().into_iter().map(|(path, file)| (path.clone(), file.clone()));
        Self { files: files.collect(), ..edited }
    }

    /// Each file once, after the one that first includes it.
    pub(super) fn in_order(&self) -> Vec<(&String, &File)> {
        let mut pending: Vec<_> = self.tops.iter().rev().map(|top| &top.path).collect();
        let mut ordered = Vec::new();
        while let Some(path) = pending.pop() {
            if let Some(file) =
                self.files.get(path).filter(|_| ordered.iter().all(|(seen, _)| *seen != path))
            {
                pending.extend(file.includes.iter().rev());
                ordered.push((path, file));
            }
        }
        ordered
    }

    /// The SHA-256 in hex of the texts of `all`, with a zero byte between two.
    pub(super) fn hash<'s>(all: impl Iterator<Item = &'s Self>) -> String {
        let texts: Vec<_> =
            all.flat_map(Self::in_order).map(|(_, file)| file.text.as_str()).collect();
        const_hex::encode(Sha256::digest(if texts.is_empty() {
            STARTER.into()
        } else {
            texts.join("\0")
        }))
    }
}

fn is_ready_made(entry: &str) -> bool {
    entry.to_ascii_lowercase().starts_with(ready_made::PREFIX)
}

fn states_version(line: &str) -> bool {
    line.trim_start().trim_start_matches(['"', '\'']).starts_with("version")
}

/// The path that `entry` names in the file at `includer`, with its directory's links followed.
fn included(includer: &Path, entry: &str, places: &Places) -> PathBuf {
    if is_ready_made(entry) {
        return entry.to_ascii_lowercase().into();
    }
    let entry = Path::new(entry);
    let beside = |file: &Path| {
        let (directory, rest) = (file.parent().unwrap_or(file), entry.parent().unwrap_or(entry));
        places.resolve(directory, rest).join(entry.file_name().unwrap_or_default())
    };
    let path = beside(includer);
    match includer.strip_prefix(places.project()) {
        // What lies beside the repository does not lie beside each of its worktrees.
        Ok(relative) if !file::is_present(&path) => beside(&places.repository().join(relative)),
        _ => path,
    }
}
