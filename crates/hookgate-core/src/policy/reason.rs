//! The words of a verdict.
//!
//! The first line of a reason is for the person, and any others are advice for the model:
//!
//! ```text
//! hookgate rule `delete-everything`: this call would delete ~. That is your home or all your work.
//! Name what is to go.
//! ```

use hookgate_effects::{Effect, abridged};

use super::circumstances::Circumstances;
use super::condition::Condition;
use super::finding::Finding;
use super::history;
use super::pattern::FileUse;
use super::rulebook::NOT_TRUSTED;
use crate::Places;

/// The part of `reason` that is for the person, and the advice for the model.
pub(crate) fn split_reason(reason: &str) -> (&str, &str) {
    reason.split_once('\n').unwrap_or((reason, ""))
}

pub(super) fn of_finding(finding: &Finding<'_>, circumstances: &Circumstances<'_>) -> String {
    let rule = finding.rule;
    let action = one_line(&action(finding, circumstances));
    let mut reason = format!("hookgate rule `{}`: this call would {action}", rule.id);
    if !action.ends_with("...") {
        reason.push('.');
    }
    let (why, mut advice) = split_rule_reason(rule.reason.as_deref().unwrap_or_default());
    if let Some(effect) = finding.effect
        && let Some(file_use) = FileUse::of(effect)
        && let file = finding.file.as_ref().unwrap_or(&file_use.target.real)
        && let Some(fitting) = circumstances.advice_on(rule, effect, file.as_path())
    {
        advice = fitting;
    }
    if !why.is_empty() {
        reason += &format!(" {why}");
    }
    for comparison in rule.conditions.when.iter().filter_map(Condition::comparison) {
        reason += &format!(" Its {comparison}.");
    }
    for comparison in rule.conditions.unless.iter().filter_map(Condition::comparison) {
        reason += &format!(" The rule spares calls whose {comparison}.");
    }
    let (found, way_to_satisfy) = history::explanation(rule, circumstances);
    reason += &one_line(&found);
    advice = format!("{advice}{way_to_satisfy}").trim_start().to_owned();
    if let Some(line) = &rule.provenance.resisted {
        reason += &format!(" {} cannot loosen this rule: {NOT_TRUSTED}.", line.source());
    }
    if !advice.is_empty() {
        reason += &format!("\n{advice}");
    }
    reason
}

pub(super) fn cannot_tell(cause: &str) -> String {
    format!(
        "hookgate cannot tell what this call would do: {}.\n\
         Write it more simply, with literal paths and commands.",
        one_line(cause)
    )
}

/// What the call would do, to follow "this call would".
fn action(finding: &Finding<'_>, circumstances: &Circumstances<'_>) -> String {
    let Some(effect) = finding.effect else {
        let tool = circumstances.call.tool().map_or("", |(tool, _)| tool);
        return format!("use {}", abridged(tool));
    };
    match (effect, FileUse::of(effect), &finding.file) {
        (Effect::IntoGit(version), ..) => version.describe(circumstances.places.project()),
        (_, Some(file), Some(path)) => {
            shorten_paths(&format!("{} {path}", file.usage.key()), circumstances.places)
        }
        (_, Some(_), None) => shorten_paths(&effect.to_string(), circumstances.places),
        (Effect::Run(run), ..) if run.implied => format!("in effect run {run}"),
        _ => effect.to_string(),
    }
}

/// Spells the paths in `action` from the project or from `~`, so that a terminal shows their ends.
fn shorten_paths(action: &str, places: &Places) -> String {
    let project = format!(" {}/", places.project().display());
    let home = format!(" {}/", places.home().display());
    if places.project() == places.home() {
        return action.replace(&home, " ~/");
    }
    action.replace(&project, " ").replace(&home, " ~/")
}

/// Splits the `reason` of a rule at the first line break that ends a sentence. A line break before
/// that only wraps a long line in the policy's file.
fn split_rule_reason(reason: &str) -> (String, String) {
    let lines = Vec::from_iter(reason.trim().lines().map(str::trim_end));
    let last_for_person = lines.iter().position(|line| line.ends_with(['.', '!', '?']));
    let (why, advice) = lines.split_at(last_for_person.map_or(lines.len(), |last| last + 1));
    let why = Vec::from_iter(why.iter().map(|line| line.trim_start()));
    (why.join(" "), advice.join("\n").trim().into())
}

/// A line break in a file's name must not end the line that the person reads, or start another.
fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// For a command that the shell would refuse.
pub(super) fn syntax_error(error: &str) -> String {
    format!(
        "hookgate: this command has a syntax error, so none of it was run: {error}.\n\
         Correct it, in syntax that bash accepts, and run it again."
    )
}
