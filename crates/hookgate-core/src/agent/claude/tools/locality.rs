//! Whether a path that an MCP tool is given is one of this machine's.
//!
//! Many services have paths of their own: `/blog/old` is a page, and `secrets/db` is a key in a
//! vault. So such a path counts as local only on evidence. That is a part of it which exists here,
//! and less of it has to exist if the tool's names say that it works on files.

use std::path::{Component, Path, PathBuf};

use hookgate_effects::{Action, WordList, words_of_name};
use hookgate_sdk::Object;

use super::WORDS;
use super::other::own_name;

static FILE_WORDS: WordList = WordList::new(WORDS, "file-words");

/// Whether `action`, which was guessed for a call of `tool` in `cwd`, is about a path elsewhere.
pub(crate) fn is_elsewhere(action: &Action<'_>, tool: &str, input: &Object, cwd: &Path) -> bool {
    let paths = match action {
        Action::File(_, path)
        | Action::Replace(path, _)
        | Action::WriteInto(path)
        | Action::Remove(path) => vec![path],
        Action::Move { source, target } => vec![source, target],
        _ => return false,
    };
    if !tool.starts_with("mcp__") {
        return false;
    }
    let is_about_files = is_about_files(tool, input);
    !paths.into_iter().any(|path| is_local(path.trim(), is_about_files, cwd))
}

/// A name that is a verb alone, such as `write`, names no other kind of thing.
fn is_about_files(tool: &str, input: &Object) -> bool {
    let mut words = input.keys().chain([tool]).flat_map(words_of_name);
    words.any(|word| FILE_WORDS.contains(&word)) || words_of_name(own_name(tool)).len() == 1
}

fn is_local(text: &str, is_about_files: bool, cwd: &Path) -> bool {
    if text.starts_with(['~', '.']) {
        return true;
    }
    let path = Path::new(text);
    let names: Vec<Component<'_>> =
        path.components().filter(|part| *part != Component::RootDir).collect();
    let begins_here = |count: usize| {
        let Some(first) = names.get(..count) else { return false };
        let base = if path.is_absolute() { Path::new("/") } else { cwd };
        base.join(PathBuf::from_iter(first)).symlink_metadata().is_ok()
    };
    match (path.is_absolute(), is_about_files) {
        (false, true) => true,
        (false, false) | (true, true) => names.len() <= 1 || begins_here(1),
        // `/home` and `/media` are as likely to be pages of a site.
        (true, false) => begins_here(2),
    }
}
