//! What an analysis has found, in order.

use std::collections::BTreeMap;

use super::Effect;

#[derive(Debug, Default)]
pub(super) struct Effects {
    /// Each effect, with its place in the order of appearance.
    found: BTreeMap<Effect, usize>,
}

impl Effects {
    pub(super) fn add(&mut self, effect: Effect) {
        let order = self.found.len();
        self.found.entry(effect).or_insert(order);
    }

    pub(super) fn cannot_tell(&mut self, cause: impl Into<String>) {
        self.add(Effect::Unknown(cause.into()));
    }

    /// Records a request to the host of `url`, which need not have a scheme.
    pub(super) fn fetch(&mut self, url: &str) {
        let rest = url.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?', '#']));
        let rest = rest.map_or(url, |(_, rest)| rest).trim_start_matches(['/', '\\']);
        let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
        let address = authority.rsplit('@').next().unwrap_or_default();
        let host = match address.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next(),
            None => address.split(':').next(),
        };
        let host = host.unwrap_or_default().trim().trim_end_matches('.');
        if host.contains('%') {
            self.cannot_tell("a host name is percent-encoded");
        }
        if !host.is_empty() {
            self.add(Effect::Fetch(host.to_lowercase()));
        }
    }

    pub(super) fn in_order(self) -> impl Iterator<Item = Effect> {
        let mut effects = Vec::from_iter(self.found);
        effects.sort_unstable_by_key(|(_, order)| *order);
        effects.into_iter().map(|(effect, _)| effect)
    }
}
