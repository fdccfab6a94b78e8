//! The bounds on one analysis. Past any of them the answer is "cannot tell".

use std::time::Duration;

/// Bytes in one command.
pub(crate) const COMMAND_BYTES: usize = 4 << 20;
/// Levels of nesting: blocks, substitutions, function calls, wrappers and `sh -c` together.
pub(crate) const NESTING: usize = 64;
/// Commands followed, counting each round of a loop and each call of a function.
pub(crate) const STEPS: usize = 200_000;
/// Bytes of text that expansions, pipes and nested scripts may produce in all.
pub(crate) const TEXT_BYTES: usize = 64 << 20;
/// Words that one word may become through braces.
pub(crate) const BRACE_WORDS: usize = 10_000;
/// Items in one list of inline code.
pub(crate) const LIST_ITEMS: usize = 10_000;
/// Directory entries that the globs of one command may look at.
pub(crate) const GLOB_ENTRIES: usize = 200_000;
/// Directory entries that the recursive searches, copies and deletes of one call may look at.
pub(crate) const WALK_ENTRIES: usize = 2_000_000;
/// The time for those, which a slow disk reaches first. An agent gives a hook 45 s or more.
pub(crate) const WALK_TIME: Duration = Duration::from_secs(20);
/// Bytes in a path or a file name pattern. Linux refuses a longer path.
pub(crate) const PATH_BYTES: usize = 4096;
/// Symbolic links followed in one path, as on Linux.
pub(crate) const SYMLINKS: usize = 40;
/// Bytes of a protected file that a search's pattern is tried on. A larger file counts as a hit.
pub(crate) const SEARCHED_BYTES: u64 = 256 << 10;
/// Outcomes of branches that are kept apart. More are merged, and what differs becomes unknown.
pub(crate) const OUTCOMES: usize = 16;
/// Words, quotations and substitutions in one script.
pub(crate) const WORDS: usize = 100_000;
/// Times that a file's text is followed out of a pipe or a variable. Then all count as revealed.
pub(crate) const CARRIED_TEXTS: usize = 50_000;
/// Bytes of a script on disk. A larger one is not judged.
pub(crate) const SCRIPT_BYTES: u64 = 1 << 20;
/// Scripts on disk that one call may have judged.
pub(crate) const SCRIPTS: usize = 64;
/// Steps of one call that discard, copy or save work, times the unsaved files that they are tried on.
pub(crate) const REPLAYED: usize = 20_000_000;
/// Names, strings and signs in one piece of inline code.
pub(crate) const CODE_TOKENS: usize = 500_000;
