//! One rule, and whether it speaks of an effect.

use std::path::Path;
use std::sync::Arc;

use glob::Pattern;
use hookgate_effects::{Access, Effect, Run};
use hookgate_sdk::{Decision, Source};

use super::circumstances::Circumstances;
use super::command_pattern::CommandPattern;
use super::condition::{Conditions, Truth};
use super::pattern::{BaseDirs, FileUse, PathPattern, Paths, Role};
use super::{Authority, Sources};
use crate::Places;
use crate::places::POLICY_FILE;

/// The id of the built-in rule that protects the policy, the trail and the sessions' state.
pub(super) const GUARD: &str = "hookgate-files";

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub(super) id: String,
    pub(super) decision: Decision,
    pub(super) reason: Option<String>,
    /// Whether it only records what it would have decided.
    pub(super) observes: bool,
    /// Whether the files under `read` and `reveal` hold secrets to mask.
    pub(super) secret: bool,
    pub(super) subject: Subject,
    pub(super) conditions: Conditions,
    pub(super) provenance: Provenance,
}

/// Where a rule comes from, and what other files have made of it.
#[derive(Clone, Debug)]
pub(super) struct Provenance {
    pub(super) authority: Authority,
    pub(super) line: Option<Line>,
    /// Whether it, or its decision, comes from a file that may only tighten.
    pub(super) is_untrusted: bool,
    /// The outermost file that may override it, unless it is built in.
    pub(super) keeper: Option<Arc<str>>,
    /// The overrides that count.
    pub(super) overrides: Vec<(Authority, Line)>,
    /// An override or replacement in a file that may not loosen it.
    pub(super) resisted: Option<Line>,
}

impl Provenance {
    pub(super) fn new(authority: Authority, line: Option<Line>) -> Self {
        Self {
            authority,
            line,
            is_untrusted: false,
            keeper: None,
            overrides: Vec::new(),
            resisted: None,
        }
    }
}

/// A [`Source`] that shares its file's name with the others.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Line {
    pub(super) file: Arc<str>,
    pub(super) number: u32,
}

impl Line {
    pub(super) fn source(&self) -> Source {
        Source::new(self.file.to_string(), self.number)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Subject {
    Paths(Paths),
    Commands {
        listed: Vec<CommandPattern>,
        except: Vec<CommandPattern>,
    },
    Hosts {
        listed: Vec<Pattern>,
        except: Vec<Pattern>,
    },
    Downloads,
    LostWork,
    /// The call as a whole, whatever its effects.
    Call,
}

impl Rule {
    pub(super) fn guard(sources: &Sources, places: &Places) -> Self {
        let user = places.user_policy();
        let usual: [&Path; 4] =
            [&user, places.organisation_policy(), places.trail(), places.state()];
        let in_each_root = PathPattern::compile(&format!("./{POLICY_FILE}"), Role::Restricts, "");
        let mut delete = in_each_root.unwrap_or_default();
        delete.extend(PathPattern::trees(&Vec::from_iter(sources.paths().chain(usual))));
        // The cache says which files to mask. Without it, they are found again.
        let write = delete.iter().cloned().chain(PathPattern::trees(&[places.cache()])).collect();
        let reason = "Only the user may change hookgate's own files.\nAsk them to.";
        Self::own_files(Paths { delete, write, ..Paths::default() }, reason)
    }

    /// The sessions' state has copies of files, and what it takes to recognise secrets.
    pub(super) fn read_guard(places: &Places) -> Self {
        let read = PathPattern::trees(&[places.state()]).collect();
        let reason = "hookgate's state is for the user alone.\nLeave it out.";
        Self::own_files(Paths { read, ..Paths::default() }, reason)
    }

    fn own_files(paths: Paths, reason: &str) -> Self {
        Self {
            id: GUARD.into(),
            decision: Decision::Deny,
            reason: Some(reason.into()),
            observes: false,
            secret: false,
            subject: Subject::Paths(paths),
            conditions: Conditions::default(),
            provenance: Provenance::new(Authority::BuiltIn, None),
        }
    }

    pub(super) fn paths(&self) -> Option<&Paths> {
        if let Subject::Paths(paths) = &self.subject { Some(paths) } else { None }
    }

    pub(super) fn allows(&self) -> bool {
        self.decision == Decision::Allow
    }

    pub(super) fn role(&self) -> Role {
        if self.allows() { Role::Excuses } else { Role::Restricts }
    }

    /// Whether its conditions hold for one effect of a call, or with `None` for the whole call.
    pub(super) fn applies(
        &self,
        circumstances: &Circumstances<'_>,
        effect: Option<&Effect>,
        dirs: &BaseDirs,
    ) -> Truth {
        self.conditions.hold(self.role(), circumstances, effect, dirs)
    }

    /// Whether a rule that restricts may be about `run`.
    pub(super) fn lists_run(&self, run: &Run) -> bool {
        let Subject::Commands { listed, except } = &self.subject else { return false };
        listed.iter().any(|pattern| pattern.may_match(run))
            && !except.iter().any(|pattern| pattern.surely_matches(run))
    }

    /// Whether the rule speaks of `effect`. A doubt counts against the call: a rule that restricts
    /// matches what may be listed, and one that allows only what surely is.
    pub(super) fn matches(&self, effect: &Effect, dirs: &BaseDirs) -> bool {
        let allows = self.allows();
        match (&self.subject, effect) {
            (_, Effect::File(Access::Write | Access::Delete, target))
                if self.id == GUARD && is_policy_of_a_repository(target.real.as_ref()) =>
            {
                true
            }
            (Subject::Paths(paths), _) => FileUse::of(effect).is_some_and(|file| {
                if allows {
                    paths.covers_all(file, dirs)
                } else {
                    paths.is_hit(file, &dirs.for_effect(effect))
                }
            }),
            (Subject::Commands { listed, except }, Effect::Run(run)) if allows => {
                !run.altered
                    && listed.iter().any(|pattern| pattern.surely_matches(run))
                    && !except.iter().any(|pattern| pattern.may_match(run))
            }
            (Subject::Commands { .. }, Effect::Run(run)) => self.lists_run(run),
            (Subject::Hosts { listed, except }, Effect::Fetch(host)) => {
                let among =
                    |list: &[Pattern]| list.iter().any(|pattern| pattern.matches(host.as_str()));
                among(listed) && if host.has_gap() { !allows } else { !among(except) }
            }
            (Subject::Downloads, Effect::RunDownload(_))
            | (Subject::LostWork, Effect::LosesWork(_)) => true,
            _ => false,
        }
    }
}

/// A session that starts above or beside a repository must not loosen those that start in it.
fn is_policy_of_a_repository(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(POLICY_FILE))
        && file.with_file_name(".git").exists()
}
