//! Puts one file back at once, without waiting for the user to ask.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::source::Source;
use super::{disk, write};
use crate::store;
use crate::undo::point::Blame;
use crate::undo::summary::Point;

/// A larger file is no file of settings.
const MAX_FILE: u64 = 4 << 20;

impl Point {
    /// For each file that is `wanted`, and that the call changed while git had no copy of it, writes
    /// what `mend` makes of its old and its present content. That file then counts as undamaged.
    pub(crate) fn put_back(
        &mut self,
        wanted: impl Fn(&Path) -> bool,
        mend: impl Fn(&[u8], &[u8]) -> Option<Vec<u8>>,
    ) -> Vec<(PathBuf, io::Result<()>)> {
        let mut outcomes = Vec::new();
        for part in &mut self.parts {
            let root = &part.store.root;
            let changes = &mut part.record.findings.changes;
            let is_wipe =
                changes.iter().any(|(path, change)| change.damage.is_some() && !wanted(path));
            for (path, change) in changes.iter_mut().filter(|(path, _)| wanted(path)) {
                let Some(before) = change.before.as_ref().filter(|before| !before.is_in_git())
                else {
                    continue;
                };
                // Beside a background command, the user may have changed the file on purpose.
                let is_the_calls = change.blame == Blame::Certain || is_wipe;
                if !is_the_calls || before.size() > MAX_FILE || disk::obstacle(root, path).is_some()
                {
                    continue;
                }
                let mut source = Source::new(&part.store, root);
                let mut old = Vec::new();
                // A file without a copy stays among the damage, and the notice says that it is lost.
                if source
                    .open(before)
                    .and_then(|mut content| content.read_to_end(&mut old))
                    .is_err()
                {
                    continue;
                }
                let file = root.join(path);
                let present =
                    if file.is_file() { fs::read(&file).unwrap_or_default() } else { Vec::new() };
                let Some(mended) = mend(&old, &present) else { continue };
                let outcome = if mended == old {
                    let whole = BTreeMap::from([(path.clone(), before.clone())]);
                    write::write_all(root, &whole, &mut source)
                        .pop()
                        .map_or(Ok(()), |(_, cause)| Err(cause))
                } else {
                    store::write_atomically(&file, &mended)
                };
                if outcome.is_ok() && mended == old {
                    change.damage = None;
                }
                outcomes.push((file, outcome));
            }
        }
        outcomes
    }
}
