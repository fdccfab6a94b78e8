//! `hookgate doctor --agent`, and what Gemini CLI and Copilot CLI have of their own.

use serde_json::json;

use super::{CODEX, COPILOT, GEMINI, hookgate_with_agents, last_request};
use crate::secret_project::SECRET;
use crate::session::{json_lines, succeeds};
use crate::setup::repository;

#[test]
fn doctor_proves_each_agent_and_finds_what_switches_its_hooks_off() {
    let switches = [
        (CODEX, ".codex/config.toml", "[features]\nhooks = false\n".to_owned()),
        (
            GEMINI,
            "../home/.gemini/settings.json",
            json!({"hooksConfig": {"enabled": false}}).to_string(),
        ),
        (COPILOT, ".github/copilot/settings.json", json!({"disableAllHooks": true}).to_string()),
    ];
    for (agent, file, text) in switches {
        let site = repository();
        let doctor = || {
            let mut doctor = hookgate_with_agents(&site);
            doctor.args(["doctor", "--json", "--agent", agent.name()]);
            doctor
        };
        let fails_for = |cause: &str| {
            let output = doctor().output().unwrap();
            let detail = json_lines(&output)[0]["detail"].to_string();
            assert!(output.status.code() == Some(1) && detail.contains(cause), "{output:?}");
        };
        fails_for("register");
        agent.init(&site, &[]);
        let checks = json_lines(&succeeds(&mut doctor()));
        assert!(checks.len() >= 9 && checks.iter().all(|check| check["status"] == "passed"));
        assert_eq!(site.model().requests(), []);
        site.write(site.path(file).components().collect::<std::path::PathBuf>(), text);
        fails_for("it skips the hooks");
    }
}

#[test]
fn a_wrapped_command_is_still_refused_by_the_users_own_rule() {
    let denial = "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'make'\ndecision = 'deny'\npriority = 900\n";
    for agent in [GEMINI, COPILOT] {
        let site = repository();
        site.write("Makefile", "all:\n\ttouch made\n");
        site.write("other.sh", "touch other\n");
        site.write(site.home().join(".gemini/policies/mine.toml"), denial);
        agent.init(&site, &[]);
        let mut command = agent.command(&site, ["make", "sh other.sh"].map(|it| agent.shell(it)));
        if agent == COPILOT {
            command.arg("--deny-tool=shell(make)");
        }
        command.output().unwrap();
        assert!(
            site.path("other").exists() && !site.path("made").exists(),
            "{}",
            last_request(&site)
        );
    }
}

#[test]
fn gemini_does_not_send_a_mentioned_file_that_holds_a_secret() {
    for (text, is_sent) in [(format!("my words {SECRET}"), false), ("my words".into(), true)] {
        let site = repository();
        site.write("notes.txt", text);
        GEMINI.init(&site, &[]);
        let program = std::path::Path::new(super::PINNED).join("gemini");
        GEMINI.0.unwrap().command(&site, &program, "Look at @notes.txt").unwrap().output().unwrap();
        assert_eq!(site.model().saw("my words"), is_sent);
    }
}
