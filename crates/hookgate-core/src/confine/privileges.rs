//! Command lines that mount or gain privileges, which no confined process can.

use std::path::Path;

use hookgate_effects::{Behaviour, Effect, Run, WordList};

use super::tools;
use crate::executable;

static BECOME_ROOT: WordList = WordList::new(tools::LISTS, "become-root");

/// What a command line needs in order to work.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Privileges<'a> {
    NotNeeded,
    /// It cannot be confined, and runs no script or build that could have been.
    ForWholeLine,
    /// `program` cannot be confined. To let it work frees `script` too, which a person must approve.
    BesideScript {
        program: &'a str,
        script: String,
    },
}

pub(super) fn needed(effects: &[Effect]) -> Privileges<'_> {
    // Those that the line itself holds, and not a script or a command for another machine.
    let runs = || {
        effects.iter().filter_map(|effect| match effect {
            Effect::Run(run) if !run.implied => Some(run),
            _ => None,
        })
    };
    let privileged: Vec<_> = runs().filter(|run| is_privileged(run)).collect();
    let Some(first) = privileged.first() else { return Privileges::NotNeeded };
    let is_apart =
        |run: &&Run| !is_privileged(run) && !privileged.iter().any(|outer| starts(outer, run));
    match runs().filter(|run| run.runs_code()).find(is_apart) {
        Some(script) => {
            Privileges::BesideScript { program: first.program.as_str(), script: script.to_string() }
        }
        None => Privileges::ForWholeLine,
    }
}

fn is_privileged(run: &Run) -> bool {
    let program = run.program.as_str();
    if !run.does(Behaviour::GainsPrivileges) {
        return is_snap(program);
    }
    let only_lists = program == "mount" && run.args.is_empty();
    let is_root_already = BECOME_ROOT.contains(program) && rustix::process::geteuid().is_root();
    !only_lists && !is_root_already
}

fn is_snap(program: &str) -> bool {
    let snap = Path::new("/snap/bin").join(program);
    snap.is_file() && executable::find(program.as_ref(), &executable::search_path()) == Some(snap)
}

/// Whether `outer` ends with the words of `inner`, as `sudo make install` does with `make install`.
fn starts(outer: &Run, inner: &Run) -> bool {
    let Some(before) = outer.args.strip_suffix(&inner.args[..]) else { return false };
    before
        .last()
        .is_some_and(|program| Path::new(program.as_str()).ends_with(inner.program.as_str()))
}
