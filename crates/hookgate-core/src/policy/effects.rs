//! What a call would do, as values that a rule in Rust can match on.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use hookgate_effects::{Access, Extent, Run, Target, Text, abridged};

use super::Call;
use crate::Places;

/// What a call would read, write, delete, run and fetch, however it is spelt.
///
/// ```
/// use hookgate::policy::{Call, Effect, Effects};
/// use hookgate::{Object, Places};
///
/// let places = Places::from_env()?;
/// let input: Object = r#"{"command": "cd db && sh -c 'rm -r old'"}"#.parse()?;
/// let effects = Effects::of(Call::new("Bash", &input, places.project()), &places);
/// let schema = places.project().join("db/old/schema.sql");
/// assert!(effects.iter().any(|effect| matches!(effect, Effect::Delete(file) if file.covers(&schema))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Effects<'a>(pub(crate) Cow<'a, [hookgate_effects::Effect]>);

/// One thing that a call would do. It displays as words that follow "this call would".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect<'a> {
    /// Reads a file.
    Read(File<'a>),
    /// Makes or changes a file.
    Write(File<'a>),
    /// Removes a file.
    Delete(File<'a>),
    /// Starts a program.
    Run(Command<'a>),
    /// Sends a request to this host.
    Fetch(&'a str),
    /// Has this program run text from the network as code.
    RunDownload(&'a str),
    /// Discards what git could not bring back, as this says.
    LoseWork(&'a str),
    /// Adds a worktree in this directory.
    Worktree(&'a Path),
    /// Does something that cannot be worked out, for this reason. A rule that must be sure refuses
    /// such a call.
    Unknown(&'a str),
}

/// A file or directory that a call works on. In its paths, `…` stands for what is only known once
/// the call runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct File<'a>(&'a Target);

/// A program and its arguments. One that is started through `sudo`, `sh -c` or the like is a
/// command of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Command<'a>(&'a Run);

impl Effects<'_> {
    /// Works out the effects of a [`Call`] or of an event that announces one. This looks at the file system,
    /// and executes nothing of the call.
    pub fn of<'c>(call: impl Into<Call<'c>>, places: &Places) -> Self {
        Self(call.into().effects(places, &mut Default::default()).into())
    }

    /// Each effect, in the order of the command.
    pub fn iter(&self) -> impl Iterator<Item = Effect<'_>> {
        self.0.iter().filter_map(|effect| {
            Some(match effect {
                hookgate_effects::Effect::File(Access::Read, target) => Effect::Read(File(target)),
                hookgate_effects::Effect::File(Access::Write, target) => {
                    Effect::Write(File(target))
                }
                hookgate_effects::Effect::File(Access::Delete, target) => {
                    Effect::Delete(File(target))
                }
                hookgate_effects::Effect::Run(run) => Effect::Run(Command(run)),
                hookgate_effects::Effect::Fetch(host) => Effect::Fetch(host.as_str()),
                hookgate_effects::Effect::RunDownload(program) => {
                    Effect::RunDownload(program.as_str())
                }
                hookgate_effects::Effect::LosesWork(loss) => Effect::LoseWork(loss.words()),
                hookgate_effects::Effect::Unknown(cause) => Effect::Unknown(cause),
                hookgate_effects::Effect::Worktree(root) => Effect::Worktree(root.as_ref()),
                // The file is listed as read too.
                hookgate_effects::Effect::Reveal { .. } => return None,
                // The command that stages or pushes is listed.
                hookgate_effects::Effect::IntoGit(_) => return None,
                // The rest of the command is listed as unknown.
                hookgate_effects::Effect::SyntaxError(_) => return None,
            })
        })
    }
}

impl<'a> File<'a> {
    /// The absolute path, with its links followed.
    pub fn path(&self) -> Cow<'a, Path> {
        self.0.real.as_path().into()
    }

    /// The path as the call spells it, made absolute.
    pub fn named(&self) -> Cow<'a, Path> {
        self.0.named.as_path().into()
    }

    /// Whether all of its path is known.
    pub fn is_resolved(&self) -> bool {
        !self.0.real.has_gap()
    }

    /// Its path, or else the innermost directory that is known to hold it.
    #[doc(hidden)]
    pub fn known_part(&self) -> Option<&'a Path> {
        self.0.real.known_ancestor()
    }

    /// Whether the call also works on files beneath it.
    pub fn is_recursive(&self) -> bool {
        self.0.extent != Extent::One
    }

    /// Whether the absolute `path` is this file, or may be among those beneath it.
    pub fn covers(&self, path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        [&self.0.real, &self.0.named]
            .into_iter()
            .any(|own| path == Path::new(own) || (self.is_recursive() && path.starts_with(own)))
    }
}

impl<'a> Command<'a> {
    /// The program's name, without its directory.
    pub fn program(&self) -> &'a str {
        self.0.program.as_str()
    }

    /// The arguments, each `None` if it is only known once the call runs.
    pub fn args(&self) -> impl Iterator<Item = Option<&'a str>> + use<'a> {
        self.0.args.iter().map(Text::known)
    }

    /// The first argument after the global options, as `push` is in `git -C app push`.
    pub fn subcommand(&self) -> Option<&'a str> {
        self.0.subcommand_name()
    }

    /// The directory that it works in, if that is known.
    pub fn directory(&self) -> Option<&'a Path> {
        (!self.0.cwd.has_gap()).then(|| self.0.cwd.as_path())
    }

    /// Whether it is not written in the call, but found in a script or meant for another machine.
    #[doc(hidden)]
    pub fn is_implied(&self) -> bool {
        self.0.implied
    }

    /// Whether an option such as `--force` is given, in any spelling that hookgate knows of it.
    pub fn has_option(&self, option: &str) -> bool {
        self.0.has_option(option)
    }

    /// All that the analysis knows of it.
    #[doc(hidden)]
    pub fn run(&self) -> &'a Run {
        self.0
    }
}

impl fmt::Display for Effect<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Read(File(target)) => write!(formatter, "read {target}"),
            Self::Write(File(target)) => write!(formatter, "write {target}"),
            Self::Delete(File(target)) => write!(formatter, "delete {target}"),
            Self::Run(Command(run)) => write!(formatter, "run {run}"),
            Self::Fetch(host) => write!(formatter, "fetch {}", abridged(host)),
            Self::RunDownload(program) => {
                write!(formatter, "run a download with {}", abridged(program))
            }
            Self::LoseWork(loss) => formatter.write_str(loss),
            Self::Worktree(root) => write!(formatter, "add the worktree {}", root.display()),
            Self::Unknown(cause) => hookgate_effects::Effect::Unknown(cause.into()).fmt(formatter),
        }
    }
}
