//! Adds records to a session's chain.

use std::io::{self, Write};
use std::path::Path;

use crate::trail::format::file;
use crate::trail::format::head::Head;
use crate::trail::format::line::{self, Numbers, VERSION};
use crate::trail::format::record::Record;
use crate::trail::format::tail::Tail;

/// What a writer puts before its own records.
pub(crate) enum Preface<'a> {
    /// The file is new.
    Header,
    /// These bytes of an unfinished line are being taken away.
    Torn(&'a [u8]),
}

/// Appends `records` with one write, under the file's lock. The cost does not depend on the
/// file's length. On an error, none of them is left in the file.
pub(crate) fn append(
    path: &Path,
    records: Vec<Record>,
    preface: impl Fn(Preface<'_>) -> Record,
) -> io::Result<()> {
    let (mut file, len) = file::lock(path)?;
    let tail = Tail::read(&file, len)?;
    let header = tail.last.is_empty().then(|| preface(Preface::Header));
    let torn = (!tail.torn.is_empty()).then(|| preface(Preface::Torn(&tail.torn)));

    // A damaged last line is chained over: the work goes on, and `verify` names the damage.
    let mut seq = serde_json::from_slice(&tail.last).map_or(0, |last: Numbers| last.seq);
    let mut prev = header.is_none().then(|| Head::of(&tail.last));
    let mut lines = if tail.unterminated { vec![b'\n'] } else { Vec::new() };
    for record in header.into_iter().chain(torn).chain(records) {
        seq = seq.saturating_add(1);
        prev = Some(line::write(&Record { v: VERSION, seq, prev, ..record }, &mut lines)?);
    }

    if tail.end < len {
        file.set_len(tail.end)?;
    }
    file.write_all(&lines).inspect_err(|_| {
        // The write's error is the one to report. If this fails too, the next writer mends it.
        let _ = file.set_len(tail.end);
    })
}
