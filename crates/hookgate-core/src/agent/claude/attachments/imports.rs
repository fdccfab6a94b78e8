//! The files that Claude Code attaches for an `@path` in its instructions, commands and skills.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::{CommandUse, mentions};
use crate::{Places, text_file};

/// The files that Claude Code loads from a directory, beside its `.claude/rules`.
const INSTRUCTIONS: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"];

/// How many imports deep it goes.
const MAX_DEPTH: usize = 5;

pub(super) struct Import {
    /// The file that has the `@`.
    pub(super) importer: PathBuf,
    pub(super) file: PathBuf,
}

/// The imports of the instructions that a session starts with.
pub(super) fn at_start(places: &Places) -> Vec<Import> {
    let config = places.claude_config();
    let of_user = rules(config).chain([config.join("CLAUDE.md")]);
    in_instructions(places.start().ancestors().flat_map(instructions).chain(of_user), places)
}

/// The imports of the instructions that come along with `file`, from the directories above it.
pub(super) fn above(file: &Path, places: &Places) -> Vec<Import> {
    let start = places.start();
    let is_below_start = |directory: &&Path| *directory != start && directory.starts_with(start);
    let directories = file.ancestors().skip(1).take_while(is_below_start);
    in_instructions(directories.flat_map(instructions), places)
}

/// The imports of a slash command or a skill, whose paths start at `cwd`.
pub(super) fn in_command(command: &CommandUse<'_>, cwd: &Path) -> Vec<Import> {
    let mut imports = Vec::new();
    for (importer, text) in command.texts() {
        for mention in mentions(&text) {
            let file = command.places.resolve(cwd, mention.as_ref());
            imports.push(Import { importer: importer.clone(), file });
        }
    }
    imports
}

fn in_instructions(files: impl Iterator<Item = PathBuf>, places: &Places) -> Vec<Import> {
    let mut unread: Vec<_> = files.map(|file| (file, 0)).collect();
    let mut seen = BTreeSet::new();
    let mut imports = Vec::new();
    while let Some((importer, depth)) = unread.pop() {
        let Some(text) = text_file::read(&importer) else { continue };
        let Some(directory) = importer.parent() else { continue };
        // Claude Code takes nothing in a block of code for an import.
        let prose = text.split("```").step_by(2);
        for mention in prose.flat_map(mentions) {
            let file = places.resolve(directory, mention.as_ref());
            let is_loaded = file.is_file()
                && !is_excluded(&directory.join(&mention), places)
                && !is_excluded(&importer, places);
            if !is_loaded || !seen.insert(file.clone()) {
                continue;
            }
            if depth < MAX_DEPTH {
                unread.push((file.clone(), depth + 1));
            }
            imports.push(Import { importer: importer.clone(), file });
        }
    }
    imports
}

/// Whether `claudeMdExcludes` in the settings keeps Claude Code from loading `file`.
fn is_excluded(file: &Path, places: &Places) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let settings = places.claude_settings();
    let lists =
        settings.iter().filter_map(|file| file.fields.get::<Vec<String>>("claudeMdExcludes"));
    lists.flatten().any(|pattern| {
        Pattern::new(&pattern).is_ok_and(|pattern| pattern.matches_path_with(file, options))
    })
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
    if !directory.is_dir() {
        return Vec::new();
    }
    let pattern = format!("{}/{pattern}", Pattern::escape(&directory.to_string_lossy()));
    glob::glob(&pattern).into_iter().flatten().flatten().collect()
}
