//! The lines that would let a call through, and the file to put them in.

use std::collections::BTreeMap;
use std::path::Path;

use glob::Pattern;
use hookgate_effects::{Effect, Piece, Text};
use hookgate_sdk::Decision;

use super::Authority;
use super::circumstances::Circumstances;
use super::finding::{self, Finding};
use super::format::{Lists, Written};
use super::judgement::Ruling;
use super::pattern::{BaseDirs, FileUse};
use super::rule::Rule;
use super::rulebook::Rulebook;
use crate::Places;

/// The most exceptions that are offered for one rule. Past that, it is the rule that is in the way.
const MAX_EXCEPTIONS: usize = 8;

/// Where a line must go so that a rule lets a call through.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Spot {
    /// A new override, at the end of this file.
    End(String),
    /// The override at this line.
    Override(String),
}

/// How much a remedy may give up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Breadth {
    /// Exceptions for this call alone. Where those will not do, approving the one call gives up less.
    Narrow,
    /// Also switching a rule or the masking of a file off, and exceptions to a built-in denial.
    Any,
}

/// What would make each rule of `book` leave the call alone, if files can change all that stop it.
pub(super) fn remedy(
    book: &Rulebook,
    circumstances: &Circumstances<'_>,
    breadth: Breadth,
) -> Option<String> {
    let dirs = book.dirs(circumstances.effects);
    let mut rules = book.concerning(circumstances.effects);
    rules.retain(|rule| !rule.observes && !rule.allows());
    let mut changes = BTreeMap::<Spot, BTreeMap<&str, String>>::new();
    let mut unmasks = false;
    let mut is_broad = false;
    for finding in Ruling::of(&rules, circumstances, &dirs).found {
        let Rule { id, decision, provenance, .. } = finding.rule;
        let written = provenance.line.as_ref()?;
        let mut overrides = provenance.overrides.iter();
        if provenance.authority == Authority::Organisation {
            let line = overrides.next_back().map_or(written, |(_, line)| line).source();
            return Some(format!("This is the organisation's rule, which only {line} can change."));
        }
        let spot = match overrides.rfind(|(authority, _)| *authority != Authority::Organisation) {
            Some((_, line)) => Spot::Override(line.source().to_string()),
            None => Spot::End(
                provenance.keeper.as_deref().map_or_else(|| loosening_file(book), Into::into),
            ),
        };
        unmasks |= finding.rule.secret && finding.rule.paths().is_some();
        let list = exceptions(finding, circumstances, &dirs);
        // What a built-in rule denies, such as deleting the home, nobody wants allowed for good.
        let is_built_in_denial =
            provenance.authority == Authority::BuiltIn && *decision == Decision::Deny;
        is_broad |= list.is_none() || is_built_in_denial;
        let setting = list.map_or("decision = \"off\"".into(), |list| format!("except = {list}"));
        changes.entry(spot).or_default().insert(id, setting);
    }
    // After a search that was cut short, the exceptions may be too few.
    if circumstances.walk.is_spent() || (breadth == Breadth::Narrow && (unmasks || is_broad)) {
        return None;
    }
    let steps = changes.into_iter().map(|(spot, settings)| {
        let tables = settings
            .iter()
            .map(|(id, setting)| format!("\n[override.{}]\n{setting}", toml_key(id)));
        let tables = String::from_iter(tables);
        match spot {
            Spot::End(file) if book.sources.files.contains_key(&file) => {
                format!("add these lines to {file}:{tables}")
            }
            Spot::End(file) => format!("add these lines to {file}:\nversion = 1{tables}"),
            Spot::Override(line) => format!("merge these lines into the table at {line}:{tables}"),
        }
    });
    let steps: Vec<_> = steps.collect();
    let price = if unmasks { " and no longer mask its values" } else { "" };
    (!steps.is_empty())
        .then(|| format!("To allow this from now on{price}, the user can {}", steps.join("\nand ")))
}

/// The nearest file that may loosen a built-in rule.
fn loosening_file(book: &Rulebook) -> String {
    let may_loosen = |authority| {
        authority == Authority::Named
            || (authority == Authority::Project && book.sources.is_trusted)
    };
    let top = book
        .sources
        .tops
        .iter()
        .find(|top| may_loosen(top.authority) && top.subdirectory.is_empty());
    top.map_or_else(|| book.places().user_policy().display().to_string(), |top| top.path.clone())
}

/// The TOML list of exceptions with which the rule, tried again, leaves the call alone.
fn exceptions(
    finding: Finding<'_>,
    circumstances: &Circumstances<'_>,
    dirs: &BaseDirs,
) -> Option<String> {
    let (mut rule, mut list) = (finding.rule.clone(), Vec::new());
    let mut next = exception(&finding, dirs.places())?;
    while list.len() < MAX_EXCEPTIONS {
        list.push(toml_text(&next));
        let mut lists = Lists::default();
        lists
            .except(&mut rule, &[Written { text: next.clone(), span: 0..0 }])
            .ok()
            .filter(|()| lists.dead.is_empty())?;
        match finding::restrictions(&[&rule], circumstances, dirs).found.first() {
            None => return Some(format!("[{}]", list.join(", "))),
            Some(further) => {
                next = exception(further, dirs.places()).filter(|further| *further != next)?
            }
        }
    }
    None
}

/// The narrowest pattern for what was found.
fn exception(finding: &Finding<'_>, places: &Places) -> Option<String> {
    match finding.effect? {
        Effect::Run(run) => {
            let words = [&run.program].into_iter().chain(&run.args).map_while(Text::known);
            let words = words.take_while(|word| !word.contains(char::is_whitespace));
            Some(Vec::from_iter(words.map(Pattern::escape)).join(" "))
        }
        Effect::Fetch(host) => host.known().map(Into::into),
        effect => {
            path_pattern(finding.file.as_ref().unwrap_or(&FileUse::of(effect)?.target.real), places)
        }
    }
}

/// A pattern for `path`, from the project or the home if it lies in one of them.
fn path_pattern(path: &Text, places: &Places) -> Option<String> {
    let mut pattern = String::new();
    for piece in path.pieces() {
        match piece {
            Piece::Known(text) => pattern += &Pattern::escape(&text),
            Piece::SomeName => pattern.push('*'),
            Piece::Anything => return None,
        }
    }
    let bases = [(".", places.project()), ("~", places.home()), ("", Path::new("/"))];
    bases.into_iter().find_map(|(name, base)| {
        let rest = Path::new(&pattern).strip_prefix(Pattern::escape(base.to_str()?)).ok()?;
        Some(format!("{name}/{}", rest.to_str().filter(|rest| !rest.is_empty())?))
    })
}

/// JSON's strings are TOML's too.
fn toml_text(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn toml_key(key: &str) -> String {
    let is_bare = key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    if is_bare { key.into() } else { toml_text(key) }
}
