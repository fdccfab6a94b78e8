//! A developer's own configuration: files that git ignores and the agent may read, in which a value
//! under a secret name is still a secret.

use std::fs;
use std::path::Path;

use hookgate_mask::credential::{Origin, Reach, Secret};
use hookgate_mask::{Masker, credential};

/// A larger file is data, and no configuration.
pub(super) const MAX_BYTES: u64 = 256 << 10;

/// Extensions of files that hold only names and values.
const SETTINGS: &str = "cfg cnf conf ini json properties toml yaml yml";
/// Those of files in which a value may be an expression, or nested in markup.
const CODE: &str = "config exs js php plist py rb tfstate ts xcconfig xml";

/// One of these is in the name. Asking git's ignore files about every file would take too long.
const WORDS: &str = "app auth compose conf credential database db dev env key local mise override \
    private prod secret setting terraform";

pub(super) fn has_such_a_name(file: &Path) -> bool {
    (is_among(SETTINGS, file) || is_among(CODE, file)) && {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        WORDS.split(' ').any(|word| name.contains(word))
    }
}

pub(super) fn secrets(file: &Path) -> std::io::Result<Vec<Secret>> {
    let bytes = fs::read(file)?;
    let (text, patterns) = (encoding_rs::UTF_8.decode(&bytes).0, Masker::new());
    let is_plain = |line: &&str| {
        let value = line.split_once(['=', ':']).map_or("", |(_, value)| value.trim_start());
        is_among(SETTINGS, file) || value.starts_with(['"', '\''])
    };
    let plain = String::from_iter(text.split_inclusive('\n').filter(is_plain));
    let mut secrets = credential::in_content(file, plain.as_bytes(), Origin::Environment);
    secrets.extend(patterns.find(&text).map(|found| Secret {
        name: found.name.into(),
        value: found.secret.into(),
        reach: Reach::AsWord,
    }));
    Ok(secrets)
}

fn is_among(extensions: &str, file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    extensions.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
}
