//! The one reader of git's config.
//!
//! Git does the parsing, so includes, conditions, quoting and the order of the system's, the user's
//! and the repository's files are exactly as for the user's own commands.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{GitError, Repository};

/// Settings in the order in which git reads them. A later one overrides an earlier one.
///
/// Write a key as git lists it: the section and the name in small letters, and a subsection as it
/// is, as in `remote.Upstream.pushurl`.
#[derive(Clone, Debug, Default)]
pub struct Config {
    settings: Vec<(OsString, String)>,
}

impl Repository {
    /// All settings that hold in this repository. Git is asked once for each `Repository` and its
    /// clones, so a program that lives long opens the repository anew for each event.
    pub fn config(&self) -> Result<&Config, GitError> {
        if let Some(config) = self.cached_config.get() {
            return Ok(config);
        }
        let listing = self.git("config").args(["--list", "-z"]).output()?;
        Ok(self.cached_config.get_or_init(|| Config::parse(&listing)))
    }

    /// The settings in another file of the same format, such as `.gitmodules`.
    pub fn config_in(&self, file: &Path) -> Result<Config, GitError> {
        let listing = self.git("config").args(["--list", "-z", "--file"]).arg(file).output()?;
        Ok(Config::parse(&listing))
    }
}

impl Config {
    /// Reads the output of `git config --list -z`.
    fn parse(listing: &[u8]) -> Self {
        let mut settings = Vec::new();
        for entry in listing.split(|byte| *byte == 0).filter(|entry| !entry.is_empty()) {
            let (key, value) = match memchr::memchr(b'\n', entry) {
                Some(end) => (&entry[..end], String::from_utf8_lossy(&entry[end + 1..])),
                // A key that stands alone is a switch that is on.
                None => (entry, "true".into()),
            };
            settings.push((OsStr::from_bytes(key).to_owned(), value.into_owned()));
        }
        Self { settings }
    }

    /// The value that counts for `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).last()
    }

    /// Every value of a key that may be given several times.
    pub fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        let settings = self.settings.iter().filter(move |(listed, _)| listed == key);
        settings.map(|(_, value)| value.as_str())
    }

    /// Whether the switch `key` is on. `None` if it is not set.
    pub fn is_on(&self, key: &str) -> Option<bool> {
        self.get(key).map(means_true)
    }

    /// Whether a switch called `name` is on in any section, such as `gpgsign` for commits or tags.
    pub fn is_on_anywhere(&self, name: &str) -> bool {
        let mut keys = self.settings.iter().filter_map(|(key, _)| key.to_str());
        keys.any(|key| key.rsplit('.').next() == Some(name) && self.is_on(key) == Some(true))
    }

    /// The subsection and the value of each `SECTION.*.NAME`, such as each remote and its `url`.
    pub fn by_subsection(&self, section: &str, name: &str) -> impl Iterator<Item = (&str, &str)> {
        self.settings.iter().filter_map(move |(key, value)| {
            let rest = key.to_str()?.strip_prefix(section)?.strip_prefix('.')?;
            Some((rest.strip_suffix(name)?.strip_suffix('.')?, value.as_str()))
        })
    }

    /// The keys in `section`, which need not be UTF-8.
    pub(super) fn keys_in(&self, section: &str) -> impl Iterator<Item = &OsStr> {
        let start = format!("{section}.");
        let keys = self.settings.iter().map(|(key, _)| key.as_os_str());
        keys.filter(move |key| key.as_bytes().starts_with(start.as_bytes()))
    }
}

/// Whether git takes `value` for true.
pub(crate) fn means_true(value: &str) -> bool {
    !["", "0", "false", "no", "off"].iter().any(|no| value.eq_ignore_ascii_case(no))
}

/// The file that `git config --global` writes, for the user whose home is `home`.
pub fn user_config_file(home: &Path) -> PathBuf {
    if let Some(named) = env::var_os("GIT_CONFIG_GLOBAL") {
        return named.into();
    }
    let usual = home.join(".gitconfig");
    let directory = env::var_os("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from);
    let alternative = directory.join("git/config");
    if !usual.exists() && alternative.exists() { alternative } else { usual }
}
