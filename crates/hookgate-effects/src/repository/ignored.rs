//! What the ignore files of a tree say of a path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::layout;

/// A larger ignore file is not read, and hides nothing.
const IGNORE_FILE_BYTES: u64 = 256 << 10;

/// Reads each ignore file once. The user's global one is not read, so a doubt leaves a file in.
#[derive(Debug, Default)]
pub struct IgnoreFiles(BTreeMap<PathBuf, Option<Gitignore>>);

impl IgnoreFiles {
    /// Whether files of these `names`, of which the first outranks the others, ignore `path` or
    /// take it back in. `None` if they say nothing of it.
    pub fn ignores(&mut self, names: &[&str], path: &Path, is_dir: bool) -> Option<bool> {
        let top = path.parent().and_then(layout::root_above);
        names.iter().find_map(|name| {
            let is_gits = *name == ".gitignore";
            let counts =
                |directory: &&Path| !is_gits || top.is_some_and(|top| directory.starts_with(top));
            let lists =
                path.ancestors().skip(1).take_while(counts).map(|directory| (directory, *name));
            let private = top.filter(|_| is_gits).map(|top| (top, ".git/info/exclude"));
            lists.chain(private).find_map(|(directory, name)| {
                let list = self
                    .0
                    .entry(directory.join(name))
                    .or_insert_with_key(|file| read(directory, file));
                let opinion = list.as_ref()?.matched(path, is_dir);
                (!opinion.is_none()).then(|| opinion.is_ignore())
            })
        })
    }
}

fn read(directory: &Path, file: &Path) -> Option<Gitignore> {
    file.metadata().ok().filter(|file| file.is_file() && file.len() <= IGNORE_FILE_BYTES)?;
    let mut builder = GitignoreBuilder::new(directory);
    // As in git, a line that is no pattern leaves the others in force.
    builder.add(file);
    builder.build().ok()
}

/// A test of whether an ignore file in `directory` with this `text` ignores a file, or takes it back
/// in. It gives `None` if the text says nothing of the file.
pub(crate) fn ignored_by(directory: &Path, text: &str) -> impl Fn(&Path) -> Option<bool> + use<> {
    let mut builder = GitignoreBuilder::new(directory);
    for line in text.lines() {
        // As in git, a line that is no pattern leaves the others in force.
        _ = builder.add_line(None, line);
    }
    let rules = builder.build().unwrap_or_else(|_| Gitignore::empty());
    let directory = directory.to_owned();
    move |file| {
        let opinion = rules.matched_path_or_any_parents(file.strip_prefix(&directory).ok()?, false);
        if opinion.is_none() { None } else { Some(opinion.is_ignore()) }
    }
}
