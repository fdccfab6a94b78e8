//! The subcommands of git that show or list files.

use crate::files::{Filter, GIT_IGNORES, Selection, Visibility, base_name, join, normalize};
use crate::gap::{self, NAME, STORED, UNKNOWN, is_gap};
use crate::programs::table::Invocation;
use crate::repository::{Repository, layout};
use crate::{Access, Analysis, Extent, GitVersions};

pub(super) fn clone(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let Some(source) = call.operands.first() else { return String::new() };
    let name = base_name(source).trim_end_matches(".git").replace(is_gap, gap::NAME_TEXT);
    let directory = call.operands.get(1).copied().unwrap_or(&name);
    analysis.access(Access::Write, call.cwd(), directory, Extent::One);
    analysis.disk.make_directory(call.cwd(), directory);
    super::remotes::reach_remote(analysis, call)
}

/// Subcommands that show the text of `path` or `revision:path`.
pub(super) fn show(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let only_names = (call.has("--stat") || call.name == "git/log") && !call.has("-p");
    analysis.work.prints_a_file = call.operands.iter().any(|operand| operand.contains(':'));
    if only_names {
        return format!("{NAME}\n");
    }
    let is_on_disk = |path: &str| gap::on_disk(&join(call.cwd(), path)).exists();
    let repository = repository_shown(analysis, call);
    let top =
        repository.as_ref().map_or(call.cwd().into(), |it| gap::escape(it.root()).into_owned());
    // Without a revision, a diff compares the last commit, the index and the working tree.
    let with_history = call.name != "git/diff" || !call.operands.iter().all(|it| is_on_disk(it));
    let versions = repository.map(|repository| GitVersions { repository, with_history });
    let opened = analysis.work.opened_count();
    for operand in call.operands.iter().filter(|it| !it.starts_with(":!") && !it.starts_with(":("))
    {
        let (directory, path) = match operand.split_once(':') {
            Some((_, path)) if path.starts_with("./") || path.starts_with("../") => {
                (call.cwd(), path)
            }
            Some((_, path)) => (top.as_str(), path.trim_start_matches("0:")),
            None if operand.contains('.') || is_on_disk(operand) => (call.cwd(), *operand),
            None => continue,
        };
        let since = analysis.exposure.now();
        let extent = if call.has("--no-index") { Extent::tree() } else { Extent::One };
        analysis.access(Access::Read, directory, path, extent);
        if let Some(versions) = &versions
            && !path.contains(['*', '?', '['])
            && !gap::has_gap(path)
        {
            analysis.exposure.take_from_git(since, versions);
        }
    }
    if analysis.work.prints_a_file {
        // An old version comes from git, so it may be redirected into the file.
        analysis.work.forget_opened(opened);
    }
    STORED.into()
}

/// The repository from which `call` takes the files that it shows. `None` if it may take them from
/// the disk, as a diff does with a path outside the working tree.
fn repository_shown(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> Option<Repository> {
    let (cwd, repository) = analysis.repository_of(call)?;
    let is_inside = |operand: &&str| {
        gap::on_disk(&normalize(&join(&gap::escape(&cwd), operand))).starts_with(repository.root())
    };
    let is_from_disk = call.has("--no-index") || !call.operands.iter().all(is_inside);
    if is_from_disk || !repository.git_dir().exists() { None } else { Some(repository) }
}

pub(super) fn root(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let cwd = gap::on_disk(call.cwd());
    let top = layout::root_above(&cwd);
    let top = top.or(Some(analysis.site.project).filter(|project| cwd.starts_with(project)));
    let top = top.map_or(UNKNOWN.to_string(), |top| gap::escape(top).into_owned());
    match (call.has("--show-toplevel"), call.has("--git-dir")) {
        (true, _) => top + "\n",
        (_, true) => top + "/.git\n",
        _ => format!("{NAME}\n"),
    }
}

pub(super) fn files(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has_any(&["--modified", "--deleted"]) {
        let is_plain = call.operands.is_empty() && !call.has_any(&["--deleted", "-o"]);
        let listed = is_plain.then(|| modified(analysis, call)).flatten();
        return listed.unwrap_or_else(|| format!("{NAME}\n"));
    }
    let pathspec = |text: &&str| match text.trim_end_matches('/') {
        "." => Filter::Always,
        text => Filter::Any(vec![Filter::glob(text), Filter::glob(&format!("{text}/*"))]),
    };
    let named: Vec<_> = call.operands.iter().map(pathspec).collect();
    let lists_ignored = call.has("-i") || (call.has("-o") && !call.has("--exclude-standard"));
    let selection = Selection {
        filter: if named.is_empty() { Filter::Always } else { Filter::Any(named) },
        skipped: vec![Filter::glob(".git")],
        visibility: match (lists_ignored, call.has("-o")) {
            (true, _) => Visibility::default(),
            (_, true) => Visibility::ignoring(GIT_IGNORES),
            _ => analysis.tracked_files(call.cwd()),
        },
        ..Selection::default()
    };
    analysis.select("", selection) + "\n"
}

/// The tracked files beneath the directory of `call` that have changed and are still there.
fn modified(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> Option<String> {
    let (cwd, repository) = analysis.repository_of(call)?;
    let unsaved = repository.unsaved(&[&cwd]).ok()?.into_iter().filter(|file| file.modified);
    unsaved
        .map(|file| Some(format!("{}\n", gap::escape(file.path.strip_prefix(&cwd).ok()?))))
        .collect()
}

pub(super) fn status(_: &mut Analysis<'_>, _: &Invocation<'_>) -> String {
    format!("{NAME} {NAME}\n")
}
