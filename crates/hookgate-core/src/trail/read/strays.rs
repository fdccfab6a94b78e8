//! Finds the sessions that have a transcript and no trail.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::reader::Coverage;
use super::session;
use super::transcript::Transcript;
use crate::agent::claude::messages::transcript;
use crate::trail::{Reader, Session};

pub(super) struct Stray {
    pub(super) id: String,
    pub(super) transcript: Transcript,
    /// Whether it ended before the trail of its workspace began.
    pub(super) is_older: bool,
}

/// The directories of one workspace, and when its trail began.
struct Ground {
    roots: Vec<PathBuf>,
    began: Timestamp,
}

/// The strays in the workspaces that `reader` covers. `all` are the trail's sessions, oldest first.
pub(super) fn find(reader: &Reader, all: &[Session]) -> Vec<Stray> {
    let grounds = grounds(reader, all);
    let mut seen: HashSet<String> = all.iter().map(|session| session.id.clone()).collect();
    let strays = transcripts(reader, all).into_iter().filter_map(|path| {
        let id = path.file_stem()?.to_string_lossy().into_owned();
        let modified = session::modified(&path.metadata().ok()?);
        if modified < reader.since || seen.contains(&id) {
            return None;
        }
        // The name of a transcript's directory may be cut short, shared or chosen freely.
        let transcript = Transcript::new(path);
        let start = transcript.start().map(|start| start.canonicalize().unwrap_or(start));
        let holds = |root: &PathBuf| match &start {
            Some(start) => start.starts_with(root),
            None => transcript
                .path()
                .starts_with(transcript::directory(reader.places.claude_config(), root)),
        };
        let own = grounds.iter().filter(|ground| ground.roots.iter().any(holds));
        let began = own.map(|ground| ground.began).min()?;
        seen.insert(id.clone());
        Some(Stray { id, transcript, is_older: modified < began })
    });
    strays.collect()
}

fn grounds(reader: &Reader, all: &[Session]) -> Vec<Ground> {
    let mut projects = BTreeSet::from([reader.places.project()]);
    if let Coverage::All = reader.scope {
        projects.extend(all.iter().filter_map(Session::project));
    }
    let grounds = projects.into_iter().filter_map(|project| {
        let is_own = project == reader.places.project();
        let places =
            if is_own { (*reader.places).clone() } else { reader.places.starting_in(project) };
        let workspace = places.workspace();
        let first = all
            .iter()
            .find(|session| session.project.is_some() && session.is_of(&places, &workspace));
        // Among all projects, the directory that the reader happens to be in counts only if it is one.
        if first.is_none() && !all.is_empty() && matches!(reader.scope, Coverage::All) {
            return None;
        }
        let roots = workspace.roots().map(Path::to_owned).collect();
        Some(Ground { roots, began: first.map_or(Timestamp::MIN, Session::started) })
    });
    grounds.collect()
}

/// The transcripts of all projects, also where Claude Code's directory was at other times.
fn transcripts(reader: &Reader, all: &[Session]) -> Vec<PathBuf> {
    let usual = transcript::projects(reader.places.claude_config());
    let named = all.iter().filter_map(|session| session.transcript.as_deref()?.ancestors().nth(2));
    let named = named.filter(|directory| directory.file_name() == usual.file_name());
    let mut paths = Vec::new();
    for directory in named.chain([usual.as_path()]).collect::<BTreeSet<_>>() {
        transcript::find(directory, 1, &mut paths);
    }
    paths
}
