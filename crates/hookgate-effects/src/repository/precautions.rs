//! What keeps git from starting a program that a config names.
//!
//! A repository's config can name programs for git to run: hooks, filters, diff drivers, a file
//! system monitor. The agent can write that config, and hookgate runs unconfined, so hookgate must
//! never run them. Only the subcommands in [`SUBCOMMANDS`] can be run, each with the precautions
//! of its row.

use std::ffi::OsString;

use super::{GitError, Repository};

/// The variables of hookgate's own environment that git gets. They locate git and the user's config.
pub(super) const INHERITED_VARIABLES: [&str; 6] = [
    "PATH",
    "DEVELOPER_DIR",
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
];

/// The variables that every run gets.
pub(super) const VARIABLES: [(&str, &str); 5] = [
    // `git status` leaves the index as it is.
    ("GIT_OPTIONAL_LOCKS", "0"),
    // No remote is reached, so no ssh command, credential helper or proxy is started.
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", ""),
    ("LC_ALL", "C"),
    ("HOOKGATE_EMPTY", ""),
];

/// The settings that every run gets, but for the one that reads the config.
const SETTINGS: [&str; 5] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "log.showSignature=false",
    "submodule.recurse=false",
];

/// Git would look at a submodule's files with that submodule's config, so only its commit counts.
const NO_SUBMODULE_FILES: &str = "--ignore-submodules=dirty";

/// What a subcommand could start, which decides what must be switched off for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Precautions {
    /// It reads the config, and must see it as it is.
    ReadsConfig,
    /// It works on objects and refs alone.
    Plumbing,
    /// It may pass a file through a filter, or fire a hook.
    Filters,
    /// The same, and it looks into submodules.
    Status,
    /// The same, and it may use diff drivers.
    Diff,
}

/// The subcommands that hookgate may run. Before adding one, find out what it can start.
const SUBCOMMANDS: [(&str, Precautions); 29] = [
    ("config", Precautions::ReadsConfig),
    ("cat-file", Precautions::Plumbing),
    ("check-attr", Precautions::Plumbing),
    ("check-ignore", Precautions::Plumbing),
    ("count-objects", Precautions::Plumbing),
    ("for-each-ref", Precautions::Plumbing),
    ("index-pack", Precautions::Plumbing),
    ("ls-files", Precautions::Plumbing),
    ("ls-tree", Precautions::Plumbing),
    ("merge-base", Precautions::Plumbing),
    ("pack-objects", Precautions::Plumbing),
    ("rev-list", Precautions::Plumbing),
    ("rev-parse", Precautions::Plumbing),
    ("show-ref", Precautions::Plumbing),
    ("unpack-objects", Precautions::Plumbing),
    ("clean", Precautions::Filters),
    ("grep", Precautions::Filters),
    ("hash-object", Precautions::Filters),
    ("init", Precautions::Filters),
    ("read-tree", Precautions::Filters),
    ("symbolic-ref", Precautions::Filters),
    ("update-index", Precautions::Filters),
    ("update-ref", Precautions::Filters),
    ("status", Precautions::Status),
    ("diff", Precautions::Diff),
    ("diff-files", Precautions::Diff),
    ("diff-index", Precautions::Diff),
    ("diff-tree", Precautions::Diff),
    ("log", Precautions::Diff),
];

/// The options with which a plumbing command uses filters after all.
const FILTERING_OPTIONS: [&str; 3] = ["--filters", "--modified", "-m"];

impl Precautions {
    pub(super) fn for_subcommand(subcommand: &str) -> Option<Self> {
        let row = SUBCOMMANDS.iter().find(|(name, _)| *name == subcommand);
        row.map(|(_, precautions)| *precautions)
    }

    /// The options that go before the subcommand, whose own arguments are `args`.
    pub(super) fn global_options(
        self,
        repository: &Repository,
        args: &[OsString],
    ) -> Result<Vec<OsString>, GitError> {
        let mut options = Vec::new();
        if self == Self::ReadsConfig {
            return Ok(options);
        }
        for setting in SETTINGS {
            options.extend(["-c".into(), setting.into()]);
        }
        let asks_for_filters = args.iter().any(|arg| FILTERING_OPTIONS.iter().any(|it| arg == it));
        if self == Self::Plumbing && !asks_for_filters {
            return Ok(options);
        }
        // Filters and hooks have names of the user's choice, so each is switched off by its key.
        // An empty value is no program, false for `required`, and no event for a hook.
        let config = repository.config()?;
        for key in config.keys_in("filter").chain(config.keys_in("hook")) {
            // `-c` is known to every version of git, but cannot take a key with a `=` in it.
            let (option, value) = if key.as_encoded_bytes().contains(&b'=') {
                ("--config-env", "=HOOKGATE_EMPTY")
            } else {
                ("-c", "=")
            };
            let mut setting = key.to_owned();
            setting.push(value);
            options.extend([option.into(), setting]);
        }
        Ok(options)
    }

    /// The options that go right after the subcommand.
    pub(super) fn options(self) -> &'static [&'static str] {
        match self {
            Self::ReadsConfig | Self::Plumbing | Self::Filters => &[],
            Self::Status => &[NO_SUBMODULE_FILES],
            Self::Diff => &[
                NO_SUBMODULE_FILES,
                "--submodule=short",
                "--no-ext-diff",
                "--no-textconv",
                "--no-color",
            ],
        }
    }
}
