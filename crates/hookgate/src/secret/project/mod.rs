//! The secrets of a workspace, kept up to date as its files change.

mod cache;
mod diff;
pub(crate) mod fingerprint;
mod index;
mod memory;
mod samples;
mod source;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

pub(crate) use index::Care;
use index::{FileIndex, MAX_DIRECTORIES};
use memory::Memory;
use rustix::io::Errno;
use samples::Samples;
use source::{Kind, Source};

use super::digests::Digest;
use super::masker::ENVIRONMENT;
use super::values::{self, Label};
use super::{FileError, Masker};
use crate::Places;
use crate::credential::{self, Origin, Reach, Secret, shape};
use crate::policy::{LISTED_ENTRIES, Policy};
use crate::state::SessionState;

/// Files that the agent needs to read, and in which a value under a secret name is still a secret.
const CONFIGURATION: [&str; 5] = [
    ".mcp.json",
    "appsettings.Development.json",
    "config/database.yml",
    "gradle.properties",
    "~/.gradle/gradle.properties",
];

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
    session_id: Option<String>,
    masker: Masker,
    indexes: BTreeMap<PathBuf, FileIndex>,
    /// The files whose values the masker has, as they were when they were read.
    sources: BTreeMap<PathBuf, Source>,
    samples: Option<Samples>,
    /// The values in them that are no secrets.
    spared: BTreeSet<Secret>,
    /// Whether the memory of former values has been told of those files.
    is_remembered: bool,
    /// Whether the last look found all that there was.
    is_complete: bool,
}

/// Why some secrets are not known, so that no output can be called safe.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SecretsError {
    /// A secret file cannot be used.
    #[error("{0}; if it holds no secrets, match it with a rule that says `secret = false`")]
    File(FileError),
    /// A directory could not be searched for secret files.
    #[error("cannot search `{}` for secret files: {cause}", directory.display())]
    #[non_exhaustive]
    Unlisted {
        /// The directory.
        directory: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// What is remembered of values whose files are gone cannot be read.
    #[error("{0}; delete that file to forget those values")]
    Memory(String),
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
        let mut secrets = Self {
            policy: policy.clone(),
            places: places.clone(),
            session_id: places.var("CLAUDE_CODE_SESSION_ID").and_then(|id| id.into_string().ok()),
            masker: Masker::sparing(paths),
            indexes: BTreeMap::new(),
            sources: BTreeMap::new(),
            samples: None,
            spared: BTreeSet::new(),
            is_remembered: false,
            is_complete: false,
        };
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
            self.learn(ENVIRONMENT, &mut credential::in_variable(&name, &value));
        }
    }

    /// Reads the secret files that are new or changed, and gives a masker for all values seen.
    ///
    /// In a large project a new file may be found only later. [`masker_for`](Self::masker_for) looks
    /// harder.
    ///
    /// # Errors
    ///
    /// If some values cannot be learnt, so that no output can be called safe.
    pub fn masker(&mut self) -> Result<&Masker, SecretsError> {
        self.refresh(Care::Routine)
    }

    /// Like [`masker`](Self::masker), with what it takes to mask `output`: a search for new files
    /// if it could hold one's value, and the values of secret files that it shows as a diff.
    ///
    /// # Errors
    ///
    /// As for [`masker`](Self::masker).
    pub fn masker_for(&mut self, output: &[u8]) -> Result<&Masker, SecretsError> {
        let care = self.preview(output);
        self.refresh(care)
    }

    /// How much of `output`, after which more may come, [`masker_for`](Self::masker_for) can take
    /// now. The rest is a secret file's diff that has not ended, or may begin one.
    pub fn settled_length(&self, output: &[u8]) -> usize {
        let last = diff::sections(output).last().filter(|section| self.is_secret(&section.path));
        let open = last.filter(|section| section.content().1).map(|section| section.start);
        open.or_else(|| diff::unfinished_header(output)).unwrap_or(output.len())
    }

    /// The values that are known so far, for where some are better than none.
    pub fn known(&self) -> &Masker {
        &self.masker
    }

    /// Like [`masker`](Self::masker), but a look that went well is not repeated.
    pub(crate) fn last_masker(&mut self) -> Result<&Masker, SecretsError> {
        if self.is_complete { Ok(&self.masker) } else { self.masker() }
    }

    /// Names the session whose hooks may have set variables for its commands.
    pub(crate) fn set_session(&mut self, session_id: &str) {
        self.session_id = Some(session_id.into());
    }

    /// Keeps `file` in sight if it is a secret one, however deep it lies and whenever it is made.
    pub(crate) fn expect(&mut self, file: &Path) {
        if self.policy.is_secret(file) {
            self.indexes.values_mut().for_each(|index| index.expect(file));
        }
    }

    /// Learns from the diffs in `output`, and says how hard to look for files before masking it.
    pub(crate) fn preview(&mut self, output: &[u8]) -> Care {
        for section in diff::sections(output) {
            if self.is_secret(&section.path) {
                let content = section.content().0;
                let mut secrets =
                    credential::in_content(&section.path, content.as_bytes(), Origin::SecretFile);
                self.learn(&section.path.to_string_lossy(), &mut secrets);
            }
        }
        let mut words = output.split(u8::is_ascii_whitespace);
        if words.any(shape::could_be_password) { Care::Thorough } else { Care::Routine }
    }

    pub(crate) fn refresh(&mut self, care: Care) -> Result<&Masker, SecretsError> {
        let (files, searched) = self.files(care);
        let known = self.sources.len();
        self.sources.retain(|path, _| files.contains_key(path));
        self.is_remembered &= self.sources.len() == known;
        // One bad file must not keep the others' values from the trail's masker.
        let read =
            files.into_iter().map(|(file, kind)| self.read(file, kind).map_err(SecretsError::File));
        let result = read.fold(searched, Result::and).and(self.remember());
        self.samples.iter_mut().for_each(Samples::save);
        self.is_complete = result.is_ok();
        result.map(|()| &self.masker)
    }

    fn is_secret(&self, relative: &Path) -> bool {
        self.policy.is_secret(&self.places.project().join(relative))
    }

    /// Where values may come from. The order is fixed, since a value's first file gives its name.
    fn files(&mut self, care: Care) -> (BTreeMap<PathBuf, Kind>, Result<(), SecretsError>) {
        let outside = self.policy.secrets_outside();
        let crowded = outside.crowded.map(|directory| SecretsError::TooManyEntries { directory });
        let (mut secret_files, mut searched) = (outside.files, crowded.map_or(Ok(()), Err));
        let workspace = self.places.workspace();
        let is_inner =
            |root: &Path| workspace.roots().any(|outer| root != outer && root.starts_with(outer));
        for root in
            workspace.roots().filter(|root| *root == self.places.project() || !is_inner(root))
        {
            let load = || FileIndex::load(root, &self.policy, &self.places);
            let index = self.indexes.entry(root.into()).or_insert_with(load);
            searched = searched.and(index.refresh(&self.policy, care));
            secret_files.extend(index.files());
        }
        let secret_files = secret_files.into_iter().map(|file| (file, Kind::SecretFile));
        let variables = self.variable_files().map(|file| (file, Kind::Variables));
        let settings = settings_files(&self.places).map(|file| (file, Kind::Settings));
        (variables.chain(settings).chain(secret_files).collect(), searched)
    }

    /// `CLAUDE_ENV_FILE`, the files that Claude Code gives its hooks under that name, and configuration.
    fn variable_files(&self) -> impl Iterator<Item = PathBuf> {
        let of_session =
            |id| fs::read_dir(self.places.claude_config().join("session-env").join(id)).ok();
        let of_hooks =
            self.session_id.as_ref().and_then(of_session).into_iter().flatten().flatten();
        let named = self.places.var("CLAUDE_ENV_FILE").map(|file| self.places.start().join(file));
        let configuration = CONFIGURATION.map(|file| {
            file.strip_prefix("~/").map_or_else(
                || self.places.project().join(file),
                |file| self.places.home().join(file),
            )
        });
        of_hooks.map(|entry| entry.path()).chain(named).chain(configuration)
    }

    fn read(&mut self, file: PathBuf, kind: Kind) -> Result<(), FileError> {
        let Some(status) = Source::status(&file)? else {
            self.is_remembered &= self.sources.remove(&file).is_none();
            return Ok(());
        };
        if self.sources.get(&file).is_some_and(|source| source.is_current(&status)) {
            return Ok(());
        }
        let mut source = Source::read(&file, kind, status)?;
        if kind == Kind::SecretFile && source.secrets.iter().any(samples::could_be_sample) {
            let samples =
                self.samples.get_or_insert_with(|| Samples::load(&self.policy, &self.places));
            samples
                .extract(&file, &mut source, &self.places)
                .into_iter()
                .for_each(|sample| self.spare(sample));
        }
        self.learn(&self.origin(&file), &mut source.secrets);
        self.sources.insert(file, source);
        self.is_remembered = false;
        Ok(())
    }

    /// Takes out of `secrets` those that the policy exempts, and masks the others.
    fn learn(&mut self, origin: &str, secrets: &mut Vec<Secret>) {
        let exempt: Vec<_> =
            secrets.extract_if(.., |secret| self.is_exempt(&secret.name)).collect();
        exempt.into_iter().for_each(|secret| self.spare(secret));
        secrets.iter().for_each(|secret| self.masker.learn(origin, secret));
    }

    fn is_exempt(&self, name: &str) -> bool {
        self.policy.not_secret().any(|exempt| exempt.eq_ignore_ascii_case(name))
    }

    fn spare(&mut self, secret: Secret) {
        self.masker.spare(&secret.value);
        self.spared.insert(secret);
    }

    fn origin(&self, file: &Path) -> String {
        file.strip_prefix(self.places.project()).unwrap_or(file).to_string_lossy().into_owned()
    }

    /// Notes the values that there are now, and masks those that there were before.
    fn remember(&mut self) -> Result<(), SecretsError> {
        if self.is_remembered {
            return Ok(());
        }
        let files = || self.sources.iter().filter(|(_, source)| source.kind == Kind::SecretFile);
        let summary = files().try_fold(DefaultHasher::new(), |mut hasher, (_, source)| {
            source.fingerprint?.hash(&mut hasher);
            Some(hasher)
        });
        let present = |salt| {
            let secret = files().flat_map(|(file, source)| {
                source.secrets.iter().map(move |secret| (Some(file), secret))
            });
            let all = secret.chain(self.spared.iter().map(|secret| (None, secret)));
            // A short value could be guessed from its digest.
            let long = all.filter(|(_, secret)| {
                secret.reach > Reach::BesideName && !self.masker.0.public.contains(&secret.value)
            });
            long.flat_map(|(file, secret)| {
                let label =
                    Label::new(&file.map(|file| self.origin(file)).unwrap_or_default(), secret);
                let digest = move |spelling: Vec<u8>| {
                    Some((Digest::new(salt, label.clone(), &spelling)?, file.is_some()))
                };
                values::spellings(&secret.value).into_iter().filter_map(digest)
            })
            .collect()
        };
        let memory = Memory::update(
            &SessionState::shared(&self.places),
            summary.map(|hasher| hasher.finish()),
            present,
        );
        let Memory { salt, mut gone, .. } =
            memory.map_err(|error| SecretsError::Memory(error.to_string()))?;
        gone.retain(|Digest { label, .. }| {
            self.is_secret(label.origin.as_ref()) && !self.is_exempt(&label.name)
        });
        self.masker.recall(salt, &gone);
        self.is_remembered = true;
        Ok(())
    }
}

/// Claude Code's settings for the user and for this project.
pub(crate) fn settings_files(places: &Places) -> impl Iterator<Item = PathBuf> + use<> {
    [
        places.claude_config().join("settings.json"),
        places.start().join(".claude/settings.json"),
        places.start().join(".claude/settings.local.json"),
        places.repository().join(".claude/settings.local.json"),
    ]
    .into_iter()
}

/// Whether the agent's commands would meet the same error. Any other may be gone in a moment.
fn is_out_of_reach(error: &io::Error) -> bool {
    let lasting =
        [Errno::NOENT, Errno::NOTDIR, Errno::ACCESS, Errno::PERM, Errno::LOOP, Errno::NAMETOOLONG];
    Errno::from_io_error(error).is_some_and(|errno| lasting.contains(&errno))
}

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Secrets")
            .field("files", &self.sources.keys())
            .finish_non_exhaustive()
    }
}
