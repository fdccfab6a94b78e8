//! Why a policy cannot be used.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use hookgate_sdk::Source;

/// A policy file that cannot be read, or is not valid.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PolicyError {
    /// The file cannot be read as text.
    #[error("cannot read the policy `{}`: {cause}", path.display())]
    #[non_exhaustive]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What stood in the way.
        cause: io::Error,
    },
    /// The file breaks the format.
    #[error("{at}: {message}\n{excerpt}")]
    #[non_exhaustive]
    Invalid {
        /// The line at fault.
        at: Source,
        /// What is wrong there.
        message: String,
        /// That line, with the fault underlined.
        excerpt: String,
    },
}

/// A past call that a policy cannot judge, because the trail lacks what a condition looks at.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the condition `{0}` was not recorded")]
pub struct Unrecorded(pub(super) String);

/// A fault at a place in a policy's text.
#[derive(Debug)]
pub(super) struct Fault {
    pub(super) span: Range<usize>,
    pub(super) message: String,
}

impl Fault {
    pub(super) fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    pub(super) fn locate(self, file: &str, text: &str) -> PolicyError {
        // The parser may point at one byte of a longer character.
        let whole = |at: usize| {
            (at..text.len()).find(|at| text.is_char_boundary(*at)).unwrap_or(text.len())
        };
        let before = &text[..whole(self.span.start)];
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        let number = before.matches('\n').count() + 1;
        let column = |at: usize| whole(at).saturating_sub(start).min(line.len());
        let underline =
            AnnotationKind::Primary.span(column(self.span.start)..column(self.span.end));
        let snippet = Snippet::source(line).line_start(number).annotation(underline);
        let group = annotate_snippets::Group::with_level(Level::ERROR).element(snippet);
        PolicyError::Invalid {
            at: Source::new(file, u32::try_from(number).unwrap_or(u32::MAX)),
            message: self.message,
            excerpt: Renderer::plain().render(&[group]),
        }
    }
}
