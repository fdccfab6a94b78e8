//! The directories outside the workspace in which a person has let the session write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookgate_sdk::{Decision, Verdict};
use serde::{Deserialize, Serialize};

use crate::policy::{Judgement, WRITE_OUTSIDE};
use crate::store::{Entry, OnDamage};
use crate::{Places, undo};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(in crate::gate) struct Grants(BTreeSet<PathBuf>);

impl Entry for Grants {
    const NAME: &'static str = "grants";
    const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;
}

impl Grants {
    /// Takes in the paths that a call wrote after it had been asked about.
    pub(super) fn add(&mut self, written: &[PathBuf]) {
        let directory = |path: &PathBuf| match path.parent() {
            Some(parent) if !path.is_dir() => parent.to_owned(),
            _ => path.clone(),
        };
        self.0.extend(written.iter().map(directory).chain(written.iter().cloned()));
    }

    /// The verdicts of `judgement`, less an ask about writing where that has been granted.
    pub(in crate::gate) fn verdicts(&self, judgement: &Judgement, places: &Places) -> Vec<Verdict> {
        let written = judgement.writes_outside();
        // Beside a script, the kernel frees the home only for a call that was itself approved.
        let is_opaque = undo::is_opaque(&judgement.effects());
        let is_covered = |path: &PathBuf| {
            self.trees(places).any(|tree| path.starts_with(tree))
                || (!is_opaque && self.is_beside(path))
        };
        let is_granted = !written.is_empty()
            && written.iter().all(is_covered)
            && judgement.organisation_decision() < Some(Decision::Ask);
        let is_answered = |verdict: &&Verdict| {
            is_granted && verdict.rule == WRITE_OUTSIDE && verdict.decision == Some(Decision::Ask)
        };
        judgement.verdicts().iter().filter(|verdict| !is_answered(verdict)).cloned().collect()
    }

    /// The files that are granted, and the directories with all that lies beneath them.
    pub(in crate::gate) fn trees(&self, places: &Places) -> impl Iterator<Item = &PathBuf> {
        // One file in the home directory is no reason to open `~/.ssh`.
        let home = places.resolve(places.home(), "".as_ref());
        self.0.iter().filter(move |directory| !home.starts_with(directory))
    }

    /// Whether `path` lies beside a granted file, as in the home. That does not open `~/.bashrc`.
    fn is_beside(&self, path: &Path) -> bool {
        let is_plain =
            path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."));
        path.parent().is_some_and(|parent| self.0.contains(parent) && is_plain && !path.is_dir())
    }
}
