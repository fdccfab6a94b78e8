//! Follows a file's chain and finds its first break.

use super::report::Fault;
use crate::trail::format::head::Head;
use crate::trail::format::line::{self, Numbers, VERSION};
use crate::trail::format::record::Record;

#[derive(Debug, Default)]
pub(crate) struct Chain {
    /// How many lines there were, blank ones included.
    pub(crate) lines: u64,
    pub(crate) records: u64,
    pub(crate) head: Option<Head>,
    pub(crate) broken: Option<Break>,
    last_line: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Break {
    pub(crate) fault: Fault,
    /// The number of the first record that is not as it was written.
    pub(crate) seq: u64,
    pub(crate) line: u64,
}

/// The file is in this format version, which only a later release can read.
pub(crate) struct Later(pub(super) u64);

impl Chain {
    /// Takes the next line that is not blank, and gives its record if it still reads as one.
    pub(crate) fn link(&mut self, text: &[u8]) -> Result<Option<Record>, Later> {
        let sealed = line::sealed(text);
        let record =
            serde_json::from_slice::<Record>(text).ok().filter(|record| record.v == VERSION);
        if let (None, Some(_)) = (&record, sealed)
            && let Ok(Numbers { v, .. }) = serde_json::from_slice(text)
            && v > VERSION
        {
            return Err(Later(v));
        }
        self.records += 1;
        let intact = record.as_ref().filter(|_| sealed.is_some());
        match &mut self.broken {
            None => self.broken = self.check(intact),
            // The record that seemed to be missing has turned up.
            Some(Break { fault: fault @ Fault::Removed, seq, .. }) => {
                if intact.is_some_and(|record| record.seq == *seq) {
                    *fault = Fault::Reordered;
                }
            }
            Some(_) => {}
        }
        self.head = Some(sealed.unwrap_or_else(|| Head::of(text)));
        self.last_line = self.lines;
        Ok(record)
    }

    fn check(&self, intact: Option<&Record>) -> Option<Break> {
        let (seq, line) = (self.records, self.lines);
        let here = |fault| Some(Break { fault, seq, line });
        match intact {
            None => here(Fault::Edited),
            Some(record) if record.seq > seq => here(Fault::Removed),
            Some(record) if record.seq < seq => here(Fault::Reordered),
            Some(record) if record.prev == self.head => None,
            Some(_) if seq == 1 => here(Fault::Edited),
            // The line before has a good checksum and the wrong hash: it was edited and resealed.
            Some(_) => Some(Break { fault: Fault::Edited, seq: seq - 1, line: self.last_line }),
        }
    }
}
