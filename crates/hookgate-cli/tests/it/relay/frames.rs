//! The relay between this test, as the application, and a shell script as Claude Code.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Stdio};

use hookgate::testing::Project;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::session::{hookgate, succeeds};

const STREAMS: [&str; 4] = ["--output-format", "stream-json", "--input-format", "stream-json"];
const ACCEPT: &str = r#"printf '%s\n' "$@" > arguments; read -r line; printf '%s' "$line" > initialize
echo '{"type":"control_response","response":{"subtype":"success","request_id":"req_1","response":{"hooks_applied":true}}}'"#;

struct Application {
    project: Project,
    relay: Child,
    output: BufReader<ChildStdout>,
}

impl Application {
    /// Starts a relay whose Claude Code runs `script` after `initialize`, and sends that request.
    fn start(project: Project, script: &str, arguments: &[&str], mut initialize: Value) -> Self {
        // A file that this process wrote could be held open by another test's fork, and fail to run.
        let source = project.write("stand-in.txt", format!("#!/bin/sh\n{ACCEPT}\n{script}\n"));
        succeeds(project.command("install").arg(source.unwrap()).arg("stand-in"));
        let mut relay = hookgate(&project);
        relay.env("HOOKGATE_CLAUDE", project.path("stand-in")).args(STREAMS).args(arguments);
        relay.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut relay = relay.spawn().unwrap();
        let output = BufReader::new(relay.stdout.take().unwrap());
        let mut application = Self { project, relay, output };
        initialize["subtype"] = "initialize".into();
        application.request("req_1", initialize);
        application
    }

    fn request(&mut self, id: &str, request: Value) {
        self.send(
            &json!({"type": "control_request", "request_id": id, "request": request}).to_string(),
        );
    }

    fn send(&mut self, line: &str) {
        writeln!(self.relay.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line
    }

    fn frame(&mut self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.project.path(name)).unwrap()
    }
}

fn echoing(arguments: &[&str], initialize: Value) -> Application {
    Application::start(Project::new().unwrap(), "cat; exit 7", arguments, initialize)
}

#[test]
fn unknown_flags_frames_and_keys_pass_untouched_and_so_does_the_exit_code() {
    let matcher = json!({"matcher": "Read", "hookCallbackIds": ["hook_0"], "brandNew": 1});
    let initialize = json!({"newOption": [1], "hooks": {"PreToolUse": [matcher]}});
    let mut application = echoing(&["--brand-new", "a b"], initialize);
    application.frame();
    for line in
        [r#"{ "type":"new", "n":1.10, "cut":"\ud83d" }"#, "no frame", r#"{"type":"keep_alive"}"#]
    {
        application.send(line);
        assert_eq!(application.line().trim_end(), line);
    }
    assert!(application.file("arguments").ends_with("--brand-new\na b\n"));
    let sent: Value = serde_json::from_str(&application.file("initialize")).unwrap();
    assert_eq!(sent["request"]["newOption"], json!([1]));
    assert!(sent["request"]["hooks"]["PreToolUse"].to_string().contains(r#""brandNew":1"#));
    assert_eq!(application.relay.wait().unwrap().code(), Some(7));
}

#[test]
fn unknown_keys_of_an_answer_are_kept_and_a_mistake_is_named() {
    let hooks = json!({"hooks": {"PreToolUse": [{"hookCallbackIds": ["hook_0"]}]}});
    let mut application = echoing(&[], hooks);
    application.frame();
    let sent: Value = serde_json::from_str(&application.file("initialize")).unwrap();
    let id = &sent["request"]["hooks"]["PreToolUse"][0]["hookCallbackIds"][0];
    let mut answer = |given: &Value| {
        let input = json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}});
        application
            .request("r", json!({"subtype": "hook_callback", "callback_id": id, "input": input}));
        let reply = json!({"subtype": "success", "request_id": application.frame()["request_id"], "response": given});
        application.send(&json!({"type": "control_response", "response": reply}).to_string());
        application.frame()["response"]["response"].take()
    };
    let specific = |key: &str, value: Value| json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", key: value}});
    for kept in [json!({"brandNew": 1}), specific("brandNew", json!({"a": null}))] {
        assert_eq!(answer(&kept), kept);
    }
    for (given, named) in [
        (json!({"async": true, "decision": "block"}), "`async`"),
        (json!({"continue_": false}), "write `continue`"),
        (json!({"decision": "deny"}), "`approve` or `block`"),
        (json!({"hookSpecificOutput": {"permissionDecision": "allow"}}), "`hookEventName`"),
        (specific("permisionDecision", "deny".into()), "write `permissionDecision`"),
        (specific("updatedToolOutput", "x".into()), "`updatedToolOutput`"),
    ] {
        let refusal = answer(&given)["hookSpecificOutput"].take();
        assert_eq!(refusal["permissionDecision"], "deny", "{given}");
        assert!(refusal["permissionDecisionReason"].as_str().unwrap().contains(named), "{refusal}");
    }
}

#[test]
fn later_settings_keep_the_shell_prefix_and_the_applications_own() {
    let mut application = echoing(&[], json!({}));
    application.frame();
    let settings = json!({"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/own", "A": "1"}});
    application.request("req_2", json!({"subtype": "apply_flag_settings", "settings": settings}));
    let env = application.frame()["request"]["settings"]["env"].take();
    assert_eq!(env["CLAUDE_CODE_SHELL_PREFIX"], env!("CARGO_BIN_EXE_hookgate"));
    assert_eq!([&env["HOOKGATE_REPLACED_PREFIX"], &env["A"]], ["/bin/own", "1"]);
}

#[test]
fn a_second_initialize_carries_the_settings_of_the_first() {
    let mut application =
        echoing(&["--initialize-fields=settings"], json!({"settings": {"model": "a"}}));
    application.frame();
    let first: Value = serde_json::from_str(&application.file("initialize")).unwrap();
    let first = &first["request"]["settings"];
    assert_eq!(first["env"]["CLAUDE_CODE_SHELL_PREFIX"], env!("CARGO_BIN_EXE_hookgate"));
    let later = json!({"subtype": "apply_flag_settings", "settings": {"model": "b"}});
    application.request("req_2", later);
    application.frame();
    application.request("req_3", json!({"subtype": "initialize"}));
    assert_eq!(&application.frame()["request"]["settings"], first);
}

#[test]
fn the_paths_in_a_settings_file_still_start_at_its_folder() {
    let project = Project::new().unwrap();
    let rules =
        json!({"permissions": {"deny": ["Read(/keys/**)", "Read(//etc/**)", "Bash(rm:*)"]}});
    project.write("config/agent.json", rules.to_string()).unwrap();
    let mut application =
        Application::start(project, "cat", &["--settings", "config/agent.json"], json!({}));
    application.frame();
    let arguments = application.file("arguments");
    let merged = arguments.lines().find_map(|line| line.strip_prefix("--settings=")).unwrap();
    let merged: Value = serde_json::from_str(&application.file(merged)).unwrap();
    let keys = format!("Read(/{})", application.project.path("config/keys/**").display());
    assert_eq!(merged["permissions"]["deny"], json!([keys, "Read(//etc/**)", "Bash(rm:*)"]));
}

#[test]
fn what_cannot_be_guarded_does_not_start_and_the_application_is_told_why() {
    let unknown = json!({"hooks": {"BeforeTool": [{"hookCallbackIds": ["hook_0"]}]}});
    for (arguments, initialize, cause) in [
        (&["--bare"][..], json!({}), "`--bare`"),
        (&["--args-from-env"], json!({}), "`--args-from-env`"),
        (&["--settings", r#"{"env":{"CLAUDE_CODE_SIMPLE":"1"}}"#], json!({}), "CLAUDE_CODE_SIMPLE"),
        (&["--input-format=text"], json!({}), "`--input-format stream-json`"),
        (&[], unknown, "no such event"),
    ] {
        let mut application = echoing(arguments, initialize);
        let reply = application.frame();
        assert!(reply["response"]["error"].as_str().unwrap().contains(cause), "{reply}");
        assert_eq!(application.relay.wait().unwrap().code(), Some(2));
    }
}

#[test]
fn a_signal_reaches_claude_code_and_the_relay_ends_as_that_does() {
    for (script, code, signal) in [
        ("trap 'exit 143' TERM; echo '{}'; while :; do sleep 0.1; done", Some(143), None),
        ("echo '{}'; exec sleep 600", None, Some(Signal::TERM.as_raw())),
    ] {
        let mut application = Application::start(Project::new().unwrap(), script, &[], json!({}));
        let _ready = (application.frame(), application.frame());
        let _open = application.relay.stdin.take();
        kill_process(Pid::from_child(&application.relay), Signal::TERM).unwrap();
        let status = application.relay.wait().unwrap();
        assert_eq!((status.code(), status.signal()), (code, signal));
    }
}
