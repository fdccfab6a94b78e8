//! A call's output, masked, with an account of what was masked and why.

use std::collections::BTreeSet;

use hookgate_mask::{Masker, placeholder};
use hookgate_sdk::event::Mask;
use serde::{Deserialize, Serialize};

use crate::event::Reply;
use crate::store::{Entry, OnDamage, SessionState};

/// The origin of a secret that is known by its form.
const PATTERN: &str = "pattern";

/// The most causes that are recorded for one call.
const MAX_MASKS: usize = 64;

const EXPLANATION: &str = "hookgate: `[hookgate-masked:NAME]` in a tool's output is a placeholder \
    for a secret that is hidden from you. Files and programs have the real value, so no search or \
    Edit finds the placeholder. To edit such a line, choose an old_string that lies wholly before \
    or after it. To take the secret out, try the Edit all the same: it fails, and you are given a \
    command that makes it. Never write a placeholder into a file or a command: use the variable, \
    as in \"$NAME\".";

/// The agents of a session that have had the [`EXPLANATION`].
#[derive(Default, Serialize, Deserialize)]
struct Explained(BTreeSet<String>);

impl Entry for Explained {
    const NAME: &'static str = "explained-placeholders";
    const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;
}

/// Counts the secrets that are masked in one output.
#[derive(Default)]
pub(super) struct Tally {
    count: usize,
    masks: BTreeSet<Mask>,
}

impl Tally {
    /// `text` with its secrets masked.
    pub(super) fn mask(&mut self, text: &str, masker: &Masker) -> String {
        let masked = masker.mask(text);
        if masked.count() > 0 {
            self.count += masked.count();
            // Of the findings that overlap, only one gives its name.
            let names: BTreeSet<_> = placeholder::names(masked.text()).collect();
            for found in masker.find(text).filter(|found| names.contains(found.name)) {
                self.note(found.name, found.origin.unwrap_or(PATTERN));
            }
        }
        masked.text().into()
    }

    /// Counts what the shell filter had masked before the text came here.
    pub(super) fn add_filtered(&mut self, text: &str, masker: &Masker) {
        self.count += placeholder::names(text).count();
        for name in BTreeSet::from_iter(placeholder::names(text)) {
            let mut origins = masker.origins(name).peekable();
            let by_form = origins.peek().is_none().then_some(PATTERN);
            origins.chain(by_form).for_each(|origin| self.note(name, origin));
        }
    }

    fn note(&mut self, name: &str, origin: &str) {
        if self.masks.len() < MAX_MASKS {
            self.masks.insert(Mask { name: name.into(), origin: origin.into() });
        }
    }

    /// A reply with the account. It explains placeholders to an agent that has not seen one before.
    pub(super) fn into_reply(self, state: &SessionState, subagent: Option<&str>) -> Reply {
        let mut reply = Reply {
            masked: self.count,
            masks: self.masks.into_iter().collect(),
            ..Reply::default()
        };
        if self.count > 0 {
            let is_first = state
                .update(|Explained(agents)| agents.insert(subagent.unwrap_or_default().into()));
            // To explain them twice does no harm.
            if is_first.unwrap_or(true) {
                reply.context.push(EXPLANATION.into());
            }
        }
        reply
    }
}
