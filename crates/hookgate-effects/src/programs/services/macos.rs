//! `osascript`, which runs AppleScript or JavaScript.

use crate::programs::table::{Invocation, Role};
use crate::syntax::unescape;
use crate::{Access, Analysis, Extent, gap};

/// What stands before a string that is run as a shell command, in lower case.
const SHELL_CALLS: [&str; 4] = ["do shell script", "do script", "doshellscript(", "write text"];
/// The words of a statement that rules get to see.
const STATEMENT_WORDS: usize = 6;

/// Follows the shell commands in a script. Each other statement counts as a command such as
/// `applescript empty trash`.
pub(super) fn osascript(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let mut script = Vec::from_iter(call.with_role(Role::Code)).join("\n");
    if script.is_empty() {
        script = analysis.input(call.rest.first().map_or("-", String::as_str), &call.process);
    }
    if !analysis.is_readable_code(&script, "osascript") {
        return gap::UNKNOWN.into();
    }
    let mut output = String::from(gap::UNKNOWN);
    for line in script.lines().filter(|line| !line.trim_start().starts_with("--")) {
        let pieces = pieces(line);
        for (index, (code, _)) in pieces.iter().enumerate() {
            let code = code.trim_end().to_lowercase();
            if SHELL_CALLS.iter().any(|call| code.ends_with(call)) {
                output += &analysis.child_shell(&joined(&pieces[index..]), &[], &call.process);
            } else if code.contains("delete") && code.ends_with("posix file") {
                analysis.access(Access::Delete, "/", &joined(&pieces[index..]), Extent::tree());
            }
        }
        let code = pieces.iter().map(|(code, _)| code.to_lowercase()).collect::<Vec<_>>().join(" ");
        let words: Vec<_> = code.split_whitespace().filter(|word| *word != "the").collect();
        let statement = match words[..] {
            ["tell", _, "to", ref statement @ ..] => statement,
            ref statement => statement,
        };
        let statement = &statement[..statement.len().min(STATEMENT_WORDS)];
        analysis.imply(&[&["applescript"], statement].concat(), &call.process);
    }
    output
}

/// Each stretch of code in `line`, with the string that follows it. The last has an empty one.
fn pieces(line: &str) -> Vec<(&str, String)> {
    let (mut pieces, mut rest) = (Vec::new(), line);
    // In AppleScript an apostrophe is a possessive, and in JavaScript it follows a bracket.
    let opens = |text: &str| {
        let mut quotes = text.match_indices(['"', '\'']);
        quotes.find(|(at, quote)| *quote == "\"" || text[..*at].ends_with('(')).map(|(at, _)| at)
    };
    while let Some(start) = opens(rest) {
        let (quote, inside) = (&rest[start..=start], &rest[start + 1..]);
        let mut is_escaped = false;
        let (text, after) = inside
            .split_once(|c| {
                let closes = quote.starts_with(c) && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            })
            .unwrap_or((inside, ""));
        pieces.push((&rest[..start], unescape(text)));
        rest = after;
    }
    pieces.push((rest, String::new()));
    pieces
}

/// The first string of `pieces` with all that `&` joins to it. A variable is a gap.
fn joined(pieces: &[(&str, String)]) -> String {
    let Some(((_, first), rest)) = pieces.split_first() else { return String::new() };
    let mut text = first.clone();
    for (code, string) in rest.iter().take_while(|(code, _)| code.trim().starts_with(['&', '+'])) {
        match code.trim().trim_matches(['&', '+', ' ']) {
            "" => text += string,
            "quoted form of" => text += &format!("'{string}'"),
            _ => text += &format!("{}{string}", gap::UNKNOWN),
        }
    }
    text
}
