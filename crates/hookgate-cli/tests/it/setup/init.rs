//! `hookgate init`, judged by the files that it leaves.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use hookgate_core::policy::STARTER;
use serde_json::{Value, json};

use super::{git, on_path, repository};
use crate::secret_project::{HOOKGATE, LOCAL, PREFIX, SETTINGS, SecretProject, text};
use crate::session::{hookgate, succeeds};

const RELEASED_STARTER: &str = include_str!("released-starter.toml");

const OWN: &str = r#"{
    "permissions": {"allow": ["Bash(make:*)"], "weight": 1.50},
    "hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint é"}]}
        ]
    },
    "env": {
        "CLAUDE_CODE_SHELL_PREFIX": "/opt/audit --quiet",
        "A": "1"
    }
}
"#;

#[track_caller]
fn init(site: &SecretProject, flags: &[&str]) -> String {
    text(&succeeds(hookgate(site).arg("init").args(flags)).stdout).into()
}

/// The words of each hook's command, in either form.
fn commands(settings: &Value, event: &str) -> Vec<Vec<String>> {
    let groups = settings["hooks"][event].as_array().unwrap();
    let hooks = groups.iter().flat_map(|group| group["hooks"].as_array().unwrap());
    let words = |hook: &Value| match (hook["command"].as_str().unwrap(), hook["args"][0].as_str()) {
        (line, None) => shlex::split(line).unwrap(),
        (program, Some(argument)) => vec![program.into(), argument.into()],
    };
    hooks.map(words).collect()
}

#[test]
fn a_new_project_gets_the_starter_policy_blocking_hooks_and_the_filter() {
    let site = SecretProject::new();
    fs::create_dir(site.path("src")).unwrap();
    let output = site.command(HOOKGATE).current_dir(site.path("src")).arg("init").output().unwrap();
    assert!(text(&output.stdout).contains("hookgate doctor"), "{output:?}");

    let settings = site.json(SETTINGS);
    assert_eq!(site.read("hookgate.toml"), STARTER);
    assert_eq!(commands(&settings, "PreToolUse"), [["hookgate", "hook"]]);
    assert_eq!(settings["hooks"]["PreToolUse"][0]["hooks"][0]["onFailure"], "block");
    assert_eq!(settings["hooks"]["PostToolBatch"][0]["hooks"][0]["onFailure"], "block");
    assert_eq!(settings["hooks"]["Stop"][0]["hooks"][0].get("onFailure"), None);
    assert_eq!(settings["env"], json!({PREFIX: "hookgate"}));
    assert_eq!(site.json(LOCAL)["hooks"], settings["hooks"]);
    assert_eq!(site.json(LOCAL)["env"], json!({PREFIX: HOOKGATE}));
    assert!(site.places().is_trusted());

    init(&site, &["--remove"]);
    assert!(!site.path(".claude").exists() && !site.path("hookgate.toml").exists());
    assert!(!site.places().is_trusted());
}

#[test]
fn settings_as_people_save_them_are_kept_and_given_back_byte_for_byte() {
    let tabs = OWN.replace("    ", "\t");
    let saved = [OWN, &OWN.replace('\n', "\r\n"), &format!("\u{feff}{OWN}"), OWN.trim(), &tabs];
    for own in saved {
        let site = SecretProject::new();
        site.write(SETTINGS, own);
        init(&site, &[]);
        let (once, settings) = (site.read(SETTINGS), site.json(SETTINGS));
        assert_eq!(commands(&settings, "PreToolUse"), [["./lint", "é"], ["hookgate", "hook"]]);
        assert_eq!(settings["env"]["HOOKGATE_REPLACED_PREFIX"], "/opt/audit --quiet");
        assert!(once.contains(r#"{"allow": ["Bash(make:*)"], "weight": 1.50}"#));

        assert!(init(&site, &[]).contains("unchanged"));
        assert_eq!(site.read(SETTINGS), once);
        init(&site, &["--remove"]);
        assert_eq!(site.read(SETTINGS), own);
    }
}

#[test]
fn a_file_that_cannot_be_understood_is_named_and_nothing_changes() {
    let cases = [
        (SETTINGS, "{\n  \"a\": 1,\n}", "line 3"),
        (SETTINGS, "[]", "not a JSON object"),
        (SETTINGS, r#"{"hooks": []}"#, "`hooks` is not an object"),
        (SETTINGS, r#"{"hooks": {"PreToolUse": {}}}"#, "`hooks.PreToolUse` is not a list"),
        (SETTINGS, r#"{"env": 1}"#, "`env` is not an object"),
        (SETTINGS, r#"{"env": {}, "env": {}}"#, "`env` twice"),
        (SETTINGS, r#"{"hooks": {"Stop": [], "Stop": []}}"#, "`hooks.Stop` twice"),
        (LOCAL, "{", "not valid JSON"),
        ("hookgate.toml", "version = 1\nrules = 3\n", "rules"),
    ];
    for (file, content, cause) in cases {
        let site = SecretProject::new();
        site.write(file, content);
        let output = site.hookgate(&["init"]);
        let message = text(&output.stderr);
        assert!(message.contains(file) && message.contains(cause), "{message}");
        assert_eq!((output.status.code(), &*site.read(file)), (Some(2), content));
        let written = [SETTINGS, LOCAL, "hookgate.toml"].map(|name| site.path(name).exists());
        assert_eq!(written.iter().filter(|&&exists| exists).count(), 1);
    }
}

#[test]
fn an_edited_policy_outlives_init_and_its_removal() {
    let (site, policy) = (SecretProject::new(), format!("{STARTER}# ours\n"));
    site.write("hookgate.toml", &policy);
    init(&site, &[]);
    init(&site, &["--remove"]);
    assert_eq!(site.read("hookgate.toml"), policy);
}

#[test]
fn the_releases_starter_is_replaced_if_it_was_never_edited() {
    let site = SecretProject::new();
    site.write("hookgate.toml", RELEASED_STARTER.replace('\n', "\r\n"));
    init(&site, &[]);
    assert_eq!(site.read("hookgate.toml"), STARTER);
    let edited = RELEASED_STARTER.replace("\"ask\"\n", "\"deny\"\n");
    site.write("hookgate.toml", &edited);
    init(&site, &[]);
    assert_eq!(site.read("hookgate.toml"), edited);
}

#[test]
fn a_reader_that_has_gone_changes_no_exit_code() {
    let site = SecretProject::new();
    let code = || {
        let (_, closed) = std::io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
        hookgate(&site).arg("init").stdout(closed).output().unwrap().status.code()
    };
    assert_eq!((code(), site.path(SETTINGS).exists()), (Some(0), true));
    site.write(SETTINGS, "{");
    assert_eq!(code(), Some(2));
}

#[test]
fn removing_what_was_never_added_changes_nothing() {
    let site = SecretProject::new();
    init(&site, &["--remove"]);
    assert!(!site.path(".claude").exists());
    site.write(SETTINGS, OWN);
    init(&site, &["--remove"]);
    assert_eq!(site.read(SETTINGS), OWN);
}

#[test]
fn linked_settings_stay_linked_and_private() {
    let site = SecretProject::new();
    let target = site.write("dotfiles/claude.json", OWN);
    fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
    fs::create_dir(site.path(".claude")).unwrap();
    symlink("../dotfiles/claude.json", site.path(SETTINGS)).unwrap();
    init(&site, &[]);
    assert!(site.path(SETTINGS).is_symlink());
    assert_eq!(site.json(&target)["env"][PREFIX], "hookgate");
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_moved_program_replaces_its_old_entries_whatever_its_path_holds() {
    let site = SecretProject::new();
    init(&site, &[]);
    let moved = site.install("it's $my tools");
    succeeds(site.command(&moved).arg("init"));
    assert_eq!(commands(&site.json(LOCAL), "PreToolUse").len(), 1);
    assert_eq!(site.json(LOCAL)["env"], json!({PREFIX: moved}));
}

#[test]
fn the_releases_entries_and_those_in_exec_form_are_replaced_and_other_hooks_stay() {
    let site = SecretProject::new();
    let own = json!({"type": "command", "command": "./lint"});
    let shell = json!({"type": "command", "command": "'/old place/hookgate' hook"});
    let exec = json!({"type": "command", "command": "/old/hookgate", "args": ["hook"]});
    let old = json!({
        "hooks": {"PreToolUse": [{"hooks": [shell, own]}], "Stop": [{"hooks": [exec]}]},
        "env": {PREFIX: "/old/hookgate", "HOOKGATE_INHERITED_PREFIX": "/home/ada/audit"},
    });
    site.write(SETTINGS, format!("{old:#}"));
    succeeds(on_path(&site, "hookgate").arg("init"));

    let settings = site.json(SETTINGS);
    assert_eq!(commands(&settings, "PreToolUse"), [vec!["./lint"], vec!["hookgate", "hook"]]);
    assert_eq!(settings["hooks"]["Stop"][0]["hooks"][0]["args"], json!(["hook"]));
    assert!(!site.read(SETTINGS).contains("/old") && !site.read(SETTINGS).contains("/home"));
    assert_eq!(site.json(LOCAL)["env"]["HOOKGATE_INHERITED_PREFIX"], "/home/ada/audit");
    init(&site, &["--remove"]);
    assert_eq!(site.json(SETTINGS), json!({"hooks": {"PreToolUse": [{"hooks": [own]}]}}));
}

#[test]
fn personal_settings_stay_out_of_git_also_from_a_worktree() {
    let site = repository();
    let excludes = site.read(".git/info/exclude");
    git(&site, "worktree add ../other");
    let run = |flags| succeeds(hookgate(&site).current_dir(site.path("../other")).args(flags));
    run(&["init"][..]);
    assert!(site.path(LOCAL).exists() && site.path("../other").join(SETTINGS).exists());
    assert_eq!(git(&site, "status --porcelain"), "");
    run(&["init", "--remove"]);
    assert_eq!(site.read(".git/info/exclude"), excludes);
}

#[test]
fn a_path_of_this_machine_is_not_written_into_personal_settings_that_git_tracks() {
    let site = repository();
    site.write(LOCAL, "{}");
    git(&site, "add --force .claude");
    let output = site.hookgate(&["init"]);
    assert!(text(&output.stderr).contains("git rm --cached"), "{output:?}");
    assert_eq!((output.status.code(), &*site.read(LOCAL)), (Some(2), "{}"));
    succeeds(on_path(&site, "hookgate").arg("init"));
    assert_eq!(site.json(LOCAL)["env"][PREFIX], "hookgate");
}

#[test]
fn user_guards_every_project_and_touches_none() {
    let site = SecretProject::new();
    init(&site, &["--user"]);
    let policy = site.home().join(".config/hookgate/hookgate.toml");
    let settings = site.home().join(SETTINGS);
    assert_eq!(site.read(&policy), STARTER);
    assert_eq!(commands(&site.json(&settings), "PreToolUse"), [[HOOKGATE, "hook"]]);
    assert!(!site.path(".claude").exists() && !site.path("hookgate.toml").exists());
    init(&site, &["--user", "--remove"]);
    assert!(!policy.exists() && !settings.exists());
}

#[test]
fn a_prefix_in_other_settings_is_neither_hidden_nor_left_to_hide_ours() {
    let site = SecretProject::new();
    site.write(site.home().join(SETTINGS), json!({"env": {PREFIX: "/opt/user"}}).to_string());
    site.write(LOCAL, OWN);
    init(&site, &[]);
    assert_eq!(site.json(LOCAL)["env"]["HOOKGATE_INHERITED_PREFIX"], "/opt/user");
    assert!(!site.read(SETTINGS).contains("/opt"));
    assert_eq!(site.json(LOCAL)["env"][PREFIX], HOOKGATE);
    init(&site, &["--remove"]);
    assert!(!site.path(SETTINGS).exists());
    assert_eq!(site.read(LOCAL), OWN);
}

#[test]
fn git_clean_after_init_is_judged_by_the_users_files_alone() {
    let site = repository();
    succeeds(on_path(&site, "hookgate").arg("init"));
    let verdict = |command| {
        text(&site.hookgate(&["check", command]).stdout).lines().next().unwrap().to_owned()
    };
    let with_secrets = verdict("git clean -fdx");
    assert!(with_secrets.starts_with("ask") && with_secrets.contains("1 file"), "{with_secrets}");
    assert!(verdict("git clean -fdx -e .env").starts_with("no opinion"));

    let mut settings = site.json(LOCAL);
    settings["permissions"] = json!({"allow": ["Bash(make)"]});
    site.write(LOCAL, settings.to_string());
    assert!(verdict("git clean -fdx -e .env").starts_with("ask"));
    site.write("hookgate.toml", "version = 1\ncannot_tell = 'deny'\n");
    assert!(verdict("git clean -fd").starts_with("deny"));
}
