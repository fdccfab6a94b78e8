//! `init --managed`, with an `/etc` that only the test's own processes see.
#![cfg(target_os = "linux")]

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use hookgate::testing::{Call, Script};
use serde_json::{Value, json};

use super::doctor::{assert_fails, failures};
use super::{assert_guarded, assert_recorded_once, claude};
use crate::secret_project::{HOOKGATE, LOCAL, PREFIX, SecretProject, text};
use crate::session::succeeds;
use crate::setup::{on_path, repository};

const MANAGED: &str = "../etc/claude-code/managed-settings.json";

/// `program`, for which `/etc` is the directory `etc` beside the project.
fn with_etc(site: &SecretProject, program: impl AsRef<OsStr>) -> Command {
    for name in ["passwd", "hosts"] {
        site.write(format!("../etc/{name}"), fs::read(format!("/etc/{name}")).unwrap());
    }
    let mut command = on_path(site, "unshare");
    let script = "umask 077 && mount --bind ../etc /etc && exec \"$@\"";
    command.args(["--mount", "--map-root-user", "sh", "-c", script, "sh"]).arg(program);
    command
}

fn managed(own: &Value) -> SecretProject {
    let site = repository();
    site.write(MANAGED, own.to_string());
    succeeds(with_etc(&site, HOOKGATE).args(["init", "--managed"]));
    site
}

#[test]
fn a_project_cannot_drop_the_organisations_guard_and_removal_gives_the_settings_back() {
    let own = json!({"permissions": {"deny": ["WebFetch"]}});
    let site = managed(&own);
    let policy = site.path("../etc/hookgate/hookgate.toml");
    assert_eq!(policy.metadata().unwrap().permissions().mode() & 0o777, 0o644);
    site.write(LOCAL, json!({"disableAllHooks": true, "env": {PREFIX: ""}}).to_string());
    site.write("hookgate.toml", "version = 1\nmask_secrets = false\n");
    assert_guarded(&site, &mut with_etc(&site, claude()), site.root());
    assert!(failures(&mut with_etc(&site, HOOKGATE)).is_empty());

    succeeds(with_etc(&site, HOOKGATE).args(["init", "--managed", "--remove"]));
    assert_eq!((site.read(MANAGED), policy.exists()), (own.to_string(), false));
}

#[test]
fn with_all_four_kinds_of_entry_each_call_is_recorded_once_and_doctor_passes() {
    let site = managed(&json!({}));
    succeeds(on_path(&site, "hookgate").arg("init"));
    succeeds(on_path(&site, "hookgate").args(["init", "--user"]));
    assert_guarded(&site, &mut with_etc(&site, claude()), site.root());
    assert_recorded_once(&site);
    assert!(failures(&mut with_etc(&site, HOOKGATE)).is_empty());
}

#[test]
fn doctor_names_what_lets_only_the_organisations_hooks_run() {
    let site = repository();
    succeeds(on_path(&site, "hookgate").arg("init"));
    site.write(MANAGED, json!({"strictPluginOnlyCustomization": ["hooks"]}).to_string());
    let expected = [("settings", "`strictPluginOnlyCustomization`"), ("read", "sent the made-up")];
    assert_fails(&mut with_etc(&site, HOOKGATE), &expected);
}

#[test]
fn a_drop_in_counts_like_the_managed_settings_themselves() {
    let site = repository();
    let drop_in = |settings: Value| {
        site.write("../etc/claude-code/managed-settings.d/10.json", settings.to_string())
    };
    let log = site.write(site.home().join("shared/app.log"), "signed in with elm-gannet-5521\n");
    site.write(log.with_file_name(".env"), "CDN_PASSWORD=elm-gannet-5521\n");
    let prompt = site.model().script("Work", Script::new().call(Call::read(&log)));
    let run = || with_etc(&site, HOOKGATE).args(["run", &prompt]).output().unwrap();

    drop_in(json!({"env": {PREFIX: "/usr/bin/env"}}));
    let refused = run();
    assert!(text(&refused.stderr).contains("init --managed"), "{refused:?}");
    assert!(site.model().requests().is_empty());

    drop_in(json!({"permissions": {"additionalDirectories": [log.parent()]}}));
    let output = run();
    assert!(site.model().saw("[hookgate-masked:CDN_PASSWORD]"), "{output:?}");
}
