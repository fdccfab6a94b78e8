//! The files that the operands of a git command name.

use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::files::{join, normalize, on_disk, wildcard};
use crate::gap;

/// With nothing included, it is the whole working tree.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pathspec {
    included: Vec<Item>,
    excluded: Vec<Item>,
}

#[derive(Clone, Debug)]
struct Item {
    /// The file or directory that is named, or for a wildcard the directory before it.
    root: PathBuf,
    wildcard: Option<Pattern>,
}

impl Pathspec {
    /// `operands` as git reads them in the real directory `cwd` of the working tree at `top`.
    pub(crate) fn new(operands: &[&str], cwd: &Path, top: &Path) -> Self {
        let mut pathspec = Self::default();
        for operand in operands {
            let (magic, text) = match (operand.strip_prefix(":("), operand.strip_prefix(':')) {
                (Some(long), _) => long.split_once(')').unwrap_or_default(),
                (_, Some(short)) => {
                    short.split_at(short.len() - short.trim_start_matches(['/', '!', '^']).len())
                }
                _ => ("", *operand),
            };
            let from =
                gap::escape(if magic.contains('/') || magic.contains("top") { top } else { cwd });
            let item = Item::new(&normalize(&join(&from, &text.replace(gap::is_gap, "*"))));
            let excludes = magic.contains(['!', '^']) || magic.contains("exclude");
            if excludes { &mut pathspec.excluded } else { &mut pathspec.included }.push(item);
        }
        pathspec
    }

    pub(crate) fn covers(&self, path: &Path) -> bool {
        let among = |items: &[Item]| items.iter().any(|item| item.covers(path));
        (self.included.is_empty() || among(&self.included)) && !among(&self.excluded)
    }

    /// The paths beneath which all its files lie, in the working tree at `top`.
    pub(crate) fn roots(&self, top: &Path) -> Vec<PathBuf> {
        let roots =
            self.included.iter().map(|item| item.root.clone()).filter(|root| root.starts_with(top));
        roots.chain(self.included.is_empty().then(|| top.into())).collect()
    }
}

impl Item {
    fn new(path: &str) -> Self {
        match path.find(['*', '?', '[']).filter(|_| !on_disk(path).exists()) {
            Some(at) => Self {
                root: on_disk(&path[..path[..at].rfind('/').unwrap_or(0)]).into(),
                wildcard: Some(wildcard(&path.replace("**/", "*"))),
            },
            None => Self { root: on_disk(path).into(), wildcard: None },
        }
    }

    fn covers(&self, path: &Path) -> bool {
        path.starts_with(&self.root)
            && self.wildcard.as_ref().is_none_or(|wildcard| wildcard.matches(&gap::escape(path)))
    }
}
