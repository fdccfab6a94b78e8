//! The secrets of a project, kept up to date as its files change.

mod cache;
pub(crate) mod fingerprint;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
use std::path::PathBuf;
use std::time::Duration;

use crate::Places;
use crate::policy::{LISTED_ENTRIES, Policy};
use crate::secret::{FileError, Masker};
use crate::state::{Entry, SessionState, StateError};
use cache::{Cache, FileIndex};
use fingerprint::{fingerprint, now};

/// So many directories, those nearest the root, are checked for new secret files at every look.
const NEAR_DIRECTORIES: usize = 48;

/// The others are swept again after this long for each directory, so that sweeping takes the same
/// small share of the time in a project of any size.
const REST_PER_DIRECTORY: Duration = Duration::from_millis(2);

/// The longest that a sweep is put off.
const FULL_SCAN_INTERVAL: Duration = Duration::from_secs(30);

/// The most directories that are searched.
const MAX_DIRECTORIES: usize = 250_000;

/// The values in this process's environment and in the files that a policy calls secret.
///
/// A [`Gate`](crate::Gate) has its own. This is for masking output that passes through no hook.
///
/// ```no_run
/// use hookgate::policy::Policy;
/// use hookgate::{Places, Secrets};
///
/// let places = Places::from_env()?;
/// let mut secrets = Secrets::new(&Policy::discover(&places, None)?, &places);
/// let log = std::fs::read_to_string("server.log")?;
/// println!("{}", secrets.masker()?.mask(&log).text());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Secrets {
    policy: Policy,
    places: Places,
    masker: Masker,
    /// The files whose values the masker has, as they were when they were read.
    read: BTreeMap<PathBuf, Option<u128>>,
    near: Option<FileIndex>,
    /// Whether the last look found all that there was.
    is_complete: bool,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct SessionProject(std::ffi::OsString);

impl Entry for SessionProject {
    const NAME: &'static str = "project";
}

/// Why some secrets are not known, so that no output can be called safe.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SecretsError {
    /// A secret file cannot be used.
    #[error("{0}; if it holds no secrets, match it with a rule that says `secret = false`")]
    File(FileError),
    /// The project is too large to search.
    #[error(
        "`{}` has more than {MAX_DIRECTORIES} directories to search for secret files; work in a \
         smaller project, or set `mask_secrets = false`",
        project.display()
    )]
    #[non_exhaustive]
    TooManyDirectories {
        /// The project's root.
        project: PathBuf,
    },
    /// A directory of secret files outside the project is too large to search.
    #[error(
        "`{}` has more than {LISTED_ENTRIES} entries to search for secret files; name those files \
         in their rule, or say `secret = false` there",
        directory.display()
    )]
    #[non_exhaustive]
    TooManyEntries {
        /// The directory that a rule names.
        directory: PathBuf,
    },
}

impl Secrets {
    /// Takes in the environment. No file is read yet.
    pub fn new(policy: &Policy, places: &Places) -> Self {
        // The model is told where it works, and needs those paths whole.
        let paths = format!("{}\n{}", places.project().display(), places.home().display());
        let mut masker = Masker::sparing(paths);
        masker.add_vars(std::env::vars_os());
        let (policy, places) = (policy.clone(), places.clone());
        Self { policy, places, masker, read: BTreeMap::new(), near: None, is_complete: false }
    }

    /// Also masks the secrets among these variables, such as those that an agent is started with.
    pub fn add_vars(
        &mut self,
        vars: impl IntoIterator<Item = (impl AsRef<std::ffi::OsStr>, impl AsRef<std::ffi::OsStr>)>,
    ) {
        self.masker.add_vars(vars);
    }

    /// The project of a session that a gate has seen. The commands of a session are not told.
    pub fn project_of_session(places: &Places, session_id: &str) -> Option<PathBuf> {
        let noted = SessionState::open(places, session_id).get::<SessionProject>();
        noted.ok().flatten().map(|project| project.0.into())
    }

    /// Notes which project a session works in. Claude Code tells its hooks, but not its commands.
    pub(crate) fn note_project(places: &Places, session_id: &str) -> Result<(), StateError> {
        if Self::project_of_session(places, session_id).as_deref() == Some(places.project()) {
            return Ok(());
        }
        SessionState::open(places, session_id).set(&SessionProject(places.project().into()))
    }

    /// Reads the secret files that are new or changed, and gives a masker for all values seen.
    pub fn masker(&mut self) -> Result<&Masker, SecretsError> {
        self.refresh(FULL_SCAN_INTERVAL)
    }

    /// Like [`masker`](Self::masker), for where some values are better than none.
    pub(crate) fn best_masker(&mut self) -> &Masker {
        let _ = self.masker();
        &self.masker
    }

    /// Like [`masker`](Self::masker), but a look that went well is not repeated.
    pub(crate) fn last_masker(&mut self) -> Result<&Masker, SecretsError> {
        if self.is_complete { Ok(&self.masker) } else { self.masker() }
    }

    /// Searches the whole of a large project too, if that was last done more than `age` ago.
    pub(crate) fn refresh(&mut self, age: Duration) -> Result<&Masker, SecretsError> {
        let (mut files, searched) = self.project_files(age);
        let outside = self.policy.secrets_outside();
        files.extend(outside.files);
        let crowded = outside.crowded.map(|directory| SecretsError::TooManyEntries { directory });
        let searched = crowded.map_or(searched, Err);
        // One bad file must not keep the others' values from the trail's masker.
        let read = files.into_iter().map(|file| self.read(file).map_err(SecretsError::File));
        let result = read.fold(searched, Result::and);
        self.is_complete = result.is_ok();
        result.map(|()| &self.masker)
    }

    fn read(&mut self, file: PathBuf) -> Result<(), FileError> {
        let Ok(fingerprint) = rustix::fs::stat(&file).map(fingerprint) else { return Ok(()) };
        if fingerprint.is_some() && self.read.get(&file) == Some(&fingerprint) {
            return Ok(());
        }
        match self.masker.add_file(&file) {
            // What we may not read, the agent's commands may not either.
            Err(FileError::Unreadable { cause, .. })
                if matches!(cause.kind(), NotFound | NotADirectory | PermissionDenied) => {}
            result => result?,
        }
        self.read.insert(file, fingerprint);
        Ok(())
    }

    fn project_files(&mut self, age: Duration) -> (Vec<PathBuf>, Result<(), SecretsError>) {
        let (policy, places, root) = (&self.policy, &self.places, self.places.project());
        let cache = Cache::new("near", policy, places);
        let near = self.near.get_or_insert_with(|| cache.load());
        let mut changed =
            !near.tree.is_current(root) && near.tree.update(root, policy, NEAR_DIRECTORIES);
        let mut searched = Ok(());
        let age = age.min(REST_PER_DIRECTORY * near.swept_directories);
        if !near.tree.is_complete() && now().abs_diff(near.swept) >= age {
            let cache = Cache::new("whole", policy, places);
            let mut whole = cache.load();
            if whole.tree.update(root, policy, MAX_DIRECTORIES) {
                cache.save(&whole);
            }
            near.swept_files = whole.tree.secret_files().map(Into::into).collect();
            let is_complete = whole.tree.is_complete();
            near.swept = if is_complete { now() } else { Duration::ZERO };
            near.swept_directories = whole.tree.0.len().try_into().unwrap_or(u32::MAX);
            changed = true;
            if !is_complete {
                searched = Err(SecretsError::TooManyDirectories { project: root.into() });
            }
        }
        if changed {
            cache.save(near);
        }
        let files = near.tree.secret_files().chain(near.swept_files.iter().map(Into::into));
        // A value takes its name from the first file that has it, so the order must be fixed.
        let files: BTreeSet<PathBuf> = files.collect();
        (files.into_iter().map(|file| root.join(file)).collect(), searched)
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Secrets").field("files", &self.read.keys()).finish_non_exhaustive()
    }
}
