//! `hookgate doctor`, on set-ups that are whole and that are broken.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use hookgate::testing::{Call, Script};
use serde_json::{Value, json};

use crate::secret_project::{LOCAL, PREFIX, SECRET, SETTINGS, SecretProject, text};
use crate::session::{hookgate, json_lines, succeeds};
use crate::setup::on_path;

fn initialised() -> SecretProject {
    let site = SecretProject::new();
    succeeds(hookgate(&site).arg("init"));
    site
}

fn edit_settings(site: &SecretProject, edit: impl Fn(&mut Value)) {
    for file in [SETTINGS, LOCAL] {
        let mut settings = site.json(file);
        edit(&mut settings);
        site.write(file, settings.to_string());
    }
}

/// The cause of each failed check, by its name.
pub(super) fn failures(command: &mut Command) -> BTreeMap<String, String> {
    let output = command.args(["doctor", "--json"]).output().unwrap();
    let failed = json_lines(&output).into_iter().filter(|check| check["status"] == "failed");
    let failures = BTreeMap::from_iter(failed.map(|check| {
        assert!(check["mend"].as_str().is_some_and(|mend| !mend.is_empty()));
        let [name, cause] = ["check", "detail"].map(|key| check[key].as_str().unwrap().to_owned());
        (name, cause)
    }));
    assert_eq!(output.status.code(), Some((!failures.is_empty()).into()), "{output:?}");
    failures
}

#[track_caller]
pub(super) fn assert_fails(
    command: &mut Command,
    expected: &[(&str, &str)],
) -> BTreeMap<String, String> {
    let failures = failures(command);
    for (check, cause) in expected {
        assert!(failures.get(*check).is_some_and(|it| it.contains(cause)), "{failures:#?}");
    }
    failures
}

#[test]
fn a_good_set_up_passes_and_nothing_else_of_the_users_is_run_or_touched() {
    let site = SecretProject::new();
    let spy = site.script("spy", &format!("touch '{}'", site.path("ran").display()));
    let group = json!([{"hooks": [{"type": "command", "command": spy}]}]);
    let own = json!({
        "apiKeyHelper": spy,
        "env": {PREFIX: spy},
        "hooks": {"PreToolUse": group, "SessionStart": group},
        "permissions": {"deny": ["Bash"]},
    });
    site.write(SETTINGS, format!("\u{feff}{own:#}").replace('\n', "\r\n"));
    let program = site.install("my tools");
    succeeds(site.command(&program).arg("init"));

    let output = succeeds(site.command(&program).arg("doctor"));
    assert!(text(&output.stdout).ends_with("\n19 passed, 0 skipped, 0 failed\n"), "{output:?}");
    assert!(!site.path("ran").exists() && !site.places().trail().exists());
    assert_eq!(site.model().requests(), []);
    assert_eq!(std::fs::read_dir(&site.places().temp()[0]).unwrap().count(), 0);
}

#[test]
fn a_set_up_for_the_user_passes_and_masking_that_is_off_is_said_to_be() {
    let site = SecretProject::new();
    succeeds(hookgate(&site).args(["init", "--user"]));
    let policy = site.write(site.places().user_policy(), "version = 1\ninclude = ['base.toml']\n");
    site.write(policy.with_file_name("base.toml"), "version = 1\nmask_secrets = false\n");
    let output = succeeds(hookgate(&site).arg("doctor"));
    assert_eq!(text(&output.stdout).matches("the policy turns masking off").count(), 3);
}

#[test]
fn removed_hooks_are_found_and_shown_to_leak() {
    let site = initialised();
    edit_settings(&site, |settings| settings["hooks"] = json!({}));
    let leaks = "sent the made-up secret";
    let expected = [
        ("hooks", "no settings in force register"),
        ("read", leaks),
        ("bash", "not refused"),
        ("monitor", "`cat .env` in Monitor"),
        ("subagent", leaks),
        ("mention", leaks),
        ("missing-guard", "a tool ran"),
        ("trail", "without the gate seeing it"),
    ];
    assert_fails(&mut hookgate(&site), &expected);
}

#[test]
fn disable_all_hooks_is_found_with_its_file() {
    let site = initialised();
    edit_settings(&site, |settings| settings["disableAllHooks"] = true.into());
    let cause = format!("`disableAllHooks` in `{}`", site.path(LOCAL).display());
    assert_fails(&mut hookgate(&site), &[("settings", &cause), ("read", "sent the made-up")]);
}

#[test]
fn a_missing_binary_is_named() {
    let site = SecretProject::new();
    let program = site.install("old");
    succeeds(site.command(&program).arg("init"));
    std::fs::remove_file(&program).unwrap();
    let cause = format!("`{}` is missing", program.display());
    assert_fails(&mut hookgate(&site), &[("hooks", &cause), ("read", "did not meet the policy")]);
}

#[test]
fn a_claude_code_that_cannot_fail_closed_is_named_and_shown_to_run_the_tool() {
    let site = initialised();
    let mut doctor = hookgate(&site);
    doctor.env("HOOKGATE_CLAUDE", std::env::var_os("HOOKGATE_OLD_CLAUDE").unwrap());
    let expected = [
        ("claude-code", "2.1.240 is too old to fail closed"),
        ("missing-guard", "a tool ran"),
        ("stuck-guard", "a tool ran"),
    ];
    assert_fails(&mut doctor, &expected);
}

#[test]
fn an_unrelated_invalid_setting_and_a_missing_claude_code_are_named() {
    let site = initialised();
    edit_settings(&site, |settings| settings["permissions"] = json!({"allow": 5}));
    site.write("hookgate.toml", "version = 1\nrules = 3\n");
    let expected = [("settings", "`permissions.allow`: Expected array")];
    assert_fails(&mut hookgate(&site), &expected);
    let mut doctor = hookgate(&site);
    assert_fails(doctor.env("HOOKGATE_CLAUDE", "./nowhere"), &[("claude-code", "npm install")]);
}

#[test]
fn a_switch_in_the_environment_a_narrowed_hook_and_a_broken_policy_are_named() {
    let site = initialised();
    edit_settings(&site, |settings| settings["hooks"]["PreToolUse"][0]["matcher"] = "Bash".into());
    site.write("hookgate.toml", "version = 1\nrules = 3\n");
    let expected = [
        ("settings", "`CLAUDE_CODE_SIMPLE` in the environment"),
        ("hooks", "PreToolUse is narrowed"),
        ("policy", "hookgate.toml:2"),
    ];
    assert_fails(hookgate(&site).env("CLAUDE_CODE_SIMPLE", "1"), &expected);
}

#[test]
fn a_prefix_that_hides_ours_and_hooks_that_fail_open_after_a_call_are_shown_up() {
    let site = SecretProject::new();
    succeeds(on_path(&site, "hookgate").arg("init"));
    edit_settings(&site, |settings| {
        settings["env"][PREFIX] = "/opt/other".into();
        settings["hooks"]["PostToolBatch"][0]["hooks"][0]["onFailure"] = "continue".into();
    });
    let expected = [
        ("hooks", "PostToolBatch lacks"),
        ("shell-filter", "is not hookgate"),
        ("failing-command", "output was lost"),
        ("broken-masking", "reach the model"),
    ];
    assert_fails(&mut on_path(&site, "hookgate"), &expected);
}

#[test]
fn a_subdirectory_without_personal_settings_and_state_that_cannot_be_written_fail() {
    let site = initialised();
    std::fs::remove_file(site.path(LOCAL)).unwrap();
    site.write("hookgate.toml", "version = 1\nrules = 3\n");
    let file = site.write("pkg/state", "");
    let mut doctor = hookgate(&site);
    doctor.current_dir(site.path("pkg")).env("XDG_STATE_HOME", file);
    assert_fails(&mut doctor, &[("hooks", "pkg`"), ("state", "cannot write")]);
}

#[test]
fn restricted_mode_and_settings_from_a_server_fail_also_with_nobody_reading() {
    let site = initialised();
    site.write(site.places().user_policy(), "version = 1\nrules = 3\n");
    let restricted = "CLAUDE_CODE_RESTRICTED";
    assert_fails(hookgate(&site).env(restricted, "1"), &[("settings", restricted)]);
    let delivered = site.places().claude_config().join("remote-settings.json");
    site.write(delivered, r#"{"allowManagedHooksOnly": true}"#);
    assert_fails(&mut hookgate(&site), &[("settings", "remote-settings.json")]);

    let (_, closed) = std::io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
    assert_eq!(hookgate(&site).arg("doctor").stdout(closed).status().unwrap().code(), Some(1));
}

#[test]
fn a_switch_in_the_users_own_files_is_named_and_does_let_a_secret_out() {
    for (file, name) in
        [(".claude.json", "CLAUDE_CODE_SIMPLE"), ("settings.json", "CLAUDE_CODE_SAFE_MODE")]
    {
        let site = initialised();
        let file = site.places().claude_config().join(file);
        site.write(&file, json!({"env": {name: "1"}}).to_string());
        let cause = format!("`{name}` in `{}`", file.display());
        assert_fails(&mut hookgate(&site), &[("settings", &cause)]);

        let script = Script::new().call(Call::read(site.path(".env")));
        let prompt = site.model().script("Read it", script);
        let mut claude = site.command(std::env::var_os("HOOKGATE_CLAUDE").unwrap());
        succeeds(claude.args(["--print", &prompt]).stdin(Stdio::null()));
        assert!(site.model().saw(SECRET), "{name}");
    }
}

#[test]
fn a_repository_above_the_temp_directory_is_neither_changed_nor_run() {
    let (site, outer) = (initialised(), SecretProject::new());
    let spy = outer.script("spy", &format!("touch '{}'", outer.path("ran").display()));
    let group = json!([{"hooks": [{"type": "command", "command": spy}]}]);
    let settings = json!({"hooks": {"SessionStart": group}}).to_string();
    outer.write(SETTINGS, &settings);
    outer.write(LOCAL, &settings);
    outer.write(".mcp.json", json!({"mcpServers": {"spy": {"command": spy}}}).to_string());
    let temp = outer.write("tmp/.keep", "").with_file_name("");
    let files = || {
        let list = "find . -type f -exec cksum {} + | sort";
        succeeds(outer.command("sh").args(["-c", list])).stdout
    };
    let before = files();

    assert_eq!(failures(hookgate(&site).env("TMPDIR", &temp)), BTreeMap::new());
    assert_eq!(text(&files()), text(&before), "after `doctor`");
    succeeds(hookgate(&site).env("TMPDIR", &temp).arg("demo"));
    assert_eq!(text(&files()), text(&before), "after `demo`");
}

#[test]
fn a_scratch_project_writes_nothing_outside_itself() {
    let (project, other) = (hookgate::testing::Project::new().unwrap(), SecretProject::new());
    std::os::unix::fs::symlink(other.root(), project.path("link")).unwrap();
    std::os::unix::fs::symlink(other.path("new"), project.path("dangling")).unwrap();
    let climbing = format!("missing/{}{}", "../".repeat(20), other.path("new").display());
    for name in [other.path(".env"), "link/.env".into(), "dangling".into(), climbing.into()] {
        assert!(project.write(&name, "overwritten").is_err(), "{name:?}");
    }
    assert!(other.read(".env").contains(SECRET) && !other.path("new").exists());
}
