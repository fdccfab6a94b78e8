//! Patterns for commands: a program, its subcommands in order, and options in any order.

#![allow(dead_code, reason = "the policy does not use all of it yet")]

use glob::Pattern;

use super::compile::glob;
use crate::effect::{Run, has_gap};

/// What looks like a hyphen.
const DASHES: [char; 6] = ['‐', '‑', '‒', '–', '—', '−'];
const INVISIBLE: [char; 3] = ['\u{200b}', '\u{2060}', '\u{feff}'];
/// Programs whose first operand may hold a colon, as in `rake db:drop`.
const TASK_RUNNERS: [&str; 20] = [
    "rake",
    "rails",
    "artisan",
    "console",
    "yarn",
    "pnpm",
    "bun",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "task",
    "just",
    "make",
    "nx",
    "heroku",
    "dokku",
    "sequelize",
    "typeorm",
    "knex",
];

#[derive(Clone, Debug)]
pub(super) struct CommandPattern {
    program: Word,
    operands: Vec<Word>,
    /// Long options, and short ones a letter each.
    options: Vec<Word>,
}

#[derive(Clone, Debug)]
struct Word {
    text: String,
    /// Most words have no wildcard, and loading is faster without one.
    wildcard: Option<Box<Pattern>>,
}

impl Word {
    fn new(text: &str) -> Result<Self, String> {
        let wildcard = text.contains(['*', '?', '[']).then(|| glob(text)).transpose()?;
        Ok(Self { text: text.into(), wildcard: wildcard.map(Box::new) })
    }

    fn matches(&self, word: &str) -> bool {
        self.wildcard.as_ref().map_or(self.text == word, |wildcard| wildcard.matches(word))
    }
}

impl CommandPattern {
    pub(super) fn new(text: &str) -> Result<Self, String> {
        let mut words = text.split_whitespace();
        let program = words.next().unwrap_or_default();
        if program.contains('/') || program.starts_with('-') {
            return Err("a command starts with a program's name, without its directory".into());
        }
        let mut pattern = Self { program: Word::new(program)?, operands: vec![], options: vec![] };
        for word in words {
            if matches!(word, "|" | "||" | "&&" | ";" | ">" | "<") || word.starts_with(['"', '\''])
            {
                return Err("a pattern is one program and its words, with no shell syntax".into());
            }
            let list = if is_option(word) { &mut pattern.options } else { &mut pattern.operands };
            list.push(Word::new(word)?);
        }
        Ok(pattern)
    }

    /// Whether `run` could be this command. For a rule that restricts.
    pub(super) fn may_match(&self, run: &Run) -> bool {
        self.matches(run, false)
    }

    /// Whether `run` is this command beyond doubt. For `allow` and `except`.
    pub(super) fn surely_matches(&self, run: &Run) -> bool {
        self.matches(run, true)
    }

    fn matches(&self, run: &Run, surely: bool) -> bool {
        let has_operands = |from| self.has_operands(&run.args[from..], surely);
        (self.program.matches(&run.program)
            || (!surely && self.program.text.eq_ignore_ascii_case(&run.program)))
            && (has_operands(0) || has_operands(run.subcommand))
            && self.options.iter().all(|wanted| has_option(wanted, run.options.iter()))
    }

    fn has_operands(&self, args: &[String], surely: bool) -> bool {
        let end = args.iter().position(|arg| arg == "--").unwrap_or(args.len());
        let mut wanted = self.operands.iter().peekable();
        let (mut follows_option, mut started) = (false, false);
        for (index, arg) in args.iter().enumerate() {
            if index <= end && is_option(arg) {
                follows_option = !arg.contains('=');
                continue;
            }
            let matches = |it: &&Word| it.matches(arg) && !(surely && has_gap(arg));
            if wanted.next_if(matches).is_some() {
                started = true;
            } else if surely || !(started || follows_option) {
                // Only an option's value may stand before the subcommand.
                break;
            }
            follows_option = false;
        }
        wanted.next().is_none()
    }
}

/// `Some` if `text` can never match, with the patterns that it is likely to mean.
pub(super) fn meant(text: &str) -> Option<Vec<String>> {
    let text = text.trim();
    let listed: Vec<_> = text.split(", ").collect();
    let spelled: Vec<_> = listed.iter().map(|pattern| respelled(pattern)).collect();
    let is_same = spelled.len() == 1 && spelled[0].split(' ').eq(text.split_whitespace());
    (!is_same).then(|| spelled.into_iter().filter(|pattern| !pattern.is_empty()).collect())
}

/// `text` without what Claude Code's permission rules, a shell prompt or a word processor add.
fn respelled(text: &str) -> String {
    let text = text.strip_prefix("Bash(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
    let text = text.strip_prefix("$ ").unwrap_or(text).trim_matches('`');
    // `npm run test:*` and `git push origin :*` are wildcards that do match.
    let is_prefix_rule = |head: &&str| {
        let words: Vec<_> = head.split_whitespace().collect();
        !head.ends_with(' ')
            && match words[..] {
                [_] => true,
                [program, _] => !TASK_RUNNERS.contains(&program),
                _ => words.last().is_some_and(|word| is_option(word) && !word.contains('=')),
            }
    };
    let text = text.strip_suffix(":*").filter(is_prefix_rule).unwrap_or(text);
    let words = text.split_whitespace().map(|word| {
        let word = word.replace(INVISIBLE, "");
        let word = word.trim_matches(['“', '”', '‘', '’']);
        let name = word.trim_start_matches(|c| c == '-' || DASHES.contains(&c));
        if !word[..word.len() - name.len()].contains(DASHES) {
            return word.to_owned();
        }
        // An editor makes one long dash of two hyphens, and some make one of a single hyphen.
        let hyphens = if word.starts_with('—') || name.len() > 3 { "--" } else { "-" };
        [hyphens, &name.replace(DASHES, "-")].concat()
    });
    words.collect::<Vec<_>>().join(" ")
}

fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Whether `wanted` is given: whole, with a value after `=`, or as letters of bundles like `-rf`.
fn has_option<'a>(wanted: &Word, mut given: impl Iterator<Item = &'a String> + Clone) -> bool {
    let bundles = given.clone().filter(|option| !option.starts_with("--"));
    let in_bundle = |letter| bundles.clone().any(|bundle| bundle[1..].contains(letter));
    let mut letters = wanted.text.chars().skip(1);
    given.any(|it| wanted.matches(it) || it.split_once('=').is_some_and(|it| wanted.matches(it.0)))
        || letters.all(|letter| letter.is_ascii_alphanumeric() && in_bundle(letter))
}
