//! `hookgate check`.

use std::fs::File;

use hookgate::testing::Project;
use serde_json::json;

use crate::session::{hookgate, json_lines};

const POLICY: &str = "version = 1

[[rule]]
id = 'no-publish'
run = ['npm publish']
decision = 'ask'
reason = 'Releases go through CI.'
examples.match = ['npm publish']
";

/// The exit code, stdout and stderr, with the project's path as `P`.
fn check(project: &Project, args: &[&str]) -> (i32, String, String) {
    let output = hookgate(project).arg("check").args(args).output().unwrap();
    let text =
        |bytes| String::from_utf8(bytes).unwrap().replace(project.root().to_str().unwrap(), "P");
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn project_with(policy: &str) -> Project {
    let project = Project::new().unwrap();
    project.write("hookgate.toml", policy).unwrap();
    project
}

#[test]
fn a_verdict_comes_with_its_rule_its_line_and_the_effects_and_nothing_runs() {
    let project = project_with(POLICY);
    let expected = "\
ask: hookgate rule `no-publish`: this call would run npm publish. Releases go through CI.

Rules:
  ask by no-publish (P/hookgate.toml:4)

Effects:
  run touch made
  write P/made
  run sh -c 'npm publish'
  run npm publish
";
    assert_eq!(
        check(&project, &["touch made && sh -c 'npm publish'"]),
        (1, expected.into(), String::new())
    );
    assert!(!project.path("made").exists());
    assert_eq!(check(&project, &["npm test"]).0, 0);
}

#[test]
fn a_call_of_any_tool_is_explained_as_json() {
    let project = Project::new().unwrap();
    let args = ["check", "--json", "--tool", "Read", r#"{"file_path": ".env"}"#];
    let answer = json_lines(&hookgate(&project).args(args).output().unwrap()).remove(0);
    assert_eq!(
        (&answer["decision"], &answer["rules"][0]["rule"]),
        (&json!("deny"), &json!("secret-files"))
    );
    assert_eq!(answer["effects"], json!([format!("read {}", project.path(".env").display())]));
    let (code, _, error) = check(&project, &["--tool", "Read", ".env"]);
    assert!(code == 2 && error.contains("must be a JSON object"), "{error}");
}

#[test]
fn a_script_is_read_from_standard_input_as_it_was_saved() {
    let project = Project::new().unwrap();
    let script = project.write("a.sh", "\u{feff}cat .env\r\n\r\necho done\r\n").unwrap();
    let output = hookgate(&project)
        .args(["check", "--json", "-"])
        .stdin(File::open(script).unwrap())
        .output();
    assert_eq!(json_lines(&output.unwrap())[0]["decision"], "deny");
}

#[test]
fn an_example_that_does_not_hold_is_a_finding() {
    let summary = "P/hookgate.toml: 1 rule, 1 of 1 examples hold\n";
    assert_eq!(check(&project_with(POLICY), &[]), (0, summary.into(), String::new()));
    let (code, report, _) =
        check(&project_with(&format!("{POLICY}examples.pass = ['npx npm publish']")), &[]);
    let finding =
        "P/hookgate.toml:9: rule `no-publish`: `npx npm publish` should pass, but matches";
    assert_eq!((code, report.lines().next()), (1, Some(finding)));
}

#[test]
fn an_allow_rule_counts_only_in_a_policy_that_is_named() {
    let project = project_with(&POLICY.replace("'ask'", "'allow'"));
    assert!(check(&project, &[]).1.starts_with("rule `no-publish` is ignored"));
    assert!(check(&project, &["npm publish"]).1.starts_with("no opinion"));
    assert!(check(&project, &["--policy", "hookgate.toml", "npm publish"]).1.starts_with("allow"));
}

#[test]
fn a_broken_policy_is_shown_at_its_line() {
    let (code, report, error) = check(&project_with(&POLICY.replace("reason", "raeson")), &[]);
    assert_eq!((code, report.as_str()), (2, ""));
    assert!(
        error.contains("P/hookgate.toml:7: unknown field `raeson`") && error.contains("^^^^^^"),
        "{error}"
    );
}

#[test]
fn the_text_of_a_command_cannot_steer_the_terminal() {
    let (_, report, _) =
        check(&Project::new().unwrap(), &["echo $'\\e]0;title\\a\\nallow' > /opt/$'\\r'x"]);
    assert!(
        report.contains("title")
            && !report.contains(['\x1b', '\x07', '\r'])
            && !report.contains("\nallow")
    );
}

#[test]
fn a_pattern_that_can_never_match_is_an_error_that_shows_the_spelling() {
    let project = project_with(&POLICY.replace("run = ['npm publish']", "run = ['npm publish:*']"));
    let (code, _, error) = check(&project, &[]);
    assert!(
        code == 2
            && error.contains("P/hookgate.toml:5: ")
            && error.contains("write \"npm publish\""),
        "{error}"
    );
}

#[test]
fn a_reader_that_has_left_does_not_turn_a_refusal_into_success() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let project = Project::new().unwrap();
    let status = hookgate(&project).args(["check", "cat .env"]).stdout(writer).status().unwrap();
    assert_eq!(status.code(), Some(1));
}

#[test]
fn check_and_the_hook_agree_in_a_subdirectory() {
    let project = project_with(&POLICY.replace("run = ['npm publish']", "write = ['gen/**']"));
    project.write(".git/HEAD", "ref: refs/heads/main\n").unwrap();
    let start = project.write("pkg/a", "").unwrap().with_file_name("");
    for (command, decision) in [("touch ../gen/n", json!("ask")), ("touch gen/n", json!(null))] {
        let checked =
            hookgate(&project).current_dir(&start).args(["check", "--json", command]).output();
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": command, "cwd": start,
            "tool_name": "Bash", "tool_input": {"command": command},
        });
        let event = File::open(project.write("event.json", event.to_string()).unwrap()).unwrap();
        let mut hook = hookgate(&project);
        hook.current_dir(&start).env("CLAUDE_PROJECT_DIR", &start).arg("hook").stdin(event);
        let answer = json_lines(&hook.output().unwrap()).pop().unwrap_or_default();
        assert_eq!(json_lines(&checked.unwrap())[0]["decision"], decision);
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], decision);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_policy_in_another_letter_case_is_named() {
    let project = Project::new().unwrap();
    project.write("Hookgate.toml", "version = 1").unwrap();
    let said = crate::session::hookgate(&project).arg("check").output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains("`Hookgate.toml` is not read"));
}
