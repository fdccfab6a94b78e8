//! Reads forward through a text, and notices when the answer depends on what comes next.

use std::ops::Range;

/// The furthest that a pattern looks before its keyword.
pub(crate) const MAX_LOOK_BEHIND: usize = 96;

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    text: &'a [u8],
    anchor: usize,
    at: usize,
    /// Where the secret begins, if there is one.
    mark: Option<usize>,
    hit_end: bool,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a [u8], anchor: usize) -> Self {
        Self { text, anchor, at: anchor, mark: None, hit_end: false }
    }

    /// If the text ended too soon to tell: the position from which it may be secret.
    pub(crate) fn unsettled(&self) -> Option<usize> {
        self.hit_end.then(|| self.mark.unwrap_or(self.text.len()))
    }

    /// The text just before the keyword.
    pub(super) fn before(&self) -> &'a [u8] {
        &self.text[self.anchor.saturating_sub(MAX_LOOK_BEHIND)..self.anchor]
    }

    pub(super) fn position(&self) -> usize {
        self.at
    }

    /// Notes that the secret would begin here. A pattern must do so before it reads any of it.
    pub(super) fn mark(&mut self) {
        self.mark = Some(self.at);
    }

    /// From the mark to here.
    pub(super) fn marked(&self) -> Range<usize> {
        self.mark.unwrap_or(self.at)..self.at
    }

    pub(super) fn marked_text(&self) -> &'a [u8] {
        &self.text[self.marked()]
    }

    pub(super) fn since(&self, position: usize) -> &'a [u8] {
        &self.text[position..self.at]
    }

    /// Notes that the answer depends on what a copy of this cursor has looked at.
    pub(super) fn depend_on(&mut self, copy: &Self) {
        self.hit_end |= copy.hit_end;
    }

    /// From the keyword to here.
    pub(super) fn passed(&self) -> &'a [u8] {
        &self.text[self.anchor..self.at]
    }

    pub(super) fn peek(&mut self) -> Option<u8> {
        let byte = self.text.get(self.at).copied();
        self.hit_end |= byte.is_none();
        byte
    }

    /// Passes up to `limit` bytes of a class, and returns them.
    pub(super) fn run(&mut self, limit: usize, class: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let length = rest.iter().take(limit).take_while(|&&byte| class(byte)).count();
        self.hit_end |= length == rest.len() && length < limit;
        self.at += length;
        &rest[..length]
    }

    /// Passes `literal`, or stays where it is.
    pub(super) fn eat(&mut self, literal: &str) -> bool {
        self.eat_if(literal, u8::eq)
    }

    /// Like [`eat`](Self::eat), in any letter case.
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.eat_if(word, u8::eq_ignore_ascii_case)
    }

    fn eat_if(&mut self, literal: &str, same: fn(&u8, &u8) -> bool) -> bool {
        let start = self.at;
        for wanted in literal.as_bytes() {
            if !self.peek().is_some_and(|byte| same(&byte, wanted)) {
                self.at = start;
                return false;
            }
            self.at += 1;
        }
        true
    }
}
