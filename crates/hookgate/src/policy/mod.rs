//! `hookgate.toml`, and the verdict that it gives on a call.
//!
//! Rules speak of effects, so one rule holds however the agent spells an action:
//!
//! ```
//! use hookgate::policy::{Call, Policy};
//! use hookgate::{Decision, Object, Places};
//!
//! let places = Places::from_env()?;
//! let input: Object = r#"{"command": "cd config && sh -c 'cat .env'"}"#.parse()?;
//! let judgement = Policy::starter(&places).judge(&Call::new("Bash", &input, places.project()));
//! assert_eq!(judgement.decision(), Some(Decision::Deny));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod call;
mod command_pattern;
mod compile;
mod error;
mod example;
mod file;
mod judgement;
mod node;
mod path_pattern;
mod paths;
mod rule;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use call::Call;
pub use error::PolicyError;
pub use example::Example;
use file::{Origin, PolicyFile};
pub use judgement::Judgement;
use path_pattern::BaseDirs;
pub(crate) use paths::LISTED_ENTRIES;
use paths::{Outside, Paths};
use rule::Rule;
use sha2::{Digest, Sha256};

use crate::effect::{Access, Effect};
use crate::{Decision, Places};

/// The text of the starter policy, with its comments.
pub const STARTER: &str = include_str!("starter.toml");

/// The rules in force, from one or two files. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Policy(Arc<Loaded>);

#[derive(Debug)]
struct Loaded {
    places: Places,
    files: Vec<String>,
    rules: Vec<Rule>,
    paths: Vec<PathBuf>,
    /// The built-in rule that protects those files and the trail. Most calls change no file, and
    /// are spared the search for their links.
    guard: OnceLock<Rule>,
    cannot_tell: Option<Decision>,
    masks: bool,
    hash: String,
}

impl Policy {
    /// The built-in policy: [`STARTER`].
    #[expect(clippy::expect_used, reason = "the text is a constant, and every test loads it")]
    pub fn starter(places: &Places) -> Self {
        Self::assemble(&[PolicyFile::starter()], places).expect("the starter policy is valid")
    }

    /// The policy in one file, and no other. Its `allow` rules count.
    pub fn load(path: &Path, places: &Places) -> Result<Self, PolicyError> {
        Self::assemble(&[PolicyFile::read(path, Origin::User)?], places)
    }

    /// The user's policy together with the project's, or with `named` in place of the project's.
    /// With neither, the starter policy.
    ///
    /// The strictest verdict and setting wins, and the project's `allow` rules do not count, so a
    /// cloned repository cannot loosen the user's policy.
    pub fn discover(places: &Places, named: Option<&Path>) -> Result<Self, PolicyError> {
        let user = PolicyFile::read_if_present(&places.user_policy(), Origin::User)?;
        let local = match named {
            Some(path) => Some(PolicyFile::read(path, Origin::User)?),
            None => PolicyFile::read_if_present(&places.project_policy(), Origin::Project)?,
        };
        let files: Vec<_> = user.into_iter().chain(local).collect();
        if files.is_empty() { Ok(Self::starter(places)) } else { Self::assemble(&files, places) }
    }

    fn assemble(files: &[PolicyFile], places: &Places) -> Result<Self, PolicyError> {
        let mut anchors = BaseDirs::new(places);
        let (mut rules, mut cannot_tell, mut masks) = (Vec::new(), None, false);
        let mut hasher = Sha256::new();
        for (index, file) in files.iter().enumerate() {
            let settings = compile::compile(file, &mut anchors, &mut rules)
                .map_err(|fault| fault.locate(file.name(), &file.text))?;
            cannot_tell = cannot_tell.max(settings.cannot_tell);
            masks |= settings.masks;
            hasher.update(if index == 0 { "" } else { "\0" });
            hasher.update(file.text.as_bytes());
        }
        Ok(Self(Arc::new(Loaded {
            paths: files.iter().filter_map(|file| file.path.clone()).collect(),
            guard: OnceLock::new(),
            places: places.clone(),
            files: files.iter().map(PolicyFile::name).collect(),
            rules,
            cannot_tell,
            masks,
            hash: const_hex::encode(hasher.finalize()),
        })))
    }

    /// What the rules say about `call`. This looks at the file system, and executes nothing.
    pub fn judge(&self, call: &Call<'_>) -> Judgement {
        let Loaded { places, paths, guard, cannot_tell, .. } = &*self.0;
        let effects = call.effects(places);
        let changes = |it: &Effect| matches!(it, Effect::File(Access::Write | Access::Delete, _));
        let guard =
            effects.iter().any(changes).then(|| guard.get_or_init(|| Rule::guard(paths, places)));
        let rules: Vec<_> = self.counted_rules().chain(guard).collect();
        Judgement::reach(&rules, *cannot_tell, call, effects, places)
    }

    /// Whether the verdict on a call of `tool` can depend on this top-level field of its input.
    pub fn depends_on(&self, tool: &str, field: &str) -> bool {
        crate::effect::uses_field(tool, field)
            || self.counted_rules().any(|rule| rule.tests_field(tool, field))
    }

    /// Runs every rule's examples, each against its own rule, in the project's root.
    pub fn check_examples(&self) -> Vec<Example> {
        self.0.rules.iter().flat_map(|rule| example::check(rule, &self.0.places)).collect()
    }

    /// The SHA-256 of the policy's text in hex, whatever its line endings and byte-order mark.
    pub fn hash(&self) -> &str {
        &self.0.hash
    }

    /// The files that the policy came from, named as in a verdict's source.
    pub fn files(&self) -> &[String] {
        &self.0.files
    }

    /// The ids of the rules that count, in the order in which they are written.
    pub fn rule_ids(&self) -> impl Iterator<Item = &str> {
        self.counted_rules().map(|rule| rule.id.as_str())
    }

    /// The ids of the project's `allow` rules, which do not count.
    pub fn ignored_rule_ids(&self) -> impl Iterator<Item = &str> {
        self.0.rules.iter().filter(|rule| !rule.counts).map(|rule| rule.id.as_str())
    }

    /// Whether secrets in tool output are to be masked.
    pub fn masks(&self) -> bool {
        self.0.masks
    }

    /// Whether the policy calls this file secret, by its absolute path alone.
    pub fn is_secret(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        self.secrets().any(|paths| paths.covers_read(&path))
    }

    /// The secret files that exist outside the project, where a pattern names their directory.
    pub fn secret_files_outside_project(&self) -> Vec<PathBuf> {
        self.secrets_outside().files
    }

    pub(crate) fn secrets_outside(&self) -> Outside {
        let mut outside = Outside::default();
        self.secrets().for_each(|paths| paths.find_outside(self.0.places.project(), &mut outside));
        outside.files.sort();
        outside.files.dedup();
        outside
    }

    fn counted_rules(&self) -> impl Iterator<Item = &Rule> {
        self.0.rules.iter().filter(|rule| rule.counts)
    }

    fn secrets(&self) -> impl Iterator<Item = &Paths> {
        self.counted_rules().filter(|rule| rule.secret).filter_map(Rule::paths)
    }
}
