//! A developer's own configuration: files that git ignores and the agent may read, in which a value
//! under a secret name is still a secret.
//!
//! Such a file is told by its name, with the words in `local.txt`, since asking git's ignore files
//! about every file would take too long.

use std::path::Path;

use hookgate_effects::WordList;
use hookgate_mask::{Value, values_in_code, values_in_configuration};

/// A larger file is data, and no configuration.
pub(super) const MAX_BYTES: u64 = 256 << 10;

const LISTS: &str = include_str!("local.txt");
static SETTINGS_EXTENSIONS: WordList = WordList::new(LISTS, "extensions of settings");
static CODE_EXTENSIONS: WordList = WordList::new(LISTS, "extensions of code");
static NAME_PARTS: WordList = WordList::new(LISTS, "parts of names");

pub(super) fn has_such_a_name(file: &Path) -> bool {
    let extension = extension(file);
    if !SETTINGS_EXTENSIONS.contains(&extension) && !CODE_EXTENSIONS.contains(&extension) {
        return false;
    }
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    NAME_PARTS.words().iter().any(|part| name.contains(part))
}

pub(super) fn values(file: &Path, bytes: &[u8]) -> Vec<Value> {
    if CODE_EXTENSIONS.contains(&extension(file)) {
        values_in_code(file, bytes)
    } else {
        values_in_configuration(file, bytes)
    }
}

fn extension(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
