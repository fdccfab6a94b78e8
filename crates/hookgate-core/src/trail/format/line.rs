//! A record as one line of a file, sealed with a checksum of its own.
//!
//! The chain protects a line only once another follows it. The checksum also shows an edit of the
//! last line, and tells which of two neighbours was edited.

use std::io::{self, BufRead, Read};

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::head::Head;
use super::record::Record;

/// The format that is written, and the latest that is read.
pub(crate) const VERSION: u64 = 1;
/// The longest line, without its line break.
pub(crate) const MAX_LINE: usize = 256 * 1024;

const SUM_KEY: &str = r#","sum":""#;
const SUM_BYTES: usize = 8;
const SEAL_LEN: usize = SUM_KEY.len() + 2 * SUM_BYTES + r#""}"#.len();

/// Adds `record` to `out` as a line, and gives that line's hash.
pub(crate) fn write(record: &Record, out: &mut Vec<u8>) -> io::Result<Head> {
    let start = out.len();
    serde_json::to_writer(&mut *out, record)?;
    out.pop();
    let (seal, head) = seal(&out[start..]);
    out.extend(seal.bytes());
    if out.len() - start > MAX_LINE {
        return Err(io::Error::other(format!("a record is longer than {MAX_LINE} bytes")));
    }
    out.push(b'\n');
    Ok(head)
}

/// What closes a line that begins with `body`, and the hash of the whole.
fn seal(body: &[u8]) -> (String, Head) {
    let hasher = Sha256::new_with_prefix(body);
    let sum = const_hex::encode(&hasher.clone().finalize()[..SUM_BYTES]);
    let seal = [SUM_KEY, &sum, r#""}"#].concat();
    let head = Head(hasher.chain_update(&seal).finalize().into());
    (seal, head)
}

/// The hash of `line`, if its checksum holds.
pub(crate) fn sealed(line: &[u8]) -> Option<Head> {
    let (body, found) = line.split_at_checked(line.len().checked_sub(SEAL_LEN)?)?;
    let (seal, head) = seal(body);
    (seal.as_bytes() == found).then_some(head)
}

/// The fields that every version of the format has.
#[derive(Deserialize)]
pub(crate) struct Numbers {
    pub(crate) v: u64,
    pub(crate) seq: u64,
}

/// `line` without what an editor may add around it: a byte-order mark, white space, a CR.
pub(crate) fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

/// Reads a line into `line`, keeping at most `limit` bytes. Gives its full length, 0 at the end.
pub(crate) fn read(from: &mut impl BufRead, limit: usize, line: &mut Vec<u8>) -> io::Result<u64> {
    line.clear();
    let kept = from.take(limit as u64).read_until(b'\n', line)?;
    let overlong = kept == limit && !line.ends_with(b"\n");
    let skipped = if overlong { from.skip_until(b'\n')? } else { 0 };
    Ok((kept + skipped) as u64)
}
