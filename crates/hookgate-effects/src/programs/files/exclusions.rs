//! What a program that copies or packs a tree surely leaves out.

use crate::files::{
    Filter, GIT_IGNORES, Selection, Visibility, join, on_disk, small_text, wildcard,
};
use crate::gap;
use crate::programs::table::Invocation;

/// After more rules that take files, no later exclusion is relied on.
const MAX_INCLUDED: usize = 32;

/// A pattern, and whether what it matches is left out rather than taken.
type Rule = (String, bool);

/// For `rsync`, at which the first rule that matches decides.
pub(super) fn of_rsync(call: &Invocation<'_>) -> Selection {
    let (mut selection, mut included) = (Selection::default(), Vec::new());
    for given in &call.options {
        let is = |name| given.flag.spellings().any(|spelling| spelling == name);
        let rules = match given.value {
            pattern if is("--exclude") || is("--include") => {
                vec![(pattern.into(), is("--exclude"))]
            }
            file if is("--exclude-from") => listed(call, file)
                .into_iter()
                .map(|line| signed(&line).unwrap_or((line, true)))
                .collect(),
            ":- .gitignore" | "dir-merge,- .gitignore" if included.is_empty() => {
                selection.visibility = Visibility::ignoring(GIT_IGNORES);
                continue;
            }
            // A rule that is not understood may take anything.
            rule if is("--filter") || is("--include-from") => {
                vec![signed(rule).unwrap_or(("*".into(), false))]
            }
            _ => continue,
        };
        for (pattern, excludes) in rules {
            let name = pattern.trim_end_matches('/');
            let mut matched =
                if !excludes && name.contains('/') { Filter::Always } else { anchored(name) };
            if pattern.ends_with('/') {
                matched = Filter::All(vec![matched, Filter::Directory]);
            }
            if excludes && included.is_empty() {
                selection.skipped.push(matched);
            } else if excludes {
                let is_free = Filter::Not(Filter::Any(included.clone()).into());
                selection.skipped.push(Filter::All(vec![matched, is_free]));
            } else if included.len() < MAX_INCLUDED {
                included.push(matched);
            } else {
                return selection;
            }
        }
    }
    selection
}

/// For `aws s3`, at which the last rule that matches a file's whole path decides.
pub(super) fn of_s3(call: &Invocation<'_>) -> Selection {
    let (mut skipped, mut included) = (Vec::new(), Vec::new());
    for given in call.options.iter().rev() {
        let is = |name| given.flag.spellings().any(|spelling| spelling == name);
        let matched = Filter::Path(wildcard(given.value.trim_start_matches('/')));
        if is("--exclude") && included.is_empty() {
            skipped.push(matched);
        } else if is("--exclude") && included.len() <= MAX_INCLUDED {
            let spared = included.iter().cloned().chain([Filter::Directory]).collect();
            skipped.push(Filter::All(vec![matched, Filter::Not(Filter::Any(spared).into())]));
        } else if is("--include") {
            included.push(if gap::has_gap(given.value) { Filter::Always } else { matched });
        }
    }
    Selection { skipped, ..Selection::default() }
}

/// For the tools of other stores. A rule that includes files may outrank any exclusion.
pub(super) fn of_store(call: &Invocation<'_>) -> Selection {
    let rules = call.values("--filter").map(|rule| signed(rule).filter(|(_, excludes)| *excludes));
    let patterns = call.values("--exclude").map(|pattern| Some((pattern.into(), true)));
    let rules: Option<Vec<Rule>> = rules.chain(patterns).collect();
    let filter = |(pattern, _): Rule| anchored(&pattern);
    let skipped = rules.filter(|_| !call.has("--include")).into_iter().flatten().map(filter);
    Selection { skipped: skipped.collect(), ..Selection::default() }
}

/// For the member of `tar` at `index`. An exclusion holds for the members that follow it.
pub(super) fn of_tar(call: &Invocation<'_>, index: usize) -> Selection {
    let from_files =
        call.values_before("--exclude-from", index).flat_map(|file| listed(call, file));
    let patterns = call.values_before("--exclude", index).map(String::from).chain(from_files);
    // A slash at either end matches no member, as it would in `.gitignore`.
    let is_dead = |pattern: &String| {
        pattern.starts_with('/')
            || pattern.ends_with('/')
            || (call.has("--no-wildcards") && pattern.contains(['*', '?', '[']))
    };
    let filter = |pattern: String| {
        if call.has("--anchored") {
            Filter::Path(wildcard(&pattern))
        } else {
            by_name_or_path(&pattern)
        }
    };
    let ignores = if call.has("--exclude-vcs-ignores") { GIT_IGNORES } else { &[] };
    Selection {
        skipped: patterns.filter(|pattern| !is_dead(pattern)).map(filter).collect(),
        visibility: Visibility::ignoring(ignores),
        ..Selection::default()
    }
}

/// A pattern that starts with `./` is tried on the whole path.
pub(super) fn by_name_or_path(pattern: &str) -> Filter {
    if pattern.starts_with("./") {
        Filter::Path(wildcard(pattern.trim_end_matches('/')))
    } else {
        Filter::glob(pattern)
    }
}

/// The same for one that starts with a slash, which stands for the top of what is copied.
fn anchored(pattern: &str) -> Filter {
    let from_top = |path: &str| Filter::Path(wildcard(path.trim_end_matches('/')));
    pattern.strip_prefix('/').map_or_else(|| by_name_or_path(pattern), from_top)
}

fn signed(rule: &str) -> Option<Rule> {
    let (sign, pattern) = rule.split_once([' ', '_'])?;
    let excludes = matches!(sign, "-" | "exclude");
    (excludes || matches!(sign, "+" | "include")).then(|| (pattern.into(), excludes))
}

/// The patterns in a file, one a line. A file that cannot be read excludes nothing.
fn listed(call: &Invocation<'_>, file: &str) -> Vec<String> {
    let text = small_text(&on_disk(&join(call.cwd(), file))).unwrap_or_default();
    let lines = text.split('\n').filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| gap::escape(line).into_owned()).collect()
}
