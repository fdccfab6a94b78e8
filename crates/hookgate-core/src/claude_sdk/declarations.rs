//! What an application tells Claude Code that no hook event repeats, and that bears on a verdict.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[cfg(feature = "client")]
use hookgate_sdk::Object;

use crate::event::GateEvent;
use crate::store::digest;

/// The relay fills this in, and the gate's callbacks read it. Clones share their content.
#[derive(Clone, Debug, Default)]
pub(super) struct Declarations(Arc<Mutex<Declared>>);

#[derive(Debug, Default)]
struct Declared {
    /// The built-in tool that each of the application's tools stands in for.
    stand_ins: HashMap<String, &'static str>,
    /// For the digest of each prompt, whether it has only ever been sent as verbatim.
    prompts: HashMap<String, bool>,
}

impl Declarations {
    /// Takes note of the `toolAliases` in an `initialize`.
    #[cfg(feature = "client")]
    pub(super) fn note_aliases(&self, initialize: &Object) {
        let Some(aliases) = initialize.object("toolAliases") else { return };
        for tool in aliases.keys().filter_map(crate::agent::claude::tools::known) {
            if let Some(stand_in) = aliases.text(tool) {
                self.declared().stand_ins.insert(stand_in.into(), tool);
            }
        }
    }

    /// Takes note of a user's message on its way to Claude Code.
    #[cfg(feature = "client")]
    pub(super) fn note_prompt(&self, frame: &Object) {
        let Some(message) = frame.object("message") else { return };
        let blocks = message.objects("content").iter().filter_map(|block| block.text("text"));
        let texts: Vec<&str> = message.text("content").into_iter().chain(blocks).collect();
        let is_verbatim = frame.get("client_composed") == Some(true);
        let key = digest(texts.join("\n").trim());
        *self.declared().prompts.entry(key).or_insert(true) &= is_verbatim;
    }

    /// Adds to `event` what has been declared about its call or its prompt.
    pub(super) fn complete(&self, event: &mut GateEvent<'_>) {
        let declared = self.declared();
        if let Some(call) = &mut event.call {
            call.stands_for = declared.stand_ins.get(call.tool).copied();
        }
        if let Some(prompt) = event.prompt {
            event.is_verbatim = declared.prompts.get(&digest(prompt.text.trim())) == Some(&true);
        }
    }

    fn declared(&self) -> MutexGuard<'_, Declared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
