//! Notices when stored copies have been deleted or changed, so that the files are copied anew.

use std::io;

use super::Watch;
use crate::store;
use crate::undo::entry::{Backup, Omission};
use crate::undo::storage::{Chunks, LINKS, PACKS};

const COPIES_LOST: &str = "some of undo's stored copies were deleted or damaged. Files that still \
    exist are copied anew, but earlier calls may no longer be undone in full";

impl Watch<'_> {
    /// Compares the store's files with the ledger's list of them, which costs a `stat` for each.
    pub(super) fn check_copies(&mut self, has_ledger: bool) -> io::Result<()> {
        let found = self.store.inventory()?;
        let listed = self.ledger.inventory.iter();
        let suspect: Vec<_> =
            listed.filter(|(name, stamp)| found.get(*name) != Some(stamp)).collect();
        if has_ledger && suspect.is_empty() {
            return Ok(());
        }
        let chunks = Chunks::open(self.store);
        let mut is_damaged = !suspect.is_empty() && chunks.is_err();
        for (name, _) in suspect {
            let path = self.store.directory.join(name);
            if !found.contains_key(name) {
                is_damaged = true;
            } else if name.starts_with(PACKS)
                && chunks.as_ref().is_ok_and(|chunks| chunks.verify_pack(&path).is_err())
            {
                store::set_aside(&path)?;
                is_damaged = true;
            }
        }
        is_damaged |= self.forget_dead_copies(Omission::NotYetCopied);
        if is_damaged {
            self.warnings.push(COPIES_LOST.into());
        }
        self.ledger.inventory = self.store.inventory()?;
        Ok(())
    }

    /// Marks each file whose copy is not in the store as lacking one, for this `cause`. Returns
    /// whether there was any.
    pub(in crate::undo) fn forget_dead_copies(&mut self, cause: Omission) -> bool {
        let mut chunks = Chunks::open(self.store).ok();
        let mut has_dead_copies = false;
        for (_, entry) in self.snapshot.top.files_mut() {
            let Some(content) = entry.content() else { continue };
            let is_alive = match &content.backup {
                Backup::HardLink(name) => self.store.path(LINKS).join(name).is_file(),
                _ => content
                    .blobs()
                    .into_iter()
                    .all(|blob| chunks.as_mut().is_some_and(|chunks| chunks.parts(blob).is_ok())),
            };
            if !is_alive {
                entry.drop_copies(cause);
                has_dead_copies = true;
            }
        }
        self.is_snapshot_modified |= has_dead_copies;
        self.ledger.has_waiting_files |= has_dead_copies;
        has_dead_copies
    }
}
