//! What `init --agent` has to remember, so that `--remove` leaves things as it found them.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use hookgate_core::store::{Durability, read_json, write_json};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Registration;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Notes {
    /// What was there but empty, and so must not be tidied away: the file, or a key in it.
    pub(super) found_empty: BTreeSet<String>,
    /// Whether it was `init` that told the agent to trust the project.
    pub(super) has_added_trust: bool,
}

impl Notes {
    pub(crate) fn read(registration: &Registration<'_>) -> anyhow::Result<Self> {
        Ok(read_json(&path(registration))?.unwrap_or_default())
    }

    pub(crate) fn write(&self, registration: &Registration<'_>) -> anyhow::Result<()> {
        let path = path(registration);
        if *self != Self::default() {
            write_json(&path, self, Durability::Synced)?;
        } else if path.exists() {
            fs::remove_file(path)?;
        }
        Ok(())
    }
}

/// A short name that stands for the file of `registration`.
pub(super) fn name_of(registration: &Registration<'_>) -> String {
    const_hex::encode(&Sha256::digest(registration.file().as_os_str().as_encoded_bytes())[..8])
}

fn path(registration: &Registration<'_>) -> PathBuf {
    registration.places.state().join("agents").join(name_of(registration))
}
