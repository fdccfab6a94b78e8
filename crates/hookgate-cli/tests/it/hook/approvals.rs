//! What a person's approval lets through, event by event.

use std::fs;
use std::process::Output;

use hookgate::testing::Project;
use jiff::{SignedDuration, Timestamp};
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

pub(super) fn bash(id: &str, command: &str) -> Value {
    let input = json!({"command": command, "description": format!("The try {id}")});
    json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash",
        "tool_use_id": id, "tool_input": input,
    })
}

pub(super) fn with(mut event: Value, key: &str, value: &str) -> Value {
    event[key] = value.into();
    event
}

/// The decision under `claude -p`, or `-` for none.
pub(super) fn decision(project: &Project, event: Value) -> String {
    let mut hook = given(project, event.to_string());
    let answer = &json_lines(&succeeds(hook.env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")))[0];
    answer["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("-").into()
}

pub(super) fn command(project: &Project, arguments: &[&str]) -> Output {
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
    // A second resumed run must not park the call again, or it could be approved again.
    assert_eq!(decision(&project, call()), "deny");
    assert_eq!(pending(&project), Vec::<Value>::new());
    assert!(!command(&project, &["approve", "one"]).status.success());

    assert_eq!(decision(&project, bash("two", "ninja")), "defer");
    assert!(command(&project, &["reject", "two"]).status.success());
    assert_eq!(decision(&project, bash("two", "ninja")), "deny");
}

#[test]
fn a_parked_call_that_is_approved_for_its_session_still_starts_only_once() {
    let project = project();
    assert_eq!(decision(&project, bash("one", "ninja")), "defer");
    assert!(command(&project, &["approve", "one", "--session"]).status.success());
    let tries = ["one", "two", "one"].map(|id| decision(&project, bash(id, "ninja")));
    assert_eq!(tries, ["allow", "allow", "deny"]);
}

#[test]
fn an_approval_can_be_withdrawn_until_it_is_used_up() {
    let project = project();
    for (id, extent) in [("once", &[][..]), ("always", &["--session"])] {
        assert_eq!(decision(&project, bash(id, "make deploy")), "deny");
        assert!(command(&project, &[&["approve", id], extent].concat()).status.success());
        if id == "always" {
            assert_eq!(decision(&project, bash("used", "make deploy")), "allow");
        }
        assert!(command(&project, &["reject", id]).status.success());
        assert_eq!(decision(&project, bash("later", "make deploy")), "deny");
    }
    assert!(command(&project, &["approve", "later"]).status.success());
    assert_eq!(decision(&project, bash("last", "make deploy")), "allow");
    assert!(!command(&project, &["reject", "later"]).status.success());
}

#[test]
fn an_unused_approval_expires_after_a_week_and_its_call_waits_again() {
    for (days, expected) in [(6, "allow"), (8, "defer")] {
        let project = project();
        assert_eq!(decision(&project, bash("one", "ninja")), "defer");
        assert!(command(&project, &["approve", "one"]).status.success());
        let mut sessions = fs::read_dir(project.places().state().join("sessions")).unwrap();
        let file = sessions.next().unwrap().unwrap().path().join("approvals.json");
        let mut ledger: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        let then = Timestamp::now() - SignedDuration::from_hours(days * 24);
        ledger["data"]["cases"][0]["ruling"]["time"] = then.to_string().into();
        fs::write(file, ledger.to_string()).unwrap();

        assert_eq!(pending(&project).len(), usize::from(expected == "defer"));
        assert_eq!(decision(&project, bash("one", "ninja")), expected);
    }
}

#[test]
fn an_approval_outlasts_a_rewording_but_not_another_file_at_stake() {
    let project = project();
    let policy = |reason: &str| {
        let rule = "id = 'logs'\ndelete = ['*.log']\ndecision = 'deny'";
        let text = format!("version = 1\n[[rule]]\n{rule}\nreason = '{reason}'");
        project.write("hookgate.toml", text).unwrap();
    };
    policy("We need them.");
    project.write("a.log", "").unwrap();
    assert_eq!(decision(&project, bash("one", "rm *.log")), "deny");
    assert!(command(&project, &["approve", "one"]).status.success());
    policy("The auditors want them.");
    let second = project.write("b.log", "").unwrap();
    assert_eq!(decision(&project, bash("two", "rm *.log")), "deny");
    fs::remove_file(second).unwrap();
    assert_eq!(decision(&project, bash("three", "rm *.log")), "allow");
}

#[test]
fn pending_lists_the_latest_refusals_that_an_approval_would_lift() {
    let project = project();
    project.write(".env", "TOKEN=quince-heron-4410\n").unwrap();
    for number in 0..12 {
        let call = bash(&format!("call-{number}."), &format!("make {number} quince-heron-4410"));
        assert_eq!(decision(&project, call), "deny");
    }
    let asked = bash("answered", "git push --force");
    assert_eq!(decision(&project, asked.clone()), "ask");
    decision(&project, with(asked, "hook_event_name", "PostToolUseFailure"));

    let listed = String::from_utf8(command(&project, &["pending"]).stdout).unwrap();
    assert!(listed.contains("call-2.") && listed.contains("make 11 [hookgate-masked"), "{listed}");
    assert!(!["call-1.", "answered", "quince"].iter().any(|it| listed.contains(it)), "{listed}");
    assert_eq!(pending(&project), Vec::<Value>::new());
    assert_eq!(json_lines(&command(&project, &["pending", "--json", "--refused"])).len(), 10);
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

#[test]
fn who_decided_and_why_is_recorded_as_stated_beside_the_user() {
    let project = project();
    assert_eq!(decision(&project, bash("first", "ninja")), "defer");
    let elsewhere = |arguments: &[&str]| {
        let mut command = hookgate(&project);
        let directory = project.places().home().join("elsewhere");
        fs::create_dir_all(&directory).unwrap();
        command.current_dir(directory).env_remove("CLAUDE_PROJECT_DIR").env("USER", "dev");
        json_lines(&succeeds(command.args(arguments)))
    };
    assert_eq!(elsewhere(&["pending", "--json"]).len(), 0);
    assert_eq!(elsewhere(&["pending", "--json", "--all"]).len(), 1);
    let stated = ["reject", "first", "--by", "Ada L.", "--reason", "Not on\r\na Friday"];
    assert!(command(&project, &stated).status.success());
    assert_eq!(decision(&project, bash("first", "ninja")), "deny");
    let call = &json_lines(&command(&project, &["log", "--json"]))[0];
    let approval = &call["approval"];
    assert_eq!([&approval["stated_by"], &approval["reason"]], ["Ada L.", "Not on a Friday"]);
    assert_eq!(approval["by"], "dev");
    assert!(call["reason"].as_str().unwrap().contains("Not on a Friday"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_webhook_recipe_in_the_docs_decides_a_waiting_call() {
    let page =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/run.md")).unwrap();
    let (_, section) = page.split_once("### Approval by webhook").unwrap();
    let recipe = section.split("```").nth(1).unwrap().strip_prefix("sh").unwrap();
    let webhook = axum::routing::post(async |call: String| {
        let decision = if call.contains("ninja install") { "approve" } else { "no" };
        json!({"decision": decision, "by": "Ada $(false)", "reason": "--planned"}).to_string()
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().route("/", webhook)).into_future());

    let ours = std::path::Path::new(env!("CARGO_BIN_EXE_hookgate")).parent().unwrap();
    let path = format!("{}:{}", ours.display(), std::env::var("PATH").unwrap());
    for (line, expected) in [("ninja install", "allow"), ("ninja wipe", "deny")] {
        let project = project();
        assert_eq!(decision(&project, bash("first", line)), "defer");
        succeeds(
            project.command("sh").args(["-c", recipe]).env("PATH", &path).env("WEBHOOK", &url),
        );
        assert_eq!(decision(&project, bash("first", line)), expected);
        let approval = &json_lines(&command(&project, &["log", "--json"]))[0]["approval"];
        assert_eq!([&approval["stated_by"], &approval["reason"]], ["Ada $(false)", "--planned"]);
    }
}

#[test]
fn a_refusal_only_appends_and_the_last_hundred_can_be_approved() {
    let project = project();
    assert_eq!(decision(&project, bash("call-0.", "make 0")), "deny");
    let mut sessions = fs::read_dir(project.places().state().join("sessions")).unwrap();
    let session = sessions.next().unwrap().unwrap().path();
    let first = fs::read(session.join("refusals.jsonl")).unwrap();
    for number in 1..=100 {
        let call = bash(&format!("call-{number}."), &format!("make {number}"));
        assert_eq!(decision(&project, call), "deny");
    }
    assert!(fs::read(session.join("refusals.jsonl")).unwrap().starts_with(&first));
    assert!(!session.join("approvals.json").exists());

    assert!(!command(&project, &["approve", "call-0."]).status.success());
    assert!(command(&project, &["approve", "call-1."]).status.success());
    assert!(!command(&project, &["approve", "call-1."]).status.success());
    assert_eq!(decision(&project, bash("again", "make 1")), "allow");
}

#[test]
fn a_refusal_is_no_longer_listed_once_a_later_try_has_run() {
    let project = project();
    let refused = || json_lines(&command(&project, &["pending", "--json", "--refused"])).len();
    assert_eq!(decision(&project, bash("one", "make deploy")), "deny");
    assert_eq!(refused(), 1);
    project.write("hookgate.toml", denying("make").replace("deny", "ask")).unwrap();
    let asked = bash("two", "make deploy");
    assert_eq!(decision(&project, asked.clone()), "ask");
    decision(&project, with(asked, "hook_event_name", "PostToolUseFailure"));
    assert_eq!(refused(), 0);
}
