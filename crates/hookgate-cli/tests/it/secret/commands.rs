//! `hookgate secrets`, `hookgate mask`, and what `init` says about secrets.

use std::fs::File;

use serde_json::{Value, json};

use crate::secret_project::{MASKED, SECRET, SecretProject, text};
use crate::session::{hookgate, succeeds};

#[test]
fn secrets_lists_names_files_grades_and_reasons_and_no_value() {
    let site = SecretProject::new();
    site.write("api/.env.test", "PORT=1234\nTEST_PASSWORD=password123\n");
    let list = |arguments: &[&str]| {
        let mut command = hookgate(&site);
        command.env_remove("ANTHROPIC_API_KEY").env("DEPLOY_TOKEN", "herring-22");
        text(&succeeds(command.args(arguments)).stdout).to_owned()
    };
    let report: Value = serde_json::from_str(&list(&["secrets", "--json"])).unwrap();
    let by_name = "its name says that it is secret";
    let expected = json!([
        {"name": "DB_PASSWORD", "file": ".env", "grade": "secret", "why": by_name},
        {"name": "TEST_PASSWORD", "file": "api/.env.test", "grade": "weak", "why": "a common test value"},
        {"name": "DEPLOY_TOKEN", "file": "environment", "grade": "secret", "why": by_name},
    ]);
    assert_eq!(report, json!({"mask_secrets": true, "secrets": expected}));

    let table = list(&["secrets"]);
    assert!(
        table.contains("TEST_PASSWORD  api/.env.test  weak    a common test value\n"),
        "{table}"
    );
    assert!([SECRET, "password123", "herring", "PORT"].iter().all(|it| !table.contains(it)));

    site.write(".env", "");
    assert!(list(&["secrets"]).contains("a value that the file once had"));
    site.turn_masking_off();
    assert!(list(&["secrets"]).contains("Masking is off"));
}

#[test]
fn init_ends_with_what_is_masked() {
    let site = SecretProject::new();
    let output = succeeds(hookgate(&site).env_remove("ANTHROPIC_API_KEY").arg("init"));
    assert_eq!(
        text(&output.stdout).lines().last(),
        Some("Masking 1 value (.env). `hookgate secrets` shows which, and why.")
    );
}

#[test]
fn mask_replaces_secrets_and_leaves_every_other_byte() {
    let site = SecretProject::new();
    // Asking for it by name outranks the switch, which is about an agent's output.
    site.turn_masking_off();
    let around =
        |middle: &str| [b"\xff\0 harmless-mode\r\n", middle.as_bytes(), b" no end"].concat();
    let log = site.write("app.log", around(SECRET).repeat(100_000));
    let output = succeeds(hookgate(&site).arg("mask").stdin(File::open(log).unwrap()));
    assert!(output.stdout == around(MASKED).repeat(100_000));
}

#[test]
fn mask_prints_nothing_if_it_cannot_know_all_secrets() {
    for (file, content) in [(".env.local", "A=1\n".repeat(2 << 20)), ("hookgate.toml", "[".into())]
    {
        let site = SecretProject::new();
        site.write(file, content);
        let log = File::open(site.write("app.log", "some text")).unwrap();
        let output = hookgate(&site).arg("mask").stdin(log).output().unwrap();
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), ""));
        assert!(text(&output.stderr).contains(file), "{output:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn mask_fails_if_its_output_is_lost() {
    let site = SecretProject::new();
    let log = File::open(site.write("app.log", "some text\n")).unwrap();
    let full = File::options().write(true).open("/dev/full").unwrap();
    let output = hookgate(&site).arg("mask").stdin(log).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(text(&output.stderr).contains("No space left"), "{output:?}");
}
