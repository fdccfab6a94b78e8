//! Where Claude Code keeps its transcripts.

use std::path::{Path, PathBuf};

use memchr::memmem;

const EXTENSION: &str = "jsonl";
/// How far below a session's directory its subagents' transcripts are looked for.
const MAX_DEPTH: usize = 4;

/// The directory that has one below it for each directory in which sessions began.
pub(crate) fn projects(claude_config: &Path) -> PathBuf {
    claude_config.join("projects")
}

/// Where the transcripts of sessions begun in `start` usually are. A very long path is shortened,
/// and `CLAUDE_CODE_PROJECT_DIR_NAME` gives any other name.
pub(crate) fn directory(claude_config: &Path, start: &Path) -> PathBuf {
    let kept = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    let start = start.to_string_lossy();
    let name: String =
        start.encode_utf16().map(|unit| kept(unit).map_or('-', char::from)).collect();
    projects(claude_config).join(name)
}

/// The session's transcript `path`, and those of its subagents.
pub(crate) fn with_subagents(path: &Path) -> Vec<PathBuf> {
    let mut paths = vec![path.to_owned()];
    find(&path.with_extension("").join("subagents"), MAX_DEPTH, &mut paths);
    paths
}

/// Whether a line is worth parsing for what it says of calls or of the cost.
pub(crate) fn is_telling(line: &[u8]) -> bool {
    [r#""tool_use"#, r#""cost-state""#]
        .iter()
        .any(|word| memmem::find(line, word.as_bytes()).is_some())
}

/// Adds the transcripts under `dir` to `found`.
pub(crate) fn find(dir: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    let mut paths: Vec<_> =
        dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    for path in paths {
        if path.extension().is_some_and(|extension| extension == EXTENSION) {
            found.push(path);
        } else if depth > 0 {
            find(&path, depth - 1, found);
        }
    }
}
