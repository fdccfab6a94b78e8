//! Has an event judged and recorded once, when Claude Code starts several entries for it.
//!
//! It merges only entries that are spelt alike, and an organisation's or an older release's are
//! not. They all get the same bytes at the same moment, so the first to note them answers.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::time::{Duration, SystemTime};
use std::{env, io};

use hookgate::Places;
use sha2::{Digest, Sha256};

/// How far apart two entries may start. A claim that is older counts for nothing.
const WINDOW: Duration = Duration::from_secs(10);

/// Claims share this many slots. One that is overwritten too soon only has its event judged twice.
const SLOTS: u64 = 1024;

/// Digests of the event and of the entry, and the time in seconds.
type Claim = [[u8; 8]; 4];

/// Whether another entry answers `event`. If not, or if that cannot be told, this one must.
pub(crate) fn is_taken(event: &[u8], places: &Places) -> bool {
    env::var_os("CLAUDE_CODE_ENTRYPOINT").is_some() && claim(event, places).unwrap_or(false)
}

fn claim(event: &[u8], places: &Places) -> io::Result<bool> {
    let spelling = Vec::from_iter(env::args_os()).join(" ".as_ref());
    let ([high, low], [entry, _]) = (digest(event), digest(spelling.as_encoded_bytes()));
    let now = SystemTime::UNIX_EPOCH.elapsed().map_err(io::Error::other)?.as_secs();
    let offset = u64::from_le_bytes(high) % SLOTS * size_of::<Claim>() as u64;

    DirBuilder::new().recursive(true).mode(0o700).create(places.state())?;
    let (mut options, table) = (File::options(), places.state().join("claims"));
    let file = options.read(true).write(true).create(true).mode(0o600).open(table)?;
    file.lock()?;
    let mut earlier = Claim::default();
    file.read_at(earlier.as_flattened_mut(), offset)?;
    let [earlier_event @ .., earlier_entry, time] = earlier;
    let is_fresh = now.abs_diff(u64::from_le_bytes(time)) <= WINDOW.as_secs();
    // The entry that made the claim can only be back because the event has happened again.
    if earlier_event == [high, low] && earlier_entry != entry && is_fresh {
        return Ok(true);
    }
    file.write_all_at([high, low, entry, now.to_le_bytes()].as_flattened(), offset)?;
    Ok(false)
}

fn digest(bytes: &[u8]) -> [[u8; 8]; 2] {
    let digest = Sha256::digest(bytes);
    let (words, _) = digest.as_chunks();
    [words[0], words[1]]
}
