//! What one analysis may still spend.

use super::limits;

#[derive(Debug, Default)]
pub(crate) struct Budget {
    steps: usize,
    bytes: usize,
    depth: usize,
    glob_entries: usize,
    /// The limit that was passed first.
    exhausted: Option<String>,
}

impl Budget {
    /// Ends the analysis at a limit.
    pub(crate) fn give_up(&mut self, cause: String) {
        self.exhausted.get_or_insert(cause);
    }

    /// Why the analysis gave up, if it did.
    pub(crate) fn into_cause(self) -> Option<String> {
        self.exhausted
    }

    pub(crate) fn depth(&self) -> usize {
        self.depth
    }

    /// Counts a directory entry that a glob looks at. False once the analysis has given up.
    pub(crate) fn glob_entry(&mut self, pattern_bytes: usize) -> bool {
        self.glob_entries += 1;
        if self.glob_entries > limits::GLOB_ENTRIES {
            self.give_up(format!("its globs look at more than {} files", limits::GLOB_ENTRIES));
        }
        self.spend(pattern_bytes * 8)
    }

    /// Counts one step. False once the analysis has given up.
    pub(crate) fn step(&mut self) -> bool {
        self.steps += 1;
        if self.steps > limits::STEPS {
            self.give_up(format!("the command takes more than {} steps", limits::STEPS));
        }
        self.exhausted.is_none()
    }

    /// Counts text that was produced or gone through. False once the analysis has given up.
    pub(crate) fn spend(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > limits::TEXT_BYTES {
            self.give_up(format!("the command expands to over {} MiB", limits::TEXT_BYTES >> 20));
        }
        self.exhausted.is_none()
    }

    /// Goes one level deeper. False once the analysis has given up.
    pub(crate) fn descend(&mut self) -> bool {
        if self.depth == limits::NESTING {
            self.give_up(format!("the command nests more than {} levels deep", limits::NESTING));
        }
        self.depth += usize::from(self.exhausted.is_none());
        self.exhausted.is_none()
    }

    pub(crate) fn ascend(&mut self) {
        self.depth -= 1;
    }
}
