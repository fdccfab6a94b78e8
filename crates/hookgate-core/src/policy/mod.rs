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

mod branch;
mod builtin;
mod call;
mod circumstances;
mod command_pattern;
mod condition;
mod contents;
mod effects;
mod error;
mod example;
mod file;
mod finding;
mod format;
mod grounds;
mod history;
mod host_limits;
mod installed;
mod judgement;
mod listing;
mod other_projects;
mod pattern;
mod push;
mod ready_made;
mod reason;
mod remedy;
mod rule;
mod rulebook;
mod secret_files;
mod settings;
mod sources;
mod starter;
mod tool_tables;
mod variables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use call::Call;
use circumstances::{Circumstances, Session};
pub(crate) use contents::{Contents, ListedBy};
pub use effects::{Command, Effect, Effects, File};
pub use error::{PolicyError, Unrecorded};
pub use example::Example;
pub use format::schema;
pub use history::{CallEnd, PastCalls};
use hookgate_effects::Walk;
use hookgate_effects::repository::Statuses;
use hookgate_sdk::Decision;
pub use host_limits::HostLimits;
pub use judgement::Judgement;
pub use listing::{RuleInfo, Status};
pub(crate) use pattern::LISTED_ENTRIES;
pub use ready_made::{READY_MADE, ReadyMade};
pub(crate) use reason::split_reason;
use remedy::Breadth;
use rulebook::Rulebook;
pub(crate) use rulebook::WRITE_OUTSIDE;
pub(crate) use secret_files::SecretFilesBeneath;
use settings::Settings;
pub(crate) use settings::USUAL_UNDO_BUDGET;
pub use sources::{Authority, Sources};
pub use starter::{STARTER, is_unedited_starter};

use crate::Places;
use crate::agent::claude::tools;

/// The rules in force: those of the policy's files, over the built-in ones. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Policy {
    current: Arc<Rulebook>,
    /// Those that a session has pinned, which stay in force beside it.
    earlier: Vec<Arc<Rulebook>>,
    other_projects: Vec<other_projects::OtherProject>,
    hash: Arc<str>,
}

impl Policy {
    /// The built-in rules alone.
    #[expect(clippy::expect_used, reason = "only a file can be at fault, and there is none")]
    pub fn starter(places: &Places) -> Self {
        Self::new(Sources::none(places), places).expect("a policy of no files is valid")
    }

    /// The policy in one file, with neither the user's nor the project's. It counts as one that
    /// `--policy` names.
    ///
    /// # Errors
    ///
    /// If that file, the organisation's or one that they include cannot be read or is not valid.
    pub fn load(path: &Path, places: &Places) -> Result<Self, PolicyError> {
        let mut sources = Sources::of_organisation(places)?;
        sources.add(Authority::Named, path, "", places)?;
        Self::new(sources, places)
    }

    /// The organisation's policy, the user's, and the project's or `named` in its place.
    ///
    /// The strictest verdict and setting wins. A project's `allow` rules do not count, and it
    /// loosens no built-in rule until it [is trusted](Places::is_trusted).
    ///
    /// # Errors
    ///
    /// If a file cannot be read or is not valid.
    pub fn discover(places: &Places, named: Option<&Path>) -> Result<Self, PolicyError> {
        Self::new(Sources::read(places, named)?, places)
    }

    /// The policy of these sources. No policy file is read.
    ///
    /// # Errors
    ///
    /// If one of their texts is not valid.
    #[doc(hidden)]
    pub fn new(sources: Sources, places: &Places) -> Result<Self, PolicyError> {
        let hash = Sources::hash([&sources].into_iter()).into();
        Ok(Self {
            current: Arc::new(Rulebook::new(sources, places)?),
            earlier: Vec::new(),
            other_projects: Vec::new(),
            hash,
        })
    }

    /// This policy, with `earlier` still in force: a call gets the stricter verdict and is allowed
    /// only by both, and what either masks, confines or keeps, it does.
    #[must_use]
    #[doc(hidden)]
    pub fn beside(&self, earlier: &Self) -> Self {
        let mut both = self.clone();
        for book in [&earlier.current].into_iter().chain(&earlier.earlier) {
            if both.books().all(|kept| kept.sources != book.sources) {
                both.earlier.push(Arc::clone(book));
            }
        }
        Self { hash: Sources::hash(both.books().map(|book| &book.sources)).into(), ..both }
    }

    /// What it was made from, without the policies [`beside`](Self::beside) it.
    #[doc(hidden)]
    pub fn sources(&self) -> &Sources {
        &self.current.sources
    }

    fn books(&self) -> impl Iterator<Item = &Rulebook> {
        [&self.current].into_iter().chain(&self.earlier).map(|book| &**book)
    }

    pub(crate) fn places(&self) -> &Places {
        self.current.places()
    }

    /// The rules' part of [`judge`](Self::judge).
    pub(crate) fn apply_rules(&self, call: &Call<'_>) -> Judgement {
        self.judge_in(call, Session::Live)
    }

    /// The rules' part of [`judge_recorded`](Self::judge_recorded).
    pub(crate) fn apply_rules_to_recorded(
        &self,
        call: &Call<'_>,
        branch: Option<&str>,
    ) -> Result<Judgement, Unrecorded> {
        let mut judgement = self.judge_in(call, Session::Recorded { branch });
        judgement
            .unrecorded
            .take()
            .map_or(Ok(judgement), |doubt| Err(Unrecorded(doubt.fact.to_string())))
    }

    fn judge_in(&self, call: &Call<'_>, session: Session<'_>) -> Judgement {
        let description = self.describe(call.tool_name());
        let call = &call.described(&description);
        let places = self.current.places();
        let mut statuses = Statuses::default();
        let analysis = call.analysis(places);
        let scripts = analysis.script_digests();
        let effects = call.conclude(analysis, &mut statuses);
        let walk = &Walk::default();
        let circumstances = Circumstances { call, effects: &effects, places, session, walk };
        let mut judgement = Judgement::reach(self.books(), &circumstances);
        self.consult_other_projects(&mut judgement, &circumstances);
        if judgement.decision() == Some(Decision::Deny)
            && matches!(session, Session::Live)
            && let Some(remedy) = remedy::remedy(
                &self.current,
                &Circumstances { walk: &Walk::brief(), ..circumstances },
                Breadth::Narrow,
            )
        {
            judgement.advise(&remedy);
        }
        (judgement.effects, judgement.scripts) = (effects, scripts);
        judgement
    }

    /// The rules' part of [`remedy`](Self::remedy).
    pub(crate) fn any_remedy(&self, call: &Call<'_>) -> Option<String> {
        let description = self.describe(call.tool_name());
        let call = &call.described(&description);
        let places = self.current.places();
        let effects = &call.effects(places, &mut Statuses::default());
        remedy::remedy(
            &self.current,
            &Circumstances {
                call,
                effects,
                places,
                session: Session::Live,
                walk: &Walk::default(),
            },
            Breadth::Any,
        )
    }

    /// Whether the verdict on a call of `tool` can depend on this top-level field of its input.
    #[doc(hidden)]
    pub fn depends_on(&self, tool: &str, field: &str) -> bool {
        tools::uses_field(tool, field)
            || self.describe(tool).uses_field(field)
            || self.books().any(|book| book.tests_field(tool, field))
    }

    /// Runs the examples in the policy's files, each against its own rule, in the project's root.
    /// With no file, runs those of the built-in rules.
    #[doc(hidden)]
    pub fn check_examples(&self) -> Vec<Example> {
        example::check(&self.current)
    }

    /// The patterns that can never match, each with the right spelling. So that a stored policy
    /// does not stop all work, they are no reason to refuse it, and restrict as they were meant to.
    #[doc(hidden)]
    pub fn faults(&self) -> &[PolicyError] {
        &self.current.assembly.faults
    }

    /// A sentence for each override and setting that does not count, and why.
    #[doc(hidden)]
    pub fn notes(&self) -> &[String] {
        &self.current.assembly.notes
    }

    /// The SHA-256 of the files' text in hex, whatever its line endings and byte-order mark.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// The files that the policy came from, named as in a verdict's source.
    #[doc(hidden)]
    pub fn files(&self) -> Vec<String> {
        let files: Vec<_> = self.sources().paths().map(|path| path.display().to_string()).collect();
        if files.is_empty() { vec!["the built-in rules".into()] } else { files }
    }

    /// Every rule, the built-in ones too, and whether it counts.
    #[doc(hidden)]
    pub fn rules(&self) -> Vec<RuleInfo> {
        listing::list(&self.current)
    }

    /// The ids of the files' rules that count. With no file, those of the built-in rules.
    #[doc(hidden)]
    pub fn rule_ids(&self) -> impl Iterator<Item = &str> {
        let has_files = !self.sources().tops.is_empty();
        let rules = self
            .current
            .all()
            .filter(move |rule| !has_files || rule.provenance.authority != Authority::BuiltIn);
        rules.map(|rule| rule.id.as_str())
    }

    /// What a call gets whose effects cannot be worked out.
    #[doc(hidden)]
    pub fn cannot_tell(&self) -> Option<Decision> {
        self.books().filter_map(Rulebook::cannot_tell).max()
    }

    /// Whether secrets in tool output are to be masked.
    #[doc(hidden)]
    pub fn masks(&self) -> bool {
        self.is_on(|settings| settings.masks)
    }

    /// Whether commands are to be confined by the kernel.
    #[doc(hidden)]
    pub fn confines(&self) -> bool {
        self.is_on(|settings| settings.confines)
    }

    /// Whether undo points are to be taken.
    #[doc(hidden)]
    pub fn keeps_undo_points(&self) -> bool {
        self.is_on(|settings| settings.keeps_undo_points)
    }

    /// How many bytes of the files that git ignores undo keeps for each workspace.
    pub fn undo_budget(&self) -> u64 {
        let budgets = self.books().map(|book| book.assembly.settings.undo_budget);
        budgets.map(|budget| budget.unwrap_or(USUAL_UNDO_BUDGET)).max().unwrap_or(USUAL_UNDO_BUDGET)
    }

    fn is_on(&self, switch: fn(&Settings) -> Option<bool>) -> bool {
        self.books().any(|book| switch(&book.assembly.settings) != Some(false))
    }

    /// The names whose values are not to be masked.
    #[doc(hidden)]
    pub fn not_secret(&self) -> impl Iterator<Item = &str> {
        let is_in_all = |name: &&String| {
            self.books().all(|book| book.assembly.settings.not_secret.contains(*name))
        };
        self.current.assembly.settings.not_secret.iter().filter(is_in_all).map(String::as_str)
    }

    /// The real paths of the directories and files that exist, and that the rules about the
    /// workspace's bounds leave free to write or delete. The workspace itself is among them.
    #[doc(hidden)]
    pub fn excepted_paths(&self) -> Vec<PathBuf> {
        let real = self.current.excepted().into_iter().filter_map(|path| path.canonicalize().ok());
        let mut paths: BTreeSet<_> = real.collect();
        self.books().for_each(|book| book.retain_free(&mut paths));
        paths.into_iter().collect()
    }
}
