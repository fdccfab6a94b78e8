//! From the effects of a call and the rules in force to one verdict.

use std::fmt;

use super::Call;
use super::rule::{Line, Rule, Subject};
use crate::effect::{Access, Effect, Extent, Walk, is_within, shown};
use crate::{Decision, Origin, Places, Verdict};

/// The id of the verdict on a call whose effects cannot be worked out.
pub(super) const CANNOT_TELL: &str = "cannot-tell";

/// What a policy says about one call.
#[derive(Clone, Debug)]
pub struct Judgement {
    verdicts: Vec<Verdict>,
    pub(crate) effects: Vec<Effect>,
}

impl Judgement {
    /// The strictest decision of any rule, or `None` for no opinion.
    pub fn decision(&self) -> Option<Decision> {
        Verdict::deciding(&self.verdicts)?.decision
    }

    /// For the model: which rule decided, on what, and what to do instead.
    pub fn reason(&self) -> Option<&str> {
        Verdict::deciding(&self.verdicts)?.reason.as_deref()
    }

    /// The verdict of each rule that matched. That of `cannot-tell` is among them if some effect
    /// could not be worked out.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// What the call would do, for people to read. The wording may change.
    pub fn effects(&self) -> impl Iterator<Item = impl fmt::Display> {
        self.effects.iter()
    }

    /// Whether the call would write a file.
    pub fn writes_files(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::File(Access::Write, _)))
    }

    /// The files that the call would read, with their links followed.
    pub(crate) fn files_read(&self) -> impl Iterator<Item = &std::path::Path> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::File(Access::Read, target) => Some(target.real.as_ref()),
            _ => None,
        })
    }

    pub(super) fn reach(
        rules: &[&Rule],
        cannot_tell: Option<Decision>,
        call: &Call<'_>,
        mut effects: Vec<Effect>,
        places: &Places,
    ) -> Self {
        let (allowing, restricting): (Vec<&Rule>, Vec<&Rule>) =
            rules.iter().filter(|rule| rule.applies_to(call)).partition(|rule| rule.allows());
        let mut hits: Vec<_> = restricting.iter().map(|rule| hit(rule, call, &effects)).collect();
        if let Err(cause) = look_beneath(&restricting, &effects, &mut hits) {
            effects.push(Effect::Unknown(cause));
        }
        let found = restricting.iter().zip(hits);
        let mut verdicts: Vec<_> =
            found.filter_map(|(rule, hit)| Some(verdict(rule, &hit?))).collect();
        let unknown = effects.iter().find_map(|effect| match effect {
            Effect::Unknown(cause) => Some(cause),
            _ => None,
        });
        match unknown {
            Some(cause) => verdicts.push(Verdict {
                rule: CANNOT_TELL.into(),
                decision: cannot_tell,
                reason: Some(format!(
                    "hookgate cannot tell what this call would do: {cause}. Write it more simply, \
                     with literal paths and commands."
                )),
                source: None,
                observed: None,
                origin: Origin::Policy,
            }),
            None => verdicts.extend(allowances(&allowing, call, &effects, places)),
        }
        Self { verdicts, effects }
    }
}

/// What the call would do that `rule` speaks of.
fn hit(rule: &Rule, call: &Call<'_>, effects: &[Effect]) -> Option<String> {
    match rule.subject {
        Subject::Call => call.tool().map(|(tool, _)| format!("use {}", shown(tool))),
        _ => effects.iter().find(|effect| rule.matches(effect)).map(Effect::to_string),
    }
}

/// Finds the listed files inside the trees that the call works on, in one walk for all rules.
fn look_beneath(
    rules: &[&Rule],
    effects: &[Effect],
    hits: &mut [Option<String>],
) -> Result<(), String> {
    let mut walk = Walk::default();
    for effect in effects {
        let Effect::File(access, target) = effect else { continue };
        if target.extent == Extent::One || !target.is_resolved() {
            continue;
        }
        let open: Vec<_> = (rules.iter().enumerate())
            .filter_map(|(index, rule)| {
                Some((index, rule.paths().filter(|_| hits[index].is_none())?))
            })
            .filter(|(_, paths)| {
                [&target.real, &target.named].iter().any(|it| paths.may_cover_beneath(*access, it))
            })
            .collect();
        // Beneath a linked directory, a file is also known by the link's name.
        let through_link = |path: &str| match path.strip_prefix(&target.real) {
            Some(rest) if target.named != target.real => Some([&target.named, rest].concat()),
            _ => None,
        };
        let worth = |directory: &str| {
            let named = through_link(directory);
            let mut spellings = named.as_deref().into_iter().chain([directory]);
            spellings.any(|it| open.iter().any(|(_, paths)| paths.may_cover_beneath(*access, it)))
        };
        let wanted = |named: &str, real: &str| {
            let linked = through_link(named);
            let named = linked.as_deref().unwrap_or(named);
            let covering = open.iter().filter(|(_, paths)| paths.covers(*access, named, real));
            covering.map(|(index, _)| *index).collect()
        };
        let found =
            |index: usize, path: &str| hits[index] = Some(format!("{access} {}", shown(path)));
        walk.find(target, worth, wanted, found)?;
    }
    Ok(())
}

/// The verdicts of the `allow` rules, if between them they cover all that the call would do.
fn allowances(
    rules: &[&Rule],
    call: &Call<'_>,
    effects: &[Effect],
    places: &Places,
) -> Vec<Verdict> {
    let whole = |rule: &&Rule| matches!(rule.subject, Subject::Call);
    let runs = effects.iter().any(|effect| matches!(effect, Effect::Run(_)));
    let project = places.project().to_string_lossy();
    let covered = |effect: &Effect| {
        rules.iter().any(|rule| rule.matches(effect))
            || matches!(effect, Effect::File(Access::Read, target)
                if runs && is_within(&target.real, &project))
    };
    let all_covered = !rules.is_empty() && effects.iter().all(covered);
    let counted = rules.iter().filter(|rule| all_covered || whole(rule));
    counted.filter_map(|rule| Some(verdict(rule, &hit(rule, call, effects)?))).collect()
}

fn verdict(rule: &Rule, action: &str) -> Verdict {
    let mut reason = format!("hookgate rule `{}`: this call would {action}.", rule.id);
    if let Some(advice) = &rule.reason {
        reason.extend([" ", advice.trim()]);
    }
    Verdict {
        rule: rule.id.clone(),
        decision: Some(rule.decision),
        reason: Some(reason),
        source: rule.line.as_ref().map(Line::source),
        observed: None,
        origin: Origin::Policy,
    }
}
