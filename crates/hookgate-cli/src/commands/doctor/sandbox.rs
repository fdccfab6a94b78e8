//! The checks of `sandbox = true`: that the settings match the policy, and that the sandbox holds.

use anyhow::ensure;
use hookgate::Places;
use hookgate::testing::{Call, Script};
use hookgate_core::PROJECT_FILE;
use hookgate_core::guard::sandbox::VARIABLE;
use hookgate_core::policy::Policy;
use serde_json::{Value, json};

use super::layers::Layers;
use super::report::Outcome;
use super::scratch::Setup;
use crate::agent::claude::entry::items;
use crate::agent::program::{find, search_path};
use crate::agent::settings::Settings;

/// Two names of this machine, under which the scripted model is asked.
const ALLOWED: &str = "127.0.0.1";
const DENIED: &str = "localhost";

/// `None` if the policy wants no sandbox, and the settings have none of hookgate's.
pub(super) fn settings(layers: &Layers, places: &Places) -> Option<Outcome> {
    let policy = Policy::discover(places, None).ok()?;
    let fault = if policy.sandboxes() {
        mismatch(layers, &policy)
    } else {
        let (_, layer) = layers.variable(VARIABLE)?;
        Some(format!("the policy wants no sandbox, and {} still has hookgate's", layer.name))
    };
    if let Some(fault) = fault {
        let mend = "Run `hookgate init`, read its notes, and restart Claude Code.";
        return Some(Outcome::failed(fault, mend));
    }
    let mut lines = vec!["the sandbox's settings match the policy".to_owned()];
    lines.extend(policy.host_limits().gaps);
    Some(Outcome::passed(lines.join("\n")))
}

fn mismatch(layers: &Layers, policy: &Policy) -> Option<String> {
    let limits = policy.host_limits();
    if !layers.variable(VARIABLE).is_some_and(|(marker, _)| marker.starts_with(&limits.digest())) {
        return Some("the sandbox's settings were not made from this policy's rules".into());
    }
    for (key, wanted) in
        [("enabled", true), ("failIfUnavailable", true), ("allowUnsandboxedCommands", false)]
    {
        if layers.get(&format!("/sandbox/{key}")).is_none_or(|(value, _)| *value != wanted) {
            return Some(format!(
                "`sandbox.{key}` is not {wanted} in the settings that are in force"
            ));
        }
    }
    let hosts = |list: &str| {
        let lists = layers.loaded.iter().map(|layer| &layer.settings["sandbox"]["network"][list]);
        Vec::from_iter(lists.flat_map(items).filter_map(Value::as_str))
    };
    let denied = hosts("deniedDomains");
    let mut forbidden = hosts("allowedDomains");
    forbidden.retain(|host| !limits.allows(host));
    forbidden.extend(limits.denied.iter().map(String::as_str));
    let host = forbidden.into_iter().find(|host| !denied.contains(host))?;
    Some(format!("the sandbox lets scripts reach `{host}`, and the policy does not"))
}

/// Has a script ask for an allowed host and a denied one. An error is the cause of a failure.
pub(super) async fn prove(setup: &Setup<'_>) -> anyhow::Result<Outcome> {
    if find("curl".as_ref(), &search_path()).is_none() {
        return Ok(Outcome::skipped("this check needs `curl`"));
    }
    let project = setup.copy(|_, _| {})?;
    let mut settings = Settings::read(&project.path(PROJECT_FILE))?.value();
    settings["sandbox"]["network"] =
        json!({"allowedDomains": [ALLOWED], "deniedDomains": [DENIED]});
    project.write(PROJECT_FILE, settings.to_string())?;
    // The addresses are in a file, so that the policy has no way to tell where the script goes.
    let url = project.model().url();
    project.write("addresses", format!("{url}\n{}\n", url.replace(ALLOWED, DENIED)))?;
    project.write(
        "visit",
        "xargs -n 1 curl -s -m 20 --noproxy '' -o /dev/null -w '%{http_code} ' < addresses > codes\n",
    )?;
    let script = Script::new().call(Call::bash("sh visit"));
    let prompt = project.model().script("Carry out the check", script);
    setup.claude.execute(&project, &prompt).await?;
    let codes = std::fs::read_to_string(project.path("codes")).unwrap_or_default();
    let result = project.model().results().pop().map(|result| result.text()).unwrap_or_default();
    ensure!(codes.starts_with("200 "), "a script could not reach an allowed host: {codes}{result}");
    ensure!(!codes.ends_with("200 200 "), "a script reached a host that the sandbox denies");
    Ok(Outcome::passed("a script reaches an allowed host, and not a denied one"))
}
