//! The policy's rules about hosts, as the two lists that a sandbox understands.
//!
//! A rule with `fetch = ["*"]` makes its exceptions the list of allowed hosts. Any other rule that
//! denies adds to the list of denied ones. What fits neither list is named as a gap.

use std::collections::BTreeSet;

use glob::Pattern;
use hookgate_sdk::Decision;

use super::rule::{Rule, Subject};
use super::{Authority, Policy};
use crate::store::digest;

/// Which hosts a command may reach, whatever it runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HostLimits {
    /// The hosts that need no question. `None` if the policy has no such list, so that all are free.
    pub allowed: Option<BTreeSet<String>>,
    /// Whether the other hosts are denied. If not, the policy asks about them.
    pub denies_others: bool,
    /// The hosts that are denied in any case.
    pub denied: BTreeSet<String>,
    /// A sentence for each rule that the lists cannot express.
    pub gaps: Vec<String>,
}

impl Policy {
    /// Whether the agent's own sandbox is to enforce the [limits on hosts](Self::host_limits).
    #[doc(hidden)]
    pub fn sandboxes(&self) -> bool {
        self.books().any(|book| book.assembly.settings.sandboxes == Some(true))
    }

    /// What the rules in the policy's files say about hosts. Each can only narrow what another allows.
    #[doc(hidden)]
    pub fn host_limits(&self) -> HostLimits {
        let mut limits = HostLimits::default();
        let mut about_paths = BTreeSet::new();
        for rule in &self.current.assembly.rules {
            if rule.observes || rule.allows() {
                continue;
            }
            match &rule.subject {
                Subject::Hosts { listed, except } => limits.add(rule, listed, except),
                Subject::Paths(_) if rule.provenance.authority != Authority::BuiltIn => {
                    about_paths.insert(rule.id.as_str());
                }
                _ => {}
            }
        }
        for id in about_paths {
            limits.note(id, "it is about paths");
        }
        limits
    }
}

impl HostLimits {
    /// Whether the policy lets a command reach every host that `pattern` stands for.
    pub fn allows(&self, pattern: &str) -> bool {
        self.allowed.as_ref().is_none_or(|allowed| covers(allowed, pattern))
    }

    /// Whether `pattern` stands for one of the allowed hosts, and perhaps for others too.
    pub fn includes_allowed(&self, pattern: &str) -> bool {
        let wider = BTreeSet::from([pattern.to_owned()]);
        self.allowed.iter().flatten().any(|allowed| covers(&wider, allowed))
    }

    /// A short text that changes whenever the lists do.
    pub fn digest(&self) -> String {
        let allowed = self.allowed.as_ref().map(|hosts| Vec::from_iter(hosts.clone()).join(" "));
        let denied = Vec::from_iter(self.denied.clone()).join(" ");
        let allowed = allowed.unwrap_or_else(|| "*".into());
        digest(format!("{allowed}\n{}\n{denied}", self.denies_others))[..16].into()
    }

    fn add(&mut self, rule: &Rule, listed: &[Pattern], except: &[Pattern]) {
        if !rule.conditions.is_empty() {
            return self.note(&rule.id, "it has conditions");
        }
        let is_denial = rule.decision == Decision::Deny;
        if listed.iter().any(|pattern| pattern.as_str() == "*") {
            let free = self.simple_hosts(rule, except, "so scripts cannot reach those hosts");
            self.narrow_to(free);
            self.denies_others |= is_denial;
        } else if is_denial {
            for host in self.simple_hosts(rule, listed, "so scripts can reach those hosts") {
                let hosts = BTreeSet::from([host.clone()]);
                if except.iter().any(|exception| exception.matches(&host)) {
                    continue;
                }
                if except.iter().any(|exception| covers(&hosts, exception.as_str())) {
                    self.note(&rule.id, &format!("it has an exception inside `{host}`"));
                } else {
                    self.denied.insert(host);
                }
            }
        } else {
            self.note(&rule.id, "a sandbox cannot ask about single hosts");
        }
    }

    /// Keeps the hosts that are both allowed so far and among `free`.
    fn narrow_to(&mut self, free: BTreeSet<String>) {
        let Some(allowed) = self.allowed.take() else {
            self.allowed = Some(free);
            return;
        };
        let in_both = |host: &&String| covers(&allowed, host) && covers(&free, host);
        self.allowed = Some(allowed.union(&free).filter(in_both).cloned().collect());
    }

    /// The `patterns` that are a host, or `*.` and a domain. A sandbox knows no other wildcard.
    fn simple_hosts(
        &mut self,
        rule: &Rule,
        patterns: &[Pattern],
        effect: &str,
    ) -> BTreeSet<String> {
        let mut hosts = BTreeSet::new();
        for pattern in patterns.iter().map(Pattern::as_str) {
            if pattern.strip_prefix("*.").unwrap_or(pattern).contains(['*', '?', '[']) {
                self.gaps.push(format!(
                    "the sandbox does not understand `{pattern}` in the rule `{}`, {effect}",
                    rule.id
                ));
            } else {
                hosts.insert(pattern.to_owned());
            }
        }
        hosts
    }

    fn note(&mut self, id: &str, cause: &str) {
        self.gaps.push(format!("the rule `{id}` does not hold inside scripts: {cause}"));
    }
}

/// Whether one of `patterns` stands for all the hosts that `pattern` does.
fn covers(patterns: &BTreeSet<String>, pattern: &str) -> bool {
    patterns.iter().any(|wider| match wider.strip_prefix('*') {
        Some(ending) => pattern.ends_with(ending),
        None => wider == pattern,
    })
}
