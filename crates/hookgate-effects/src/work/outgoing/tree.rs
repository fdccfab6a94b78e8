//! The files on disk, as the steps of a call have left them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::content::{Base, Content};
use crate::Target;
use crate::files::small_text;
use crate::repository::ignored_by;
use crate::work::replay::beneath;
use crate::work::{Step, Written};

/// The most entries of a copied or moved directory that are followed to their new place.
const MAX_TRANSFERRED: usize = 20_000;

/// What differs from the disk as it is now.
#[derive(Default)]
pub(super) struct Tree<'s> {
    /// The files that the call has written.
    written: BTreeMap<PathBuf, Content>,
    /// What the call has removed of the files that are there now.
    removed: Vec<&'s Target>,
}

impl<'s> Tree<'s> {
    pub(super) fn follow(&mut self, step: &'s Step) {
        match step {
            Step::Remove(target) | Step::RemoveIfClean(target) => self.remove(target),
            Step::Write(file, written) => {
                let content = match (self.content(file), written) {
                    (_, Written::Emptied) => Content::default(),
                    // An edit by some program mostly leaves what the file has.
                    (Some(content), Written::Something) => content,
                    (None, Written::Something) => Content::of(Base::Unknown),
                    (content, Written::Text(text)) => {
                        let mut content = content.unwrap_or_default();
                        // This text is what the write that made the file turned out to be.
                        if content.base == Base::Unknown {
                            content.base = Base::Empty;
                        }
                        content.added += text;
                        content
                    }
                };
                self.written.insert(file.clone(), content);
            }
            Step::Transfer { source, target, moves, .. } => {
                let mut copies = Vec::new();
                for file in self.files_in(source) {
                    if let Ok(rest) = file.strip_prefix(source.real.as_path())
                        && let Some(content) = self.content(&file)
                    {
                        copies.push((beneath(target, rest), content));
                    }
                }
                if *moves {
                    self.remove(source);
                }
                self.written.extend(copies);
            }
            Step::Reread(_) | Step::Lose(_) | Step::Git(..) => {}
        }
    }

    /// The files that the call has written.
    pub(super) fn written(&self) -> impl Iterator<Item = &Path> {
        self.written.keys().map(PathBuf::as_path)
    }

    /// What `file` holds by now. `None` if it is no regular file.
    pub(super) fn content(&self, file: &Path) -> Option<Content> {
        if let Some(content) = self.written.get(file) {
            return if file.is_dir() { None } else { Some(content.clone()) };
        }
        let is_there =
            !self.is_removed(file) && file.symlink_metadata().is_ok_and(|it| it.is_file());
        if is_there { Some(Content::of(Base::File(file.to_owned()))) } else { None }
    }

    /// The ignore files for `root` that the call has changed, the innermost first.
    pub(super) fn changed_ignore_files(&self, root: &Path) -> Vec<ChangedIgnoreFile> {
        let (at_root, private) = (root.join(".gitignore"), root.join(".git/info/exclude"));
        let mut files: Vec<&Path> = self.written().collect();
        files.retain(|file| file.ends_with(".gitignore") || *file == private);
        files.extend(
            self.removed.iter().map(|target| target.real.as_path()).filter(|it| *it == at_root),
        );
        files.sort_by_key(|file| (*file == private, std::cmp::Reverse(file.as_os_str().len())));
        let changed = files.into_iter().filter_map(|file| {
            let directory = if file == private { root } else { file.parent()? };
            // Where the new text is not known, the old rules are taken to hold.
            let after = self.content(file).unwrap_or_default().small_text()?;
            let before = small_text(file).unwrap_or_default();
            Some(ChangedIgnoreFile {
                before: Box::new(ignored_by(directory, &before)),
                after: Box::new(ignored_by(directory, &after)),
            })
        });
        changed.collect()
    }

    fn is_removed(&self, file: &Path) -> bool {
        self.removed.iter().any(|target| target.coverage()(file))
    }

    fn remove(&mut self, target: &'s Target) {
        let mut covers = target.coverage();
        self.written.retain(|file, _| !covers(file));
        self.removed.push(target);
    }

    /// The files that a copy or a move of `source` takes.
    fn files_in(&self, source: &Target) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.written.keys().cloned().collect();
        let mut pending = vec![source.real.as_path().to_owned()];
        for _ in 0..MAX_TRANSFERRED {
            let Some(path) = pending.pop() else { break };
            if !path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                files.push(path);
            } else if !path.ends_with(".git") {
                let entries = fs::read_dir(path).into_iter().flatten().flatten();
                pending.extend(entries.map(|entry| entry.path()));
            }
        }
        let mut covers = source.coverage();
        files.retain(|file| covers(file));
        files
    }
}

/// Whether an ignore file ignores a path, takes it back in, or says nothing of it.
type Rules = Box<dyn Fn(&Path) -> Option<bool>>;

/// An ignore file before and after the call's changes to it.
pub(super) struct ChangedIgnoreFile {
    before: Rules,
    after: Rules,
}

impl ChangedIgnoreFile {
    /// Whether `file` is ignored from now on, if the change makes a difference to it.
    pub(super) fn now_ignores(&self, file: &Path) -> Option<bool> {
        let after = (self.after)(file);
        if after == (self.before)(file) { None } else { Some(after == Some(true)) }
    }
}
