//! The crate by itself: an action goes in, and effects come out.
#![cfg(test)]

mod profile;
mod text;

use std::path::{Path, PathBuf};

use hookgate_effects::{Action, Effect, Run, Site, effects_of};
use tempfile::TempDir;

/// A scratch home with an empty project.
struct Home {
    _root: TempDir,
    path: PathBuf,
    project: PathBuf,
}

impl Home {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let path = root.path().canonicalize().unwrap();
        let project = path.join("project");
        std::fs::create_dir(&project).unwrap();
        Self { _root: root, path, project }
    }

    fn put(&self, name: impl AsRef<Path>, text: &str) {
        std::fs::write(self.project.join(name), text).unwrap();
    }

    fn effects(&self, command: &str) -> Vec<Effect> {
        effects_of(&Action::Shell(command), Site::new(&self.path, &self.project))
    }

    fn runs(&self, command: &str) -> Vec<Run> {
        let run = |effect| if let Effect::Run(run) = effect { Some(run) } else { None };
        self.effects(command).into_iter().filter_map(run).collect()
    }
}
