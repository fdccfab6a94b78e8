//! `hookgate replay`.

use serde_json::{Value, json};

use super::fixture::{TrailFixture, attempt, bash, column};
use crate::session::json_lines;

const POLICY: &str = r#"
version = 1
[override.secret-files]
decision = "off"
[[rule]]
id = "no-touch"
run = ["touch"]
decision = "ask"
[[rule]]
id = "idle"
run = ["terraform"]
decision = "deny"
"#;

fn replay(scene: &TrailFixture, policy: &str) -> (Option<i32>, Value) {
    scene.0.write("tried.toml", policy).unwrap();
    let output = scene.command("replay --policy tried.toml --json").output().unwrap();
    (output.status.code(), json_lines(&output).remove(0))
}

fn listed(report: &Value, list: &str, field: &str) -> Value {
    column(report[list].as_array().unwrap(), field)
}

#[test]
fn changed_verdicts_and_unused_rules_are_listed_and_nothing_is_executed() {
    let scene = TrailFixture::new();
    scene.record([bash("same", "ls"), bash("stricter", "touch a"), bash("looser", "cat .env")]);
    let (code, report) = replay(&scene, POLICY);
    let changed =
        ["tool_use_id", "before", "after", "rule"].map(|it| listed(&report, "changed", it));
    let expected = json!([
        ["stricter", "looser"],
        [null, "deny"],
        ["ask", null],
        ["no-touch", "secret-files"]
    ]);
    assert_eq!((code, json!(changed)), (Some(1), expected));
    assert_eq!((&report["judged"], &report["unused_rules"]), (&json!(3), &json!(["idle"])));
    assert!(!scene.0.path("a").exists());

    let text = scene.outcome("replay --policy tried.toml").1;
    assert!(
        text.contains("no opinion -> ask, by rule no-touch") && text.contains("matched\n  idle"),
        "{text}"
    );
    let (code, report) = replay(&scene, hookgate_core::policy::STARTER);
    assert_eq!((code, &report["changed"]), (Some(0), &json!([])));
}

#[test]
fn a_call_is_left_unjudged_only_if_the_policy_would_look_at_what_was_not_kept() {
    let scene = TrailFixture::new();
    let long = "x".repeat(20_000);
    scene.record([
        bash("masked", "echo 'Authorization: Bearer q7Zr2mK9xW4vB8nL5cT1'"),
        bash("cut", &format!("echo {long}; touch a")),
        attempt("described", "Bash", json!({"command": "ls", "description": long})),
        attempt("written", "Write", json!({"file_path": "a", "content": "TODO"})),
    ]);
    let (_, report) = replay(&scene, POLICY);
    let because = json!(["`command` is masked in the record.", "`command` is cut in the record."]);
    assert_eq!((listed(&report, "unjudged", "because"), &report["judged"]), (because, &json!(2)));

    let on_content =
        "[[rule]]\nid = 'todo'\ntool = ['Write']\ninput.content = ['*TODO*']\ndecision = 'deny'";
    let (_, report) = replay(&scene, &format!("{POLICY}{on_content}"));
    assert_eq!(listed(&report, "unjudged", "tool_use_id"), json!(["masked", "cut", "written"]));
}

#[test]
fn a_condition_is_replayed_if_it_was_recorded_and_named_if_not() {
    let scene = TrailFixture::new();
    scene.0.write(".git/HEAD", "ref: refs/heads/main\n").unwrap();
    for (id, command) in [("push", "make deploy"), ("cloud", "aws s3 ls"), ("watched", "touch a")] {
        let mut event = bash(id, command);
        event["cwd"] = json!(scene.0.root());
        scene.record([event]);
    }
    scene.0.write(".git/HEAD", "ref: refs/heads/other\n").unwrap();
    let policy = "version = 1
        [[rule]]\nid = 'main'\nrun = ['make']\nwhen.branch = ['main']\ndecision = 'ask'
        [[rule]]\nid = 'prod'\nrun = ['aws']\nwhen.env.AWS_PROFILE = ['prod']\ndecision = 'ask'
        [[rule]]\nid = 'trial'\nrun = ['touch']\nmode = 'observe'\ndecision = 'deny'";
    let (_, report) = replay(&scene, policy);
    let ids = ["changed", "unjudged", "observed"].map(|list| listed(&report, list, "tool_use_id"));
    assert_eq!(json!(ids), json!([["push"], ["cloud"], ["watched"]]));
    assert!(listed(&report, "unjudged", "because").to_string().contains("AWS_PROFILE"));
}

#[test]
fn a_rule_with_the_name_of_the_gates_own_is_replayed_like_any_other() {
    let scene = TrailFixture::new();
    let rule = "version = 1\n[[rule]]\nid = 'mask-secrets'\nrun = ['ls']\ndecision = 'deny'";
    scene.0.write("hookgate.toml", rule).unwrap();
    scene.record([bash("listed", "ls")]);
    assert_eq!(listed(&replay(&scene, "version = 1").1, "changed", "before"), json!(["deny"]));
}

#[test]
fn a_policy_that_cannot_be_read_is_a_wrong_call() {
    let (code, text) = TrailFixture::new().outcome("replay --policy missing.toml");
    assert!(code == 2 && text.contains("missing.toml"), "{text}");
}
