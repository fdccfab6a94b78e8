//! Turns `sandbox = true` into settings for Claude Code's own sandbox.
//!
//! The sandbox sends each command's traffic through a proxy of Claude Code's, so the policy's rules
//! about hosts hold inside scripts too. It can also keep commands from writing outside the
//! workspace, but that part breaks some of git. So a session that is confined by the kernel anyway
//! gets only the proxy. Settings files cannot ask for that without loosening other projects.

use std::collections::BTreeSet;
use std::path::PathBuf;

use hookgate_sdk::Object;
use serde_json::{Value, json};

pub use crate::agent::claude::environment::SANDBOX_ADDED as ADDED;
use crate::agent::claude::environment::{SANDBOX_ONLY_ASKS, SANDBOX_VARIABLE};
use crate::policy::{HostLimits, Policy};
use crate::{Places, SettingsScope, confine};

/// The variable by which the shell prefix tells that the sandbox's settings are out of date.
pub const VARIABLE: &str = SANDBOX_VARIABLE;

/// The commands that write git's configuration, which the sandbox never lets a command do.
const GIT_COMMANDS: [&str; 8] =
    ["branch", "checkout", "config", "init", "push", "remote", "switch", "worktree"];

/// Where the settings go, which decides what Claude Code honours of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// The `--settings` of one session.
    Session,
    /// A settings file.
    File(SettingsScope),
}

/// What Claude Code has to be told.
#[derive(Clone, Debug)]
pub struct Sandbox {
    /// What to add under the key `sandbox`.
    pub settings: Value,
    /// The value for [`VARIABLE`], by which the shell prefix knows that these settings are in force.
    pub marker: String,
    /// A sentence for each rule that the sandbox does not enforce.
    pub gaps: Vec<String>,
}

impl Sandbox {
    /// `None` if the policy wants no sandbox. `others` are the values of `sandbox` in the other
    /// settings that will be in force, with the one that wins last. None of them is loosened.
    pub fn new(
        policy: &Policy,
        places: &Places,
        destination: Destination,
        others: &[Value],
    ) -> Option<Self> {
        if !policy.sandboxes() {
            return None;
        }
        let limits = policy.host_limits();
        let mut sandbox = Self {
            settings: json!({
                "enabled": true,
                "failIfUnavailable": true,
                "allowUnsandboxedCommands": false,
            }),
            marker: limits.digest(),
            gaps: limits.gaps.clone(),
        };
        sandbox.deny_hosts(&limits, others);
        // A sandbox that is on already has its owner's list of what commands may do.
        if others.iter().rev().find_map(|other| other["enabled"].as_bool()) != Some(true) {
            let allowed = limits.allowed.clone().unwrap_or_else(|| ["*".into()].into());
            sandbox.settings["network"]["allowedDomains"] = json!(allowed);
            sandbox.settings["autoAllowBashIfSandboxed"] = false.into();
            sandbox.keep_work_going(policy, places, destination);
        }
        if limits.denies_others {
            if destination == Destination::File(SettingsScope::Local) {
                // Claude Code takes `strictAllowlist` from no project.
                if !others.iter().any(|other| other["network"]["strictAllowlist"] == true) {
                    sandbox.marker += SANDBOX_ONLY_ASKS;
                    let gap = "in a project's settings, the sandbox asks about a host that is not \
                               allowed instead of refusing it";
                    sandbox.gaps.push(gap.into());
                }
            } else {
                sandbox.settings["network"]["strictAllowlist"] = true.into();
            }
        }
        Some(sandbox)
    }

    /// Denies what the policy does. Claude Code joins the allowed hosts of all its settings, so
    /// that includes those which `others` allow and the policy does not.
    fn deny_hosts(&mut self, limits: &HostLimits, others: &[Value]) {
        let mut denied = limits.denied.clone();
        let lists = others.iter().filter_map(|other| other["network"]["allowedDomains"].as_array());
        for host in lists.flatten().filter_map(Value::as_str).filter(|host| !limits.allows(host)) {
            if limits.includes_allowed(host) {
                self.gaps.push(format!(
                    "Claude Code's other settings let scripts reach `{host}`; take that out of \
                     their `allowedDomains`"
                ));
            } else {
                denied.insert(host.into());
            }
        }
        if !denied.is_empty() {
            self.settings["network"]["deniedDomains"] = json!(denied);
        }
    }

    /// Lets git and builds write where they could without a sandbox.
    fn keep_work_going(&mut self, policy: &Policy, places: &Places, destination: Destination) {
        let workspace = places.workspace();
        let mut writable: BTreeSet<PathBuf> =
            confine::build_directories(places).into_iter().collect();
        writable.extend(policy.excepted_paths());
        // The sandbox frees the workspace by itself, and other projects load a user's settings too.
        writable.retain(|path| {
            let is_in_workspace = workspace.roots().any(|root| path.starts_with(root));
            !is_in_workspace && !path.starts_with(places.claude_config()) && path.to_str().is_some()
        });
        if destination == Destination::File(SettingsScope::Managed) {
            writable = writable.into_iter().map(|path| in_any_home(path, places)).collect();
        }
        self.settings["filesystem"]["allowWrite"] = json!(writable);
        if destination == Destination::Session && policy.confines() && confine::is_supported() {
            self.settings["filesystem"]["disabled"] = true.into();
        } else {
            let commands = GIT_COMMANDS.map(|command| format!("git {command} *"));
            self.settings["excludedCommands"] = json!(commands);
        }
    }

    /// The `sandbox` of a session's settings, with these added to the session's `own`.
    pub(super) fn merged_with(&self, own: &Value) -> Value {
        let mut merged = own.clone();
        merge(&mut merged, &self.settings);
        merged
    }
}

/// The value of `sandbox` in `settings`, or null.
pub(super) fn value_in(settings: &Object) -> Value {
    settings.get("sandbox").unwrap_or_default()
}

/// `path`, spelt so that it lies in each user's own home if it lies in this one.
fn in_any_home(path: PathBuf, places: &Places) -> PathBuf {
    match path.strip_prefix(places.home()) {
        Ok(rest) => PathBuf::from("~").join(rest),
        Err(_) => path,
    }
}

/// Joins objects key by key and lists item by item. Any other value of `added` wins.
fn merge(settings: &mut Value, added: &Value) {
    match (settings, added) {
        (Value::Object(fields), Value::Object(added)) => {
            for (key, value) in added {
                merge(fields.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(items), Value::Array(added)) => items.extend(added.iter().cloned()),
        (settings, _) => settings.clone_from(added),
    }
}
