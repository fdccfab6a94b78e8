//! Whether `.gitignore` hides a file from the searches that respect it.

use std::fs;
use std::path::Path;

use glob::{MatchOptions, Pattern};

use crate::effect::limits;

/// Whether `path`, or a directory between `root` and it, is ignored. Only `.gitignore` files
/// count, so a doubt leaves the file in the search.
pub(super) fn is_ignored(path: &Path, root: &Path) -> bool {
    let Some(top) = path.ancestors().find(|dir| dir.join(".git").exists()) else { return false };
    let lists: Vec<_> = (path.ancestors().skip(1).take_while(|dir| dir.starts_with(top)))
        .filter_map(|dir| Some((dir, read_list(&dir.join(".gitignore"))?)))
        .collect();
    path.ancestors().take_while(|entry| *entry != root).any(|entry| {
        let nearest_opinion = lists.iter().find_map(|(dir, list)| {
            let relative = entry.strip_prefix(dir).ok()?.to_str().filter(|it| !it.is_empty())?;
            list.lines().rev().find_map(|line| opinion(line, relative, entry != path))
        });
        nearest_opinion == Some(true)
    })
}

fn read_list(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|it| it.is_file() && it.len() <= limits::SEARCHED_BYTES)?;
    fs::read_to_string(file).ok()
}

/// Whether `line` ignores the entry, takes it back in, or says nothing of it.
fn opinion(line: &str, relative: &str, is_dir: bool) -> Option<bool> {
    let line = line.trim_start_matches('\u{feff}').trim_end();
    let (ignores, line) = line.strip_prefix('!').map_or((true, line), |rest| (false, rest));
    if line.starts_with('#') || line.len() > limits::PATH_BYTES || (line.ends_with('/') && !is_dir)
    {
        return None;
    }
    let line = line.trim_end_matches('/');
    let subject = if line.contains('/') { relative } else { super::base_name(relative) };
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let pattern = Pattern::new(line.trim_start_matches('/')).ok()?;
    pattern.matches_with(subject, options).then_some(ignores)
}
