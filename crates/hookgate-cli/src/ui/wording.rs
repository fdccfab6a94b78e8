//! The short phrases by which every command speaks of a call.

use std::path::Path;

use hookgate::Decision;
use hookgate_core::trail::{
    Alteration, Call, Cause, Changes, Decider, Detail, Digest, Effect, Event, Fault, Identity, Text,
};
use serde::Deserialize;
use serde_json::{Map, Value};

/// The fields that say most about a call, the most informative first.
const SUBJECTS: &[&str] = &[
    "command",
    "file_path",
    "notebook_path",
    "url",
    "pattern",
    "query",
    "skill",
    "path",
    "description",
];
/// Follows a path whose whole tree a call works on.
pub(crate) const BENEATH: &str = " (or files beneath it)";
/// The name under which `altered` speaks of fields that are not kept at all.
pub(crate) const REST: &str = "…";
/// So many blanks in a row are more than indentation.
const PADDING: usize = 32;
/// How many characters of an agent's id tell it from the others in a session.
const AGENT_ID: usize = 7;

/// What the call is about: its command, its path or, failing those, all of its input.
pub(crate) fn subject(call: &Call) -> String {
    unpadded(&whole_subject(call))
}

/// Whether blanks in the call's subject would push the rest of it out of sight.
pub(crate) fn is_padded(call: &Call) -> bool {
    let whole = whole_subject(call);
    unpadded(&whole) != whole
}

/// `text` with each long run of blanks replaced by its length.
pub(crate) fn unpadded(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let runs = chars.chunk_by(|a, b| a.is_whitespace() == b.is_whitespace());
    let shown = |run: &[char]| match run {
        [first, ..] if first.is_whitespace() && run.len() >= PADDING => {
            format!(" [{} blanks] ", run.len())
        }
        _ => run.iter().collect(),
    };
    runs.map(shown).collect()
}

fn whole_subject(call: &Call) -> String {
    let subject = SUBJECTS.iter().find_map(|&key| Some((key, call.input.get(key)?.as_str()?)));
    match subject {
        Some((key, path)) if key.ends_with("path") => {
            let within = call.cwd.as_deref().and_then(|cwd| Path::new(path).strip_prefix(cwd).ok());
            within.and_then(Path::to_str).filter(|rest| !rest.is_empty()).unwrap_or(path).into()
        }
        Some((_, text)) => text.into(),
        None => pairs(fields(&call.input)),
    }
}

/// Each field of an input as text.
pub(crate) fn fields(input: &Map<String, Value>) -> Vec<(String, String)> {
    let shown = |value: &Value| match (value, Digest::deserialize(value)) {
        (Value::String(text), _) => text.clone(),
        (Value::Object(members), Ok(kept)) if members.len() == 2 => digest(&kept),
        _ => value.to_string(),
    };
    input.iter().map(|(key, value)| (key.clone(), shown(value))).collect()
}

/// Each field of an event as text.
pub(crate) fn details(event: &Event) -> Vec<(String, String)> {
    let shown = |detail: &Detail| match detail {
        Detail::Text(text) => text.to_string(),
        Detail::Digest(kept) => digest(kept),
    };
    event.details.iter().map(|(key, detail)| (key.to_string(), shown(detail))).collect()
}

pub(crate) fn pairs(fields: Vec<(String, String)>) -> String {
    let pairs = fields.into_iter().map(|(key, value)| format!("{key}: {value}"));
    pairs.collect::<Vec<_>>().join(", ")
}

/// A sentence on how a recorded field differs from the one that was sent.
pub(crate) fn altered(field: &str, how: Alteration) -> String {
    match how {
        _ if field == REST => "Some fields of the input are not kept.".into(),
        Alteration::Digested => format!("`{field}` is kept only as a digest."),
        how => format!("`{field}` is {how} in the record."),
    }
}

pub(crate) fn digest(kept: &Digest) -> String {
    format!("({}, digest {:.8})", count(kept.bytes, "byte"), kept.digest)
}

/// `main`, or a subagent's type and the start of its id.
pub(crate) fn agent(id: Option<&str>, kind: Option<&str>) -> String {
    match (id, kind.filter(|kind| !kind.is_empty())) {
        (None, _) => "main".into(),
        (Some(id), kind) => format!("{}:{id:.AGENT_ID$}", kind.unwrap_or("agent")),
    }
}

pub(crate) fn decision(decision: Option<Decision>) -> String {
    decision.map_or("no opinion".into(), |decision| decision.to_string())
}

/// A name from the JSON, such as `not_executed`, as words.
pub(crate) fn words(name: impl ToString) -> String {
    name.to_string().replace('_', " ")
}

/// Who or what settled whether the call ran, in a word or two.
pub(crate) fn by(call: &Call) -> String {
    match (call.cause, call.decided_by, &call.rule) {
        (Some(Cause::Rule), _, Some(rule)) | (None, Some(Decider::Rule), Some(rule)) => {
            format!("rule {rule}")
        }
        (Some(Cause::ClaudeCode), ..) | (None, Some(Decider::ClaudeCode), _) => {
            "Claude Code".into()
        }
        (Some(cause), ..) => words(cause),
        (None, by, _) => by.map(words).unwrap_or_default(),
    }
}

/// How a call got past the gate.
pub(crate) fn fault(fault: Fault) -> &'static str {
    match fault {
        Fault::RanDenied => "ran although denied",
        Fault::RanRewritten => "ran with another input than was judged",
        _ => "ran without the gate",
    }
}

/// An effect's kind, and what it is on.
pub(crate) fn effect(effect: &Effect<Text>) -> (String, String) {
    let mut target = effect.target.to_string();
    target.extend(effect.named.as_ref().map(|named| format!(", as {named}")));
    if effect.recursive {
        target.push_str(BENEATH);
    }
    (effect.kind.to_string(), target)
}

/// What is known of who ran a session, where and with what.
pub(crate) fn identity(identity: &Identity) -> Vec<(String, String)> {
    let facts = [
        ("user", &identity.user),
        ("host", &identity.host),
        ("repository", &identity.repository),
        ("branch", &identity.branch),
        ("commit", &identity.commit),
        ("CI run", &identity.ci_run),
        ("program", &identity.agent),
        ("model", &identity.model),
        ("Claude Code", &identity.claude_code),
        ("hookgate", &identity.hookgate),
    ];
    let known = facts
        .into_iter()
        .filter_map(|(name, text)| Some((name.into(), text.as_ref()?.to_string())));
    known.chain(identity.cost_usd.map(|cost| ("cost".into(), dollars(cost)))).collect()
}

pub(crate) fn dollars(amount: f64) -> String {
    if amount < 1.0 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}

/// What a call was seen to do, as a verb and its object for each thing.
pub(crate) fn changes(changes: &Changes) -> Vec<(String, String)> {
    let mut rows: Vec<_> =
        changes.history.iter().map(|it| ("history".into(), it.to_string())).collect();
    for file in &changes.files {
        let damage = if file.damage { " (damage)" } else { "" };
        let copy = if file.kept { "" } else { " (no copy)" };
        rows.push((file.change.to_string(), format!("{}{damage}{copy}", file.path)));
    }
    if let Some(more) = &changes.more {
        rows.push((
            "changed".into(),
            format!("{} in {}", count(more.count, "more file"), more.beneath),
        ));
    }
    if rows.is_empty() {
        rows.push(("changed".into(), "nothing".into()));
    }
    rows
}

/// `number` of a thing whose plural ends in `s`.
pub(crate) fn count(number: impl TryInto<u64>, thing: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {thing}"),
        number => format!("{number} {thing}s"),
    }
}
