//! Rules that remember: `when.after`, `unless.after` and `allowance`.
//!
//! No list of a session's calls is kept. When a call is let through, the policy works out its
//! [`Marks`]: which `after` conditions it would meet, and which allowances it uses. When the call
//! ends, those are folded into [`PastCalls`], which has one small entry for each such condition. So
//! the cost of a call does not grow with the session.
//!
//! Take `unless.after = { run = ["cargo test"], unchanged = true }` on `git push`. The call
//! `cargo test` gets a mark for that condition. If it succeeds, `PastCalls` keeps a digest of the
//! working tree under the condition's key. A later `git push` is excused while the digest is the same.

mod after;
mod files;
mod past_calls;

pub(super) use after::After;
use hookgate_effects::repository::Statuses;
use hookgate_effects::{Effect, SuccessProof, Walk};
pub(crate) use past_calls::Marks;
pub use past_calls::{CallEnd, PastCalls};

use super::circumstances::{Circumstances, Session};
use super::pattern::{BaseDirs, Role};
use super::rule::Rule;
use super::{Call, Judgement, Policy, finding};

/// How many calls a rule lets pass before it applies.
#[derive(Clone, Debug)]
pub(super) struct Allowance {
    /// Under which the calls are counted. It outlasts an edit of the number.
    pub(super) key: String,
    pub(super) calls: u64,
}

impl Allowance {
    pub(super) fn is_used_up(&self, circumstances: &Circumstances<'_>) -> bool {
        circumstances.call.past.map_or(0, |past| past.count(&self.key)) >= self.calls
    }
}

impl Policy {
    /// Whether any rule looks at earlier calls. If none does, nothing need be remembered.
    #[doc(hidden)]
    pub fn remembers(&self) -> bool {
        let mut rules = self.books_with_secrets().flat_map(|book| &book.assembly.rules);
        rules.any(|rule| rule.conditions.remember())
    }

    /// What is to be remembered of `call`, which has this `judgement` and is about to run.
    pub(crate) fn marks(&self, call: &Call<'_>, judgement: &Judgement, past: &PastCalls) -> Marks {
        self.marks_in(call, &judgement.effects, Session::Live, past)
    }

    /// Adds a call of the trail to `past`. `has_changed_files` is what undo saw, if it looked.
    #[doc(hidden)]
    pub fn remember_recorded(
        &self,
        past: &mut PastCalls,
        call: &Call<'_>,
        branch: Option<&str>,
        end: CallEnd,
        has_changed_files: Option<bool>,
    ) {
        let places = self.current.places();
        let effects = call.effects(places, &mut Statuses::default());
        let marks = self.marks_in(call, &effects, Session::Recorded { branch }, past);
        let writes = effects.iter().any(|effect| files::writes_in(places.project(), effect));
        past.add_ended(marks, end, has_changed_files.unwrap_or(writes));
    }

    fn marks_in(
        &self,
        call: &Call<'_>,
        effects: &[Effect],
        session: Session<'_>,
        past: &PastCalls,
    ) -> Marks {
        let mut marks = Marks::default();
        let walk = &Walk::default();
        for book in self.books_with_secrets() {
            let circumstances =
                Circumstances { call, effects, places: book.places(), session, walk };
            let dirs = book.dirs(effects);
            for rule in book.assembly.rules.iter().filter(|rule| rule.conditions.remember()) {
                add_marks(&mut marks, rule, &circumstances, &dirs, past);
            }
        }
        marks
    }
}

/// Adds an earlier call of an example to `past`.
pub(super) fn remember_stated(
    past: &mut PastCalls,
    rule: &Rule,
    circumstances: &Circumstances<'_>,
    dirs: &BaseDirs,
    end: CallEnd,
) {
    let mut marks = Marks::default();
    add_marks(&mut marks, rule, circumstances, dirs, past);
    let project = circumstances.places.project();
    let writes = circumstances.effects.iter().any(|effect| files::writes_in(project, effect));
    past.add_ended(marks, end, writes);
}

/// Adds what `rule` needs to know later of the call in `circumstances`.
fn add_marks(
    marks: &mut Marks,
    rule: &Rule,
    circumstances: &Circumstances<'_>,
    dirs: &BaseDirs,
    past: &PastCalls,
) {
    if let Some(allowance) = &rule.conditions.allowance {
        let mut without_allowance = rule.clone();
        without_allowance.conditions.allowance = None;
        if may_match(&without_allowance, circumstances, dirs) {
            marks.counted.insert(allowance.key.clone());
        }
    }
    for after in rule.conditions.afters() {
        if after.role == Role::Restricts {
            if !past.has_tried(&after.key) && after.may_be_met_by(circumstances, dirs) {
                marks.tried.insert(after.key.clone());
            }
        } else if let Some(pass) = after.pass(circumstances, dirs, past) {
            marks.passes.insert(after.key.clone(), pass);
        }
        if after.needs_unchanged_files {
            marks.may_change_files = files::may_be_changed_by(circumstances.effects, circumstances);
        }
    }
}

/// Whether `rule` matches the call, or may.
fn may_match(rule: &Rule, circumstances: &Circumstances<'_>, dirs: &BaseDirs) -> bool {
    let findings = finding::restrictions(&[rule], circumstances, dirs);
    !findings.found.is_empty() || findings.cut_short.is_some()
}

/// What the success of the call would prove, or `None` if it is no shell command.
fn success_proof(circumstances: &Circumstances<'_>) -> Option<SuccessProof> {
    circumstances.call.command().map(SuccessProof::of)
}

/// What `rule` has found in the session's past, for the person, and what would satisfy the rule,
/// for the model. Each sentence starts with a space.
pub(super) fn explanation(rule: &Rule, circumstances: &Circumstances<'_>) -> (String, String) {
    let (mut found, mut advice) = (String::new(), String::new());
    if rule.allows() {
        return (found, advice);
    }
    if let Some(after) = &rule.conditions.when_after {
        found += &format!(" It follows {} in this session.", after.description);
    }
    if let Some(Allowance { calls, .. }) = &rule.conditions.allowance {
        found +=
            &format!(" This session has used up its allowance of such calls, which is {calls}.");
    }
    if let Some(after) = &rule.conditions.unless_after {
        let has_passed = circumstances.call.past.is_some_and(|past| past.has_passed(&after.key));
        let what = &after.description;
        found += &if has_passed {
            format!(" It needs {what} to have succeeded on the files as they are then.")
        } else {
            format!(" It needs {what} to have succeeded first.")
        };
        advice += &after.advice();
    }
    (found, advice)
}
