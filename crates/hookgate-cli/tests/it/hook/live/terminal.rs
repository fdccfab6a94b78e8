//! Interactive Claude Code, at a terminal.

use std::fs::File;
use std::io::Read;
use std::sync::{Arc, Mutex};
use std::{env, thread};

use hookgate::testing::{Call, Script};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::json;

use crate::secret_project::SecretProject;
use crate::session::{hookgate, succeeds, until};

#[test]
fn a_deferred_call_is_put_to_the_user_although_bash_is_approved() {
    let project = SecretProject::new();
    let policy = "version = 1\n[[rule]]\nid = 'later'\nrun = ['touch']\ndecision = 'defer'\n";
    project.write("hookgate.toml", policy);
    succeeds(hookgate(&project).arg("init"));
    let known = json!({
        "hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["scripted"]},
        "projects": {project.root().to_str().unwrap(): {"hasTrustDialogAccepted": true}},
    });
    project.write(project.places().claude_config().join(".claude.json"), known.to_string());
    let prompt = project.model().script("Deploy", Script::new().call(Call::bash("touch ran")));

    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
    let terminal = || File::options().read(true).write(true).open(&name).unwrap();
    let mut claude = project.command(env::var_os("HOOKGATE_CLAUDE").unwrap());
    claude.args([&prompt, "--allowedTools=Bash", "--permission-mode=default"]).env("TERM", "xterm");
    let mut claude =
        claude.stdin(terminal()).stdout(terminal()).stderr(terminal()).spawn().unwrap();
    let screen = Arc::new(Mutex::new(Vec::new()));
    let (mut master, shown, mut chunk) = (File::from(master), Arc::clone(&screen), [0; 4096]);
    thread::spawn(move || {
        while let Ok(length @ 1..) = master.read(&mut chunk) {
            shown.lock().unwrap().extend_from_slice(&chunk[..length]);
        }
    });

    let is_asking = || String::from_utf8_lossy(&screen.lock().unwrap()).contains("proceed?");
    until("the call is asked about, or runs", || is_asking() || project.path("ran").exists());
    claude.kill().and_then(|()| claude.wait()).unwrap();
    assert!(!project.path("ran").exists());
}
