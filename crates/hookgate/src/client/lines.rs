//! Cuts Claude Code's output into lines, up to a limit.

use super::Error;

/// The longest line. A 10 MB Write makes one of 20 MB.
pub(super) const MAX_LINE: usize = 128 << 20;

/// The line that is under way.
#[derive(Default)]
pub(super) struct Lines(Vec<u8>);

impl Lines {
    /// Takes bytes from `chunk`, and gives the next line if they complete it. The line owns its
    /// buffer, so that it can be parsed in place.
    pub(super) fn next(&mut self, chunk: &mut &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let end = memchr::memchr(b'\n', chunk);
        let (piece, rest) = chunk.split_at(end.map_or(chunk.len(), |end| end + 1));
        if self.0.len() + piece.len() > MAX_LINE {
            self.0 = Vec::new();
            return Err(Error::LineTooLong);
        }
        self.0.extend_from_slice(piece);
        *chunk = rest;
        Ok(end.map(|_| std::mem::take(&mut self.0)))
    }
}
