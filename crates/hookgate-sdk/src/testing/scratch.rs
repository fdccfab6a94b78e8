//! A temporary directory from which nothing outside it is reached.
//!
//! Git, hookgate and Claude Code all look for their files in the directories above the one that
//! they start in. The temp directory may lie in somebody's repository, so each search is stopped.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde_json::json;
use tempfile::TempDir;

use crate::Object;

/// What Claude Code reads as instructions in every directory above its own.
const INSTRUCTIONS: [&str; 4] =
    ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/**"];

#[derive(Debug)]
pub(super) struct Scratch {
    /// With symlinks resolved.
    root: PathBuf,
    _directory: TempDir,
}

impl Scratch {
    pub(super) fn new() -> io::Result<Self> {
        let directory = tempfile::Builder::new().prefix("hookgate-").tempdir()?;
        Ok(Self { root: directory.path().canonicalize()?, _directory: directory })
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn directory(&self, name: &str) -> io::Result<PathBuf> {
        let directory = self.root.join(name);
        fs::create_dir(&directory).map(|()| directory)
    }

    /// A directory that is its own project, whatever repository lies above it.
    pub(super) fn project(&self, name: &str) -> io::Result<PathBuf> {
        let project = self.directory(name)?;
        if self.above().any(|directory| directory.join(".git").symlink_metadata().is_ok()) {
            for part in [".git/objects", ".git/refs"] {
                fs::create_dir_all(project.join(part))?;
            }
            fs::write(project.join(".git/HEAD"), "ref: refs/heads/main\n")?;
        }
        Ok(project)
    }

    /// Settings that keep Claude Code from the instructions and MCP servers above, which it looks
    /// for past a repository's root.
    pub(super) fn settings(&self) -> Object {
        let instructions = self.above().flat_map(|directory| {
            INSTRUCTIONS.map(|name| directory.join(name).to_string_lossy().into_owned())
        });
        let servers = self.above().filter_map(|directory| {
            let config = Object::from_bytes(fs::read(directory.join(".mcp.json")).ok()?).ok()?;
            Some(Vec::from_iter(config.object("mcpServers")?.keys().map(str::to_owned)))
        });
        Object::default()
            .with("claudeMdExcludes", json!(Vec::from_iter(instructions)))
            .with("disabledMcpjsonServers", json!(Vec::from_iter(servers.flatten())))
    }

    /// Writes a file, with its directories, unless `path` leads out of here.
    pub(super) fn write(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok());
        let is_inside = existing.is_some_and(|existing| {
            let mut new = path.components().skip(existing.components().count());
            existing.canonicalize().is_ok_and(|real| real.starts_with(&self.root))
                && new.all(|part| part != Component::ParentDir)
        });
        if !is_inside {
            let cause = format!("`{}` leads out of the scratch project", path.display());
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, content)
    }

    fn above(&self) -> impl Iterator<Item = &Path> {
        self.root.ancestors().skip(1)
    }
}
