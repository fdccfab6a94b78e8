//! The kinds of value that a session or a repository keeps.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Durability;

/// A value of which a session or a repository keeps one. It must never hold a secret in clear.
///
/// A field that is added later needs `#[serde(default)]`, or the files of running sessions would
/// count as damaged. Any other change of shape needs a new format version and an
/// [`upgrade`](Self::upgrade).
pub(crate) trait Entry: Serialize + DeserializeOwned {
    /// The name of its file, without `.json`.
    const NAME: &'static str;

    /// What happens if its file cannot be understood. The default is the strictest.
    const ON_DAMAGE: OnDamage = OnDamage::StartNewConversation;

    /// Whether a write waits for the disk.
    const DURABILITY: Durability = Durability::Buffered;

    /// Reads the JSON `data` that was written in an earlier version of the format.
    fn upgrade(_version: u32, data: &str) -> serde_json::Result<Self> {
        serde_json::from_str(data)
    }
}

/// What it means when the file of an [`Entry`] is damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnDamage {
    /// Without the entry hookgate is only stricter, so it counts as never written.
    StartAfresh,
    /// The entry has a spare copy. If that is damaged too, whatever needs the entry is refused
    /// until a person runs `hookgate repair`, which tells them of the `loss`.
    Repair {
        /// What hookgate no longer knows without the entry, as one or two sentences.
        loss: &'static str,
    },
    /// The entry has a spare copy. If that is damaged too, the conversation cannot go on, because
    /// only the entry could tell whether it would send a secret.
    StartNewConversation,
}

impl OnDamage {
    pub(super) fn needs_spare(self) -> bool {
        self != Self::StartAfresh
    }

    /// What the user has to do, to follow "a file is damaged".
    pub(super) fn remedy(self) -> &'static str {
        match self {
            Self::StartAfresh | Self::Repair { .. } => {
                "run `hookgate repair` in this project, in a terminal of your own"
            }
            Self::StartNewConversation => "start a new conversation, as with /clear",
        }
    }
}
