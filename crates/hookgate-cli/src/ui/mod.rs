//! How things are put into words, colours and tables.

pub(crate) mod bar;
pub(crate) mod clock;
pub(crate) mod columns;
pub(crate) mod output;
pub(crate) mod story;
pub(crate) mod table;
pub(crate) mod terminal;
pub(crate) mod tone;
pub(crate) mod wording;
