//! The rules and settings that one value of [`Sources`] comes to.

mod amendment;
mod assembly;
mod index;
pub(super) mod packs;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::OnceLock;

use assembly::Assembly;
pub(super) use assembly::NOT_TRUSTED;
use hookgate_effects::{Access, Effect};
use hookgate_sdk::Decision;

use super::pattern::{BaseDirs, Paths, Usage};
use super::rule::Rule;
use super::settings::USUAL_CANNOT_TELL;
use super::{PolicyError, Sources};
use crate::Places;

/// The id of the built-in rule about writing outside the workspace.
pub(crate) const WRITE_OUTSIDE: &str = "write-outside-project";
/// The built-in rules that bound the workspace.
const BOUNDS: [(&str, Usage); 2] =
    [(WRITE_OUTSIDE, Usage::Write), ("delete-outside-project", Usage::Delete)];

#[derive(Debug)]
pub(super) struct Rulebook {
    pub(super) sources: Sources,
    pub(super) assembly: Assembly,
    dirs: BaseDirs,
    /// Most calls change no file, and are spared the search for the links of hookgate's own.
    guard: OnceLock<Rule>,
    read_guard: OnceLock<Rule>,
}

impl Rulebook {
    pub(super) fn new(sources: Sources, places: &Places) -> Result<Self, PolicyError> {
        let (assembly, dirs) =
            (assembly::assemble(&sources)?, BaseDirs::new(places, &sources.granted));
        Ok(Self { sources, assembly, dirs, guard: OnceLock::new(), read_guard: OnceLock::new() })
    }

    pub(super) fn places(&self) -> &Places {
        self.dirs.places()
    }

    /// The base directories as they are now, for a call with these effects.
    pub(super) fn dirs(&self, effects: &[Effect]) -> BaseDirs {
        self.dirs.renewed(effects)
    }

    pub(super) fn cannot_tell(&self) -> Option<Decision> {
        self.assembly.settings.cannot_tell.unwrap_or(USUAL_CANNOT_TELL)
    }

    /// The files' rules, and those of `built_in` that no file has amended.
    fn over<'r>(
        &'r self,
        built_in: impl Iterator<Item = &'static Rule>,
    ) -> impl Iterator<Item = &'r Rule> {
        let untouched = built_in.filter(|rule| !self.assembly.amended.contains(&rule.id));
        self.assembly.rules.iter().chain(untouched.map(|rule| -> &'r Rule { rule }))
    }

    fn guard(&self) -> &Rule {
        self.guard.get_or_init(|| Rule::guard(&self.sources, self.places()))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Rule> {
        self.over(packs::all()).chain([self.guard()])
    }

    /// At least the rules that could match a call with these effects.
    pub(super) fn concerning(&self, effects: &[Effect]) -> Vec<&Rule> {
        let changes =
            |effect: &Effect| matches!(effect, Effect::File(Access::Write | Access::Delete, _));
        let guard = effects.iter().any(changes).then(|| self.guard());
        let reads = effects.iter().any(|effect| matches!(effect, Effect::File(Access::Read, _)));
        let read_guard =
            reads.then(|| self.read_guard.get_or_init(|| Rule::read_guard(self.places())));
        self.over(packs::concerning(effects)).chain(guard).chain(read_guard).collect()
    }

    pub(super) fn tests_field(&self, tool: &str, field: &str) -> bool {
        self.over(packs::testing_input()).any(|rule| rule.conditions.test_field(tool, field))
    }

    /// The paths of the rules whose files hold secrets.
    pub(super) fn secrets(&self) -> impl Iterator<Item = &Paths> {
        let rules = self.over(packs::secret().iter().copied()).chain(&self.assembly.masked);
        rules.filter(|rule| rule.secret && !rule.observes).filter_map(Rule::paths)
    }

    /// The enforced rules that bound the workspace for `usage`.
    fn bounds(&self, usage: Usage) -> impl Iterator<Item = &Rule> {
        let ids = BOUNDS.into_iter().filter(move |(_, bounded)| *bounded == usage);
        ids.flat_map(|(id, _)| {
            self.over(packs::by_id(id).into_iter())
                .filter(move |rule| rule.id == id && !rule.observes)
        })
    }

    /// What exists of the paths that those rules leave alone.
    pub(super) fn excepted(&self) -> Vec<PathBuf> {
        let dirs = self.dirs(&[]);
        let rules = BOUNDS.into_iter().flat_map(|(_, usage)| self.bounds(usage));
        let trusted = rules.filter(|rule| !rule.provenance.is_untrusted).filter_map(Rule::paths);
        trusted
            .flat_map(|paths| &paths.except)
            .flat_map(|pattern| pattern.existing(&dirs))
            .collect()
    }

    /// Keeps those of the real `paths` which, with all in them, may be written or may be deleted.
    pub(super) fn retain_free(&self, paths: &mut BTreeSet<PathBuf>) {
        let dirs = self.dirs(&[]);
        paths.retain(|path| {
            let file =
                if path.is_dir() { path.join(super::pattern::ANY_NAME) } else { path.clone() };
            let file = file.to_string_lossy();
            BOUNDS.into_iter().any(|(_, usage)| {
                let mut bounds = self.bounds(usage).filter_map(Rule::paths);
                !bounds.any(|paths| paths.lists(usage, &file, &file, &dirs))
            })
        });
    }
}
