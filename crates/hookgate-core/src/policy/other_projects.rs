//! The rules of projects other than the session's own.
//!
//! A project's `hookgate.toml` holds for its files and for the commands that run in it, wherever
//! the session started. There it can only tighten, since nobody has vouched for it in this session.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookgate_effects::Effect;
use hookgate_sdk::{Decision, Origin, Verdict};

use super::circumstances::Circumstances;
use super::judgement::CANNOT_TELL;
use super::rulebook::Rulebook;
use super::{Authority, Judgement, Policy, PolicyError, Sources, file};
use crate::Places;
use crate::places::POLICY_FILE;

/// A project whose secrets a session has masked, beside those of its workspace.
#[derive(Clone, Debug)]
pub(super) struct OtherProject {
    root: PathBuf,
    /// `None` if it has no policy file that can be used.
    rules: Option<Arc<Rulebook>>,
}

impl Policy {
    /// This policy, with the secret files of the projects at `roots` counting as secret too.
    pub(crate) fn masking_projects(mut self, roots: &[PathBuf]) -> Self {
        for root in roots {
            // With a broken file the built-in secret files still count, and a call there is asked about.
            let rules = rules_of(root, self.current.places()).ok().map(Arc::new);
            self.other_projects.push(OtherProject { root: root.clone(), rules });
        }
        self
    }

    /// The roots that were given to [`masking_projects`](Self::masking_projects).
    pub(crate) fn masked_projects(&self) -> impl Iterator<Item = &Path> {
        self.other_projects.iter().map(|project| project.root.as_path())
    }

    /// The rulebooks that say which files are secret.
    pub(super) fn books_with_secrets(&self) -> impl Iterator<Item = &Rulebook> {
        self.books()
            .chain(self.other_projects.iter().filter_map(|project| project.rules.as_deref()))
    }

    /// Adds to `judgement` what the projects that the call reaches into say about their part of it.
    pub(super) fn consult_other_projects(
        &self,
        judgement: &mut Judgement,
        circumstances: &Circumstances<'_>,
    ) {
        for root in self.projects_reached(circumstances.effects) {
            match rules_of(&root, circumstances.places) {
                Ok(book) => {
                    let effects = &effects_in(&root, circumstances.effects);
                    judgement.tighten_by(
                        &book,
                        &Circumstances { effects, places: book.places(), ..*circumstances },
                    );
                }
                Err(error) => {
                    let error = error.to_string();
                    let reason = format!(
                        "hookgate cannot tell whether this call is allowed in `{}`, whose policy is broken: {}",
                        root.display(),
                        error.lines().next().unwrap_or_default()
                    );
                    let decision = self.cannot_tell().max(Some(Decision::Ask));
                    judgement.add(Verdict::new(
                        Origin::Policy,
                        CANNOT_TELL,
                        decision,
                        Some(reason),
                    ));
                }
            }
            judgement.other_projects.push(root);
        }
    }

    /// The roots of the other projects with a policy file in which one of `effects` takes place.
    fn projects_reached(&self, effects: &[Effect]) -> Vec<PathBuf> {
        let places = self.current.places();
        let mut seen = BTreeSet::new();
        let mut roots = Vec::new();
        for place in effects.iter().filter_map(place_of) {
            for directory in place.ancestors() {
                if places.project().starts_with(directory) || !seen.insert(directory) {
                    break;
                }
                if file::is_present(&directory.join(POLICY_FILE))
                    && self.is_other_project(directory)
                {
                    roots.push(directory.to_owned());
                }
            }
        }
        roots
    }

    fn is_other_project(&self, directory: &Path) -> bool {
        let places = self.current.places();
        let there = places.starting_in(directory);
        // A policy file in the midst of a repository is a sample, or is for sessions that start there.
        let is_root = there.project() == directory;
        let is_in_force = self.sources().paths().any(|path| path == directory.join(POLICY_FILE));
        is_root && !is_in_force && there.repository() != places.repository()
    }
}

fn rules_of(root: &Path, places: &Places) -> Result<Rulebook, PolicyError> {
    let there = places.starting_in(root);
    let mut sources = Sources::default();
    sources.add(Authority::Project, &root.join(POLICY_FILE), "", &there)?;
    Rulebook::new(sources, &there)
}

/// The file that `effect` is about, or the directory in which its program runs.
fn place_of(effect: &Effect) -> Option<&Path> {
    match effect {
        Effect::File(_, target) | Effect::Reveal { source: target, .. } => {
            Some(target.real.as_ref())
        }
        Effect::Run(run) => Some(run.cwd.as_ref()),
        _ => None,
    }
}

/// The effects that take place in `root`. One that has no place, such as a request to a host, counts
/// if a program runs there.
fn effects_in(root: &Path, effects: &[Effect]) -> Vec<Effect> {
    let is_inside = |effect: &Effect| place_of(effect).is_some_and(|place| place.starts_with(root));
    let runs_there =
        effects.iter().any(|effect| matches!(effect, Effect::Run(_)) && is_inside(effect));
    let counts = |effect: &&Effect| match effect {
        // The session's own policy says what becomes of that.
        Effect::Unknown(_) => false,
        _ => is_inside(effect) || (runs_there && place_of(effect).is_none()),
    };
    effects.iter().filter(counts).cloned().collect()
}
