//! The secrets of a workspace, kept up to date as its files change.

mod cache;
mod diff;
mod error;
pub(crate) mod fingerprint;
mod index;
mod local;
mod memory;
mod message;
mod samples;
mod search;
mod source;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fmt, panic, thread};

pub use error::SecretsError;
use hookgate_mask::credential::{Origin, Secret, shape};
use hookgate_mask::digests::Digest;
use hookgate_mask::masker::ENVIRONMENT;
use hookgate_mask::{Masker, credential};
pub(crate) use index::Care;
use memory::Memory;
pub use message::mask_message;
use samples::Samples;
use search::Search;
use source::{Kind, Look, Source};

use crate::Places;
use crate::policy::Policy;
use crate::state::{SessionState, StateError};

/// So many files are worth a thread.
const FILES_PER_THREAD: usize = 128;
const MAX_THREADS: usize = 4;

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
    sources: BTreeMap<OsString, Source>,
    samples: Option<Samples>,
    /// The values in them that are no secrets.
    spared: BTreeSet<Secret>,
    /// Whether the memory of former values has been told of those files.
    is_remembered: bool,
    /// Whether the last look found all that there was.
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
            search: Search::new(policy, places),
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
    /// In a large project a new file may be found only later. [`masker_for`](Self::masker_for)
    /// looks harder.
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
        self.search.session_id = Some(session_id.into());
    }

    /// Keeps `file` in sight if it is a secret one, however deep it lies and whenever it is made.
    pub(crate) fn expect(&mut self, file: &Path) {
        self.search.expect(file);
    }

    /// Learns from the diffs in `output`, and says how hard to look for files before masking it.
    pub(crate) fn preview(&mut self, output: &[u8]) -> Care {
        for (file, mut secrets) in self.in_diffs(output) {
            self.learn(&file, &mut secrets);
        }
        let mut words = output.split(u8::is_ascii_whitespace);
        if words.any(shape::could_be_password) { Care::Thorough } else { Care::Routine }
    }

    /// Remembers the values that secret files had in the latest commits, for a command that may
    /// show them without a diff's header, as `git log -p | grep` does.
    pub(crate) fn remember_history(&mut self) -> Result<(), StateError> {
        let mut files = self.in_diffs(&diff::latest(&self.places).unwrap_or_default());
        files
            .iter_mut()
            .for_each(|(_, secrets)| secrets.retain(|secret| !samples::could_be_sample(secret)));
        if files.is_empty() {
            return Ok(());
        }
        self.is_remembered = false;
        Memory::add(&SessionState::shared(&self.places), |salt| {
            files
                .iter()
                .flat_map(|(file, secrets)| memory::digests(salt, file.clone(), secrets))
                .collect()
        })
    }

    fn in_diffs(&self, output: &[u8]) -> Vec<(String, Vec<Secret>)> {
        let secret = diff::sections(output).filter(|section| self.is_secret(&section.path));
        let read = |section: diff::Section| {
            let content = section.content().0;
            let secrets =
                credential::in_content(&section.path, content.as_bytes(), Origin::SecretFile);
            (section.path.to_string_lossy().into_owned(), secrets)
        };
        secret.map(read).collect()
    }

    pub(crate) fn refresh(&mut self, care: Care) -> Result<&Masker, SecretsError> {
        let (files, searched) = self.search.files(care);
        let known = self.sources.len();
        self.sources.retain(|path, _| files.contains_key(path));
        self.is_remembered &= self.sources.len() == known;
        let files = Vec::from_iter(files);
        let looks = side_by_side(&files, |(file, kind)| {
            Source::look(file.as_ref(), *kind, self.sources.get(file))
        });
        // One bad file must not keep the others' values from the trail's masker.
        let read = files.into_iter().zip(looks).map(|((file, _), look)| {
            look.map(|look| self.take_in(file, look)).map_err(SecretsError::File)
        });
        let result = read.fold(searched, Result::and).and(self.remember());
        self.samples.iter_mut().for_each(Samples::save);
        self.is_complete = result.is_ok();
        result.map(|()| &self.masker)
    }

    fn is_secret(&self, relative: &Path) -> bool {
        self.policy.is_secret(&self.places.project().join(relative))
    }

    fn take_in(&mut self, name: OsString, look: Look) {
        let file = Path::new(&name);
        let mut source = match look {
            Look::Unchanged => return,
            Look::Gone => return self.is_remembered &= self.sources.remove(&name).is_none(),
            Look::Read(source) => source,
        };
        if source.kind == Kind::SecretFile && source.secrets.iter().any(samples::could_be_sample) {
            let samples =
                self.samples.get_or_insert_with(|| Samples::load(&self.policy, &self.places));
            samples
                .extract(file, &mut source, &self.places)
                .into_iter()
                .for_each(|sample| self.spare(sample));
        }
        self.learn(&self.origin(file), &mut source.secrets);
        self.sources.insert(name, source);
        self.is_remembered = false;
    }

    /// Takes out of `secrets` those that the policy exempts, and masks the others.
    fn learn(&mut self, origin: &str, secrets: &mut Vec<Secret>) {
        let exempt: Vec<_> =
            secrets.extract_if(.., |secret| self.is_exempt(&secret.name)).collect();
        exempt.into_iter().for_each(|secret| self.spare(secret));
        secrets.retain(|secret| self.masker.learn(origin, secret));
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
                memory::digests(salt, self.origin(file.as_ref()), &source.secrets)
            });
            let spared = memory::digests(salt, String::new(), &self.spared);
            (secret.collect(), spared.collect())
        };
        let memory = Memory::update(
            &SessionState::shared(&self.places),
            summary.map(|hasher| hasher.finish()),
            present,
        );
        let Memory { salt, mut gone, .. } =
            memory.map_err(|error| SecretsError::Memory(error.to_string()))?;
        let mut origins =
            BTreeSet::from_iter(gone.iter().map(|digest| digest.label.origin.clone()));
        origins.retain(|origin| self.is_secret(origin.as_ref()));
        gone.retain(|Digest { label, .. }| {
            origins.contains(&label.origin) && !self.is_exempt(&label.name)
        });
        self.masker.recall(salt, &gone);
        self.is_remembered = true;
        Ok(())
    }
}

/// What `look` gives for each of `files`, in order. Each hook of a monorepo reads hundreds.
fn side_by_side<T: Sync, R: Send>(files: &[T], look: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let look_at = |share: &[T]| Vec::from_iter(share.iter().map(&look));
    let mut shares = files.chunks(FILES_PER_THREAD.max(files.len().div_ceil(MAX_THREADS)));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let start =
            |share| (share, thread::Builder::new().spawn_scoped(scope, move || look_at(share)));
        let others = Vec::from_iter(shares.map(start));
        let rest = others.into_iter().flat_map(|(share, thread)| match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)),
            Err(_) => look_at(share),
        });
        look_at(own).into_iter().chain(rest).collect()
    })
}

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Secrets")
            .field("files", &self.sources.keys())
            .finish_non_exhaustive()
    }
}
