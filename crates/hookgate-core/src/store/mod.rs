//! What one hookgate process leaves for the next.
//!
//! Every hook is a new process, and the user may upgrade hookgate between two of them. So whatever
//! must be remembered is a file under [`Places::state`](crate::Places::state), and this module is
//! the one way to read, write, lock and prune such files. `docs/state.md` lists them all.
//!
//! # Design
//!
//! - A file is replaced in one step, so reading needs no lock. A `Journal` is appended to instead.
//! - A file says which version of the format it has. An older one is upgraded as it is read. A
//!   newer one is an error, and is never overwritten or deleted.
//! - Each kind of `Entry` states what its damage means, as an `OnDamage`. A damaged file is
//!   copied aside before it is replaced, and never deleted for being damaged.
//! - Sessions and repositories share no entries, so damage in one cannot stop another.
//! - Every wait for a [`Lock`] has a limit.
//!
//! # Example
//!
//! To remember something about a session, give it a type and implement `Entry`:
//!
//! ```text
//! #[derive(Default, Serialize, Deserialize)]
//! struct Warned(BTreeSet<String>);
//!
//! impl Entry for Warned {
//!     const NAME: &'static str = "warned";
//!     const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;
//! }
//!
//! let state = SessionState::open(places, session_id);
//! let is_first = state.update(|warned: &mut Warned| warned.0.insert("disk".into()))?;
//! ```
//!
//! This writes `{"version":2,"data":["disk"]}` to `sessions/DIGEST/warned.json`.

mod claims;
mod entry;
mod error;
mod file;
mod journal;
mod json;
mod lock;
mod prune;
mod session;
#[cfg(test)]
mod tests;
mod trust;

pub(crate) use claims::is_claimed_by_another;
pub(crate) use entry::{Entry, OnDamage};
pub use error::StateError;
pub(crate) use error::{is_disk_full, with_advice};
pub(crate) use file::read_bytes;
pub use file::{Durability, make_private, set_aside, write_atomically, write_bytes};
pub(crate) use journal::Journal;
pub use json::{read_json, write_json};
pub use lock::{LOCK_WAIT, Lock, wait_for_lock};
pub(crate) use prune::prune_files;
pub use prune::{age, is_prune_due};
pub use session::Repair;
pub(crate) use session::SessionState;
use sha2::{Digest, Sha256};

/// A file name for `text` that is the same in every release.
pub(crate) fn digest(text: impl AsRef<[u8]>) -> String {
    const_hex::encode(&Sha256::digest(text)[..16])
}
