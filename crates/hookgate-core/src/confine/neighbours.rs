//! Keeps agents whose workspaces lie in a temp directory from deleting each other's.
//!
//! A temp directory is free for every command, and nothing on disk tells another agent's workspace
//! there from a scratch directory. So each such session leaves a link to its workspace in the user's
//! private part of the temp directory, and the others protect what those links lead to.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hookgate_sdk::{Decision, Origin, Verdict};

use super::areas::private_directory;
use super::asks::RULE;
use super::real;
use crate::policy::{Effect, Effects};
use crate::{Places, store};

/// Hidden, so that `rm -r "$TMPDIR"/*` leaves it.
const LINKS: &str = ".workspaces";

/// How long a workspace stays protected after its session's last prompt or call.
const PROTECTED_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// The most links that are looked at.
const MAX_LINKS: usize = 4096;

/// Tells other agents of this session's workspace, if that lies in a temp directory.
pub(crate) fn announce(places: &Places) {
    // An agent that a confined command has started works in what is that command's to delete.
    if places.var(Places::CONFINED).is_some() {
        return;
    }
    let Some(links) = links_directory(places) else { return };
    let link = links.join(store::digest(places.project().as_os_str().as_bytes()));
    let is_fresh = age(&link).is_some_and(|age| age < PROTECTED_FOR / 24);
    if !is_fresh {
        // If this fails, the workspace is only as unprotected as any other temp directory.
        let _ = store::make_private(&links);
        let _ = fs::remove_file(&link);
        let _ = symlink(places.project(), &link);
    }
}

/// The workspaces of the other agents in the temp directory that holds this session's.
pub(super) fn workspaces(places: &Places) -> Vec<PathBuf> {
    let Some(links) = links_directory(places) else { return Vec::new() };
    let workspace = places.workspace();
    let mut others = Vec::new();
    for entry in fs::read_dir(links).into_iter().flatten().flatten().take(MAX_LINKS) {
        let link = entry.path();
        let Ok(root) = fs::read_link(&link) else { continue };
        if !root.is_dir() || age(&link).is_some_and(|age| age > PROTECTED_FOR) {
            // Another session may have removed it first.
            let _ = fs::remove_file(&link);
        } else if workspace.root_of(&root).is_none() && !places.project().starts_with(&root) {
            others.push(root);
        }
    }
    others
}

/// The ask for a call that names something to delete in another agent's workspace.
pub(crate) fn question(effects: &Effects<'_>, places: &Places) -> Option<Verdict> {
    let mut deleted = Vec::new();
    for effect in effects.iter() {
        if let Effect::Delete(file) = effect
            && !file.path().starts_with(places.project())
        {
            deleted.push(file);
        }
    }
    if deleted.is_empty() {
        return None;
    }
    let root = workspaces(places).into_iter().find(|root| {
        deleted.iter().any(|file| file.path().starts_with(root) || file.covers(root))
    })?;
    let reason = format!(
        "hookgate rule `{RULE}`: this call would delete in `{}`, which is another agent's workspace.",
        root.display()
    );
    Some(Verdict::new(Origin::BuiltIn, RULE, Some(Decision::Ask), Some(reason)))
}

/// `None` unless the project lies in a temp directory.
fn links_directory(places: &Places) -> Option<PathBuf> {
    let project = places.project();
    // The last are the ones that all agents share, whatever `TMPDIR` each has.
    let mut temps = places.temp().iter().rev().map(|temp| real(temp));
    let temp = temps.find(|temp| project.starts_with(temp) && project != temp)?;
    Some(private_directory(&temp)?.join(LINKS))
}

fn age(link: &Path) -> Option<Duration> {
    link.symlink_metadata().ok()?.modified().ok()?.elapsed().ok()
}
