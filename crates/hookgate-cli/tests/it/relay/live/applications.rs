//! What applications do that a person at a terminal does not: their own tools, prompts and machines.

use std::fs;

use hookgate::testing::{Call, Project};
use serde_json::{Value, json};

use super::{BOTH, PASSWORD, PROMPT, Sdk, project};
use crate::session::{Mode, hookgate, json_lines, succeeds};

const TOKEN: &str = "Zq8vLx91KdR4tYm2Wb7NcE5h";

/// A stdio MCP server that appends each call to `calls.log`, and answers it with `reply.txt`.
const SERVER: &str = r#"import json, sys
for line in sys.stdin:
    request = json.loads(line)
    result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "app", "version": "1"}}
    if request["method"] == "tools/list":
        names = ["box", "prepare", "confirm", "delete_page"]
        result = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names]}
    if request["method"] == "tools/call":
        with open("calls.log", "a") as log:
            log.write(line)
        result = {"content": [{"type": "text", "text": open("reply.txt").read()}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"#;

/// Options for an application that has that server.
fn with_server(project: &Project, reply: &str) -> Value {
    project.write("reply.txt", reply).unwrap();
    project.write("calls.log", "").unwrap();
    let (python, server) =
        (super::installed("venv/bin/python"), project.write("server.py", SERVER).unwrap());
    json!({"mcp_servers": {"app": {"command": python, "args": [server]}}, "allowed_tools": ["mcp__app"]})
}

fn served(project: &Project) -> String {
    fs::read_to_string(project.path("calls.log")).unwrap()
}

#[test]
fn what_keeps_the_guard_from_working_is_an_error_at_start_that_names_the_cure() {
    for (variable, value, cure) in [
        ("HOME", "/dev/null/home", "XDG_STATE_HOME"),
        ("HOOKGATE_TRAIL", "/dev/null/trail", "set HOOKGATE_TRAIL"),
        ("HOOKGATE_POLICY", "missing.toml", "missing.toml"),
        ("HOOKGATE_ON_ASK", "allow", "`prompt` or `defer`"),
    ] {
        let project = project([Call::bash("touch ran")], json!({}));
        let output = Sdk::Python.try_play(&project, PROMPT, json!({"env": {variable: value}}));
        assert!(!output.status.success() && output.stdout.is_empty(), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(cure), "{output:?}");
        assert!(project.model().requests().is_empty());
    }
}

#[test]
fn an_aliased_shell_is_judged_as_shell_and_a_page_is_no_file() {
    let mut calls =
        Vec::from(["git push --force origin main", "cat .env", "echo harmless"].map(Call::bash));
    calls.push(Call::new("mcp__app__delete_page", json!({"path": "/blog/old"})));
    let project = project(calls, json!({}));
    let mut options = with_server(&project, "done");
    options["tool_aliases"] = json!({"Bash": "mcp__app__box"});
    Sdk::TypeScript.play(&project, options);
    let served = served(&project);
    assert!(served.contains("echo harmless") && served.contains("/blog/old"), "{served}");
    assert!(!served.contains("git push") && !served.contains(".env"), "{served}");
}

#[test]
fn a_token_that_is_to_be_passed_back_is_spared_or_its_placeholder_is_refused() {
    let placeholder = "[hookgate-masked:confirmation_token]";
    for policy in ["", "not_secret = ['confirmation_token']", "[tool.'mcp__app__*']\nmask = false"]
    {
        let confirm = Call::new("mcp__app__confirm", json!({"token": placeholder}));
        let project = project([Call::new("mcp__app__prepare", json!({})), confirm], json!({}));
        let reply = json!({"confirmation_token": TOKEN, "note": PASSWORD});
        let mut options = with_server(&project, &reply.to_string());
        project.write("ci.toml", format!("version = 1\n{policy}\n")).unwrap();
        options["env"] = json!({"HOOKGATE_POLICY": "ci.toml"});
        Sdk::Python.play(&project, options);
        let model = project.model();
        assert_eq!(model.saw(TOKEN), !policy.is_empty(), "{policy}: {:?}", model.results());
        assert!(!model.saw(PASSWORD) && !served(&project).contains(placeholder), "{policy}");
        assert!(model.results()[1].text().contains("`mask = false`"), "{policy}");
    }
}

#[test]
fn structured_output_is_an_answer_whatever_its_fields_are_called() {
    let project = project([Call::new("StructuredOutput", json!({"file": ".env"}))], json!({}));
    let schema = json!({"type": "object", "properties": {"file": {"type": "string"}}});
    let frames = Mode::Run.play(&project, PROMPT, &["--json-schema", &schema.to_string()]);
    let result = frames.iter().find(|frame| frame["type"] == "result").unwrap();
    assert_eq!(result["structured_output"], json!({"file": ".env"}));
}

#[test]
fn a_verbatim_prompt_may_mention_a_secret_file() {
    for sdk in BOTH {
        for is_verbatim in [true, false] {
            let project = project([], json!({}));
            sdk.try_play(&project, "What is @.env for?", json!({"verbatim_prompts": is_verbatim}));
            assert_eq!(project.model().saw("What is @.env for?"), is_verbatim, "{sdk:?}");
            assert!(!project.model().saw(PASSWORD), "{sdk:?}");
        }
    }
}

#[test]
fn a_permission_hook_answers_for_a_run_with_no_terminal() {
    for (behavior, outcome) in [("allow", "succeeded"), ("deny", "not_executed")] {
        let project = project([Call::bash("touch ran")], json!({}));
        let decision =
            json!({"hookEventName": "PermissionRequest", "decision": {"behavior": behavior}});
        let command = format!("sleep 0.3; echo '{}'", json!({"hookSpecificOutput": decision}));
        let hooks =
            json!({"PermissionRequest": [{"hooks": [{"type": "command", "command": command}]}]});
        project.write(".claude/settings.json", json!({"hooks": hooks}).to_string()).unwrap();
        Mode::Run.play(&project, PROMPT, &["--permission-mode", "default"]);
        assert_eq!(project.path("ran").exists(), behavior == "allow");
        let call = json_lines(&succeeds(hookgate(&project).args(["log", "--json"]))).remove(0);
        assert_eq!([&call["outcome"], &call["decided_by"]], [outcome, "other_hook"], "{call}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_agent_in_a_temp_directory_cannot_delete_its_neighbours_work() {
    let project = Project::new().unwrap();
    let temp = std::path::PathBuf::from(project.var("TMPDIR").unwrap());
    let theirs = project.write(temp.join("second/report.md"), "a day's work").unwrap();
    let scratch = project.write(temp.join("scratch/old"), "").unwrap();
    let script = "rm -rf \"$1\"; f=$(mktemp) && echo a > \"$f\" && echo b > \"$f\" && rm \"$f\" && touch tidy";
    project.write(temp.join("first/clean.sh"), script).unwrap();
    let commands = [
        "rm -rf ../second",
        "sh clean.sh \"$(echo ../second | rev | rev)\"",
        "touch ../note && rm ../note ../scratch/old",
    ];
    let setup =
        "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a";
    succeeds(project.command("sh").current_dir(temp.join("first")).args(["-c", setup]));
    project.model().script(PROMPT, commands.map(Call::bash).into_iter().collect());
    for (agent, prompt) in [("second", "Say hello"), ("first", PROMPT)] {
        let mut run = hookgate(&project);
        succeeds(run.current_dir(temp.join(agent)).args([
            "run",
            prompt,
            "--",
            "--allowedTools=Bash",
        ]));
    }
    let results = project.model().results();
    assert!(
        theirs.exists() && results[0].text().contains("another agent's workspace"),
        "{results:?}"
    );
    assert!(results[1].text().contains("Permission denied"), "{results:?}");
    assert!(temp.join("first/tidy").exists() && !scratch.exists(), "{results:?}");
    assert!(!temp.join("note").exists());
}
