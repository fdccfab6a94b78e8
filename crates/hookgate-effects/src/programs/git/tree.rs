//! The subcommands of git that save or discard changes in the working tree.

use std::path::Path;

use crate::files::{join, on_disk};
use crate::gap::UNKNOWN;
use crate::programs::table::Invocation;
use crate::repository::is_disposable;
use crate::work::{Git, History, Reach, Source};
use crate::{Access, Analysis, Extent, gap};

pub(super) fn add(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has("--dry-run") {
        return String::new();
    }
    let reach = if call.has("--update") {
        Reach::Tracked
    } else if call.has("--force") {
        Reach::Ignored
    } else {
        Reach::Untracked
    };
    // Forced, it reads the ignored files in a directory too. What it reads goes into git, and is
    // judged as that, so it is not revealed besides.
    let since = analysis.exposure.now();
    for path in if call.operands.is_empty() { &["."] } else { &call.operands[..] } {
        let is_directory = analysis.disk.is_directory(call.cwd(), path);
        let extent =
            if is_directory && reach == Reach::Ignored { Extent::tree() } else { Extent::One };
        if extent != Extent::One || !call.operands.is_empty() {
            analysis.access(Access::Read, call.cwd(), path, extent);
        }
    }
    analysis.exposure.conceal(since);
    let step = if call.has("--intent-to-add") { Git::IntendToAdd } else { Git::Stage };
    analysis.git_step(call, &call.operands, |paths| step(paths, reach));
    String::new()
}

pub(super) fn commit(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if !call.has("--dry-run") {
        if call.has_any(&["--all", "--patch"]) || !call.operands.is_empty() {
            analysis.git_step(call, &call.operands, |paths| Git::Stage(paths, Reach::Tracked));
        }
        // With paths, what else is staged stays out of the commit.
        let paths = if call.has("--include") { &[] } else { &call.operands[..] };
        analysis.git_step(call, paths, Git::Commit);
    }
    UNKNOWN.into()
}

pub(super) fn stash(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let (words, after) = call.split_operands();
    let index = words
        .get(1)
        .and_then(|entry| entry.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok());
    let reach = match (call.has("--all"), call.has("--include-untracked")) {
        (true, _) => Reach::Ignored,
        (_, true) => Reach::Untracked,
        _ => Reach::Tracked,
    };
    let paths = if words.first() == Some(&"push") { &call.operands[1..] } else { after };
    match words.first().copied().unwrap_or("push") {
        "push" | "save" if !call.has("--patch") => {
            analysis.git_step(call, paths, |paths| Git::Stash(paths, reach))
        }
        action @ ("pop" | "apply") if index.unwrap_or(0) == 0 => {
            analysis.git_step(call, &[], |_| Git::Unstash { pops: action == "pop" })
        }
        "drop" => analysis.git_step(call, &[], |_| Git::DropStash(index.or(Some(0)))),
        "clear" => analysis.git_step(call, &[], |_| Git::DropStash(None)),
        _ => {}
    }
    UNKNOWN.into()
}

/// Also `git read-tree --reset -u` and `git checkout-index --force`, whose rows spell them `--hard`.
pub(super) fn reset(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let (revision, paths) = analysis.revision_and_paths(call);
    if call.has("--hard") {
        analysis.git_step(call, paths, |paths| {
            Git::Restore(
                paths,
                if call.name == "git/checkout-index" { Source::Index } else { Source::Commit },
            )
        });
    } else if call.name == "git/reset" && !call.has_any(&["--soft", "--keep", "--merge"]) {
        analysis.git_step(call, paths, Git::Unstage);
    }
    if call.name == "git/reset" && call.has("--hard") {
        analysis.overwrite_untracked(call, &[], revision);
    }
    // The other kinds of reset leave the changes of the commits in the working tree.
    let drops_commits = call.name == "git/reset" && call.has_any(&["--hard", "--keep", "--merge"]);
    if drops_commits && let Some(to) = revision.filter(|to| *to != "HEAD") {
        analysis.history_step(call, History::Drop { branch: None, to: Some(to.into()) });
    }
    UNKNOWN.into()
}

pub(super) fn checkout(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    match analysis.revision_and_paths(call) {
        (_, []) => return switch(analysis, call),
        (revision, paths) => {
            analysis.restore(call, paths, revision.map_or(Source::Index, |_| Source::Overlay));
            analysis.overwrite_untracked(call, paths, revision);
        }
    }
    String::new()
}

pub(super) fn switch(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let start = call.operands.first().map_or("HEAD", |start| start);
    if call.has("--force") {
        analysis.git_step(call, &[], |paths| Git::Restore(paths, Source::Commit));
        analysis.overwrite_untracked(call, &[], Some(start));
    }
    if let Some(branch) = call.value("--force-create") {
        analysis.history_step(
            call,
            History::Drop { branch: Some(branch.into()), to: Some(start.into()) },
        );
    }
    let new = call.value("--create").or(call.value("--force-create"));
    if call.has("--create") {
        analysis.history_step(call, History::Keep(start.into()));
    }
    if let Some(branch) = new.or(call.operands.first().copied()) {
        analysis.history_step(call, History::Switch(branch.into()));
    }
    String::new()
}

pub(super) fn restore(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has("--staged") && !call.has("--worktree") {
        analysis.git_step(call, &call.operands, Git::Unstage);
    } else if !call.operands.is_empty() || call.has("--pathspec-from-file") {
        analysis.restore(
            call,
            &call.operands,
            if call.has("--staged") { Source::Commit } else { Source::Index },
        );
        analysis.overwrite_untracked(call, &call.operands, call.value("--source"));
    }
    String::new()
}

/// Without `--force`, git refuses to remove a file that has changes.
pub(super) fn rm(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has("--dry-run") || call.operands.is_empty() {
        return String::new();
    }
    analysis.git_step(call, &call.operands, Git::Untrack);
    if !call.has("--cached") {
        for path in &call.operands {
            analysis.record(
                Access::Delete,
                call.cwd(),
                path,
                if call.has("-r") { Extent::tree() } else { Extent::One },
            );
        }
        if call.has("--force") {
            analysis.git_step(call, &call.operands, |paths| Git::Restore(paths, Source::Commit));
        }
    }
    String::new()
}

pub(super) fn clean(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let sets_force = |value: &str| value.to_lowercase().starts_with("clean.requireforce");
    if call.globals.iter().any(|given| sets_force(given.value)) {
        analysis.imply(
            &[&["git", "clean", "--force"].map(String::from), call.args].concat(),
            &call.process,
        );
    } else if !call.has("--force") {
        return UNKNOWN.into();
    }
    if !call.has_any(&["--dry-run", "--help", "--interactive"]) {
        let mut args: Vec<&str> =
            ["-d", "-x", "-X"].into_iter().filter(|it| call.has(it)).collect();
        args.extend(call.values("--force").map(|_| "-f"));
        args.extend(call.values("--exclude").flat_map(|pattern| ["-e", pattern]));
        args.push("--");
        args.extend(&call.operands);
        let for_git =
            |arg: &str| gap::on_disk(&arg.replace(gap::is_gap, "*")).as_os_str().to_owned();
        let args = args.into_iter().map(for_git).collect();
        let directory = analysis.repository_of(call).map(|(cwd, _)| cwd).unwrap_or_default();
        analysis.git_step(call, &[], |_| Git::Clean { directory, args });
    }
    UNKNOWN.into()
}

impl Analysis<'_> {
    /// Without `--`, the first operand is a revision unless it names files.
    fn revision_and_paths<'a, 'c>(
        &self,
        call: &'c Invocation<'a>,
    ) -> (Option<&'a str>, &'c [&'a str]) {
        let names_files = |operand: &str| {
            (gap::has_gap(operand)
                && ["--name-only", "ls-files"]
                    .iter()
                    .any(|lists| self.effects.has_just_run("git", lists)))
                || operand.contains(['*', '?', '['])
                || operand.starts_with(':')
                || on_disk(&join(call.cwd(), operand)).exists()
        };
        let is_switch = call.has_any(&["--create", "--force-create", "--orphan"]);
        match call.split_operands() {
            ([first, ..], []) if !is_switch && names_files(first) => (None, &call.operands),
            ([revision, ..], _) => (Some(revision), &call.operands[1..]),
            ([], paths) => (None, paths),
        }
    }

    /// Notes that the files of `revision` among `paths` take the place of any that are untracked.
    fn overwrite_untracked(
        &mut self,
        call: &Invocation<'_>,
        paths: &[&str],
        revision: Option<&str>,
    ) {
        let is_plain = |it: &&str| !gap::has_gap(it) && !it.contains(['\n', ':', '{']);
        if let Some(revision) = revision.filter(|it| *it != "HEAD").filter(is_plain) {
            self.git_step(call, paths, |paths| Git::Overwrite(paths, gap::plain(revision).into()));
        }
    }

    /// Puts `paths` back as they are in `source`.
    fn restore(&mut self, call: &Invocation<'_>, paths: &[&str], source: Source) {
        let cwd = call.cwd();
        for path in paths.iter().filter(|path| !path.starts_with(':')) {
            if self.disk.is_directory(cwd, path) {
                // Which of its files differ is asked of git when the call's steps are replayed.
                let directories = self.glob_in("*/", &join(cwd, path), false);
                let sources =
                    directories.iter().filter(|name| !is_disposable(Path::new(name), false));
                sources.for_each(|name| self.write_into(cwd, &join(path, name)));
                self.write_into(cwd, path);
            } else if !path.contains(['*', '?', '[']) {
                self.access(Access::Write, cwd, path, Extent::One);
            }
        }
        // Taking one side of a conflict discards only the markers.
        if !call.has_any(&["--ours", "--patch"]) {
            self.git_step(call, paths, |paths| Git::Restore(paths, source));
        }
    }
}
