//! Masks one stream of output, with the secrets as they are when it arrives.

use hookgate::Secrets;
use hookgate::secret::{Masker, Stream};
use hookgate_core::secret::{is_tool_result, mask_message};
use serde::de::IgnoredAny;

/// So much is masked and written at a time, so that it stays in the processor's cache.
const PIECE: usize = 64 << 10;

/// The most of a secret file's diff that waits for its end.
const MAX_DIFF: usize = 4 << 20;

/// The longest message of a hook or a server. What is longer is masked as text.
const MAX_MESSAGE: usize = 128 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Text,
    /// JSON objects that Claude Code parses, and perhaps lines of text between them.
    Messages {
        /// Whether the patterns in a tool's result are left to the hook, which knows the tool and
        /// so whether the policy spares it.
        spares_tool_results: bool,
    },
    /// Output that is passed on as it is, since the policy turns masking off.
    Unmasked,
}

/// What follows the input so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Next {
    More,
    Pause,
    End,
}

pub(super) struct Filter {
    pub(super) format: Format,
    /// What has been read and not yet masked.
    pub(super) input: Vec<u8>,
    /// How much of it has been searched for the end of a message.
    searched: usize,
    is_in_line: bool,
    stream: Stream,
    output: Vec<u8>,
}

impl Filter {
    pub(super) fn new(format: Format, masker: &Masker) -> Self {
        let (input, output) = (Vec::new(), Vec::new());
        Self { format, input, searched: 0, is_in_line: false, stream: masker.stream(), output }
    }

    /// How much of the input can be masked now.
    pub(super) fn ready(&self, secrets: &Secrets, next: Next) -> usize {
        let may_wait =
            self.format == Format::Text && next == Next::More && self.input.len() < MAX_DIFF;
        if may_wait { secrets.settled_length(&self.input) } else { self.input.len() }
    }

    /// How much of the input has been looked at before, as the beginning of a message.
    pub(super) fn seen(&self) -> usize {
        self.searched
    }

    /// Gives the first `length` bytes of the input to `write`, masked, as far as they are settled.
    pub(super) fn pass(
        &mut self,
        length: usize,
        masker: &Masker,
        next: Next,
        write: &mut dyn FnMut(&[u8]),
    ) {
        self.stream.set_masker(masker);
        let (input, mut done) = (std::mem::take(&mut self.input), 0);
        while done < length {
            let rest = &input[done..length];
            let Some(taken) = self.take(rest, masker, next) else { break };
            done += taken;
            write(&self.output);
            self.output.clear();
        }
        self.input = input;
        self.input.drain(..done);
        match next {
            Next::More => {}
            Next::Pause => self.stream.pause(&mut self.output),
            Next::End => self.end_text(masker),
        }
        write(&self.output);
        self.output.clear();
    }

    /// Drops the input, and what was held of earlier input.
    pub(super) fn discard(&mut self, masker: &Masker) {
        *self = Self::new(self.format, masker);
    }

    /// The input that is still needed, for [`take_over`](Self::take_over) in another process.
    pub(super) fn held(&self) -> &[u8] {
        self.stream.held()
    }

    /// Goes on from a paused filter, which has written all that it could of `held`.
    pub(super) fn take_over(&mut self, held: &[u8]) {
        let mut written_already = Vec::new();
        self.stream.push(held, &mut written_already);
        self.stream.pause(&mut written_already);
    }

    /// Masks a piece at the start of `rest` and gives its length, unless a message is unfinished.
    fn take(&mut self, rest: &[u8], masker: &Masker, next: Next) -> Option<usize> {
        let mut piece = &rest[..rest.len().min(PIECE)];
        if let Format::Messages { spares_tool_results } = self.format {
            let line = memchr::memchr(b'\n', piece).map_or(piece, |end| &piece[..=end]);
            if !self.is_in_line && line.trim_ascii_start().starts_with(b"{") {
                let end = self.message_end(rest, next)?;
                let message = if spares_tool_results && is_tool_result(&rest[..end]) {
                    mask_message(&masker.without_patterns(), &rest[..end])
                } else {
                    mask_message(masker, &rest[..end])
                };
                if let Some(message) = message {
                    self.end_text(masker);
                    self.output.extend(message.trim().as_bytes());
                    // The line break must not wait, as text may.
                    let line_break = [&b"\n"[..], b"\r\n"]
                        .into_iter()
                        .find(|sign| rest[end..].starts_with(sign));
                    self.output.extend(line_break.unwrap_or_default());
                    return Some(end + line_break.map_or(0, <[u8]>::len));
                }
            }
            (piece, self.is_in_line) = (line, !line.ends_with(b"\n"));
        }
        self.stream.push(piece, &mut self.output);
        Some(piece.len())
    }

    /// The length of the JSON value that `rest` begins with, or zero. `None` until that is known.
    fn message_end(&mut self, rest: &[u8], next: Next) -> Option<usize> {
        let is_final = next == Next::End || rest.len() > MAX_MESSAGE;
        let searched = std::mem::replace(&mut self.searched, rest.len());
        let line_end = memchr::memrchr(b'\n', &rest[searched..]).map(|end| searched + end);
        let lines = if is_final { rest } else { &rest[..=line_end?] };
        let mut values = serde_json::Deserializer::from_slice(lines).into_iter::<IgnoredAny>();
        let length = match values.next()? {
            Ok(IgnoredAny) => values.byte_offset(),
            Err(error) if error.is_eof() && !is_final => return None,
            Err(_) => 0,
        };
        self.searched = 0;
        Some(length)
    }

    fn end_text(&mut self, masker: &Masker) {
        std::mem::replace(&mut self.stream, masker.stream()).finish(&mut self.output);
    }
}
