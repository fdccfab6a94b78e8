//! Landlock.

use std::io;
use std::path::PathBuf;

use landlock::{
    AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, make_bitflags,
};

use super::Rights;

/// Without `Refer`, which came with Linux 5.19, no file could move to another directory at all.
const REQUIRED: BitFlags<AccessFs> = make_bitflags!(AccessFs::{RemoveFile | RemoveDir | Refer});

/// Whether this kernel can confine a command.
pub fn is_supported() -> bool {
    ruleset().is_ok()
}

/// Holds for good, and for all that the thread starts. A path that does not exist gets no grant.
pub(super) fn confine_this_thread(grants: &[(PathBuf, Rights)]) -> io::Result<()> {
    let rules = grants.iter().filter_map(|(path, rights)| {
        let access = match rights {
            Rights::All => REQUIRED | AccessFs::Truncate,
            Rights::RemoveDirectories => AccessFs::RemoveDir.into(),
        };
        Some(Ok::<_, RulesetError>(PathBeneath::new(PathFd::new(path).ok()?, access)))
    });
    let confined =
        ruleset().and_then(|ruleset| ruleset.create()?.add_rules(rules)?.restrict_self());
    confined.map(drop).map_err(io::Error::other)
}

fn ruleset() -> Result<Ruleset, RulesetError> {
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    // `Truncate` came with Linux 6.2.
    let ruleset = required.handle_access(REQUIRED)?.set_compatibility(CompatLevel::BestEffort);
    ruleset.handle_access(AccessFs::Truncate)
}
