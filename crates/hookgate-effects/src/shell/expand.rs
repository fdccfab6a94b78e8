//! Turns words into arguments: braces, tildes, substitutions, splitting and globs, in that order.

use std::rc::Rc;

use super::state::Shell;
use crate::Analysis;
use crate::gap::{NAME, UNKNOWN};
use crate::process::Shared;
use crate::syntax::{List, Part, Word, name_length};

/// The characters that make an unquoted word a pattern, or need escaping in one.
const GLOB_CHARS: [char; 4] = ['*', '?', '[', '('];

/// The fields that a word becomes.
#[derive(Default)]
pub(super) struct Fields {
    done: Vec<Field>,
    open: Option<Field>,
    /// `IFS`, or `None` where nothing is split.
    separators: Option<String>,
}

#[derive(Default)]
struct Field {
    text: String,
    /// The text with its quoted wildcards escaped.
    pattern: String,
    is_glob: bool,
}

impl Fields {
    pub(super) fn push(&mut self, text: &str, quoted: bool) {
        let field = self.open.get_or_insert_default();
        field.text += text;
        if !quoted {
            field.is_glob |= self.separators.is_some() && text.contains(GLOB_CHARS);
            return field.pattern += text;
        }
        for c in text.chars() {
            if GLOB_CHARS.contains(&c) || c == '\\' {
                field.pattern.push('\\');
            }
            field.pattern.push(c);
        }
    }

    /// Adds the result of a substitution, which is split unless it is quoted.
    pub(super) fn substitute(&mut self, text: &str, quoted: bool) {
        let Some(separators) = self.separators.clone().filter(|_| !quoted) else {
            return self.push(text, quoted);
        };
        let mut after_blank = false;
        for piece in text.split_inclusive(|c| separators.contains(c)) {
            let separator = piece.chars().next_back().filter(|c| separators.contains(*c));
            let body = &piece[..piece.len() - separator.map_or(0, char::len_utf8)];
            let is_hard = separator.is_some_and(|c| !c.is_whitespace());
            if !body.is_empty() || (is_hard && !after_blank) {
                self.push(body, false);
            }
            after_blank = !is_hard && (after_blank || self.open.is_some());
            if separator.is_some() {
                self.end();
            }
        }
    }

    /// Ends a field, as between the items of `"$@"`.
    pub(super) fn end(&mut self) {
        if self.separators.is_none() {
            self.push(" ", true);
        } else if let Some(field) = self.open.take() {
            self.done.push(field);
        }
    }
}

impl Analysis<'_> {
    pub(super) fn expand_all(&mut self, words: &[Word], shell: &mut Shell) -> Vec<String> {
        words.iter().flat_map(|word| self.expand(word, shell)).collect()
    }

    pub(super) fn expand(&mut self, word: &[Part], shell: &mut Shell) -> Vec<String> {
        let separators = shell.process.variables.get("IFS").and_then(|it| it.items.first());
        let separators = separators.filter(|it| it.len() < 64).map_or(" \t\n", String::as_str);
        let mut fields = Fields { separators: Some(separators.into()), ..Fields::default() };
        let braced = self.expand_braces(word);
        for word in braced.as_ref().map_or(vec![word], |it| it.iter().map(Vec::as_slice).collect())
        {
            self.parts(word, false, &mut fields, shell);
            fields.end();
        }
        let mut args = Vec::new();
        for field in fields.done {
            let matches = if field.is_glob { self.glob(&field.pattern, shell) } else { Vec::new() };
            if matches.is_empty() { args.push(field.text) } else { args.extend(matches) }
        }
        if self.budget.spend(args.len() * size_of::<String>()) { args } else { Vec::new() }
    }

    /// Expands a word that stays one, as in an assignment.
    pub(super) fn expand_to_text(&mut self, word: &[Part], shell: &mut Shell) -> String {
        self.expand_unsplit(word, shell).text
    }

    pub(super) fn expand_to_pattern(&mut self, word: &[Part], shell: &mut Shell) -> String {
        self.expand_unsplit(word, shell).pattern
    }

    fn expand_unsplit(&mut self, word: &[Part], shell: &mut Shell) -> Field {
        let mut fields = Fields::default();
        self.parts(word, false, &mut fields, shell);
        fields.open.unwrap_or_default()
    }

    /// Adds `word` to `fields`. As the operand of `${name:-word}`, even its bare text is `split`.
    pub(super) fn parts(
        &mut self,
        word: &[Part],
        split: bool,
        fields: &mut Fields,
        shell: &mut Shell,
    ) {
        for (index, part) in word.iter().enumerate() {
            let length =
                if let Part::Bare(text) | Part::Quoted(text) = part { text.len() } else { 0 };
            if !self.budget.spend(length + size_of::<Part>()) {
                return;
            }
            match part {
                Part::Bare(text) => {
                    let text =
                        if index == 0 { tilde(text, word.len() == 1, fields, shell) } else { text };
                    match text {
                        "" => {}
                        _ if split => fields.substitute(text, false),
                        _ => fields.push(text, false),
                    }
                }
                Part::Quoted(text) => fields.push(text, true),
                Part::Parameter { parameter, quoted } => {
                    self.nested(|analysis| analysis.parameter(parameter, *quoted, fields, shell));
                }
                Part::Command { list, quoted } => {
                    let output = self.substitution(list, shell);
                    fields.substitute(output.trim_end_matches('\n'), *quoted);
                }
                Part::Process { list, consumes } => {
                    let path = self.disk.new_pipe();
                    let text =
                        if *consumes { String::new() } else { self.substitution(list, shell) };
                    self.store("/", &path, &text);
                    fields.push(&path, true);
                    if *consumes {
                        shell.consumers.push((path, Shared(Rc::clone(list))));
                    }
                }
                Part::Arithmetic(expression) => {
                    self.nested(|analysis| analysis.expand_to_text(expression, shell));
                    fields.push(NAME.encode_utf8(&mut [0; 4]), true);
                }
                Part::Array(words) => {
                    let items = self.nested(|analysis| analysis.expand_all(words, shell));
                    fields.push(&items.unwrap_or_default().join(" "), true);
                }
            }
        }
    }

    fn substitution(&mut self, list: &List, shell: &Shell) -> String {
        let (since, moves) = (self.exposure.now(), self.doubtful_moves);
        let opened = self.work.opened_count();
        let mut output = self.output_of(list, shell);
        self.work.forget_opened(opened);
        self.exposure.is_traced |= shell.traces;
        // `$(cd missing && pwd)` is no path, but nothing.
        if self.doubtful_moves > moves && output.starts_with('/') {
            output = UNKNOWN.into();
        }
        self.exposure.hold(since, output)
    }
}

/// Expands a tilde at the start of `text` or after `name=`, and gives the text that is left.
fn tilde<'t>(text: &'t str, is_whole: bool, fields: &mut Fields, shell: &Shell) -> &'t str {
    let name = name_length(text);
    let start = if name > 0 && text[name..].starts_with("=~") { name + 1 } else { 0 };
    let Some(prefixed) = text[start..].strip_prefix('~') else { return text };
    let Some(end) = prefixed.find('/').or(is_whole.then_some(prefixed.len())) else { return text };
    let home = shell.process.variable("HOME").unwrap_or_default();
    let directory = match &prefixed[..end] {
        "" => home,
        "+" => shell.process.cwd.to_string(),
        "-" => shell.process.variable("OLDPWD").unwrap_or(UNKNOWN.into()),
        user if home.rsplit('/').next() == Some(user) => home,
        "root" => "/root".into(),
        user if name_length(user) > 0 => format!("/home/{user}"),
        _ => return text,
    };
    fields.push(&[&text[..start], &directory].concat(), true);
    &prefixed[end..]
}
