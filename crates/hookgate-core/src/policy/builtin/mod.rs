//! The rules that lie beneath every policy, a file for each field.

/// The rules of one field, in the format of a policy file.
pub(super) struct Pack {
    pub(super) name: &'static str,
    pub(super) text: &'static str,
}

pub(super) const PACKS: &[Pack] = &[
    Pack { name: "secrets", text: include_str!("secrets.toml") },
    Pack { name: "files", text: include_str!("files.toml") },
    Pack { name: "git", text: include_str!("git.toml") },
    Pack { name: "data", text: include_str!("data.toml") },
    Pack { name: "infrastructure", text: include_str!("infrastructure.toml") },
    Pack { name: "services", text: include_str!("services.toml") },
    Pack { name: "machine", text: include_str!("machine.toml") },
    Pack { name: "network", text: include_str!("network.toml") },
    Pack { name: "guard", text: include_str!("guard.toml") },
];
