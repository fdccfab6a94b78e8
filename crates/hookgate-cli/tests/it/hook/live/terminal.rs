//! Interactive Claude Code, at a terminal.

use std::fs::File;
use std::io::Read;
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::{env, thread};

use hookgate::testing::{Call, Script};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::json;

use crate::secret_project::{SECRET, SecretProject};
use crate::session::{hookgate, succeeds, until};

/// Starts Claude Code on `command`, after `init`. Gives what its screen has shown so far.
fn start(
    project: &SecretProject,
    command: &str,
    arguments: &[&str],
) -> (Child, impl Fn() -> String + use<>) {
    succeeds(hookgate(project).arg("init"));
    let known = json!({
        "hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["scripted"]},
        "projects": {project.root().to_str().unwrap(): {"hasTrustDialogAccepted": true}},
    });
    project.write(project.places().claude_config().join(".claude.json"), known.to_string());
    let prompt = project.model().script("Work", Script::new().call(Call::bash(command)));

    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
    let terminal = || File::options().read(true).write(true).open(&name).unwrap();
    let mut claude = project.command(env::var_os("HOOKGATE_CLAUDE").unwrap());
    claude.args([&prompt, "--allowedTools=Bash", "--permission-mode=default"]).env("TERM", "xterm");
    let bin = std::path::Path::new(env!("CARGO_BIN_EXE_hookgate")).parent().unwrap().display();
    claude.args(arguments).env("PATH", format!("{bin}:{}", env::var("PATH").unwrap()));
    let claude = claude.stdin(terminal()).stdout(terminal()).stderr(terminal()).spawn().unwrap();
    let screen = Arc::new(Mutex::new(Vec::new()));
    let (mut master, shown, mut chunk) = (File::from(master), Arc::clone(&screen), [0; 4096]);
    thread::spawn(move || {
        while let Ok(length @ 1..) = master.read(&mut chunk) {
            shown.lock().unwrap().extend_from_slice(&chunk[..length]);
        }
    });

    (claude, move || String::from_utf8_lossy(&screen.lock().unwrap()).into_owned())
}

#[test]
fn a_deferred_call_is_put_to_the_user_although_bash_is_approved() {
    let project = SecretProject::new();
    let policy = "version = 1\n[[rule]]\nid = 'later'\nrun = ['touch']\ndecision = 'defer'\n";
    project.write("hookgate.toml", policy);
    let (mut claude, screen) = start(&project, "touch ran", &[]);
    let is_asking = || screen().contains("proceed?");
    until("the call is asked about, or runs", || is_asking() || project.path("ran").exists());
    claude.kill().and_then(|()| claude.wait()).unwrap();
    assert!(!project.path("ran").exists());
}

#[test]
fn a_conversation_that_holds_a_secret_is_closed_before_a_side_question_can_send_it() {
    let project = SecretProject::new();
    project.script("dump", "cat .env; exit 1");
    // With no prefix nothing masks a failing command, as nothing does a remote server's error.
    let no_prefix = ["--settings", r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": ""}}"#];
    let (claude, screen) = start(&project, "./dump", &no_prefix);
    let claude = Mutex::new(claude);
    until("Claude Code ends", || claude.lock().unwrap().try_wait().unwrap().is_some());
    until("it has said how to go on", || screen().contains("--fork-session"));
    assert!(!project.model().saw(SECRET));
    assert!(!project.is_kept_in(&project.places().claude_config().join("projects")));
}
