//! One pass over a text: where its secrets are, and how much of it is settled.

use std::cmp::Reverse;
use std::ops::Range;

use super::masker::Known;
use super::pattern::{self, Cursor};
use crate::credential::placeholder;

/// Whether more text may follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Open,
    Complete,
}

/// Of findings that begin at one place, the first in this order gives the name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// One of our own placeholders, inside which nothing is masked again.
    Placeholder,
    Value,
    Pattern,
}

struct Finding<'a> {
    /// Where a later scan must begin in order to find this again.
    anchor: usize,
    span: Range<usize>,
    kind: Kind,
    name: &'a str,
}

/// A secret in a text.
pub(crate) struct Found<'a> {
    pub(crate) name: &'a str,
    pub(crate) secret: &'a str,
    /// Whether it is known by value, and not only by its form.
    pub(crate) is_value: bool,
}

pub(super) struct Scan<'a> {
    findings: Vec<Finding<'a>>,
    /// Text before this is settled, whatever follows.
    pub(super) settled: usize,
    /// Where the next scan begins, once there is more text.
    pub(super) resume: usize,
}

/// How far a text has been written. Positions count from the start of the text.
#[derive(Default)]
pub(super) struct Progress {
    written: usize,
    /// The end of the last secret. One that begins before this shares its placeholder.
    masked: usize,
    /// The end of the last placeholder that was in the text already.
    kept: usize,
    pub(super) count: usize,
}

impl<'a> Scan<'a> {
    pub(super) fn new(known: &'a Known, text: &[u8], from: usize, ending: Ending) -> Self {
        let mut scan = Self { findings: Vec::new(), settled: text.len(), resume: text.len() };
        let mut at = known.prefilter.next(text, from);
        while at < text.len() {
            scan.look(known, text, at, ending);
            at = known.prefilter.next(text, at + 1);
        }
        for finding in scan.findings.extract_if(.., |it| it.span.start >= scan.settled) {
            scan.resume = scan.resume.min(finding.anchor);
        }
        scan.findings.sort_by_key(|it| (it.span.start, it.kind, Reverse(it.span.end)));
        scan
    }

    pub(super) fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    /// The secrets in `text`, which is what was scanned.
    pub(super) fn found(self, text: &'a str) -> impl Iterator<Item = Found<'a>> {
        let mut kept = 0;
        self.findings.into_iter().filter_map(move |Finding { span, kind, name, .. }| {
            if kind == Kind::Placeholder {
                kept = span.end;
            }
            let secret = text.get(span.clone()).filter(|_| span.end > kept)?;
            Some(Found { name, secret, is_value: kind == Kind::Value })
        })
    }

    fn look(&mut self, known: &'a Known, text: &[u8], anchor: usize, ending: Ending) {
        let open = ending == Ending::Open;
        let rest = &text[anchor..];
        if known.values.may_begin(rest) {
            if open && known.values.continues(rest) {
                self.postpone(anchor, anchor);
            } else if let Some((length, name)) = known.values.longest(rest) {
                let span = anchor..anchor + length;
                self.findings.push(Finding { anchor, span, kind: Kind::Value, name });
            }
        }
        for pattern in pattern::candidates(rest) {
            let mut cursor = Cursor::new(text, anchor);
            let spans = pattern.find(&mut cursor);
            if open && let Some(from) = cursor.unsettled() {
                self.postpone(anchor, from);
                continue;
            }
            for span in spans {
                let kind = match pattern.name_in_placeholder(&text[span.clone()]) {
                    None => Kind::Pattern,
                    Some(name) if known.values.has_name(name) || pattern::has_name(name) => {
                        Kind::Placeholder
                    }
                    Some(_) => continue,
                };
                self.findings.push(Finding { anchor, span, kind, name: pattern.name });
            }
        }
    }

    /// What begins at `anchor` depends on text yet to come, and may be secret from `from` on.
    fn postpone(&mut self, anchor: usize, from: usize) {
        self.resume = self.resume.min(anchor);
        self.settled = self.settled.min(from);
    }

    /// Appends the settled part of `text` to `out`, from where `progress` had got to.
    pub(super) fn write(&self, text: &[u8], progress: &mut Progress, out: &mut Vec<u8>) {
        for Finding { span, kind, name, .. } in &self.findings {
            if span.end <= progress.written.max(progress.kept) {
                continue;
            }
            if span.start >= progress.masked {
                if *kind == Kind::Placeholder {
                    progress.kept = span.end;
                    continue;
                }
                progress.copy(text, span.start, out);
                out.extend([placeholder::OPEN, name, placeholder::CLOSE].concat().bytes());
                progress.count += 1;
            }
            (progress.written, progress.masked) = (span.end, span.end);
        }
        progress.copy(text, self.settled, out);
    }
}

impl Progress {
    /// Appends what is still unwritten of `text[..end]`, as it is.
    pub(super) fn copy(&mut self, text: &[u8], end: usize, out: &mut Vec<u8>) {
        out.extend_from_slice(text.get(self.written..end).unwrap_or_default());
        self.written = self.written.max(end);
    }

    /// The text has lost its first `length` bytes.
    pub(super) fn shift(&mut self, length: usize) {
        for position in [&mut self.written, &mut self.masked, &mut self.kept] {
            *position = position.saturating_sub(length);
        }
    }
}
