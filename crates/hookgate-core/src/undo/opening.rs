//! Finds the stores that have a workspace's points, and brings them up to date.

use std::path::PathBuf;

use super::settings::{UndoSettings, stores_in};
use super::snapshot::Scope;
use super::storage::RootStore;
use super::summary::Part;
use super::watch::{NO_WAITING, Watch};
use super::{Store, coverage};
use crate::Places;

impl Store {
    /// The points of the workspace of `places`. If its project was renamed, they follow it.
    pub fn new(places: &Places) -> Self {
        let settings = UndoSettings::new(places);
        let mut own = coverage::near_roots(places, &[]);
        own.extend(places.workspace().git_directories());
        let renamed = |root: &PathBuf| RootStore::following_renames(&settings.stores, root);
        let mut stores: Vec<_> = own.iter().map(renamed).filter(RootStore::exists).collect();
        let mut visited = Vec::new();
        for directory in [stores_in(places.state()), stores_in(&places.nested_state())] {
            for (store, ledger) in RootStore::all(&directory) {
                if store.root == *settings.home
                    || ledger.projects.contains(places.project().as_os_str())
                {
                    visited.push(store.clone());
                }
                stores.push(store);
            }
        }
        stores.sort_by(|one, other| one.directory.cmp(&other.directory));
        stores.dedup();
        // A root above this directory counts too, since its `.git` may be gone. If this project has
        // a store of its own, the one above belongs to another project.
        let has_store = stores.iter().any(|store| store.root == places.project());
        let is_above = |store: &RootStore| {
            places.start().starts_with(&store.root) && !settings.holds_home(&store.root)
        };
        let is_own =
            |store: &RootStore| own.contains(&store.root) || (is_above(store) && !has_store);
        visited.extend(stores.iter().filter(|store| is_above(store)).cloned());
        visited.retain(|store| !is_own(store));
        let (roots, others) =
            stores.into_iter().partition(|store| is_own(store) || visited.contains(store));
        Self { places: places.clone(), settings, roots, visited, others, fresh: Vec::new() }
    }

    /// Looks at the files now, so that the points also show what a call that is still open has done.
    /// Returns the warnings of the stores. A store that cannot be written is still read.
    #[doc(hidden)]
    pub fn catch_up(&mut self) -> Vec<String> {
        let mut warnings = Vec::new();
        for store in self.stores_to_look_at() {
            let looked = Watch::open(&store, &self.settings).and_then(|mut watch| {
                let is_whole = !watch.is_home() && store.root.is_dir();
                let scope = if is_whole { Some(Scope::Whole) } else { watch.open_scope() };
                if let Some(scope) = scope {
                    watch.look(&scope, NO_WAITING, None)?;
                }
                for record in watch.preview()? {
                    self.fresh.push(Part::new(&store, record));
                }
                warnings.append(&mut watch.warnings);
                watch.save()
            });
            if let Err(error) = looked {
                warnings.push(crate::store::with_advice(&error));
            }
        }
        warnings
    }

    fn stores_to_look_at(&self) -> Vec<RootStore> {
        // A call that has deleted its whole project may have left its hook no directory to run in.
        let has_lost_its_root = |store: &&RootStore| {
            !store.root.exists() && store.peek_ledger().is_some_and(|it| !it.open_calls.is_empty())
        };
        let mut stores: Vec<_> = self.roots.iter().filter(|it| it.root.exists()).cloned().collect();
        stores.extend(self.roots.iter().chain(&self.others).filter(has_lost_its_root).cloned());
        // A confined command can read the main stores, but must leave no drafts in them.
        stores.retain(|store| store.directory.starts_with(&self.settings.stores));
        stores
    }
}
