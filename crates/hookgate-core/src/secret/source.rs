//! One file that values come from, read again whenever it changes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use hookgate_mask::{
    FileError, MAX_FILE, SecretFile, Value, read_regular_file, values_in_configuration,
    values_in_variable,
};
use rustix::fs::{FileType, Mode, OFlags, Stat, open, stat};

use super::error::is_out_of_reach;
use super::local;
use crate::stamp::Stamp;

/// How often a file is read that keeps changing meanwhile. Every reading counts.
const MAX_READINGS: usize = 3;

/// How long a named pipe may take to get a writer, and then to end.
const PIPE_OPENS: Duration = Duration::from_millis(50);
const PIPE_ENDS: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SourceKind {
    /// One that the policy calls secret.
    SecretFile,
    /// Variables or configuration, in which only a secret name makes a value secret.
    Variables,
    /// See [`local`].
    Local,
    /// Claude Code's settings, for their `env`.
    Settings,
}

pub(super) struct SecretSource {
    pub(super) kind: SourceKind,
    pub(super) stamp: Option<Stamp>,
    pub(super) values: Vec<Value>,
    is_pipe: bool,
}

/// What has become of a file since it was last read.
pub(super) enum Change {
    None,
    Gone,
    Read(SecretSource),
}

impl SecretSource {
    /// Reads the file at `path`, unless it is as it was when it was `known`.
    pub(super) fn check(
        path: &Path,
        kind: SourceKind,
        known: Option<&Self>,
    ) -> Result<Change, FileError> {
        Ok(match Self::status(path)? {
            None => Change::Gone,
            Some(status) if known.is_some_and(|known| known.is_current(&status)) => Change::None,
            Some(status) => Change::Read(Self::read(path, kind, status)?),
        })
    }

    /// The file's status, unless it is out of the agent's reach too.
    fn status(path: &Path) -> Result<Option<Stat>, FileError> {
        match stat(path).map_err(io::Error::from) {
            Err(error) if is_out_of_reach(&error) => Ok(None),
            status => status.map(Some).map_err(|cause| FileError::unreadable(path, cause)),
        }
    }

    /// A pipe is read only once: a second reader could take what a command is waiting for.
    fn is_current(&self, status: &Stat) -> bool {
        (self.is_pipe && is_pipe(status)) || self.stamp == Some(Stamp::of(status))
    }

    fn read(path: &Path, kind: SourceKind, mut status: Stat) -> Result<Self, FileError> {
        let mut source = Self { kind, stamp: None, values: Vec::new(), is_pipe: is_pipe(&status) };
        for _ in 0..MAX_READINGS {
            source.stamp = Stamp::settled(&status);
            match values(path, kind, &status) {
                Err(FileError::Unreadable { cause, .. }) if is_out_of_reach(&cause) => {}
                values => source.values.extend(values?),
            }
            let may_change = !source.is_pipe && source.stamp.is_none();
            let later = if may_change { Self::status(path)? } else { None };
            match later.filter(|later| Stamp::of(later) != Stamp::of(&status)) {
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

fn values(path: &Path, kind: SourceKind, status: &Stat) -> Result<Vec<Value>, FileError> {
    let bytes = if is_pipe(status) {
        drain(path).map_err(|cause| FileError::unreadable(path, cause))?
    } else if kind == SourceKind::Local && status.st_size.unsigned_abs() > local::MAX_BYTES {
        Vec::new()
    } else {
        read_regular_file(path)?.unwrap_or_default()
    };
    Ok(match kind {
        SourceKind::SecretFile => SecretFile::parse(path, &bytes).into_values(),
        SourceKind::Variables => values_in_configuration(path, &bytes),
        SourceKind::Local => local::values(path, &bytes),
        SourceKind::Settings => in_settings(&bytes),
    })
}

/// Claude Code ignores settings that it cannot parse, and so sets none of their variables.
fn in_settings(bytes: &[u8]) -> Vec<Value> {
    #[derive(serde::Deserialize)]
    struct Settings {
        env: BTreeMap<String, serde_json::Value>,
    }
    let settings = serde_json::from_str::<Settings>(&encoding_rs::UTF_8.decode(bytes).0);
    let variables = settings.into_iter().flat_map(|settings| settings.env);
    variables
        .flat_map(|(name, value)| values_in_variable(&name, value.as_str().unwrap_or_default()))
        .collect()
}

/// What a password manager serves through a named pipe, as it does to each reader.
fn drain(path: &Path) -> io::Result<Vec<u8>> {
    let pipe =
        File::from(open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?);
    let (mut pipe, mut bytes, start) = (pipe.take(MAX_FILE), Vec::new(), Instant::now());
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
