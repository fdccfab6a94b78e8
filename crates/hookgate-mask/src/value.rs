//! A value with its name and its grade.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::grade::name::NameKind;
use crate::grade::{self, Grade, Reason, shape};
use crate::known::Label;

/// A shorter secret is masked only where it is a whole word.
const MIN_INSIDE_WORDS: usize = 6;

/// A value from a secret file or a variable. `Debug` does not show its text.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) reason: Reason,
    /// What it was graded under. The password in `DATABASE_URL` is a password, whatever that name says.
    pub(crate) kind: NameKind,
}

/// Where a value's text is taken for the value. It is stored with digests, so its variants stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Reach {
    /// Beside its name, or as the password in a URL.
    BesideName,
    /// Where it is not part of a longer word.
    AsWord,
    Anywhere,
}

impl Value {
    /// The name that it was given to, or the file's name if there is none.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its name as a placeholder has it: with no signs, and without the value, should that be in it.
    pub fn shown_name(&self) -> String {
        Label::new("", &self.name, &self.text, self.reach()).name
    }

    /// The value itself.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// How it is treated.
    pub fn grade(&self) -> Grade {
        self.reason.grade()
    }

    /// Why it has that grade.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The lower grade that it has if the repository holds it too. `None` if that changes nothing,
    /// and so need not be looked up.
    pub fn grade_if_committed(&self) -> Option<Grade> {
        grade::if_committed(self.kind, &self.text, self.reason).map(Reason::grade)
    }

    /// Takes into account that the repository holds it too.
    pub fn mark_committed(&mut self) {
        if let Some(reason) = grade::if_committed(self.kind, &self.text, self.reason) {
            self.reason = reason;
        }
    }

    /// Makes it a setting, since the user has said that it is no secret.
    pub fn mark_exempt(&mut self) {
        self.reason = Reason::Exempt;
    }

    /// Whether a project could use its text as a word or a name of its own.
    pub fn is_word_like(&self) -> bool {
        shape::is_word_like(&self.text)
    }

    pub(crate) fn reach(&self) -> Reach {
        let text = &self.text;
        let is_number =
            text.len() <= shape::MAX_NUMBER && text.bytes().all(|it| it.is_ascii_digit());
        if self.grade() < Grade::Secret {
            Reach::BesideName
        } else if is_number || text.len() < MIN_INSIDE_WORDS || shape::is_plain_word(text) {
            Reach::AsWord
        } else {
            Reach::Anywhere
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut debug = formatter.debug_struct("Value");
        debug.field("name", &self.name).field("reason", &self.reason).finish_non_exhaustive()
    }
}
