//! Starting Claude Code, and leaving nothing behind.

use std::fs;
use std::net::TcpListener;

use hookgate::client::Error;
use hookgate::event::PreToolUseOutput;
use rustix::process::{Pid, Signal, kill_process};

use crate::client::*;

/// A command that notes its process id in the file `name`, and sleeps.
fn sleeper(name: &str) -> String {
    format!("sh -c 'echo $$ > {name}.new; mv {name}.new {name}; exec sleep 600'")
}

async fn pid_in(project: &Project, name: &str) -> u32 {
    until("the command starts", || project.path(name).exists()).await;
    fs::read_to_string(project.path(name)).unwrap().trim().parse().unwrap()
}

fn allowing(project: &Project) -> Builder {
    project.client().hooks(Hooks::new().on("Bash", saying(PreToolUseOutput::allow("fine"))))
}

#[tokio::test]
async fn a_host_that_panics_leaves_no_process_behind() {
    let left = format!("nohup {} > /dev/null 2>&1 &", sleeper("left"));
    let project = project([Call::bash(&left), Call::bash(&sleeper("running"))]);
    let mut client = allowing(&project).spawn().await.unwrap();
    drop(client.query(PROMPT));
    let pids = [client.pid(), pid_in(&project, "left").await, pid_in(&project, "running").await];
    assert_eq!(pids.map(is_alive), [true; 3]);

    let host = tokio::spawn(async move { panic!("a bug, with {client:?} in hand") });
    assert!(host.await.is_err());
    until("all end", || pids.map(is_alive) == [false; 3]).await;
}

#[tokio::test]
async fn a_killed_cli_is_an_error_and_its_command_is_ended() {
    let project = project([Call::bash(&sleeper("running"))]);
    let mut client = allowing(&project).spawn().await.unwrap();
    let claude = Pid::from_raw(client.pid().cast_signed()).unwrap();
    let response = client.query(PROMPT);
    let running = pid_in(&project, "running").await;
    kill_process(claude, Signal::KILL).unwrap();

    let error = response.messages().await.unwrap_err();
    assert!(error.to_string().contains("SIGKILL"), "{error}");
    assert!(matches!(client.control().interrupt().await, Err(Error::Exited { .. })));
    until("the command ends", || !is_alive(running)).await;
}

#[tokio::test]
async fn closing_ends_the_cli_although_the_model_stays_silent() {
    let (project, silent) = (project([]), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}", silent.local_addr().unwrap());
    let mut client = project.client().env("ANTHROPIC_BASE_URL", url).spawn().await.unwrap();
    let mut response = client.query(PROMPT);
    while !response.next().await.unwrap().unwrap().fields().as_json().contains(r#""init""#) {}
    let (pid, control) = (client.pid(), client.control());
    tokio::time::timeout(PATIENCE, client.close()).await.unwrap();
    assert!(!is_alive(pid));
    assert!(matches!(control.interrupt().await, Err(Error::Closed)));
}

async fn start_error(builder: Builder) -> String {
    builder.spawn().await.unwrap_err().to_string()
}

#[tokio::test]
async fn what_keeps_the_cli_from_starting_is_named() {
    let project = project([]);
    let missing = start_error(project.client().claude("./no-such-claude")).await;
    assert!(missing.contains("npm install -g @anthropic-ai/claude-code"), "{missing}");
    let refused = start_error(project.client().args(["--no-such-flag"])).await;
    assert!(refused.contains("unknown option '--no-such-flag'"), "{refused}");
    let nowhere = start_error(project.client().cwd(project.path("gone"))).await;
    assert!(nowhere.contains("working directory"), "{nowhere}");
}

#[tokio::test]
async fn what_would_switch_hooks_off_is_an_error_at_start() {
    let project = project([]);
    assert!(start_error(allowing(&project).args(["--bare"])).await.contains("`--bare`"));
    for value in ["1", "true", "YES"] {
        let error = start_error(allowing(&project).env("CLAUDE_CODE_SIMPLE", value)).await;
        assert!(error.contains("CLAUDE_CODE_SIMPLE"), "{error}");
    }
    let simple = project.write("simple.json", SIMPLE).unwrap();
    let error = start_error(allowing(&project).settings_file(simple)).await;
    assert!(error.contains("CLAUDE_CODE_SIMPLE"), "{error}");
}

const SIMPLE: &str = r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#;

#[tokio::test]
async fn the_users_files_cannot_switch_hooks_off() {
    for (file, settings) in [
        ("settings.json", r#"{"disableAllHooks": true}"#),
        ("settings.json", SIMPLE),
        (".claude.json", SIMPLE),
    ] {
        let project = project([Call::bash("touch a")]);
        project.write(project.places().claude_config().join(file), settings).unwrap();
        let hooks = Hooks::new().on("Bash", saying(PreToolUseOutput::deny("not here")));
        play(trusting(&project, hooks)).await;
        assert!(!project.path("a").exists(), "{file}: {settings}");
        assert!(project.model().saw("not here"), "{file}: {settings}");
    }
}
