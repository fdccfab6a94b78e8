//! Lets one of several hook entries answer an event that all of them are sent.
//!
//! An agent merges only entries that are spelt alike, and an organisation's or an older release's
//! are not. They all get the same bytes at the same moment, so the first to claim them answers.
//!
//! The claims are a table of fixed slots in one file. Releases share it, so its name is its version:
//! another layout would take another name. A claim that is lost or damaged only has its event judged
//! twice.

use std::io;
use std::os::unix::fs::FileExt;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use super::lock::open_or_create;
use super::{make_private, wait_for_lock};
use crate::Places;

const FILE: &str = "claims";

/// How far apart two entries may start. A claim that is older counts for nothing.
const WINDOW: Duration = Duration::from_secs(10);

/// After so long, judging an event twice is cheaper than waiting on.
const MAX_WAIT: Duration = Duration::from_secs(1);

/// Claims share this many slots.
const SLOTS: u64 = 1024;

/// Two words of the event's digest, one of the entry's, and the time in seconds.
type Claim = [[u8; 8]; 4];

/// Claims `event` for the hook entry that is spelt `entry`, unless another entry has claimed it.
///
/// # Errors
///
/// If the table cannot be used. The caller must then answer the event itself.
pub(crate) fn is_claimed_by_another(
    event: &[u8],
    entry: &[u8],
    places: &Places,
) -> io::Result<bool> {
    let event = digest_words(event);
    let [entry, _] = digest_words(entry);
    let now = SystemTime::UNIX_EPOCH.elapsed().map_err(io::Error::other)?.as_secs();
    let offset = u64::from_le_bytes(event[0]) % SLOTS * size_of::<Claim>() as u64;

    make_private(places.state())?;
    let table = open_or_create(&places.state().join(FILE))?;
    wait_for_lock(&table, MAX_WAIT)?;
    let mut earlier = Claim::default();
    table.read_at(earlier.as_flattened_mut(), offset)?;
    let [earlier_event @ .., earlier_entry, time] = earlier;
    let is_fresh = now.abs_diff(u64::from_le_bytes(time)) <= WINDOW.as_secs();
    // The entry that made the claim can only be back because the event has happened again.
    if earlier_event == event && earlier_entry != entry && is_fresh {
        return Ok(true);
    }
    let claim: Claim = [event[0], event[1], entry, now.to_le_bytes()];
    table.write_all_at(claim.as_flattened(), offset)?;
    Ok(false)
}

fn digest_words(bytes: &[u8]) -> [[u8; 8]; 2] {
    let digest = Sha256::digest(bytes);
    let (words, _) = digest.as_chunks();
    [words[0], words[1]]
}
