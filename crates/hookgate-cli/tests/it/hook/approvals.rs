//! What a person's approval lets through, event by event.

use std::process::Output;

use hookgate::testing::Project;
use serde_json::{Value, json};

use super::given;
use super::pinning::denying;
use crate::session::{hookgate, json_lines, succeeds};

const DEFERS: &str = "[[rule]]\nid = 'later'\nrun = ['ninja']\ndecision = 'defer'\n";

fn project() -> Project {
    let project = Project::new().unwrap();
    project.write("hookgate.toml", denying("make") + DEFERS).unwrap();
    project
}

fn bash(id: &str, command: &str) -> Value {
    let input = json!({"command": command, "description": format!("The try {id}")});
    json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash",
        "tool_use_id": id, "tool_input": input,
    })
}

fn with(mut event: Value, key: &str, value: &str) -> Value {
    event[key] = value.into();
    event
}

/// The decision under `claude -p`, or `-` for none.
fn decision(project: &Project, event: Value) -> String {
    let mut hook = given(project, event.to_string());
    let answer = &json_lines(&succeeds(hook.env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")))[0];
    answer["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("-").into()
}

fn command(project: &Project, arguments: &[&str]) -> Output {
    hookgate(project).args(arguments).env("USER", "dev").output().unwrap()
}

fn pending(project: &Project) -> Vec<Value> {
    json_lines(&command(project, &["pending", "--json"]))
}

#[test]
fn a_lifted_refusal_lets_the_same_call_run_once_and_nothing_else() {
    let project = project();
    assert_eq!(decision(&project, bash("first", "make deploy")), "deny");
    assert!(command(&project, &["approve", "fir"]).status.success());
    assert_eq!(decision(&project, bash("other", "make deploy-all")), "deny");
    assert_eq!(decision(&project, with(bash("moved", "make deploy"), "cwd", "/opt")), "deny");
    assert_eq!(decision(&project, with(bash("next", "make deploy"), "session_id", "t")), "deny");
    assert_eq!(decision(&project, bash("second", "make deploy")), "allow");
    assert_eq!(decision(&project, bash("third", "make deploy")), "deny");

    assert!(command(&project, &["approve", "third", "--session"]).status.success());
    for id in ["fourth", "fifth"] {
        assert_eq!(decision(&project, bash(id, "make deploy")), "allow");
    }
}

#[test]
fn a_parked_call_is_listed_decided_once_and_not_run_again_after_a_crash() {
    let project = project();
    project.write(".env", "TOKEN=quince-heron-4410\n").unwrap();
    let call = || bash("one", "ninja quince-heron-4410");
    assert_eq!(decision(&project, call()), "defer");
    let [parked] = &pending(&project)[..] else { panic!("not one call") };
    assert_eq!([&parked["session_id"], &parked["tool_use_id"]], ["s", "one"]);
    assert_eq!(parked["input"]["command"], "ninja [hookgate-masked:TOKEN]");

    let approvals = [(); 2].map(|()| hookgate(&project).args(["approve", "one"]).spawn().unwrap());
    let mut codes = approvals.map(|mut approval| approval.wait().unwrap().code());
    codes.sort();
    assert_eq!((codes, pending(&project)), ([Some(0), Some(2)], Vec::new()));
    assert_eq!(decision(&project, call()), "allow");
    assert_eq!(decision(&project, call()), "defer");

    assert!(command(&project, &["reject", "one"]).status.success());
    assert_eq!(decision(&project, call()), "deny");
}

#[test]
fn an_approval_of_a_parked_call_does_not_lift_a_denial_that_came_later() {
    let project = project();
    assert_eq!(decision(&project, bash("one", "ninja")), "defer");
    assert!(command(&project, &["approve", "one"]).status.success());
    project.write("hookgate.toml", denying("ninja")).unwrap();
    assert_eq!(decision(&project, bash("one", "ninja")), "deny");
}

#[test]
fn a_call_that_cannot_be_parked_is_refused() {
    let project = project();
    assert_eq!(decision(&project, with(bash("inner", "ninja"), "agent_id", "a")), "deny");
    assert_eq!(decision(&project, bash("one", "ninja")), "defer");
    assert_eq!(decision(&project, bash("two", "ninja test")), "deny");
    assert_eq!(pending(&project).len(), 1);
}

#[test]
fn a_script_of_the_agents_cannot_approve_even_with_a_clean_environment() {
    let project = project();
    assert_eq!(decision(&project, bash("one", "make deploy")), "deny");
    let clean = format!("env -i HOME=\"$HOME\" '{}' approve one", env!("CARGO_BIN_EXE_hookgate"));
    project.write("try.sh", clean).unwrap();
    assert_eq!(decision(&project, bash("two", "echo hi")), "-");
    let mut prefix = hookgate(&project);
    prefix.arg("eval 'sh < try.sh' && pwd -P >| /dev/null").env("CLAUDE_CODE_SESSION_ID", "s");
    let output = prefix.output().unwrap();
    assert!(!output.status.success(), "{output:?}");
    assert_eq!(decision(&project, bash("three", "make deploy")), "deny");
}

#[test]
fn a_write_that_was_approved_opens_its_directory_for_writing_in_that_session() {
    let project = Project::new().unwrap();
    let write = |name: &str, path: &str| {
        json!({
            "hook_event_name": name, "session_id": "s", "tool_name": "Write", "tool_use_id": path,
            "tool_input": {"file_path": path, "content": ""},
        })
    };
    let before = |path| decision(&project, write("PreToolUse", path));
    assert_eq!([before("/opt/notes/a"), before("/opt/notes/b")], ["ask", "ask"]);
    decision(&project, write("PostToolUse", "/opt/notes/b"));
    assert_eq!([before("/opt/notes/c"), before("/opt/notes/old/d")], ["-", "-"]);
    assert_eq!(before("/opt/other/a"), "ask");
    assert_ne!(decision(&project, bash("t", "rm /opt/notes/a")), "-");
    let elsewhere = with(write("PreToolUse", "/opt/notes/c"), "session_id", "t");
    assert_eq!(decision(&project, elsewhere), "ask");
}

#[test]
fn an_ask_says_when_a_yes_may_free_the_home_for_a_script() {
    let project = project();
    let says_so = |command| {
        let answer = succeeds(&mut given(&project, bash("a", command).to_string()));
        String::from_utf8_lossy(&answer.stdout).contains("anywhere in the home directory")
    };
    let commands = ["mkdir ~/a; npm test", "mkdir ~/a/b; npm test", "mkdir ~/a"];
    project.write("hookgate.toml", denying("mkdir").replace("deny", "ask")).unwrap();
    assert_eq!(commands.map(says_so), [true, false, false]);
}
