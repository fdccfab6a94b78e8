//! Masking bytes that arrive in pieces.

use std::fmt;

use super::scan::{Ending, Progress, Resume, Scan};
use super::{Masker, pattern, prefilter};

/// Masks a stream of bytes, text or not, in bounded memory.
///
/// However the input is cut, the output is that of [`Masker::mask`] on the whole. Bytes are held
/// back only while they could be the beginning of a secret.
///
/// ```
/// let mut masker = hookgate_mask::Masker::new();
/// masker.add("PIN", "open sesame");
///
/// let (mut stream, mut out) = (masker.stream(), Vec::new());
/// stream.push(b"say open ses", &mut out);
/// assert_eq!(out, b"say ");
/// stream.push(b"ame now", &mut out);
/// stream.finish(&mut out);
/// assert_eq!(out, b"say [hookgate-masked:PIN] now");
/// ```
pub struct Stream {
    masker: Masker,
    /// What is unsettled, after the little that patterns look back at.
    window: Vec<u8>,
    resume: Resume,
    progress: Progress,
}

impl Stream {
    pub(crate) fn new(masker: Masker) -> Self {
        Self {
            masker,
            window: Vec::new(),
            resume: Resume::default(),
            progress: Progress::default(),
        }
    }

    /// Takes the next piece, and appends to `out` all that is settled.
    pub fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        self.window.extend_from_slice(bytes);
        self.advance(Ending::Open, out);
    }

    /// Lets go of what is held, so that a prompt shows while its source is silent. Only the
    /// beginning of a secret stays, from its fourth byte on.
    ///
    /// If those bytes do turn out to begin a secret, the rest of it is masked.
    pub fn pause(&mut self, out: &mut Vec<u8>) {
        let scan = Scan::new(&self.masker.0, &self.window, self.resume, Ending::Paused);
        scan.write(&self.window, &mut self.progress, out);
        let held = &self.window[scan.settled..];
        if held.len() <= prefilter::WIDTH && held.is_ascii() {
            self.progress.copy(&self.window, self.window.len(), out);
        }
    }

    /// Goes on with another masker, such as one that knows more values.
    pub fn set_masker(&mut self, masker: &Masker) {
        self.masker = masker.clone();
    }

    /// The input that the stream still depends on, unmasked.
    ///
    /// A new stream that is given these bytes, with its output so far thrown away, goes on where
    /// this one stands.
    pub fn held(&self) -> &[u8] {
        &self.window
    }

    /// Ends the stream, and appends the rest to `out`.
    pub fn finish(mut self, out: &mut Vec<u8>) {
        self.advance(Ending::Complete, out);
    }

    fn advance(&mut self, ending: Ending, out: &mut Vec<u8>) {
        let scan = Scan::new(&self.masker.0, &self.window, self.resume, ending);
        scan.write(&self.window, &mut self.progress, out);
        let Resume { anchors, runs } = scan.resume;
        let done = anchors.min(runs).saturating_sub(pattern::MAX_LOOK_BEHIND);
        self.window.drain(..done);
        self.progress.shift(done);
        self.resume = Resume { anchors: anchors - done, runs: runs - done };
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Stream").finish_non_exhaustive()
    }
}
