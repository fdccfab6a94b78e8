//! One file that values come from, read again whenever it changes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use hookgate_mask::credential;
use hookgate_mask::credential::{FileError, Origin, Secret};
use rustix::fs::{FileType, Mode, OFlags, Stat, open, stat};

use super::error::is_out_of_reach;
use super::fingerprint::Fingerprint;
use super::local;

/// How often a file is read that keeps changing meanwhile. Every reading counts.
const MAX_READINGS: usize = 3;

/// How long a named pipe may take to get a writer, and then to end.
const PIPE_OPENS: Duration = Duration::from_millis(50);
const PIPE_ENDS: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// One that the policy calls secret.
    SecretFile,
    /// Variables or configuration, in which only a secret name makes a value secret.
    Variables,
    /// See [`local`].
    Local,
    /// Claude Code's settings, for their `env`.
    Settings,
}

pub(super) struct Source {
    pub(super) kind: Kind,
    pub(super) fingerprint: Option<Fingerprint>,
    pub(super) secrets: Vec<Secret>,
    is_pipe: bool,
}

/// What a look at a file has found.
pub(super) enum Look {
    Unchanged,
    Gone,
    Read(Source),
}

impl Source {
    /// Reads the file at `path`, unless it is as it was when it was `known`.
    pub(super) fn look(path: &Path, kind: Kind, known: Option<&Self>) -> Result<Look, FileError> {
        Ok(match Self::status(path)? {
            None => Look::Gone,
            Some(status) if known.is_some_and(|known| known.is_current(&status)) => Look::Unchanged,
            Some(status) => Look::Read(Self::read(path, kind, status)?),
        })
    }

    /// The file's status, unless it is out of the agent's reach too.
    fn status(path: &Path) -> Result<Option<Stat>, FileError> {
        match stat(path).map_err(io::Error::from) {
            Err(error) if is_out_of_reach(&error) => Ok(None),
            status => {
                status.map(Some).map_err(|cause| FileError::Unreadable { path: path.into(), cause })
            }
        }
    }

    /// A pipe is read only once: a second reader could take what a command is waiting for.
    fn is_current(&self, status: &Stat) -> bool {
        (self.is_pipe && is_pipe(status)) || self.fingerprint == Some(Fingerprint::of(status))
    }

    fn read(path: &Path, kind: Kind, mut status: Stat) -> Result<Self, FileError> {
        let mut source =
            Self { kind, fingerprint: None, secrets: Vec::new(), is_pipe: is_pipe(&status) };
        for _ in 0..MAX_READINGS {
            source.fingerprint = Fingerprint::settled(status);
            match secrets(path, kind, &status) {
                Err(FileError::Unreadable { cause, .. }) if is_out_of_reach(&cause) => {}
                secrets => source.secrets.extend(secrets?),
            }
            let may_change = !source.is_pipe && source.fingerprint.is_none();
            let later = if may_change { Self::status(path)? } else { None };
            match later.filter(|later| Fingerprint::of(later) != Fingerprint::of(&status)) {
                Some(later) => status = later,
                None => break,
            }
        }
        Ok(source)
    }
}

fn is_pipe(status: &Stat) -> bool {
    FileType::from_raw_mode(status.st_mode) == FileType::Fifo
}

fn secrets(path: &Path, kind: Kind, status: &Stat) -> Result<Vec<Secret>, FileError> {
    let unreadable = |cause| FileError::Unreadable { path: path.into(), cause };
    let origin = if kind == Kind::SecretFile { Origin::SecretFile } else { Origin::Environment };
    let size = status.st_size.unsigned_abs();
    match FileType::from_raw_mode(status.st_mode) {
        FileType::Fifo => {
            Ok(credential::in_content(path, &drain(path).map_err(unreadable)?, origin))
        }
        FileType::RegularFile if kind == Kind::Settings => {
            Ok(in_settings(&fs::read(path).map_err(unreadable)?))
        }
        FileType::RegularFile if kind != Kind::Local => {
            credential::in_regular_file(path, size, origin)
        }
        FileType::RegularFile if size <= local::MAX_BYTES => {
            local::secrets(path).map_err(unreadable)
        }
        _ => Ok(Vec::new()),
    }
}

/// Claude Code ignores settings that it cannot parse, and so sets none of their variables.
fn in_settings(bytes: &[u8]) -> Vec<Secret> {
    #[derive(serde::Deserialize)]
    struct Settings {
        env: BTreeMap<String, serde_json::Value>,
    }
    let settings = serde_json::from_str::<Settings>(&encoding_rs::UTF_8.decode(bytes).0);
    let variables = settings.into_iter().flat_map(|settings| settings.env);
    variables
        .flat_map(|(name, value)| {
            credential::in_variable(&name, value.as_str().unwrap_or_default())
        })
        .collect()
}

/// What a password manager serves through a named pipe, as it does to each reader.
fn drain(path: &Path) -> io::Result<Vec<u8>> {
    let pipe =
        File::from(open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?);
    let (mut pipe, mut bytes, start) =
        (pipe.take(credential::MAX_FILE), Vec::new(), Instant::now());
    loop {
        let patience = match pipe.read_to_end(&mut bytes) {
            Ok(_) if !bytes.is_empty() => return Ok(bytes),
            Ok(_) => PIPE_OPENS,
            Err(error) if error.kind() == ErrorKind::WouldBlock => PIPE_ENDS,
            Err(error) => return Err(error),
        };
        if start.elapsed() > patience {
            return Ok(bytes);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}
