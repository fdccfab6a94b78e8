//! The secrets of a workspace, kept up to date as its files change.
//!
//! The crate `hookgate-mask` grades values and masks text, but knows nothing of a workspace. This
//! module tells it what it needs. [`Secrets`] goes through these steps at each refresh:
//!
//! 1. `search` lists the files that the policy calls secret, and other sources of variables.
//! 2. `source` reads each that has changed.
//! 3. `committed` lowers the grade of the values that the repository holds too.
//! 4. `memory` stores digests of the secrets, so that a value stays masked when its file is gone.
//!
//! Say that `.env` has a generated `API_KEY` and `DB_PASSWORD=storefront`, and the code has a
//! package `storefront`. The key is then masked everywhere, also after it has been rotated. The
//! password is masked only beside its name or in a URL.
//!
//! Each hook is a new process, so what is costly to find out is cached. No cache holds a value.

mod cache;
mod committed;
mod diff;
mod error;
mod history;
mod index;
mod learning;
mod listing;
mod local;
mod memory;
mod message;
mod search;
mod source;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;

use committed::Committed;
pub use error::SecretsError;
use hookgate_mask::{ENVIRONMENT, FileError, Masker, SecretFile, Value, values_in_variable};
pub(crate) use index::ScanDepth;
pub use listing::MaskedName;
pub(crate) use memory::repair_memory;
pub use message::{is_tool_result, mask_message};
use search::Search;
use source::SecretSource;

use crate::Places;
use crate::policy::Policy;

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
    search: Search,
    /// The files whose values the masker has, as they were when they were read.
    sources: BTreeMap<OsString, SecretSource>,
    variables: Vec<Value>,
    committed: Committed,
    /// The files and names of the values that are known only by their digests.
    former_names: BTreeSet<(String, String)>,
    /// Whether the memory of former values has been told of those files.
    is_remembered: bool,
    /// Whether the last refresh found all that there was.
    is_complete: bool,
}

impl Secrets {
    /// Takes in the environment. No file is read yet.
    pub fn new(policy: &Policy, places: &Places) -> Self {
        // The model is told where it works, and needs those paths whole.
        let paths = format!("{}\n{}", places.project().display(), places.home().display());
        let mut secrets = Self {
            policy: policy.clone(),
            places: places.clone(),
            masker: Masker::sparing(paths),
            search: Search::new(policy, &places.clone().with_added(policy.masked_projects())),
            sources: BTreeMap::new(),
            variables: Vec::new(),
            committed: Committed::new(policy, places),
            former_names: BTreeSet::new(),
            is_remembered: false,
            is_complete: false,
        };
        policy.not_secret().for_each(|name| secrets.masker.exempt_name(name));
        secrets.add_vars(std::env::vars_os());
        secrets
    }

    /// Also masks the secrets among these variables, such as those that an agent is started with.
    pub fn add_vars(
        &mut self,
        vars: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) {
        for (name, value) in vars {
            let (name, value) = (name.as_ref().to_string_lossy(), value.as_ref().to_string_lossy());
            let mut values = values_in_variable(&name, &value);
            self.learn(ENVIRONMENT, &mut values);
            self.variables.extend(values);
        }
    }

    /// Reads the secret files that are new or changed, and gives a masker for all values seen.
    ///
    /// In a large project a new file may be found only later. [`masker_for`](Self::masker_for)
    /// looks harder.
    ///
    /// # Errors
    ///
    /// If some values cannot be learnt, so that no output can be called safe.
    pub fn masker(&mut self) -> Result<&Masker, SecretsError> {
        self.refresh(ScanDepth::Routine)
    }

    /// Like [`masker`](Self::masker), with what it takes to mask `output`: a search for new files
    /// if it could hold one's value, and the values of secret files that it shows as a diff.
    ///
    /// # Errors
    ///
    /// As for [`masker`](Self::masker).
    #[doc(hidden)]
    pub fn masker_for(&mut self, output: &[u8]) -> Result<&Masker, SecretsError> {
        let care = self.preview(output);
        self.refresh(care)
    }

    /// How much of `output`, after which more may come, [`masker_for`](Self::masker_for) can take
    /// now. The rest is a secret file's diff that has not ended, or may begin one.
    #[doc(hidden)]
    pub fn settled_length(&self, output: &[u8]) -> usize {
        let last = diff::sections(output).last().filter(|section| self.is_secret(&section.path));
        let open = last.filter(|section| section.content().1).map(|section| section.start);
        open.or_else(|| diff::unfinished_header(output)).unwrap_or(output.len())
    }

    /// The values that are known so far, for where some are better than none.
    #[doc(hidden)]
    pub fn known(&self) -> &Masker {
        &self.masker
    }

    /// Returns the masker of the last refresh, and refreshes only if that failed.
    pub(crate) fn last_masker(&mut self) -> Result<&Masker, SecretsError> {
        if self.is_complete { Ok(&self.masker) } else { self.masker() }
    }

    /// Names the session whose hooks may have set variables for its commands.
    pub(crate) fn set_session(&mut self, session_id: &str) {
        self.search.session_id = Some(session_id.into());
    }

    /// Keeps `file` in sight if it is a secret one, however deep it lies and whenever it is made.
    pub(crate) fn expect(&mut self, file: &Path) {
        self.search.expect(file);
    }

    /// Learns from the diffs in `output`, and says how hard to look for files before masking it.
    pub(crate) fn preview(&mut self, output: &[u8]) -> ScanDepth {
        self.learn_from_diffs(output);
        let mut words = output.split(u8::is_ascii_whitespace);
        if words.any(could_be_password) { ScanDepth::Thorough } else { ScanDepth::Routine }
    }

    fn is_secret(&self, relative: &Path) -> bool {
        self.policy.is_secret(&self.places.project().join(relative))
    }

    /// What `file` is called where a value is said to come from it.
    fn origin(&self, file: &Path) -> String {
        file.strip_prefix(self.places.project()).unwrap_or(file).to_string_lossy().into_owned()
    }
}

/// Reads a secret file, with its values graded as they are for masking: with the policy's
/// `not_secret`, and with what the repository holds.
///
/// # Errors
///
/// If the file cannot be read, or is text of over 4 MiB.
pub fn read_file(path: &Path, policy: &Policy, places: &Places) -> Result<SecretFile, FileError> {
    let mut file = SecretFile::read(path)?;
    grade_in_workspace(&mut file, path, policy, places);
    Ok(file)
}

/// Grades the values of `file`, which is some version of the one at `path`, as [`read_file`] does.
pub(crate) fn grade_in_workspace(
    file: &mut SecretFile,
    path: &Path,
    policy: &Policy,
    places: &Places,
) {
    mark_exempt(file.values_mut(), policy);
    Committed::new(policy, places).mark(&mut [(Some(path), file.values_mut())]);
}

fn mark_exempt(values: &mut [Value], policy: &Policy) {
    for value in values.iter_mut().filter(|value| policy.is_exempt(value.name())) {
        value.mark_exempt();
    }
}

/// Whether a word of output is more than a short word or a number.
fn could_be_password(word: &[u8]) -> bool {
    word.len() >= 8 || (word.len() >= 6 && !word.iter().all(u8::is_ascii_alphabetic))
}

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Secrets")
            .field("files", &self.sources.keys())
            .finish_non_exhaustive()
    }
}
