//! The callbacks of a session, and how `initialize` announces them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::event::{Kind, Refusal};
use crate::hook::{Callback, FailureMode, Hooks, MatcherError};

/// How much later than ours Claude Code's deadline is.
const MARGIN: Duration = Duration::from_secs(5);
/// The same where its timeout would let an output through. It then waits even for a host that
/// has been stopped or starved.
const WITHHOLDING_MARGIN: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Registry {
    matchers: Vec<Vec<Arc<Callback>>>,
    by_id: BTreeMap<String, Arc<Callback>>,
    chain: Option<Arc<Callback>>,
}

impl Registry {
    pub(super) fn new(hooks: &Hooks, chain: Option<Callback>) -> Result<Self, MatcherError> {
        let matchers = hooks.callbacks()?;
        let by_id = matchers.iter().flatten().map(|it| (it.id.clone(), Arc::clone(it))).collect();
        Ok(Self { matchers, by_id, chain: chain.map(Arc::new) })
    }

    pub(super) fn hook(&self, id: &str) -> Option<&Arc<Callback>> {
        self.by_id.get(id)
    }

    /// The `can_use_tool` chain.
    pub(super) fn chain(&self) -> Option<&Arc<Callback>> {
        self.chain.as_ref()
    }

    /// The callbacks for one event that do more than listen.
    pub(super) fn hooks_on(&self, kind: &Kind) -> Vec<Arc<Callback>> {
        let all = self.matchers.iter().flatten();
        all.filter(|it| it.kind == kind && it.function.is_some()).cloned().collect()
    }

    /// The `hooks` of `initialize`, if there are any.
    pub(super) fn announcement(&self) -> Option<Value> {
        let mut events = BTreeMap::<_, Vec<_>>::new();
        for callbacks in &self.matchers {
            let Callback { kind, pattern, timeout, on_failure, .. } = &**callbacks.first()?;
            let closed = *on_failure == FailureMode::Closed;
            let withholds = closed && kind.refusal == Refusal::Withhold;
            let timeout = *timeout + if withholds { WITHHOLDING_MARGIN } else { MARGIN };
            let ids: Vec<_> = callbacks.iter().map(|callback| &callback.id).collect();
            let mut matcher = json!({"hookCallbackIds": ids, "timeout": timeout.as_secs()});
            if let Some(pattern) = pattern {
                matcher["matcher"] = json!(pattern.text);
            }
            if closed {
                matcher["onFailure"] = "block".into();
            }
            events.entry(kind.name).or_default().push(matcher);
        }
        (!events.is_empty()).then(|| json!(events))
    }
}
