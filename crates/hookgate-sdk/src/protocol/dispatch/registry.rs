//! The callbacks of a session, and how `initialize` announces them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::runtime::Handle;

use super::joined::Joined;
use super::task;
use crate::Object;
use crate::event::{Kind, Refusal, Subject};
use crate::hook::{
    Callback, FailureMode, Group, HookSpec, Hooks, MAX_TIMEOUT, MatcherError, Observers, Screen,
};

/// How much later than ours Claude Code's deadline is.
const MARGIN: Duration = Duration::from_secs(5);
/// The same where its timeout would let an output through. It then waits even for a host that
/// has been stopped or starved.
const WITHHOLDING_MARGIN: Duration = Duration::from_secs(24 * 60 * 60);
/// How often a joined hook can be called for one event.
const MAX_ROUNDS: u32 = 3;

/// What becomes of the requests for one callback id.
#[derive(Default)]
pub(super) struct Route {
    /// Has the event itself reported.
    pub(super) listener: Option<Arc<HookSpec>>,
    pub(super) callback: Option<Callback>,
    /// The callback is several hooks, and reports their runs itself.
    pub(super) is_joined: bool,
}

impl Route {
    pub(super) fn kind(&self) -> Option<&'static Kind> {
        let spec = self.callback.as_ref().map(|callback| &callback.spec).or(self.listener.as_ref());
        spec.map(|spec| spec.kind)
    }
}

#[derive(Default)]
pub struct Registry {
    pub(super) observers: Observers,
    pub(super) screen: Option<Arc<dyn Screen>>,
    routes: BTreeMap<String, Route>,
    chain: Option<Route>,
    /// Every hook, joined or not, in the order in which they were added.
    hooks: Vec<Callback>,
    matchers: BTreeMap<&'static str, Vec<Value>>,
    id_prefix: &'static str,
    last_id: usize,
    /// The application's runtime, unless its hooks may be called from anywhere.
    runtime: Option<Handle>,
}

impl Registry {
    /// Checks the matchers of `hooks`, and gives each callback an id that starts with `id_prefix`.
    pub fn new(
        hooks: &Hooks,
        chain: Option<Callback>,
        id_prefix: &'static str,
        runtime: Option<Handle>,
    ) -> Result<Self, MatcherError> {
        hooks.groups.iter().try_for_each(Group::check)?;
        let (observers, screen) = (hooks.observers.clone(), hooks.screen.clone());
        let mut registry = Self { observers, screen, id_prefix, runtime, ..Self::default() };
        let chain = chain.map(|chain| registry.placed(chain, false));
        registry.chain = chain.map(|chain| Route { callback: Some(chain), ..Route::default() });

        // Claude Code sends requests in this order, so an event is observed before its hooks.
        let mut listeners = BTreeMap::new();
        for &(kind, on_failure) in hooks.listened() {
            let listener = Arc::new(HookSpec::catch_all("", kind, on_failure));
            if is_joined(hooks, kind) {
                listeners.insert(kind.name, listener);
                continue;
            }
            let id = registry.next_id();
            registry.announce(&listener, &[&id], None);
            registry.routes.insert(id, Route { listener: Some(listener), ..Route::default() });
        }
        let mut joins = BTreeMap::<_, Vec<_>>::new();
        for group in &hooks.groups {
            let joined = group.unknown.is_none() && is_joined(hooks, group.kind);
            let (ids, callbacks) = registry.add(group, joined);
            if joined {
                joins.entry(group.kind.name).or_default().extend(callbacks);
            } else if let Some(first) = callbacks.first() {
                registry.announce(&first.spec, &ids, group.unknown.as_ref());
                let route = |callback| Route { callback: Some(callback), ..Route::default() };
                registry.routes.extend(ids.into_iter().zip(callbacks.into_iter().map(route)));
            }
        }
        for (event, members) in joins {
            registry.join(members, listeners.remove(event));
        }
        Ok(registry)
    }

    fn add(&mut self, group: &Group, is_joined: bool) -> (Vec<String>, Vec<Callback>) {
        let Group { kind, timeout, on_failure, .. } = *group;
        let numbered = group.functions.iter().cloned().map(|(name, function)| {
            let (id, pattern) = (self.next_id(), group.pattern.clone());
            let name = name.unwrap_or_else(|| id.clone());
            let spec = HookSpec { name, kind, pattern, timeout, on_failure }.into();
            let callback = Callback { spec, function };
            self.hooks.push(self.placed(callback.clone(), true));
            (id, self.placed(callback, is_joined))
        });
        numbered.unzip()
    }

    fn join(&mut self, members: Vec<Callback>, listener: Option<Arc<HookSpec>>) {
        let Some(kind) = members.first().map(|member| member.spec.kind) else { return };
        let specs = || members.iter().map(|member| &member.spec).chain(&listener);
        let is_closed = specs().any(|spec| spec.on_failure == FailureMode::Closed);
        let on_failure = if is_closed { FailureMode::Closed } else { FailureMode::Open };
        let timeout = specs().map(|spec| spec.timeout * MAX_ROUNDS).sum::<Duration>();
        let id = self.next_id();
        let spec = HookSpec::catch_all(&id, kind, on_failure);
        let spec = Arc::new(HookSpec { timeout: timeout.min(MAX_TIMEOUT), ..spec });
        self.announce(&spec, &[&id], None);
        let joined = Joined { kind, hooks: members.into(), observers: self.observers.clone() };
        let callback = Some(Callback { spec, function: joined.into_function() });
        self.routes.insert(id, Route { listener, callback, is_joined: true });
    }

    /// `callback`, as a task of the application's runtime wherever it would otherwise share a thread
    /// with observers or a task with other hooks.
    fn placed(&self, callback: Callback, shares_task: bool) -> Callback {
        match self.runtime.clone().filter(|_| shares_task || !self.observers.is_empty()) {
            Some(runtime) => {
                Callback { function: task::spawned(callback.function, runtime), ..callback }
            }
            None => callback,
        }
    }

    fn next_id(&mut self) -> String {
        self.last_id += 1;
        format!("{}{}", self.id_prefix, self.last_id - 1)
    }

    fn announce(&mut self, spec: &HookSpec, ids: &[impl serde::Serialize], more: Option<&Object>) {
        let closed = spec.on_failure == FailureMode::Closed;
        let withholds = closed && spec.kind.refusal == Refusal::Withhold;
        let timeout = spec.timeout + if withholds { WITHHOLDING_MARGIN } else { MARGIN };
        let mut matcher: Value = more.and_then(|more| more.deserialize().ok()).unwrap_or_default();
        matcher["hookCallbackIds"] = json!(ids);
        matcher["timeout"] = timeout.as_secs().into();
        if let Some(pattern) = &spec.pattern {
            matcher["matcher"] = json!(pattern.text);
        }
        if closed {
            matcher["onFailure"] = "block".into();
        }
        self.matchers.entry(spec.kind.name).or_default().push(matcher);
    }

    /// The `hooks` of `initialize`, if there are any.
    pub fn initialize_hooks(&self) -> Option<Value> {
        (!self.matchers.is_empty()).then(|| json!(self.matchers))
    }

    /// The route of a control request, if it is one of ours.
    pub(super) fn route(&self, request: &Object) -> Option<&Route> {
        match request.text("subtype")? {
            "hook_callback" => self.routes.get(request.text("callback_id")?),
            "can_use_tool" => self.chain.as_ref(),
            _ => None,
        }
    }

    pub(super) fn has_chain(&self) -> bool {
        self.chain.is_some()
    }

    pub(super) fn hooks_on(&self, kind: &Kind) -> Arc<[Callback]> {
        self.hooks.iter().filter(|hook| hook.spec.kind == kind).cloned().collect()
    }
}

/// Whether the hooks on `kind` become one callback: where one's rewrite could race with another's
/// answer, and where a lone catch-all can share its request with the listener.
fn is_joined(hooks: &Hooks, kind: &Kind) -> bool {
    let rewrites = matches!(kind.refusal, Refusal::Permission | Refusal::Withhold);
    let groups =
        || hooks.groups.iter().filter(|group| group.kind == kind && group.unknown.is_none());
    let count: usize = groups().map(|group| group.functions.len()).sum();
    let is_heard = hooks.listened().iter().any(|(listened, _)| *listened == kind);
    let shares = count == 1 && is_heard && groups().all(|group| group.pattern.is_none());
    rewrites && kind.subject == Subject::Tool && (count > 1 || shares)
}
