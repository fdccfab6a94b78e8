//! No event of Codex, Gemini CLI or Copilot CLI makes the hook panic, and each gets an answer that
//! its agent can read: JSON or a refusing exit code, and no ask where nobody can be asked.
#![no_main]

use std::fs;
use std::sync::Mutex;

use hookgate_core::undo::Launcher;
use hookgate_core::{CommandHook, Places};
use libfuzzer_sys::fuzz_target;
use serde_json::Value;
use tempfile::TempDir;

/// After so many events the home is made anew, so that its trail and its sessions stay small.
const EVENTS_PER_HOME: usize = 500;

/// The home, and how many events it has had.
static HOME: Mutex<Option<(TempDir, usize)>> = Mutex::new(None);

fn places() -> Places {
    let mut kept = HOME.lock().unwrap();
    kept.take_if(|(_, events)| *events == EVENTS_PER_HOME);
    let (home, events) = kept.get_or_insert_with(|| (tempfile::tempdir().unwrap(), 0));
    let project = home.path().join("project");
    let var = |name: &str| (name == "HOME").then(|| home.path().into());
    if *events == 0 {
        fs::create_dir_all(home.path().join(".config/hookgate")).unwrap();
        fs::create_dir(&project).unwrap();
        fs::write(project.join(".env"), "DB_PASSWORD=plum-walrus-7731\n").unwrap();
        // An event may name any path, and none of those is to be copied.
        let policy = home.path().join(".config/hookgate/hookgate.toml");
        fs::write(policy, "version = 1\nundo = false\n").unwrap();
    }
    *events += 1;
    Places::from_vars(&project, var).unwrap()
}

fuzz_target!(|bytes: &[u8]| {
    for agent in ["codex", "gemini", "copilot"] {
        let hook = CommandHook {
            places: Ok(places()),
            settings_check: |_| None,
            launcher: Launcher::Thread,
            agent: Some(agent.into()),
            program: Some("/usr/bin/hookgate".into()),
            entry: Vec::new(),
        };
        let response = hook.respond(bytes.into());
        if response.exit_code != 0 {
            assert!(response.exit_code == 2 && response.stderr.is_some());
            continue;
        }
        let answer: Value = serde_json::from_str(&response.stdout).unwrap();
        let decision = &answer["hookSpecificOutput"]["permissionDecision"];
        assert!(answer["decision"] != "ask" && *decision != "ask" && *decision != "defer");
    }
});
