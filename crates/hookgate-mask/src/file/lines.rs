//! Files that are made of lines: `.env`, INI, TOML, YAML, netrc, pgpass, PEM and their kin.
//!
//! Each line is also read by itself, so that a stray quote hides nothing after it.

use std::collections::HashMap;

use super::collector::{Collector, Trust};
use super::inline;
use super::quoting::{QUOTES, readings, unescaped};
use crate::grade::name::NameKind;
use crate::grade::random::is_random;
use crate::grade::shape;

/// What may stand before the name in an assignment.
const INTRODUCERS: &[&str] =
    &["export", "set", "setenv", "declare", "readonly", "local", "const", "env", "-", "-x", "-gx"];

/// How an argument in a list, or a command of an `.envrc`, begins.
const COMMANDS: &[&str] =
    &["- ", "use ", "layout ", "source", "dotenv", "watch_file ", "PATH_add "];

/// The longest value that is put together from others.
const MAX_EXPANDED: usize = 4096;

/// The block of encoded lines that a line is in.
#[derive(Clone, Copy, PartialEq)]
enum Block {
    None,
    PrivateKey,
    /// A certificate, a public key or ciphertext.
    Harmless,
}

struct Reader<'a, 'c> {
    file_name: &'a str,
    collector: &'c mut Collector,
    /// The values that were assigned so far, by name.
    earlier: HashMap<&'a str, &'a str>,
    /// The value of a `name:` line just before. Lists of variables give its `value:` next.
    listed_name: Option<&'a str>,
    /// What a private key is called: by the assignment in which it begins, or else by the file.
    key_name: &'a str,
}

pub(super) fn read(file_name: &str, text: &str, collector: &mut Collector) {
    if collector.trust == Trust::AnyValue && is_lone_secret(text.trim()) {
        collector.add_as(NameKind::Secret, file_name, text);
    }
    let mut reader = Reader {
        file_name,
        collector,
        earlier: HashMap::new(),
        listed_name: None,
        key_name: file_name,
    };
    let mut block = Block::None;
    let mut is_in_vault = false;
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        if let Some((_, label)) = line.rsplit_once("-----BEGIN ") {
            block = if label.contains("PRIVATE") { Block::PrivateKey } else { Block::Harmless };
            reader.key_name = assignment(line.trim()).map_or(file_name, |(name, _)| name);
        }
        // Ansible marks only the start of its lines of hex digits.
        let is_hex = line.trim().bytes().all(|byte| byte.is_ascii_hexdigit());
        is_in_vault = line.contains("$ANSIBLE_VAULT;") || (is_in_vault && is_hex);
        let this_block = if is_in_vault { Block::Harmless } else { block };
        reader.read_line(line.trim_end(), &text[line_start..], this_block);
        if line.contains("-----END ") {
            block = Block::None;
        }
        line_start += line.len();
    }
}

impl<'a> Reader<'a, '_> {
    /// `onward` is the text from the start of `line` to the end of the file.
    fn read_line(&mut self, line: &'a str, onward: &str, block: Block) {
        let content = line.trim_start().trim_start_matches(['#', ';']).trim_start();
        let is_comment = content.len() < line.trim_start().len();
        let is_secret_file = self.collector.trust == Trust::AnyValue;
        if is_secret_file
            && !is_comment
            && let Some(password) = self.pgpass_password(content)
        {
            return self.collector.add("password", &unescaped(password));
        }
        match assignment(content) {
            Some((name, value)) if !is_comment => {
                self.read_assignment(name, value, &onward[line.len() - value.len()..]);
                if value.contains([',', ';']) {
                    inline::read_pairs(content, self.collector);
                }
            }
            Some((name, value)) if !is_remark(content, value) => {
                self.read_assignment(name, value, value);
            }
            _ if !is_secret_file => inline::read_pairs(content, self.collector),
            Some((_, remark)) => inline::read_prose(self.file_name, remark, self.collector),
            None if is_comment || content.contains("-----") || is_command(content) => {
                inline::read_prose(self.file_name, content, self.collector);
            }
            None if block == Block::None || content.contains(' ') => {
                inline::read_pairs(content, self.collector);
                inline::read_words(self.file_name, content, self.collector);
            }
            None if block == Block::PrivateKey => {
                self.collector.add_key_line(self.key_name, content.trim_end_matches(QUOTES));
            }
            None => {}
        }
    }

    /// `onward` is `value` with the lines that follow, into which a quote may reach.
    fn read_assignment(&mut self, name: &'a str, value: &'a str, onward: &str) {
        let listed_name = self.listed_name.take();
        if name == "name" {
            self.listed_name = Some(value);
        }
        let name = if name == "value" { listed_name.unwrap_or(name) } else { name };
        if is_table(value) {
            return inline::read_pairs(value, self.collector);
        }
        let mut texts = readings(value, onward);
        let refers_to_earlier = |text: &String| {
            text.strip_prefix('$').is_some_and(|name| self.earlier.contains_key(name))
        };
        texts.retain(|text| !refers_to_earlier(text));
        if let Some(expanded) = self.expanded(value) {
            texts.extend(readings(&expanded, &expanded));
        }
        for text in texts {
            self.collector.add(name, &text);
        }
        self.earlier.insert(name, value.trim_matches(QUOTES));
    }

    /// `value` with the file's earlier values in the place of each `${NAME}`, if it has any.
    fn expanded(&self, value: &str) -> Option<String> {
        let (start, rest) = value.split_once("${")?;
        let mut whole = start.to_owned();
        for piece in rest.split("${") {
            let (name, after) = piece.split_once('}')?;
            whole += self.earlier.get(name).filter(|it| whole.len() + it.len() <= MAX_EXPANDED)?;
            whole += after;
        }
        Some(whole)
    }

    /// The last field of `host:port:database:user:password`, whatever signs it has.
    fn pgpass_password(&self, line: &'a str) -> Option<&'a str> {
        let mut fields = line.splitn(5, ':');
        let (host, port, password) = (fields.next()?, fields.next()?, fields.nth(2)?);
        let has_that_form =
            !host.contains(['=', ' ', '"']) && (port == "*" || port.parse::<u16>().is_ok());
        (has_that_form || self.file_name.contains("pgpass")).then_some(password)
    }
}

/// The name and the rest of the line, in `name=value` or `name: value`.
pub(super) fn assignment(line: &str) -> Option<(&str, &str)> {
    let is_sign = |&(at, sign): &(usize, &str)| {
        sign == "=" || line[at + 1..].starts_with([' ', '\t', '"']) || at + 1 == line.len()
    };
    let (at, _) = line.match_indices(['=', ':']).find(is_sign)?;
    let (left, value) = (&line[..at], line[at + 1..].trim_start());
    let mut words = left.trim_end_matches([':', '?']).split_whitespace().rev();
    let name = words.next()?.trim_matches(QUOTES);
    let is_introduced =
        words.all(|word| INTRODUCERS.iter().any(|known| known.eq_ignore_ascii_case(word)));
    let is_padded_base64 =
        value == "=" || (value.is_empty() && line.ends_with('=') && is_base64(name));
    if !is_introduced || is_padded_base64 || name.contains("://") || name.starts_with(['{', '[']) {
        return None;
    }
    // npm puts the registry before the name: `//registry.npmjs.org/:_authToken`.
    Some((name.rsplit([':', '/']).next().unwrap_or(name), value))
}

fn is_base64(text: &str) -> bool {
    text.len() % 4 == 3 && !text.contains('_') && is_random(text)
}

/// Whether the whole text of a file is one secret with no name, as that of `master.key` is.
fn is_lone_secret(text: &str) -> bool {
    let is_setting = |(name, _): (&str, &str)| {
        NameKind::of(name) != NameKind::Unknown
            || !name.contains(char::is_lowercase)
            || shape::is_plain_word(name)
            || shape::is_slug(name)
    };
    !text.contains(char::is_whitespace)
        && !text.starts_with(['[', '{', '<', '#', ';'])
        && text.matches(':').count() < 4
        && !assignment(text).is_some_and(is_setting)
}

/// Whether what a comment seems to assign is a remark, and not a value that was switched off.
fn is_remark(comment: &str, value: &str) -> bool {
    let value = value.split(" #").next().unwrap_or(value).trim_end();
    let is_link = value.contains("://") && !value.contains('@');
    let is_label =
        !comment.contains('=') && (is_link || shape::is_plain_word(value.trim_end_matches('.')));
    !value.starts_with(QUOTES) && (value.contains(' ') || is_label)
}

/// Whether it has names and values of its own, as in `{ user = "shop", password = "..." }`.
pub(super) fn is_table(value: &str) -> bool {
    value.starts_with(['{', '[']) && value.contains([':', '=']) && value.contains([' ', '"'])
}

/// Whether the line is one of the [`COMMANDS`], or a section's heading.
fn is_command(line: &str) -> bool {
    let is_heading = line.starts_with('[') && line.ends_with(']') && !line.contains(['"', '{']);
    is_heading
        || (COMMANDS.iter().any(|start| line.starts_with(start)) && !line.contains(['{', '=']))
}
