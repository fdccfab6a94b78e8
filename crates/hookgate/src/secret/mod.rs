//! Finding and masking secrets.

use std::borrow::Cow;
use std::fmt;

/// Replaces secrets in text with placeholders that name them.
#[derive(Clone, Default)]
pub struct Masker {
    values: Vec<(String, String)>,
}

/// Text with its secrets replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Masked<'a> {
    text: Cow<'a, str>,
    count: usize,
}

impl Masker {
    /// A masker that knows no values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Masks `value` from now on, with a placeholder that says `name`.
    pub fn add(&mut self, name: &str, value: &str) {
        if !value.is_empty() {
            self.values.push((name.into(), value.into()));
        }
    }

    /// `text` with each secret replaced.
    pub fn mask<'a>(&self, text: &'a str) -> Masked<'a> {
        let mut masked = Masked { text: text.into(), count: 0 };
        for (name, value) in &self.values {
            masked.count += masked.text.matches(value).count();
            masked.text = masked.text.replace(value, &format!("[hookgate-masked:{name}]")).into();
        }
        masked
    }
}

impl fmt::Debug for Masker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Masker").finish_non_exhaustive()
    }
}

impl Masked<'_> {
    /// The text, with a placeholder where each secret was.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// How many secrets were replaced.
    pub fn count(&self) -> usize {
        self.count
    }
}
