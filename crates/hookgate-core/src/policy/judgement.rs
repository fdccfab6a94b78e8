//! From the effects of a call and the rules in force to one verdict.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use hookgate_effects::{Access, Effect, Piece};
use hookgate_sdk::{Decision, Origin, Verdict};

use super::circumstances::{Circumstances, Doubt, Unknown};
use super::finding::{self, Finding};
use super::grounds::{self, Grounds};
use super::pattern::{BaseDirs, FileUse};
use super::rule::{Line, Rule};
use super::rulebook::{Rulebook, WRITE_OUTSIDE};
use super::{Authority, Effects, reason, split_reason};

/// The id of the verdict on a call whose effects cannot be worked out.
pub(super) const CANNOT_TELL: &str = "cannot-tell";

/// What a policy says about one call.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    verdicts: Vec<Verdict>,
    pub(crate) effects: Vec<Effect>,
    /// A digest of each script on disk that was judged.
    pub(crate) scripts: Vec<String>,
    /// What each rule that matched objects to, by the rule's id.
    grounds: BTreeMap<String, Grounds>,
    has_written_denial: bool,
    /// The roots of the other projects whose rules were consulted.
    pub(crate) other_projects: Vec<PathBuf>,
    by_organisation: Option<Decision>,
    writes_outside: Vec<PathBuf>,
    writes_unknown_path_outside: bool,
    /// A condition that decided nothing only because the trail does not have its value.
    pub(super) unrecorded: Option<Doubt>,
}

impl Judgement {
    /// The strictest decision of any rule, or `None` for no opinion.
    pub fn decision(&self) -> Option<Decision> {
        Verdict::deciding(&self.verdicts)?.decision
    }

    /// Why the call is stopped. The first line is for a person: the rule, and what the call would
    /// do. Advice for the model follows, and in a refusal any exception that would allow the call.
    pub fn reason(&self) -> Option<&str> {
        Verdict::deciding(&self.verdicts)?.reason.as_deref()
    }

    /// The verdict of each rule that matched. That of `cannot-tell` is among them if some effect
    /// or condition could not be worked out.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// The decision that the rules in observe mode would have given.
    pub fn observed(&self) -> Option<Decision> {
        self.verdicts.iter().filter_map(|verdict| verdict.observed).max()
    }

    /// The strictest decision of the organisation's rules, which no user can waive.
    #[doc(hidden)]
    pub fn organisation_decision(&self) -> Option<Decision> {
        self.by_organisation
    }

    /// Whether a decision that somebody has written in a file denies the call.
    pub(crate) fn has_written_denial(&self) -> bool {
        self.has_written_denial
    }

    /// What `verdict` objects to in this call. It may also be a verdict of the gate's own.
    pub(crate) fn grounds(&self, verdict: &Verdict) -> Grounds {
        match self.grounds.get(&verdict.rule) {
            Some(grounds) if verdict.origin == Origin::Policy => grounds.clone(),
            _ => grounds::quoted_in(split_reason(verdict.reason.as_deref().unwrap_or_default()).0),
        }
    }

    /// What the call would do.
    pub fn effects(&self) -> Effects<'_> {
        Effects(self.effects.as_slice().into())
    }

    /// The real paths on which [`WRITE_OUTSIDE`] asks. None if one of them is not known.
    pub(crate) fn writes_outside(&self) -> &[PathBuf] {
        if self.writes_unknown_path_outside { &[] } else { &self.writes_outside }
    }

    /// Whether the call would write a file.
    pub(crate) fn writes_files(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::File(Access::Write, _)))
    }

    /// The judgement of all `books`, of which the first is today's.
    pub(super) fn reach<'b>(
        books: impl Iterator<Item = &'b Rulebook>,
        circumstances: &Circumstances<'_>,
    ) -> Self {
        let (mut judgement, mut all_allow) = (Self::default(), true);
        for (index, book) in books.enumerate() {
            let mut verdicts = judgement.consult(book, circumstances);
            all_allow &= Verdict::deciding(&verdicts).is_some();
            for verdict in verdicts
                .iter_mut()
                .filter(|verdict| index > 0 && verdict.decision > Some(Decision::Allow))
            {
                append(
                    verdict,
                    " A call has changed the policy, so its earlier text stays in force for this session.",
                );
            }
            verdicts.into_iter().for_each(|verdict| judgement.add(verdict));
        }
        judgement.verdicts.retain(|verdict| all_allow || verdict.decision != Some(Decision::Allow));
        judgement
    }

    /// Keeps one verdict for each id and mode: the strictest, and of equals the first.
    pub(super) fn add(&mut self, verdict: Verdict) {
        let is_same = |other: &&mut Verdict| {
            other.rule == verdict.rule && other.observed.is_some() == verdict.observed.is_some()
        };
        match self.verdicts.iter_mut().find(is_same) {
            Some(kept) if (kept.decision, kept.observed) < (verdict.decision, verdict.observed) => {
                *kept = verdict
            }
            Some(_) => {}
            None => self.verdicts.push(verdict),
        }
    }

    /// Adds a paragraph to the reason.
    pub(super) fn advise(&mut self, advice: &str) {
        let deciding = Verdict::deciding(&self.verdicts).cloned();
        if let Some(verdict) =
            self.verdicts.iter_mut().find(|verdict| Some(&**verdict) == deciding.as_ref())
        {
            append(verdict, &format!("\n{advice}"));
        }
    }

    fn consult(&mut self, book: &Rulebook, circumstances: &Circumstances<'_>) -> Vec<Verdict> {
        let (effects, dirs) = (circumstances.effects, book.dirs(circumstances.effects));
        let (observing, enforced): (Vec<_>, Vec<_>) =
            book.concerning(effects).into_iter().partition(|rule| rule.observes);
        let mut ruling = Ruling::of(&enforced, circumstances, &dirs);
        let found = ruling.found.iter().map(|finding| finding.rule);
        let binding =
            found.clone().filter(|rule| rule.provenance.authority == Authority::Organisation);
        self.by_organisation = self.by_organisation.max(binding.map(|rule| rule.decision).max());
        for rule in found.filter(|rule| rule.id == WRITE_OUTSIDE && rule.decision == Decision::Ask)
        {
            let writes =
                effects.iter().filter(|effect| rule.matches(effect, &dirs)).filter_map(FileUse::of);
            for file in writes {
                match &file.target.real.pieces()[..] {
                    // Files of unknown names in a directory count as that directory.
                    [Piece::Known(path)] | [Piece::Known(path), Piece::SomeName] => {
                        self.writes_outside.push(PathBuf::from(&**path));
                    }
                    _ => self.writes_unknown_path_outside = true,
                }
            }
        }
        self.note_objections(&ruling, book, effects, &dirs);
        self.unrecorded = self.unrecorded.take().or(ruling.unrecorded.take());
        let mut verdicts = ruling.verdicts(book.cannot_tell(), circumstances);
        if !observing.is_empty() {
            // A pass of their own, so that they use up none of what the others may look at.
            let mut ruling = Ruling::of(&observing, circumstances, &dirs);
            self.unrecorded = self.unrecorded.take().or(ruling.unrecorded.take());
            ruling.unknown = ruling
                .unknown
                .filter(|_| !effects.iter().any(|effect| matches!(effect, Effect::Unknown(_))));
            let observed = ruling.verdicts(book.cannot_tell(), circumstances).into_iter();
            let observed = observed.filter(|verdict| verdict.decision.is_some());
            for mut verdict in observed {
                verdict.observed = verdict.decision.take();
                verdicts.push(verdict);
            }
        }
        verdicts
    }

    /// Adds the objections of the rules that the files of another project's `book` state.
    pub(super) fn tighten_by(&mut self, book: &Rulebook, circumstances: &Circumstances<'_>) {
        let dirs = book.dirs(circumstances.effects);
        let rules: Vec<_> =
            book.assembly.rules.iter().filter(|rule| !rule.observes && !rule.allows()).collect();
        let ruling = Ruling::of(&rules, circumstances, &dirs);
        self.note_objections(&ruling, book, circumstances.effects, &dirs);
        for verdict in ruling.verdicts(book.cannot_tell(), circumstances) {
            self.add(verdict);
        }
    }

    fn note_objections(
        &mut self,
        ruling: &Ruling<'_>,
        book: &Rulebook,
        effects: &[Effect],
        dirs: &BaseDirs,
    ) {
        for finding in ruling.found.iter().filter(|finding| !finding.rule.allows()) {
            let Rule { id, decision, provenance, .. } = finding.rule;
            let grounds = grounds::of_finding(finding, effects, dirs);
            self.grounds.entry(id.clone()).or_default().extend(grounds);
            if *decision == Decision::Deny && provenance.authority != Authority::BuiltIn {
                self.has_written_denial = true;
            }
        }
        // By default it asks.
        if ruling.unknown.is_some() && book.cannot_tell() == Some(Decision::Deny) {
            self.has_written_denial = true;
        }
    }
}

/// What some rules make of a call.
pub(super) struct Ruling<'a> {
    /// The rules that surely match.
    pub(super) found: Vec<Finding<'a>>,
    /// Why not all is known.
    unknown: Option<String>,
    unrecorded: Option<Doubt>,
}

impl<'a> Ruling<'a> {
    pub(super) fn of(
        rules: &[&'a Rule],
        circumstances: &Circumstances<'a>,
        dirs: &BaseDirs,
    ) -> Self {
        let (allowing, restricting): (Vec<_>, Vec<_>) =
            rules.iter().partition(|rule| rule.allows());
        let findings = finding::restrictions(&restricting, circumstances, dirs);
        let (doubtful, mut found): (Vec<_>, Vec<_>) =
            findings.found.into_iter().partition(|finding| finding.doubt.is_some());
        let doubts = || {
            doubtful.iter().filter_map(|finding| Some((&finding.rule.id, finding.doubt.as_ref()?)))
        };
        let undecided = doubts().map(|(id, doubt)| {
            let why = match doubt.cause {
                Unknown::NoNumber => "is not a number",
                Unknown::UntilItRuns | Unknown::Unrecorded => "is only known once it runs",
            };
            format!("the rule `{id}` depends on `{}`, which {why}", doubt.fact)
        });
        let unknown = circumstances.effects.iter().find_map(|effect| match effect {
            Effect::Unknown(cause) => Some(cause.clone()),
            _ => None,
        });
        let unknown = unknown.or(findings.cut_short).or_else(|| undecided.min());
        if unknown.is_none() {
            found.extend(finding::allowances(&allowing, circumstances, dirs));
        }
        let unrecorded = doubts()
            .map(|(_, doubt)| doubt)
            .find(|doubt| doubt.cause == Unknown::Unrecorded)
            .cloned();
        Self { found, unknown, unrecorded }
    }

    fn verdicts(
        mut self,
        cannot_tell: Option<Decision>,
        circumstances: &Circumstances<'_>,
    ) -> Vec<Verdict> {
        // Of the rules with one id, the first of the strictest is shown.
        self.found.sort_by_key(|finding| {
            (Reverse(finding.rule.decision), finding.rule.provenance.authority)
        });
        let unknown =
            self.unknown.map(|cause| unknown_verdict(&cause, cannot_tell, circumstances.effects));
        self.found.iter().map(|finding| verdict(finding, circumstances)).chain(unknown).collect()
    }
}

/// The verdict on a call that cannot be worked out in full.
fn unknown_verdict(cause: &str, cannot_tell: Option<Decision>, effects: &[Effect]) -> Verdict {
    let syntax_error = effects.iter().find_map(|effect| match effect {
        Effect::SyntaxError(error) => Some(error),
        _ => None,
    });
    let (decision, reason) = match (syntax_error, cannot_tell) {
        // The user could only approve a command that fails halfway, and the model can mend it.
        (Some(error), Some(Decision::Ask | Decision::Deny)) => {
            (Some(Decision::Deny), reason::syntax_error(error))
        }
        _ => (cannot_tell, reason::cannot_tell(cause)),
    };
    Verdict::new(Origin::Policy, CANNOT_TELL, decision, Some(reason))
}

fn verdict(finding: &Finding<'_>, circumstances: &Circumstances<'_>) -> Verdict {
    let (rule, reason) = (finding.rule, reason::of_finding(finding, circumstances));
    let mut verdict = Verdict::new(Origin::Policy, &rule.id, Some(rule.decision), Some(reason));
    verdict.source = rule.provenance.line.as_ref().map(Line::source);
    verdict
}

fn append(verdict: &mut Verdict, text: &str) {
    verdict.reason.get_or_insert_default().push_str(text);
}
