//! Text of which parts may be unknown until the call runs.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::gap;

/// A path, an argument or a host in an [`Effect`](crate::Effect).
///
/// In `rm "$OUT/app.log"` the directory is only known once the command runs. Such a part is a *gap*.
/// Every way to look at a `Text` shows a gap as `…`, and only [`has_gap`](Self::has_gap),
/// [`known`](Self::known) and [`pieces`](Self::pieces) tell it from an ellipsis that somebody typed.
///
/// ```
/// use hookgate_effects::Text;
///
/// assert_eq!(Text::literal("wait…").known(), Some("wait…"));
/// assert_eq!(Text::unknown().known(), None);
/// assert_eq!(Text::unknown().as_str(), "…");
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text {
    /// The form that the analysis works on. See [`gap`].
    marked: String,
    /// `None` if `marked` has no mark, and so is the text itself.
    plain: Option<Box<Plain>>,
}

/// A text with its escapes undone, and an ellipsis for each gap.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Plain {
    text: String,
    /// Unlike `text`, this keeps bytes that are not UTF-8.
    path: PathBuf,
}

/// One part of a [`Text`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Exactly this text.
    Known(Cow<'a, str>),
    /// Some name without a slash, such as a date or the name of a file in an archive.
    SomeName,
    /// Any text at all, perhaps none.
    Anything,
}

impl Text {
    /// Exactly `text`, whatever characters or bytes it holds.
    pub fn literal(text: impl AsRef<OsStr>) -> Self {
        Self::from_marked(gap::escape(text.as_ref()))
    }

    /// A text of which nothing is known.
    pub fn unknown() -> Self {
        Self::from_marked(gap::UNKNOWN_TEXT)
    }

    pub(crate) fn from_marked(marked: impl Into<String>) -> Self {
        let marked = marked.into();
        if !gap::has_mark(&marked) {
            return Self { marked, plain: None };
        }
        let text = gap::plain(&marked).into_owned();
        let path = gap::on_disk(&marked).into_owned();
        Self { marked, plain: Some(Box::new(Plain { text, path })) }
    }

    pub(crate) fn marked(&self) -> &str {
        &self.marked
    }

    /// Whether some part is only known once the call runs.
    pub fn has_gap(&self) -> bool {
        self.plain.is_some() && gap::has_gap(&self.marked)
    }

    /// The text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        if self.has_gap() { None } else { Some(self.as_str()) }
    }

    /// The text, with `…` for each gap and `�` for bytes that are not UTF-8.
    pub fn as_str(&self) -> &str {
        match &self.plain {
            Some(plain) => &plain.text,
            None => &self.marked,
        }
    }

    /// The text as a path, with `…` for each gap. Bytes that are not UTF-8 are kept.
    pub fn as_path(&self) -> &Path {
        match &self.plain {
            Some(plain) => &plain.path,
            None => Path::new(&self.marked),
        }
    }

    /// The text as a path if all of it is known, or else the innermost directory that is known to
    /// hold it. `None` if not even the start is known.
    pub fn known_ancestor(&self) -> Option<&Path> {
        let unknown_names = match self.marked.find(gap::is_gap) {
            Some(first_gap) => Path::new(&self.marked[first_gap..]).components().count(),
            None => 0,
        };
        self.as_path().ancestors().nth(unknown_names).filter(|path| path.is_absolute())
    }

    /// Whether there is a gap after the last slash.
    pub fn has_gap_in_file_name(&self) -> bool {
        self.marked.rsplit('/').next().is_some_and(gap::has_gap)
    }

    /// The known stretches and the gaps, in order.
    pub fn pieces(&self) -> Vec<Piece<'_>> {
        let mut pieces = Vec::new();
        for stretch in self.marked.split_inclusive(gap::is_gap) {
            let known = stretch.trim_end_matches(gap::is_gap);
            if !known.is_empty() {
                pieces.push(Piece::Known(gap::plain(known)));
            }
            if stretch.ends_with(gap::NAME) {
                pieces.push(Piece::SomeName);
            } else if known.len() < stretch.len() {
                pieces.push(Piece::Anything);
            }
        }
        pieces
    }
}

/// The text for a message: cut to a bounded length, with `…` for each gap.
impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&abridged(self.as_str()))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_path().fmt(formatter)
    }
}

impl AsRef<Path> for Text {
    fn as_ref(&self) -> &Path {
        self.as_path()
    }
}

impl AsRef<OsStr> for Text {
    fn as_ref(&self) -> &OsStr {
        self.as_path().as_os_str()
    }
}

/// A text with a gap equals no string.
impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.known() == Some(other)
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.known() == Some(*other)
    }
}

/// The most characters of one text that a message shows.
const SHOWN_CHARS: usize = 300;

/// `text`, cut to a length that suits a message.
pub fn abridged(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn every_character_is_itself_and_no_gap() {
        for character in char::MIN..=char::MAX {
            let typed = character.to_string();
            assert_eq!(Text::literal(&typed).known(), Some(typed.as_str()));
        }
    }

    #[test]
    fn a_name_that_is_not_utf8_leads_back_to_its_file() {
        let name = OsStr::from_bytes(b"caf\xe9 \xef\xb7\x90.txt");
        let text = Text::literal(name);
        assert_eq!(text.as_path().as_os_str(), name);
        assert_eq!(text.as_str(), "caf\u{fffd} \u{fdd0}.txt");
    }

    #[test]
    fn a_gap_is_shown_as_an_ellipsis_and_equals_none() {
        let text = Text::from_marked(format!("/srv/…/a{}/{}", gap::UNKNOWN, gap::NAME));
        assert_eq!(text.as_str(), "/srv/…/a…/…");
        assert!(text != "/srv/…/a…/…");
        assert_eq!(text.known_ancestor(), Some(Path::new("/srv/…")));
        let known = |text: &'static str| Piece::Known(text.into());
        assert_eq!(
            text.pieces(),
            [known("/srv/…/a"), Piece::Anything, known("/"), Piece::SomeName]
        );
    }
}
