//! One session's file, as its first record describes it.

use std::fs::Metadata;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::places::{Places, Workspace};
use crate::trail::Error;
use crate::trail::format::file;
use crate::trail::format::line::{self, MAX_LINE};
use crate::trail::format::record::Record;

/// A session that has a trail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    pub(crate) id: String,
    pub(crate) path: PathBuf,
    pub(crate) size: u64,
    pub(crate) started: Timestamp,
    pub(crate) project: Option<PathBuf>,
    /// The repository's main working tree, and the directories that were added.
    pub(crate) workspace: Vec<PathBuf>,
    pub(crate) transcript: Option<PathBuf>,
}

impl Session {
    /// Reads the first line of the file at `path`. If that is damaged, the file's own name and
    /// time stand in, and the project is not known.
    pub(crate) fn read(path: &Path, metadata: &Metadata) -> Result<Self, Error> {
        let header = first_record(path).map_err(Error::reading(path))?;
        let mut session = Self {
            id: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            path: path.into(),
            size: metadata.len(),
            started: modified(metadata),
            project: None,
            workspace: Vec::new(),
            transcript: None,
        };
        if let Some(Record { session: Some(header), session_id, time, .. }) = header {
            session.id = session_id.into();
            session.started = time;
            session.project = Some(String::from(header.project).into());
            session.workspace =
                header.workspace.iter().map(|root| PathBuf::from(&**root)).collect();
            session.transcript = header.transcript.map(|path| String::from(path).into());
        }
        Ok(session)
    }

    /// A session that has only a transcript. All of its calls are earlier than its trail.
    pub(crate) fn stray(id: String) -> Self {
        let (path, size, project, workspace, transcript) = Default::default();
        Self { id, path, size, started: Timestamp::MAX, project, workspace, transcript }
    }

    /// Whether it began in `workspace`, or had the project of `places` in its own. The second
    /// finds it after its worktree is gone.
    pub(super) fn is_of(&self, places: &Places, workspace: &Workspace) -> bool {
        self.project().is_none_or(|project| workspace.root_of(project).is_some())
            || self.workspace.iter().any(|root| root == places.repository())
    }

    /// Claude Code's `session_id`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The length of its file when it was listed.
    #[doc(hidden)]
    pub fn size(&self) -> u64 {
        self.size
    }

    /// When its first record was written.
    pub fn started(&self) -> Timestamp {
        self.started
    }

    /// The project that it worked in, unless its first record is damaged.
    pub fn project(&self) -> Option<&Path> {
        self.project.as_deref()
    }
}

pub(crate) fn modified(metadata: &Metadata) -> Timestamp {
    metadata.modified().ok().and_then(|time| time.try_into().ok()).unwrap_or_default()
}

fn first_record(path: &Path) -> io::Result<Option<Record>> {
    let (mut file, mut text) = (BufReader::new(file::open(path)?), Vec::new());
    while line::read(&mut file, MAX_LINE, &mut text)? > 0 && line::trim(&text).is_empty() {}
    let text = line::trim(&text);
    Ok(line::sealed(text).and_then(|_| serde_json::from_slice(text).ok()))
}
