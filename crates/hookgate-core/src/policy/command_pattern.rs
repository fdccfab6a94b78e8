//! Patterns for commands: a program, its subcommands in order, and options in any order.

use glob::Pattern;
use hookgate_effects::{Behaviour, Run, Text};

use super::pattern::glob;
use crate::agent::claude::tools;

/// With its two hyphens.
const SHORTEST_ABBREVIATION: usize = 5;
/// What looks like a hyphen.
const DASHES: [char; 6] = ['‐', '‑', '‒', '–', '—', '−'];
const INVISIBLE: [char; 3] = ['\u{200b}', '\u{2060}', '\u{feff}'];

#[derive(Clone, Debug)]
pub(super) struct CommandPattern {
    program: Word,
    operands: Vec<Operand>,
    /// Long options, and short ones a letter each.
    options: Vec<Word>,
}

#[derive(Clone, Debug)]
struct Operand {
    word: Word,
    /// Which of the options stands right before it, so that it may be that option's value.
    follows: Option<usize>,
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
        let mut follows = None;
        for word in words {
            if matches!(word, "|" | "||" | "&&" | ";" | ">" | "<") || word.starts_with(['"', '\''])
            {
                return Err("a pattern is one program and its words, with no shell syntax".into());
            }
            if is_option(word) {
                follows = (!word.contains('=')).then_some(pattern.options.len());
                pattern.options.push(Word::new(word)?);
            } else {
                pattern.operands.push(Operand { word: Word::new(word)?, follows: follows.take() });
            }
        }
        Ok(pattern)
    }

    /// The pattern for the program's name.
    #[cfg(test)]
    pub(super) fn program(&self) -> &str {
        &self.program.text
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
        // `npx` takes `name@version`.
        let unversioned = run.program.as_str().split('@').next().unwrap_or_default();
        let is_program = self.program.matches(run.program.as_str())
            || (!surely && self.program.text.eq_ignore_ascii_case(unversioned));
        if !is_program || !self.options.iter().all(|wanted| has_option(wanted, run, surely)) {
            return false;
        }
        let mut operands = Vec::new();
        for Operand { word, follows } in &self.operands {
            match follows.and_then(|option| has_value(&self.options[option], word, run, surely)) {
                Some(false) => return false,
                Some(true) => {}
                None => operands.push(word),
            }
        }
        [0, run.subcommand].into_iter().any(|from| has_operands(&operands, run, from, surely))
    }
}

fn has_operands(wanted: &[&Word], run: &Run, from: usize, surely: bool) -> bool {
    let end = run.args.iter().position(|arg| arg == "--").unwrap_or(run.args.len());
    let mut wanted = wanted.iter().peekable();
    let (mut follows_option, mut started) = (false, false);
    for (index, text) in run.args.iter().enumerate().skip(from) {
        let arg = text.as_str();
        let is_value = run.value_positions.binary_search(&index).is_ok();
        if is_value || (index <= end && is_option(arg)) {
            follows_option = !is_value && !arg.contains('=');
            continue;
        }
        if wanted.next_if(|word| word.matches(arg) && !(surely && text.has_gap())).is_some() {
            started = true;
        } else if surely || !(started || follows_option) {
            // Only an option's value may stand before the subcommand.
            break;
        }
        follows_option = false;
    }
    wanted.next().is_none()
}

/// Whether `option` is given this `value`, in any spelling. `None` if it may take no value at all.
fn has_value(option: &Word, value: &Word, run: &Run, surely: bool) -> Option<bool> {
    let known = run.values.iter().filter(|(name, _)| option.matches(name));
    let known = known.map(|(_, value)| (value.as_str(), value.has_gap()));
    let joined = run.options.iter().filter_map(|given| {
        let (name, value) = given.as_str().split_once('=')?;
        is_spelling(option, name, surely).then_some((value, given.has_gap()))
    });
    let (given, gaps): (Vec<_>, Vec<_>) = known.chain(joined).unzip();
    if surely {
        let all_match = given.iter().all(|given| value.matches(given)) && !gaps.contains(&true);
        return (!given.is_empty()).then_some(all_match);
    }
    let apart = run
        .args
        .windows(2)
        .filter(|pair| is_spelling(option, pair[0].as_str(), false))
        .map(|pair| pair[1].as_str());
    let attached = run
        .options
        .iter()
        .filter_map(|given| given.as_str().strip_prefix(&option.text))
        .filter(|_| option.text.len() == 2);
    let is_given =
        given.iter().copied().chain(apart).chain(attached).any(|given| value.matches(given));
    (is_given || !given.is_empty()).then_some(is_given)
}

/// Whether `given` is the option `wanted`, or may be short for it as `--forc` is for `--force`.
fn is_spelling(wanted: &Word, given: &str, surely: bool) -> bool {
    // `--force` is an option of its own beside `--force-reset`.
    let is_short =
        |rest: &str| given.len() >= SHORTEST_ABBREVIATION && !rest.starts_with(['-', '=']);
    wanted.matches(given)
        || (!surely
            && given.starts_with("--")
            && wanted.text.strip_prefix(given).is_some_and(is_short))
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
    let in_rule =
        text.strip_prefix(tools::SHELL).and_then(|rest| rest.strip_prefix('(')?.strip_suffix(')'));
    let text = in_rule.unwrap_or(text);
    let text = text.strip_prefix("$ ").unwrap_or(text).trim_matches('`');
    // `npm run test:*` and `git push origin :*` are wildcards that do match.
    let is_prefix_rule = |head: &&str| {
        let words: Vec<_> = head.split_whitespace().collect();
        !head.ends_with(' ')
            && match words[..] {
                [_] => true,
                [program, _] => !Run::of_program(program).does(Behaviour::RunsTasks),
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

/// Whether `wanted` is given: whole, with a value, or as letters of bundles like `-rf`.
fn has_option(wanted: &Word, run: &Run, surely: bool) -> bool {
    if let Some((name, value)) = wanted.text.split_once('=')
        && let (Ok(name), Ok(value)) = (Word::new(name), Word::new(value))
    {
        return has_value(&name, &value, run, surely) == Some(true);
    }
    let is_given = |given: &str| match given.split_once('=') {
        // `--dry-run=false` is no dry run.
        Some((_, "false" | "none" | "no" | "0")) if surely && !wanted.matches(given) => false,
        Some((name, _)) => wanted.matches(given) || is_spelling(wanted, name, surely),
        None => is_spelling(wanted, given, surely),
    };
    let is_undone = |given: &str| {
        surely
            && given.strip_prefix(&wanted.text).is_some_and(|rest| rest.starts_with('='))
            && !is_given(given)
    };
    // In `-nshop`, what follows the first letter is a value.
    let is_plain = |letters: &str| {
        letters.chars().all(char::is_alphanumeric)
            && !run
                .values
                .iter()
                .any(|(name, value)| letters.ends_with(value.as_str()) || name[1..] == *letters)
    };
    let options = || run.options.iter().map(Text::as_str);
    let bundles = options().filter_map(|option| option.strip_prefix('-'));
    let bundles =
        bundles.filter(|letters| !letters.starts_with('-') && (!surely || is_plain(letters)));
    let in_bundle = |letter: char| {
        letter.is_ascii_alphanumeric() && bundles.clone().any(|bundle| bundle.contains(letter))
    };
    (options().any(is_given) && !options().any(is_undone))
        || wanted.text.chars().skip(1).all(in_bundle)
}
