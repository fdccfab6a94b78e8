//! The bounds on one analysis. Past any of them the answer is "cannot tell".

/// Bytes in one command.
pub(super) const COMMAND_BYTES: usize = 4 << 20;
/// Levels of nesting: blocks, substitutions, function calls, wrappers and `sh -c` together.
pub(super) const NESTING: usize = 64;
/// Commands followed, counting each round of a loop and each call of a function.
pub(super) const STEPS: usize = 200_000;
/// Bytes of text that expansions, pipes and nested scripts may produce in all.
pub(super) const TEXT_BYTES: usize = 64 << 20;
/// Words that one word may become through braces.
pub(super) const BRACE_WORDS: usize = 10_000;
/// Items in one list of inline code.
pub(super) const LIST_ITEMS: usize = 10_000;
/// Directory entries that the globs of one command may look at.
pub(super) const GLOB_ENTRIES: usize = 200_000;
/// Directory entries that the recursive searches, copies and deletes of one call may look at.
pub(super) const WALK_ENTRIES: usize = 2_000_000;
/// Bytes in a path or a file name pattern. Linux refuses a longer path.
pub(super) const PATH_BYTES: usize = 4096;
/// Symbolic links followed in one path, as on Linux.
pub(super) const SYMLINKS: usize = 40;
/// Bytes of a protected file that a search's pattern is tried on. A larger file counts as a hit.
pub(super) const SEARCHED_BYTES: u64 = 256 << 10;
/// Outcomes of branches that are kept apart. More are merged, and what differs becomes unknown.
pub(super) const OUTCOMES: usize = 16;
/// Paths that a session is remembered to have made. Removing a later one asks.
pub(super) const MADE_PATHS: usize = 10_000;
/// Words, quotations and substitutions in one script.
pub(super) const WORDS: usize = 100_000;
/// Times that a file's text is followed out of a pipe or a variable. Then all count as revealed.
pub(super) const CARRIED_TEXTS: usize = 50_000;
/// Bytes of a script on disk. A larger one is not judged.
pub(super) const SCRIPT_BYTES: u64 = 1 << 20;
/// Scripts on disk that one call may have judged.
pub(super) const SCRIPTS: usize = 64;
/// Steps of one call that discard, copy or save work, times the unsaved files that they are tried on.
pub(super) const REPLAYED: usize = 20_000_000;
/// Names, strings and signs in one piece of inline code.
pub(super) const CODE_TOKENS: usize = 500_000;
