//! The state of one call's analysis, from its first action to its effects.

use std::cell::OnceCell;
use std::path::Path;

use super::budget::Budget;
use super::disk::Disk;
use super::effect_list::{CommandOrigin, EffectList};
use super::exposure::Exposure;
use super::files::Extent;
use super::scratch::Resource;
use super::scripts::Scripts;
use super::shell::Dialect;
use super::work::Work;
use super::{Access, Action, Authorship, Effect, NoAuthorship};
use crate::repository::Statuses;
use crate::{Roots, Site};

/// All that one `action` would do, if it is made in the root of the site's project.
///
/// Use an [`Analysis`] for a call that has several actions or starts in another directory.
pub fn effects_of(action: &Action<'_>, site: Site<'_>) -> Vec<Effect> {
    let cwd = site.project;
    let mut analysis = Analysis::new(site);
    analysis.perform(action, cwd);
    analysis.into_effects(&NoAuthorship, &mut Statuses::default())
}

/// The analysis of one call: [`perform`](Self::perform) each of its actions, and then turn it
/// [`into_effects`](Self::into_effects).
#[derive(Debug)]
pub struct Analysis<'a> {
    pub(crate) site: Site<'a>,
    pub(crate) budget: Budget,
    pub(crate) disk: Disk,
    pub(crate) effects: EffectList,
    pub(crate) exposure: Exposure,
    pub(crate) work: Work,
    pub(crate) scripts: Scripts,
    pub(crate) dialect: Dialect,
    /// How often a `cd` may have failed.
    pub(crate) doubtful_moves: usize,
    /// What the programs so far have tried to create.
    pub(crate) creations: Vec<Resource>,
    roots: OnceCell<Roots>,
}

impl<'a> Analysis<'a> {
    /// An analysis that has seen no action yet.
    pub fn new(site: Site<'a>) -> Self {
        Self {
            site,
            budget: Budget::default(),
            disk: Disk::default(),
            effects: EffectList::default(),
            exposure: Exposure::default(),
            work: Work::default(),
            scripts: Scripts::default(),
            dialect: Dialect::default(),
            doubtful_moves: 0,
            creations: Vec::new(),
            roots: OnceCell::new(),
        }
    }

    /// All that the call would do, in order. Discarding a file that the session has `made` loses no
    /// work. What git says of the working trees is kept in `statuses`, for the caller to use again.
    pub fn into_effects(mut self, made: &dyn Authorship, statuses: &mut Statuses) -> Vec<Effect> {
        let mut work = std::mem::take(&mut self.work);
        let loss = work.effects(&self, made, statuses);
        let mut effects = self.into_effects_with(loss);
        work.note_changes_in(&mut effects);
        effects
    }

    /// What the call would do, but for the work that it would lose, which takes git to tell.
    /// It counts as writing all beneath a directory that it makes.
    pub fn into_stated_effects(mut self) -> Vec<Effect> {
        let made = std::mem::take(&mut self.disk.directories);
        let mut effects = self.into_effects_with(Vec::new());
        for effect in &mut effects {
            if let Effect::File(Access::Write, target) = effect
                && made.contains(&format!("{}/", target.named.marked()))
            {
                target.extent = Extent::tree();
            }
        }
        effects
    }

    fn into_effects_with(mut self, loss: Vec<Effect>) -> Vec<Effect> {
        self.exposure.into_revealed().chain(loss).for_each(|effect| self.effects.add(effect));
        // A limit comes first, as it is the cause of whatever else is unknown.
        let limit = self.budget.into_cause().map(Effect::Unknown);
        limit.into_iter().chain(self.effects.in_order()).collect()
    }

    /// The root of the workspace that holds the real path `path`.
    pub(crate) fn root_of(&self, path: &Path) -> Option<&Path> {
        self.roots().root_of(path)
    }

    pub(crate) fn roots(&self) -> &Roots {
        self.roots.get_or_init(&self.site.find_roots)
    }

    /// Runs `inner` on commands that come from `origin`, which decides which of their effects count.
    pub(crate) fn with_origin<T>(
        &mut self,
        origin: CommandOrigin,
        inner: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.effects.origin;
        self.effects.origin = if origin > outer { origin } else { outer };
        let result = inner(self);
        self.effects.origin = outer;
        result
    }

    /// Runs `inner` one level deeper, unless that passes a limit.
    pub(crate) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.budget.step() && self.budget.descend()).then(|| {
            let result = inner(self);
            self.budget.ascend();
            result
        })
    }

    /// Notes that the program which is being followed creates `resource` if it succeeds.
    pub(crate) fn note_creation(&mut self, resource: Resource) {
        if resource.is_identified() {
            self.creations.push(resource);
        }
    }
}
