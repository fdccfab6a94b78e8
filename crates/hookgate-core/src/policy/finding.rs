//! Finds what a call would do that rules speak of.

use std::path::Path;

use hookgate_effects::{Access, Effect, Extent, Text};

use super::circumstances::{Circumstances, Doubt};
use super::condition::Truth;
use super::pattern::{BaseDirs, FileUse};
use super::rule::{Rule, Subject};

/// A rule that matches a call.
pub(super) struct Finding<'a> {
    pub(super) rule: &'a Rule,
    /// `None` if the rule is about the call as a whole.
    pub(super) effect: Option<&'a Effect>,
    /// The listed file, if it lies beneath the effect's target.
    pub(super) file: Option<Text>,
    /// The condition that cannot be decided, if the rule only may apply.
    pub(super) doubt: Option<Doubt>,
}

/// What rules make of a call.
pub(super) struct Findings<'a> {
    pub(super) found: Vec<Finding<'a>>,
    /// Why there may be more.
    pub(super) cut_short: Option<String>,
}

impl<'a> Finding<'a> {
    fn new(rule: &'a Rule, effect: Option<&'a Effect>, applies: Truth) -> Option<Self> {
        (!matches!(applies, Ok(false))).then(|| Self {
            rule,
            effect,
            file: None,
            doubt: applies.err(),
        })
    }
}

/// The first thing that each of `rules`, which restrict, surely speaks of, or else may.
pub(super) fn restrictions<'a>(
    rules: &[&'a Rule],
    circumstances: &Circumstances<'a>,
    dirs: &BaseDirs,
) -> Findings<'a> {
    let mut found: Vec<_> = rules.iter().map(|rule| first(rule, circumstances, dirs)).collect();
    let cut_short = look_beneath(rules, circumstances, dirs, &mut found).err();
    Findings { found: found.into_iter().flatten().collect(), cut_short }
}

/// The findings of `rules`, which allow, if between them they cover all that the call would do.
pub(super) fn allowances<'a>(
    rules: &[&'a Rule],
    circumstances: &Circumstances<'a>,
    dirs: &BaseDirs,
) -> Vec<Finding<'a>> {
    let effects = circumstances.effects;
    let runs = effects.iter().any(|effect| matches!(effect, Effect::Run(_)));
    let is_covered = |effect: &Effect| {
        let covers = |rule: &&Rule| {
            rule.matches(effect, dirs)
                && matches!(rule.applies(circumstances, Some(effect), dirs), Ok(true))
        };
        effect.is_implied()
            || rules.iter().any(covers)
            || matches!(effect, Effect::File(Access::Read, target) if runs && dirs.is_in_workspace(target.real.as_ref()))
    };
    let all_covered = !rules.is_empty() && effects.iter().all(is_covered);
    let counted = rules.iter().filter(|rule| all_covered || matches!(rule.subject, Subject::Call));
    counted
        .filter_map(|rule| first(rule, circumstances, dirs))
        .filter(|finding| finding.doubt.is_none())
        .collect()
}

fn first<'a>(
    rule: &'a Rule,
    circumstances: &Circumstances<'a>,
    dirs: &BaseDirs,
) -> Option<Finding<'a>> {
    if matches!(rule.subject, Subject::Call) {
        circumstances.call.tool()?;
        return Finding::new(rule, None, rule.applies(circumstances, None, dirs));
    }
    let mut doubtful = None;
    for effect in circumstances.effects {
        if !rule.matches(effect, dirs) || circumstances.spares(rule, effect, None) {
            continue;
        }
        match Finding::new(rule, Some(effect), rule.applies(circumstances, Some(effect), dirs)) {
            Some(finding) if finding.doubt.is_none() => return Some(finding),
            finding => doubtful = doubtful.or(finding),
        }
    }
    doubtful
}

/// Finds the listed files inside the trees that the call works on, in one walk for all rules.
fn look_beneath<'a>(
    rules: &[&'a Rule],
    circumstances: &Circumstances<'a>,
    dirs: &BaseDirs,
    found: &mut [Option<Finding<'a>>],
) -> Result<(), String> {
    for effect in circumstances.effects {
        let Some(file @ FileUse { usage, target, .. }) = FileUse::of(effect) else { continue };
        if target.extent == Extent::One || !target.is_resolved() {
            continue;
        }
        let dirs = &*dirs.for_effect(effect);
        let is_settled =
            |index: usize| found[index].as_ref().is_some_and(|finding| finding.doubt.is_none());
        let open: Vec<_> = (rules.iter().enumerate())
            .filter_map(|(index, rule)| Some((index, rule.paths().filter(|_| !is_settled(index))?)))
            .filter(|(_, paths)| {
                [&target.real, &target.named]
                    .iter()
                    .any(|root| paths.may_cover_beneath(usage, root.as_str(), dirs))
            })
            .filter(|(index, _)| {
                !matches!(rules[*index].applies(circumstances, Some(effect), dirs), Ok(false))
            })
            .collect();
        // Beneath a linked directory, a file is also known by the link's name.
        let through_link = |path: &str| match path.strip_prefix(target.real.as_str()) {
            Some(rest) if target.named != target.real => {
                Some([target.named.as_str(), rest].concat())
            }
            _ => None,
        };
        let worth = |directory: &str| {
            let named = through_link(directory);
            let mut spellings = named.as_deref().into_iter().chain([directory]);
            spellings.any(|spelling| {
                open.iter().any(|(_, paths)| paths.may_cover_beneath(usage, spelling, dirs))
            })
        };
        let roots = [target.real.as_str(), target.named.as_str()];
        let quick_tests: Vec<_> =
            open.iter().map(|(_, paths)| paths.may_list_beneath(usage, roots, dirs)).collect();
        let wanted = |named: &str, real: &str| {
            let linked = through_link(named);
            let may_be_listed = |path: &str| quick_tests.iter().any(|passes| passes(path));
            // A link can lead anywhere, so its file gets the full test.
            if named == real
                && !may_be_listed(real)
                && !linked.as_deref().is_some_and(may_be_listed)
            {
                return Vec::new();
            }
            let named = linked.as_deref().unwrap_or(named);
            let covering = open.iter().filter(|(_, paths)| paths.covers(file, named, real, dirs));
            covering.map(|(index, _)| *index).collect()
        };
        let note = |&index: &usize, path: &Path| {
            let rule = rules[index];
            if circumstances.spares(rule, effect, Some(path)) {
                return false;
            }
            let finding =
                Finding::new(rule, Some(effect), rule.applies(circumstances, Some(effect), dirs));
            found[index] =
                finding.map(|finding| Finding { file: Some(Text::literal(path)), ..finding });
            true
        };
        circumstances.walk.find(target, open.len(), worth, wanted, note)?;
    }
    Ok(())
}
