//! One pass over a text: where its secrets are, and how much of it is settled.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;

use crate::grade::shape;
use crate::known::Label;
use crate::masker::Known;
use crate::pattern::{self, Cursor, Match};
use crate::value::Reach;
use crate::{Grade, Reason, placeholder};

/// Whether more text may follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Open,
    /// More may follow, but not soon: a mere part of a value is judged as it stands.
    Paused,
    Complete,
}

/// Where the next scan begins, once there is more text.
#[derive(Clone, Copy, Default)]
pub(crate) struct Resume {
    /// For values and patterns.
    pub(crate) anchors: usize,
    /// For runs, which are found from left to right and so must not be joined halfway.
    pub(crate) runs: usize,
}

/// How something was found. Of findings that begin at one place, the first in this order gives the name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Method {
    /// One of our own placeholders, inside which nothing is masked again.
    Placeholder,
    Value,
    Digest,
    Run,
    Pattern,
}

struct Finding<'a> {
    /// Where a later scan must begin in order to find this again.
    anchor: usize,
    span: Range<usize>,
    method: Method,
    name: &'a str,
    origin: Option<&'a str>,
    /// `None` for a known value.
    pattern_reason: Option<Reason>,
    is_weak: bool,
}

impl<'a> Finding<'a> {
    fn of(label: &'a Label, method: Method, anchor: usize, span: Range<usize>) -> Self {
        let (name, origin) = (&label.name, Some(label.origin.as_str()));
        let is_weak = label.reach == Reach::BesideName;
        Self { anchor, span, method, name, origin, pattern_reason: None, is_weak }
    }
}

/// A secret or a weak value in a text. `Debug` does not show it.
#[derive(Clone)]
pub struct Found<'a> {
    /// What its placeholder calls it: the name of its variable, or of its pattern.
    pub name: &'a str,
    /// Weak or secret.
    pub grade: Grade,
    /// Where it is, in bytes.
    pub span: Range<usize>,
    /// The text that is there, which may be a part or an encoding of the value.
    pub secret: &'a str,
    /// Where its value came from. `None` if it is known only by its pattern.
    pub origin: Option<&'a str>,
    pub(crate) pattern_reason: Option<Reason>,
}

impl Found<'_> {
    /// Whether a project could use its text as a word or a name of its own.
    pub fn is_word_like(&self) -> bool {
        shape::is_word_like(self.secret)
    }
}

impl fmt::Debug for Found<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut debug = formatter.debug_struct("Found");
        debug.field("name", &self.name).field("grade", &self.grade).field("span", &self.span);
        debug.finish_non_exhaustive()
    }
}

pub(crate) struct Scan<'a> {
    findings: Vec<Finding<'a>>,
    /// Text before this is settled, whatever follows.
    pub(crate) settled: usize,
    pub(crate) resume: Resume,
}

/// How far a text has been written. Positions count from the start of the text.
#[derive(Default)]
pub(crate) struct Progress {
    written: usize,
    /// The end of the last secret. One that begins before this shares its placeholder.
    masked: usize,
    /// The end of the last placeholder that was in the text already.
    kept: usize,
    pub(crate) count: usize,
}

impl<'a> Scan<'a> {
    pub(crate) fn new(known: &'a Known, text: &[u8], from: Resume, ending: Ending) -> Self {
        let resume = Resume { anchors: text.len(), runs: text.len() };
        let mut scan = Self { findings: Vec::new(), settled: text.len(), resume };
        let mut at = known.prefilter.next(text, from.anchors);
        while at < text.len() {
            scan.look(known, text, at, ending != Ending::Complete);
            at = known.prefilter.next(text, at + 1);
        }
        scan.look_for_runs(known, text, from.runs, ending == Ending::Open);
        for finding in scan.findings.extract_if(.., |finding| finding.span.start >= scan.settled) {
            let Resume { anchors, runs } = &mut scan.resume;
            let resume = if finding.method == Method::Run { runs } else { anchors };
            *resume = finding.anchor.min(*resume);
        }
        scan.findings
            .sort_by_key(|finding| (finding.span.start, finding.method, Reverse(finding.span.end)));
        scan
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    /// The secrets in `text`, which is what was scanned.
    pub(crate) fn found(self, text: &'a str) -> impl Iterator<Item = Found<'a>> {
        let mut placeholder_end = 0;
        self.findings.into_iter().filter_map(move |finding| {
            let Finding { mut span, method, name, origin, pattern_reason, .. } = finding;
            if method == Method::Placeholder {
                placeholder_end = span.end;
            }
            if span.end <= placeholder_end {
                return None;
            }
            // A run may begin or end inside a character.
            while !text.is_char_boundary(span.start) {
                span.start -= 1;
            }
            while !text.is_char_boundary(span.end) {
                span.end += 1;
            }
            let secret = &text[span.clone()];
            // Nobody has looked whether the repository holds the words of a part or a former value.
            let is_unchecked = matches!(method, Method::Digest | Method::Run);
            let is_weak = finding.is_weak || (is_unchecked && shape::is_word_like(secret));
            let grade = if is_weak { Grade::Weak } else { Grade::Secret };
            Some(Found { name, grade, span, secret, origin, pattern_reason })
        })
    }

    fn look_for_runs(&mut self, known: &'a Known, text: &[u8], from: usize, open: bool) {
        let rest = known.runs.find(text, from, open, &known.shared, &mut |run, label| {
            // Each line's part is masked by itself, so that line numbers stay right.
            let mut start = run.start;
            for line in text[run.clone()].split_inclusive(|&byte| byte == b'\n') {
                let indent = line.len() - line.trim_ascii_start().len();
                let span = start + indent..start + line.trim_ascii_end().len();
                if !span.is_empty() {
                    self.findings.push(Finding::of(label, Method::Run, run.start, span));
                }
                start += line.len();
            }
        });
        self.resume.runs = rest.resume;
        self.settled = self.settled.min(rest.settled);
    }

    /// Takes the first of `values`, which are lengths of text at `anchor`, that applies there.
    fn take_value(
        &mut self,
        method: Method,
        values: impl Iterator<Item = (usize, &'a Label)>,
        text: &[u8],
        anchor: usize,
        open: bool,
    ) {
        for (length, label) in values {
            let span = anchor..anchor + length;
            match label.applies(text, span.clone(), open) {
                None => return self.postpone(anchor, anchor),
                Some(true) => {
                    return self.findings.push(Finding::of(label, method, anchor, span));
                }
                Some(false) => {}
            }
        }
    }

    fn look(&mut self, known: &'a Known, text: &[u8], anchor: usize, open: bool) {
        let rest = &text[anchor..];
        let may_be_value = known.values.may_begin(rest);
        if open
            && ((may_be_value && known.values.continues(rest)) || known.digests.may_continue(rest))
        {
            self.postpone(anchor, anchor);
        } else {
            if may_be_value {
                self.take_value(Method::Value, known.values.beginning(rest), text, anchor, open);
            }
            if !known.digests.is_empty() {
                let former = known.digests.beginning(rest);
                let former = former.filter(|(length, _)| !known.is_in_setting(&rest[..*length]));
                self.take_value(Method::Digest, former, text, anchor, open);
            }
        }
        self.look_for_patterns(known, text, anchor, open);
    }

    fn look_for_patterns(&mut self, known: &'a Known, text: &[u8], anchor: usize, open: bool) {
        for pattern in pattern::candidates(&text[anchor..]) {
            let mut cursor = Cursor::new(text, anchor);
            let matches = pattern.find(&mut cursor);
            if open && let Some(from) = cursor.unsettled() {
                self.postpone(anchor, from);
                continue;
            }
            for Match { span, reason } in matches {
                let is_ours = |name: &str| {
                    known.values.labels_named(name).next().is_some() || pattern::has_name(name)
                };
                let method = match pattern.name_in_placeholder(&text[span.clone()]) {
                    None if known.is_cleared(text, span.clone()) => continue,
                    None => Method::Pattern,
                    Some(name) if is_ours(name) => Method::Placeholder,
                    Some(_) => continue,
                };
                self.findings.push(Finding {
                    anchor,
                    span,
                    method,
                    name: pattern.name,
                    origin: None,
                    pattern_reason: Some(reason),
                    is_weak: reason.grade() < Grade::Secret,
                });
            }
        }
    }

    /// What begins at `anchor` depends on text yet to come, and may be secret from `from` on.
    fn postpone(&mut self, anchor: usize, from: usize) {
        self.resume.anchors = self.resume.anchors.min(anchor);
        self.settled = self.settled.min(from);
    }

    /// Appends the settled part of `text` to `out`, from where `progress` had got to.
    pub(crate) fn write(&self, text: &[u8], progress: &mut Progress, out: &mut Vec<u8>) {
        for Finding { span, method, name, .. } in &self.findings {
            if span.end <= progress.written.max(progress.kept) {
                continue;
            }
            if span.start >= progress.masked {
                if *method == Method::Placeholder {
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
    pub(crate) fn copy(&mut self, text: &[u8], end: usize, out: &mut Vec<u8>) {
        out.extend_from_slice(text.get(self.written..end).unwrap_or_default());
        self.written = self.written.max(end);
    }

    /// The text has lost its first `length` bytes.
    pub(crate) fn shift(&mut self, length: usize) {
        for position in [&mut self.written, &mut self.masked, &mut self.kept] {
            *position = position.saturating_sub(length);
        }
    }
}
