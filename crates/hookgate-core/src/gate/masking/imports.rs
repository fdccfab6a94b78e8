//! Files that Claude Code attaches with no tool call, for an `@path` in its instructions.
//!
//! No hook can mask them, so whatever would load one that holds a secret is refused.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glob::Pattern;
use hookgate_mask::Masker;
use hookgate_sdk::Object;
use hookgate_sdk::event::Input;

use super::commands::Invocation;
use super::{content, unmasked};
use crate::Places;
use crate::secret::settings;

/// The files that Claude Code loads from a directory, beside its `.claude/rules`.
const INSTRUCTIONS: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"];

/// How many imports deep it goes.
const MAX_DEPTH: usize = 5;

pub(super) struct Imports<'a> {
    pub(super) places: &'a Places,
    pub(super) plugins: &'a [PathBuf],
    pub(super) masker: &'a Masker,
}

impl Imports<'_> {
    /// What is wrong with the instructions that a session starts with.
    pub(super) fn at_start(&self) -> Option<String> {
        let config = self.places.claude_config();
        let of_user = rules(config).chain([config.join("CLAUDE.md")]);
        self.in_instructions(self.places.start().ancestors().flat_map(instructions).chain(of_user))
    }

    /// The same for those that a tool call brings along.
    pub(super) fn with_call(&self, call: &Input) -> Option<String> {
        let input = call.tool_input()?;
        match call.tool_name()? {
            "Skill" => self.in_command(
                input.text("skill")?,
                input.text("args").unwrap_or_default(),
                call.cwd()?,
            ),
            "Read" => self.above(call.file_path()?),
            _ => None,
        }
    }

    /// The same for those that come along with `file`, from the directories above it.
    pub(super) fn above(&self, file: &Path) -> Option<String> {
        let start = self.places.start();
        let between = |directory: &&Path| *directory != start && directory.starts_with(start);
        self.in_instructions(file.ancestors().skip(1).take_while(between).flat_map(instructions))
    }

    /// The same for a slash command or a skill, whose paths start at `cwd`.
    pub(super) fn in_command(&self, name: &str, arguments: &str, cwd: &Path) -> Option<String> {
        let Self { places, plugins, .. } = *self;
        Invocation { name, arguments, places, plugins }.texts().find_map(|(file, text)| {
            let mut imported = mentions(&text).map(|mention| places.resolve(cwd, mention.as_ref()));
            imported.find_map(|path| self.complaint(&file, &path))
        })
    }

    fn in_instructions(&self, files: impl Iterator<Item = PathBuf>) -> Option<String> {
        let mut left: Vec<_> = files.map(|file| (file, 0)).collect();
        let mut seen = BTreeSet::new();
        while let Some((file, depth)) = left.pop() {
            let Some(text) = content(&file).filter(|text| text.contains('@')) else { continue };
            // Claude Code takes nothing in code for an import.
            let prose: Vec<_> = text.split("```").step_by(2).collect();
            for mention in prose.into_iter().flat_map(mentions) {
                let named = file.with_file_name(&mention);
                let path = self.places.resolve(file.parent()?, mention.as_ref());
                if !path.is_file()
                    || !seen.insert(path.clone())
                    || self.is_excluded(&named)
                    || self.is_excluded(&file)
                {
                    continue;
                }
                if let Some(complaint) = self.complaint(&file, &path) {
                    return Some(complaint);
                }
                left.extend((depth < MAX_DEPTH).then_some((path, depth + 1)));
            }
        }
        None
    }

    fn complaint(&self, importer: &Path, file: &Path) -> Option<String> {
        let trouble = unmasked::in_file(file, self.masker)?;
        Some(format!(
            "`{}` has an `@` that attaches `{}`, which {trouble}, and an attachment cannot be \
             masked. Take that `@` out",
            importer.display(),
            file.display()
        ))
    }

    /// Whether `claudeMdExcludes` in the settings keeps Claude Code from loading `file`.
    fn is_excluded(&self, file: &Path) -> bool {
        let patterns = |settings: Object| settings.get::<Vec<String>>("claudeMdExcludes");
        let options =
            glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let matches = |pattern: String| {
            Pattern::new(&pattern).is_ok_and(|pattern| pattern.matches_path_with(file, options))
        };
        settings(self.places).filter_map(patterns).flatten().any(matches)
    }
}

fn instructions(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    INSTRUCTIONS
        .map(|name| directory.join(name))
        .into_iter()
        .chain(rules(&directory.join(".claude")))
}

fn rules(config: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    matching(&config.join("rules"), "**/*.md").into_iter()
}

pub(super) fn matching(directory: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = || format!("{}/{pattern}", Pattern::escape(&directory.to_string_lossy()));
    let paths = directory.is_dir().then(|| glob::glob(&pattern()).ok()).flatten();
    paths.into_iter().flatten().flatten().collect()
}

/// Each path after an `@` that begins a word, with and without the marks of its sentence.
fn mentions(text: &str) -> impl Iterator<Item = String> {
    let begins_word = move |&(at, _): &(usize, &str)| {
        text[..at]
            .chars()
            .next_back()
            .is_none_or(|last| last.is_whitespace() || "*_(".contains(last))
    };
    text.match_indices('@').filter(begins_word).flat_map(|(at, _)| {
        let rest = &text[at + 1..];
        let is_end = |&(end, _): &(usize, &str)| !rest[..end].ends_with('\\');
        let word = &rest[..rest
            .match_indices(char::is_whitespace)
            .find(is_end)
            .map_or(rest.len(), |(end, _)| end)];
        let quoted = rest.strip_prefix('"').and_then(|rest| rest.split(['"', '\n']).next());
        let path = quoted.unwrap_or(word).split('#').next().unwrap_or_default().replace("\\ ", " ");
        [path.trim_end_matches(|c: char| !c.is_alphanumeric()).to_owned(), path]
    })
}
