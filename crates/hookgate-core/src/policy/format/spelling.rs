//! What was meant by a pattern that can never match.
//!
//! Each function gives `None` for a sound pattern, and else the right spellings, if there are any.

use crate::agent::claude::tools;

const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];
const INVISIBLE: [char; 5] = ['\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}'];

pub(super) fn path(text: &str) -> Option<Vec<String>> {
    let bare = bare(text);
    let inner = match permission_rule(&bare)
        .filter(|(tool, _)| matches!(tools::policy_key(tool), Some("read" | "write")))
    {
        // There, one slash is the project's root and two are the file system's.
        Some((_, path)) if path.starts_with("//") => path[1..].into(),
        Some((_, path)) if path.starts_with('/') => format!(".{path}"),
        Some((_, path)) => path.into(),
        None => bare.strip_prefix("file://").unwrap_or(&bare).to_owned(),
    };
    // A negation, or a regular expression.
    if inner.starts_with(['!', '^']) || inner.contains(r"\.") {
        return Some(Vec::new());
    }
    let spelt = alternatives(&inner).into_iter().flat_map(|one| split_paths(&one));
    unless_same(text, spelt.map(|one| with_plain_start(&one.replace('\\', "/"))).collect())
}

pub(super) fn host(text: &str) -> Option<Vec<String>> {
    let bare = bare(text);
    let list = permission_rule(&bare).map_or(&*bare, |(_, inner)| inner);
    let hosts = alternatives(list).into_iter().flat_map(|one| split(&one, &[',', ';', '|', ' ']));
    let spelt = hosts.map(|host| {
        let host = host.strip_prefix("domain:").unwrap_or(&host);
        let host = host.split_once("://").map_or(host, |(_, rest)| rest);
        let host = host.split('/').next().and_then(|host| host.rsplit('@').next()).unwrap_or(host);
        let host = host
            .split_once(':')
            .filter(|(_, port)| !port.contains(':'))
            .map_or(host, |(name, _)| name);
        let host = host.trim_start_matches('^').trim_end_matches('$');
        let host = if host.contains('\\') {
            host.replace(".*", "*").replace('\\', "")
        } else {
            host.into()
        };
        if host.starts_with('.') { format!("*{host}") } else { host }
    });
    unless_same(text, spelt.collect())
}

pub(super) fn tool(text: &str) -> Option<Vec<String>> {
    let bare = bare(text);
    if permission_rule(&bare).is_some() {
        return Some(Vec::new());
    }
    let names = alternatives(&bare).into_iter().flat_map(|one| split(&one, &[',', '|', ' ']));
    let spelt =
        names.map(|name| match name.trim_matches(['^', '$', '(', ')']).replace(".*", "*") {
            name if is_server_alone(&name) => format!("{}__*", name.trim_end_matches('_')),
            name => name,
        });
    unless_same(text, spelt.collect())
}

/// For the name of a branch, a variable or a kind of subagent.
pub(super) fn name(text: &str) -> Option<Vec<String>> {
    let names = alternatives(&bare(text)).into_iter().flat_map(|one| split(&one, &[',', '|']));
    let spelt = names.map(|name| name.trim_start_matches("refs/heads/").into());
    unless_same(text, spelt.collect())
}

/// Where a pattern belongs that is no pattern of its own list.
pub(super) fn advice(text: &str) -> String {
    let Some((tool, argument)) = permission_rule(text) else {
        return match text.strip_prefix('!') {
            Some(rest) => format!("write `except = [{rest:?}]`"),
            None => "write plain text, with `*`, `?` and `[a-z]` as wildcards".into(),
        };
    };
    match tools::policy_key(tool) {
        Some("run") => {
            let command = argument.trim_end_matches('*').trim_end_matches([':', ' ']);
            format!("write `run = [{command:?}]`")
        }
        Some("fetch") => format!("write `fetch = {:?}`", host(text).unwrap_or_default()),
        Some(key) => format!("write `{key} = {:?}`", path(text).unwrap_or_default()),
        None => format!("write `tool = [{tool:?}]`, and match its fields with `input`"),
    }
}

fn unless_same(text: &str, spelt: Vec<String>) -> Option<Vec<String>> {
    (spelt != [text]).then_some(spelt)
}

/// `text` without the quotes and invisible characters that came along when it was pasted.
fn bare(text: &str) -> String {
    let quoted = text.strip_prefix(QUOTES).and_then(|rest| rest.strip_suffix(QUOTES));
    quoted.unwrap_or(text).replace(INVISIBLE, "")
}

/// The two parts of `Tool(content)`, as Claude Code's settings spell a rule.
fn permission_rule(text: &str) -> Option<(&str, &str)> {
    let (tool, content) = text.strip_suffix(')')?.split_once('(')?;
    let is_name = tool.starts_with(char::is_uppercase) && tool.chars().all(char::is_alphabetic);
    is_name.then_some((tool, content))
}

fn is_server_alone(name: &str) -> bool {
    let server = name.strip_prefix("mcp__").map(|rest| rest.trim_end_matches('_'));
    server.is_some_and(|server| !server.contains("__") && !server.contains(['*', '?']))
}

/// The texts that the first `{a,b}` stands for.
fn alternatives(text: &str) -> Vec<String> {
    let choice = text.match_indices('{').find_map(|(at, _)| {
        let (choices, tail) = text[at + 1..].split_once('}')?;
        choices.contains(',').then_some((&text[..at], choices, tail))
    });
    let Some((head, choices, tail)) = choice else { return vec![text.into()] };
    choices.split(',').map(|choice| [head, choice.trim(), tail].concat()).collect()
}

fn split(text: &str, separators: &[char]) -> Vec<String> {
    let items = text.split(separators).map(|item| item.trim().trim_matches(QUOTES));
    items.filter(|item| !item.is_empty()).map(Into::into).collect()
}

/// A file's name may hold a comma or a space, so only what looks like a list is split.
fn split_paths(text: &str) -> Vec<String> {
    let starts_item = |separator, starts: &[char]| {
        text.split(separator).skip(1).any(|item| item.is_empty() || item.starts_with(starts))
    };
    let has_several_paths =
        text.split([',', ';']).filter(|item| item.contains(['/', '.'])).nth(1).is_some();
    if text.contains('|') || has_several_paths || starts_item(',', &[' ', '.', '*', '~', '/']) {
        split(text, &[',', ';', '|'])
    } else if starts_item(' ', &['.', '~']) || (text.starts_with('*') && text.contains(" *.")) {
        split(text, &[' '])
    } else {
        vec![text.into()]
    }
}

/// `path` with a variable at its start written as the base that it means.
fn with_plain_start(path: &str) -> String {
    let (first, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
    let base = match first.trim_matches(['$', '{', '}', '%']) {
        _ if !first.starts_with(['$', '{', '%']) => first,
        "HOME" | "home" | "USERPROFILE" => "~",
        "CLAUDE_PROJECT_DIR" | "PWD" => "{project}",
        "TMPDIR" | "tmp" => "{temp}",
        "CLAUDE_CONFIG_DIR" => "{claude}",
        _ => first,
    };
    [base, rest].concat()
}
