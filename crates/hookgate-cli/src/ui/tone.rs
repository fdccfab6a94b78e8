//! How good or bad a thing is, which decides its colour in a terminal and on the page.

use std::fmt;

use anstyle::{AnsiColor, Style};
use hookgate::Decision;
use hookgate_core::trail::Outcome;

use super::terminal::plain;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Strong,
    Quiet,
    Good,
    Open,
    Doubtful,
    Bad,
}

impl Tone {
    pub(crate) fn of_outcome(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Succeeded => Self::Good,
            Outcome::Failed | Outcome::Interrupted => Self::Doubtful,
            Outcome::NotExecuted => Self::Bad,
            Outcome::Deferred | Outcome::Background => Self::Open,
            _ => Self::Quiet,
        }
    }

    pub(crate) fn of_decision(decision: Option<Decision>) -> Self {
        match decision {
            None => Self::Quiet,
            Some(Decision::Allow) => Self::Good,
            Some(Decision::Ask) => Self::Doubtful,
            Some(Decision::Defer) => Self::Open,
            Some(Decision::Deny) => Self::Bad,
        }
    }

    /// `text` in this tone. It cannot steer the terminal.
    pub(crate) fn paint(self, text: &str) -> String {
        let style = match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Quiet => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Open => AnsiColor::Blue.on_default(),
            Self::Doubtful => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
        };
        format!("{style}{}{style:#}", plain(text))
    }
}

/// The class that the page's style sheet knows it by.
impl fmt::Display for Tone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}
