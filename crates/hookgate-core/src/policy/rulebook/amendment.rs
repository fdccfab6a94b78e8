//! What overrides, and rules with the same id, make of a rule.
//!
//! A file that states a decision gets a copy of the rule for itself, which no file with less say
//! can touch. The rule itself stays in force unless a file that may loosen it has said otherwise.
//! So the strictest wins here too, and the order of files plays no part.

use hookgate_sdk::Decision;

use crate::policy::format::{Lists, Written};
use crate::policy::rule::{Line, Rule};
use crate::policy::{Authority, PolicyError};

/// What one file says about a rule of another.
pub(super) struct Amendment<'s> {
    pub(super) id: String,
    pub(super) author: Author<'s>,
    pub(super) line: Line,
    pub(super) change: Change,
    pub(super) except: Vec<Written>,
    pub(super) reason: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Author<'s> {
    pub(super) authority: Authority,
    /// Whether the file may loosen rules at all.
    pub(super) is_trusted: bool,
    pub(super) observes: bool,
    pub(super) subdirectory: &'s str,
    pub(super) text: &'s str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    /// The decision stays.
    None,
    Decision(Decision),
    Off,
    /// The file has a rule of its own with that id.
    Replace,
}

impl Author<'_> {
    pub(super) fn loosens(&self) -> bool {
        self.is_trusted && !self.observes
    }
}

impl Amendment<'_> {
    fn would_loosen(&self, rule: &Rule) -> bool {
        match self.change {
            Change::Off | Change::Replace => true,
            Change::Decision(decision) if decision < rule.decision => true,
            _ => !self.except.is_empty(),
        }
    }

    fn apply(&self, rule: &mut Rule, faults: &mut Vec<PolicyError>) -> Result<(), PolicyError> {
        let mut lists = Lists { subdirectory: self.author.subdirectory, ..Lists::default() };
        let locate =
            |fault: crate::policy::error::Fault| fault.locate(&self.line.file, self.author.text);
        lists.except(rule, &self.except).map_err(locate)?;
        faults.extend(lists.dead.into_iter().map(locate));
        rule.reason = self.reason.clone().or(rule.reason.take());
        rule.provenance.overrides.push((self.author.authority, self.line.clone()));
        Ok(())
    }
}

/// What is left of a rule.
#[derive(Default)]
pub(super) struct Amended {
    pub(super) in_force: Vec<Rule>,
    /// The rule, if it was switched off or replaced.
    pub(super) dropped: Option<Rule>,
    /// The lines that would have loosened it, in files that may not.
    pub(super) resisted: Vec<Line>,
}

/// Adds the patterns that can never match to `faults`.
pub(super) fn amend(
    mut rule: Rule,
    amendments: &[&Amendment<'_>],
    faults: &mut Vec<PolicyError>,
) -> Result<Amended, PolicyError> {
    let mut amended = Amended::default();
    let loosening = || amendments.iter().filter(|amendment| amendment.author.loosens());
    for own in amendments {
        let mut copy = rule.clone();
        let Change::Decision(decision) = own.change else {
            // Its faults are errors even where it does not count.
            own.apply(&mut copy, faults)?;
            continue;
        };
        let has_say = |other: &&&Amendment<'_>| {
            other.author.authority <= own.author.authority && other.line != own.line
        };
        for other in loosening().filter(has_say) {
            other.apply(&mut copy, &mut Vec::new())?;
        }
        own.apply(&mut copy, faults)?;
        (copy.decision, copy.observes) = (decision, copy.observes || own.author.observes);
        copy.provenance.authority = own.author.authority;
        copy.provenance.is_untrusted = !own.author.is_trusted;
        amended.in_force.push(copy);
    }
    for amendment in loosening() {
        amendment.apply(&mut rule, &mut Vec::new())?;
    }
    if loosening().any(|amendment| amendment.change != Change::None) {
        let lives_on = loosening().any(|amendment| matches!(amendment.change, Change::Decision(_)));
        amended.dropped = (!lives_on).then_some(rule);
        return Ok(amended);
    }
    let untrusted = amendments
        .iter()
        .filter(|amendment| !amendment.author.is_trusted && !amendment.author.observes);
    amended.resisted = untrusted
        .filter(|amendment| amendment.would_loosen(&rule))
        .map(|amendment| amendment.line.clone())
        .collect();
    rule.provenance.resisted = amended.resisted.first().cloned().or(rule.provenance.resisted);
    amended.in_force.push(rule);
    Ok(amended)
}
