//! The repositories that a repository includes.

use std::path::PathBuf;

use super::{GitError, Repository};

impl Repository {
    /// The roots of the submodules that are checked out, without the submodules of those.
    pub fn submodules(&self) -> Result<Vec<PathBuf>, GitError> {
        let file = self.root().join(".gitmodules");
        if !file.is_file() {
            return Ok(Vec::new());
        }
        let listed = self.config_in(&file)?;
        let mut roots = Vec::new();
        for (_, path) in listed.by_subsection("submodule", "path") {
            let Ok(root) = self.root().join(path).canonicalize() else { continue };
            // A path such as `.` would make the repository its own submodule.
            if root != self.root() && root.starts_with(self.root()) && root.join(".git").exists() {
                roots.push(root);
            }
        }
        Ok(roots)
    }
}
