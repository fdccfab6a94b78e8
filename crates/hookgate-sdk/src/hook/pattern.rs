//! Refuses matchers that Claude Code would accept and then never fire.

use std::time::Duration;

use regress::Regex;

use super::FailureMode;
use super::matcher::Group;
use crate::event::{Refusal, Subject, tool_names};

/// Claude Code's timers overflow at about 25 days.
#[doc(hidden)]
pub const MAX_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Tools that a pattern also matches under the name that they once had.
const FORMER_NAMES: [(&str, &str); 3] =
    [("Agent", "Task"), ("TaskOutput", "BashOutput"), ("TaskStop", "KillShell")];
/// A slip of the hand is at most one edit for this many characters, and one more.
const CHARACTERS_PER_SLIP: usize = 12;

/// A matcher that would not do what it says.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the {event} matcher `{pattern}` {problem}")]
pub struct MatcherError {
    event: &'static str,
    pattern: String,
    problem: Problem,
}

#[derive(Clone, Debug, thiserror::Error)]
enum Problem {
    #[error("is not a JavaScript regular expression: {0}")]
    Syntax(String),
    #[error("would be ignored, because this event is not matched against anything: use `*`")]
    Ignored,
    #[error("would never fire, because case counts: write `{0}`")]
    Case(&'static str),
    #[error("would never fire: it sees only a tool's name, so check the arguments in the hook")]
    PermissionRule,
    #[error("would never fire: separate names with `|`")]
    Spaces,
    #[error("would never fire: for every tool of that server write `{0}__.*`")]
    ServerOnly(String),
    #[error("would never fire on `{0}`, which is not a known name: if it is new, write `^{0}$`")]
    Unknown(String),
    #[error("would never fire on `{0}`, which is not a known name: did you mean `{1}`?")]
    Misspelt(String, &'static str),
    #[error("names nothing: for everything write `*`")]
    Empty,
    #[error("needs a timeout above zero and of a week at most")]
    Timeout,
    #[error("cannot fail closed, because this event has nothing to refuse")]
    NothingToRefuse,
}

/// A pattern that does not match everything.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Pattern {
    pub text: String,
    /// Tools that stand in for one that it matches.
    pub stand_ins: Vec<String>,
    /// `None` for a list of names.
    regex: Option<Regex>,
    problem: Option<Problem>,
}

impl Pattern {
    /// `None` if `text` matches everything.
    pub(super) fn new(text: &str, subject: Subject) -> Option<Self> {
        let text = Some(text.trim()).filter(|text| !matches!(*text, "" | "*" | ".*"))?;
        Some(Self {
            text: text.into(),
            stand_ins: Vec::new(),
            regex: names(text).is_none().then(|| Regex::new(text).ok()).flatten(),
            problem: check(text, subject).err(),
        })
    }

    /// Whether Claude Code would call a hook with this pattern for `tool`.
    #[doc(hidden)]
    pub fn matches(&self, tool: &str) -> bool {
        let former = FORMER_NAMES.iter().find(|(name, _)| *name == tool).map(|(_, former)| *former);
        let is_match = |tool: &str| match &self.regex {
            Some(regex) => regex.find(tool).is_some(),
            None => names(&self.text).is_some_and(|mut names| names.any(|name| name == tool)),
        };
        is_match(tool)
            || former.is_some_and(is_match)
            || self.stand_ins.iter().any(|name| name == tool)
    }
}

impl Group {
    pub(crate) fn check(&self) -> Result<(), MatcherError> {
        let problem = if self.timeout.is_zero() || self.timeout > MAX_TIMEOUT {
            Some(Problem::Timeout)
        } else if (self.on_failure, self.kind.refusal) == (FailureMode::Closed, Refusal::Impossible)
        {
            Some(Problem::NothingToRefuse)
        } else {
            self.pattern.as_ref().and_then(|pattern| pattern.problem.clone())
        };
        let pattern = self.pattern.as_ref().map_or("*", |pattern| &pattern.text).into();
        problem
            .map_or(Ok(()), |problem| Err(MatcherError { event: self.kind.name, pattern, problem }))
    }
}

/// The names in `pattern`, unless it is a regular expression.
fn names(pattern: &str) -> Option<impl Iterator<Item = &str>> {
    let is_list = pattern.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c));
    is_list.then(|| pattern.split(['|', ',']).map(str::trim).filter(|name| !name.is_empty()))
}

fn check(pattern: &str, subject: Subject) -> Result<(), Problem> {
    let known: Vec<&'static str> = match subject {
        Subject::Ignored => return Err(Problem::Ignored),
        Subject::Tool => tool_names::NAMES.split_whitespace().collect(),
        Subject::OneOf(values) => values.to_vec(),
        Subject::Open => Vec::new(),
    };
    if let Some(names) = names(pattern) {
        let names = Vec::from_iter(names);
        names.first().ok_or(Problem::Empty)?;
        return names.iter().try_for_each(|name| match check_name(name, subject, &known) {
            // `Bash|bash` fires for all that it means.
            Err(Problem::Case(meant)) if names.contains(&meant) => Ok(()),
            checked => checked,
        });
    }
    alternatives(pattern).try_for_each(|branch| check_branch(branch, subject, &known))?;
    Regex::new(pattern).map(drop).map_err(|error| Problem::Syntax(error.to_string()))
}

fn check_name(name: &str, subject: Subject, known: &[&'static str]) -> Result<(), Problem> {
    if known.is_empty() || known.contains(&name) {
        return Ok(());
    }
    if let Some(meant) = known.iter().find(|known| known.eq_ignore_ascii_case(name)) {
        return Err(Problem::Case(meant));
    }
    match name.strip_prefix("mcp__").filter(|_| subject == Subject::Tool) {
        _ if name.contains(' ') => Err(Problem::Spaces),
        Some(rest) if rest.split_once("__").is_some_and(|(_, tool)| !tool.is_empty()) => Ok(()),
        Some(_) => Err(Problem::ServerOnly(name.trim_end_matches('_').to_owned())),
        None => match likely_meant(name, known.iter().copied()) {
            Some(meant) => Err(Problem::Misspelt(name.to_owned(), meant)),
            // Each version of Claude Code brings new tools, and all begin with a capital.
            None if subject == Subject::Tool && name.starts_with(char::is_uppercase) => Ok(()),
            None => Err(Problem::Unknown(name.to_owned())),
        },
    }
}

/// The one of `known` for which `name` is a slip: in case, in `_` and `-`, or by a letter or two.
#[doc(hidden)]
pub fn likely_meant<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| name.replace(['_', '-'], "").to_ascii_lowercase();
    let name = plain(name);
    let edits = known.into_iter().map(|known| (strsim::osa_distance(&name, &plain(known)), known));
    let (edits, nearest) = edits.min()?;
    (edits <= 1 + name.len() / CHARACTERS_PER_SLIP).then_some(nearest)
}

/// A branch that matches no known name may be meant for an MCP tool or a new one, so only the
/// mistakes that are plain to see are refused.
fn check_branch(branch: &str, subject: Subject, known: &[&'static str]) -> Result<(), Problem> {
    let first_match = |flags| {
        let regex = Regex::with_flags(branch, flags).ok()?;
        known.iter().copied().find(|name| regex.find(name).is_some())
    };
    if first_match("").is_some() {
        return Ok(());
    }
    let head = branch.trim_start_matches(['^', ' ']).split_once('(').map(|(head, _)| head);
    if subject == Subject::Tool && head.is_some_and(|head| known.contains(&head)) {
        return Err(Problem::PermissionRule);
    }
    if subject == Subject::Tool && branch.contains(' ') && !branch.contains('[') {
        return Err(Problem::Spaces);
    }
    // Unanchored, `read.*` may be meant for `mcp__files__read_all`.
    let may_be_mcp = subject == Subject::Tool && !branch.starts_with('^');
    first_match("i").filter(|_| !may_be_mcp).map_or(Ok(()), |meant| Err(Problem::Case(meant)))
}

/// The parts of `pattern` between its outermost `|`.
fn alternatives(pattern: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    pattern.split(move |c| {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == '|' && depth == 0
    })
}
