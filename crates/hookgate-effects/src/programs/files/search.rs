//! `grep` and its relatives, which read the files in which their pattern could match.

use std::sync::Arc;

use crate::excerpt::{LineFilter, Lines};
use crate::exposure::Fidelity;
use crate::files::{
    Filter, GIT_IGNORES, Needle, RIPGREP_IGNORES, RegexSyntax, Selection, Visibility, join, on_disk,
};
use crate::gap::{NAME, UNKNOWN};
use crate::programs::table::Invocation;
use crate::programs::text::printers::lines;
use crate::{Access, Analysis, Extent, gap};

/// Options with which lines that do not match are shown too, or the pattern is not known.
const SHOWS_OTHER_LINES: [&str; 4] =
    ["--invert-match", "--passthru", "--file", "--files-without-match"];

const SHOWS_NO_LINE: [&str; 4] =
    ["--count", "--quiet", "--files-with-matches", "--files-without-match"];

/// The long options with which exactly the lines that match, or that do not, are printed as they are.
const PLAIN_OPTIONS: [&str; 6] = [
    "--extended-regexp",
    "--fixed-strings",
    "--regexp",
    "--no-filename",
    "--ignore-case",
    "--invert-match",
];

pub(super) fn grep(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let in_git = call.name == "git/grep";
    let recursive = in_git
        || call.name == "rgrep"
        || call.has_any(&["-r", "-R"])
        || call.value("-d") == Some("recurse")
        || call.spellings.iter().any(|option| option.starts_with("--depth"));
    let included: Vec<_> = call.values("--include").map(Filter::glob).collect();
    let files = call
        .values("--exclude")
        .map(|it| Filter::All(vec![Filter::glob(it), Filter::Directory.negated()]));
    let directories = call
        .values("--exclude-dir")
        .map(|it| Filter::All(vec![Filter::glob(it), Filter::Directory]));
    let visibility = match (call.has("--no-index"), call.has("--untracked")) {
        _ if !in_git || call.has("--no-exclude-standard") => Visibility::default(),
        (true, _) if !call.has("--exclude-standard") => Visibility::default(),
        (false, false) => analysis.tracked_files(call.cwd()),
        _ => Visibility::ignoring(GIT_IGNORES),
    };
    // Claude Code's `grep` is ugrep, which searches the files in a directory that it is given.
    let shallow = usize::from(matches!(&*call.name, "grep" | "ugrep") && !call.has("-d"));
    let selection = Selection {
        filter: if included.is_empty() { Filter::Always } else { Filter::Any(included) },
        skipped: files.chain(directories).collect(),
        max_depth: (!recursive).then_some(shallow),
        follows_links: call.has("-R"),
        visibility,
        ..Selection::default()
    };
    analysis.search(call, selection, recursive)
}

pub(super) fn ripgrep(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let unrestricted = call.values("-u").count() * if call.name == "rg" { 1 } else { 2 };
    let is_ack = call.name == "ack";
    let any_case = call.has("--glob-case-insensitive");
    // Ripgrep puts every `--iglob` behind every `--glob`.
    let globs = call.values("--glob").map(|glob| (glob.into(), any_case));
    let globs = globs.chain(call.values("--iglob").map(|glob| (glob.into(), true)));
    let types = call.options.iter().filter_map(|given| match given.flag.names {
        "-t,--type" if !call.has("--type-add") => Some((given.value.into(), true)),
        "-T,--type-not" => Some((given.value.into(), false)),
        _ => None,
    });
    let visibility = Visibility {
        skips_hidden: !is_ack
            && unrestricted < 2
            && !call.has_any(&["--hidden", "--type-add", "--ignore-file"]),
        ignore_files: match (call.has("--no-ignore-vcs"), call.has("--no-ignore-dot")) {
            _ if is_ack || unrestricted > 0 || call.has("--no-ignore") => &[],
            (false, false) => RIPGREP_IGNORES,
            (true, false) => &RIPGREP_IGNORES[..2],
            (false, true) => GIT_IGNORES,
            (true, true) => &[],
        },
        tracked_by: None,
        base: analysis.disk.resolver.real(call.cwd()),
        globs: globs.collect(),
        types: types.collect(),
    };
    let selection = Selection {
        skipped: call.values("--ignore").map(Filter::glob).collect(),
        max_depth: call.value("--max-depth").and_then(|depth| depth.parse().ok()),
        follows_links: call.has("--follow"),
        visibility,
        ..Selection::default()
    };
    if call.has("--files") {
        let roots = if call.operands.is_empty() { &[""] } else { &call.operands[..] };
        return lines(roots.iter().map(|root| analysis.select(root, selection.clone())));
    }
    analysis.search(call, selection, call.process.stdin.is_empty())
}

/// The patterns of a search as one, if they are known, and its paths.
fn needle_and_paths<'a, 'c>(call: &'c Invocation<'a>) -> (Option<Needle>, &'c [&'a str]) {
    let (patterns, paths) = match call.operands.split_first() {
        Some((pattern, paths)) if !call.has_any(&["--regexp", "--file"]) => (vec![*pattern], paths),
        _ => (call.values("--regexp").collect(), &call.operands[..]),
    };
    let syntax = match call.name.as_str() {
        name if name == "fgrep" || call.has("--fixed-strings") => RegexSyntax::Fixed,
        "rg" | "ag" | "ack" => RegexSyntax::Perl,
        name if name == "egrep" || call.has("-E") => RegexSyntax::Extended,
        _ if call.has("-P") => RegexSyntax::Perl,
        _ => RegexSyntax::Basic,
    };
    let any_case = call.has_any(&["--ignore-case", "--smart-case"]) || call.name == "ag";
    (Needle::new(&patterns, syntax, any_case), paths)
}

/// The lines that a search prints, and how true to them its output is.
pub(in crate::programs) fn line_filter(call: &Invocation<'_>) -> (Option<LineFilter>, Fidelity) {
    let (needle, paths) = needle_and_paths(call);
    let is_plain = |option: &String| {
        PLAIN_OPTIONS.contains(&option.as_str())
            || option[1..].chars().all(|c| "EFehisvy".contains(c))
    };
    let is_plain = call.spellings.iter().all(is_plain)
        && matches!(&*call.name, "grep" | "egrep" | "fgrep" | "rg");
    // With several files, or a directory, each line has the name of its file before it.
    let is_one_file = |path: &&str| on_disk(&join(call.cwd(), path)).is_file();
    let has_names = paths.len() > 1
        || !paths.iter().all(is_one_file)
        || (paths.is_empty() && call.process.stdin.is_empty());
    let fidelity = if is_plain && !has_names { Fidelity::Exact } else { Fidelity::Changed };
    let is_by_line =
        !call.has_any(&["--multiline", "--null-data", "--passthru", "--file", "--pre"]);
    let (Some(needle), Some((before, after)), true) = (needle, context(call), is_by_line) else {
        return (None, fidelity);
    };
    let lines = vec![Lines::Matching { needle, before, after }];
    if !call.has("--invert-match") {
        return (Some(LineFilter::Only(lines)), fidelity);
    }
    // A pattern that matches more than the program's cannot say which lines are left out.
    let may_match_more = call.spellings.iter().any(|it| narrows(it))
        || call.has("--smart-case")
        || call.name == "ag";
    (if may_match_more { None } else { Some(LineFilter::Except(lines)) }, fidelity)
}

/// How many lines are shown before and after each match. `None` if that is not known.
fn context(call: &Invocation<'_>) -> Option<(usize, usize)> {
    let most =
        |name| call.values(name).try_fold(0, |most: usize, it| Some(most.max(it.parse().ok()?)));
    let around = most("-C")?;
    for option in &call.spellings {
        // Digits may be a count of their own, as in `-n3`, unless they follow an option's letter.
        let is_short = !option.starts_with("--");
        let letters = option.split(['A', 'B', 'C', 'm', 'e', 'g', 't']).next().unwrap_or_default();
        let is_unknown_context = option.contains("context") && !call.has_any(&["-A", "-B", "-C"]);
        if (is_short && letters.contains(|c: char| c.is_ascii_digit())) || is_unknown_context {
            return None;
        }
    }
    Some((around.max(most("-B")?), around.max(most("-A")?)))
}

/// Whether the option makes a pattern match whole words or lines only.
fn narrows(option: &str) -> bool {
    option.starts_with("--word")
        || option.starts_with("--line-r")
        || (!option.starts_with("--") && option.contains(['w', 'x']))
}

impl Analysis<'_> {
    /// Without paths, the search is of the working directory if `walks`, else of its input.
    fn search(&mut self, call: &Invocation<'_>, selection: Selection, walks: bool) -> String {
        let (needle, paths) = needle_and_paths(call);
        let parts = needle.clone().filter(|_| {
            call.has("--only-matching")
                && !call.has_any(&SHOWS_OTHER_LINES)
                && !call.has("--replace")
        });
        let output = if paths.is_empty() && !walks {
            self.matching_lines(call, needle.filter(|_| !call.has("--file")))
        } else {
            self.search_files(call, needle, selection, paths)
        };
        if call.has_any(&SHOWS_NO_LINE) {
            self.exposure.conceal(call.since);
        } else if let Some(regex) = parts
            .filter(|_| self.exposure.is_carrying(call.since))
            .and_then(|needle| needle.compiled())
        {
            self.exposure.conceal_values(call.since, |line| {
                regex.find_iter(line).map(|found| found.as_str()).collect()
            });
        }
        output
    }

    fn search_files(
        &mut self,
        call: &Invocation<'_>,
        needle: Option<Needle>,
        mut selection: Selection,
        paths: &[&str],
    ) -> String {
        let spans_lines = call.has_any(&["--multiline", "--null-data"]);
        let needle = needle.filter(|_| !spans_lines && !call.has_any(&SHOWS_OTHER_LINES));
        if let Some(needle) = needle {
            selection.needles.push(needle);
        }
        let lists = call.has_any(&["--files-with-matches", "--files-without-match"]);
        let mut output = String::new();
        for path in if paths.is_empty() { &["."] } else { paths } {
            if !self.budget.step() {
                break;
            }
            let selection = Selection { spelled_root: (*path).into(), ..selection.clone() };
            let files = match self.disk.selected(path) {
                Some((root, mut found)) => {
                    found.needles.extend(selection.needles.iter().cloned());
                    Some(self.reselect(root, found))
                }
                None => self
                    .disk
                    .is_directory(call.cwd(), path)
                    .then(|| self.select(path, selection.clone())),
            };
            output += &match files {
                _ if lists => lines([files.as_deref().unwrap_or(path)]),
                Some(files) if !call.has("--no-filename") => format!("{files}:{UNKNOWN}\n"),
                _ if *path == "-" => self.input(path, &call.process),
                _ => gap::filtered(&self.text_of(call.cwd(), path)).into(),
            };
            self.access(Access::Read, call.cwd(), path, Extent::Tree(Arc::new(selection)));
            let text = self.text_of(call.cwd(), path);
            self.exposure.carry(&text);
        }
        if call.has("--count") { format!("{NAME}\n") } else { output }
    }

    /// The lines of the input that may be printed. A set of found files is narrowed.
    fn matching_lines(&mut self, call: &Invocation<'_>, needle: Option<Needle>) -> String {
        if call.has_any(&["--count", "--only-matching"]) {
            return if call.has("--count") { NAME } else { gap::filtered(&call.input) }.into();
        }
        let Some(needle) = needle.filter(|_| !call.has_any(&["-A", "-B", "-C"])) else {
            return call.input.clone();
        };
        let (inverted, mut kept) = (call.has("--invert-match"), Vec::new());
        // The pattern may match more than it says, so only a plain one can rule out by matching.
        let decides =
            !inverted || (needle.is_exact() && !call.spellings.iter().any(|it| narrows(it)));
        for line in call.input.lines() {
            if let Some((root, mut found)) = self.disk.selected(line).filter(|_| decides) {
                let holds = Filter::PathHolds(needle.clone());
                found.filter =
                    Filter::All(vec![found.filter, if inverted { holds.negated() } else { holds }]);
                kept.push(self.reselect(root, found));
            } else if !decides
                || gap::has_gap(line)
                || !self.budget.spend(needle.cost(line))
                || needle.is_in(&gap::plain(line)) != Some(inverted)
            {
                kept.push(line.to_owned());
            }
        }
        lines(kept)
    }
}
