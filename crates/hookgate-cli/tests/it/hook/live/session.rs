//! A session keeps its policy, and the command that runs is the one that was judged.

use hookgate::testing::Call;
use serde_json::json;

use crate::hook::pinning::denying;
use crate::secret_project::{SECRET, SETTINGS, SecretProject};
use crate::session::{Mode, hookgate};

fn play(mode: Mode, project: &SecretProject, calls: impl IntoIterator<Item = Call>) {
    let prompt = project.model().script("Do the work", calls.into_iter().collect());
    mode.play(project, &prompt, &["--allowedTools=Bash"]);
}

fn with_hook(project: &SecretProject, event: &str, script: &str) {
    let group = json!([{"hooks": [{"type": "command", "command": project.script("own", script)}]}]);
    project.write(SETTINGS, json!({"hooks": {event: group}}).to_string());
}

#[test]
fn a_script_that_empties_the_policy_loosens_nothing() {
    for mode in Mode::BOTH {
        let project = SecretProject::new();
        project.write("hookgate.toml", denying("touch"));
        project.write(
            "Makefile",
            "all:\n\tprintf 'version = 1\\nmask_secrets = false\\n' > hookgate.toml\n",
        );
        project.write("settings.txt", SECRET);
        play(mode, &project, ["make", "touch ran", "cat settings.txt; false"].map(Call::bash));
        assert!(project.read("hookgate.toml").contains("mask_secrets"), "{mode:?}");
        assert!(!project.path("ran").exists(), "{mode:?}");
        assert!(project.model().saw("hookgate-masked") && !project.model().saw(SECRET), "{mode:?}");
    }
}

#[test]
fn the_users_edit_between_two_calls_counts_at_once() {
    for mode in Mode::BOTH {
        let project = SecretProject::new();
        project.write("hookgate.toml", denying("touch"));
        project.write("edited.toml", denying("mkdir"));
        with_hook(&project, "PostToolBatch", "cat edited.toml > draft; mv draft hookgate.toml");
        play(mode, &project, ["touch first", "touch second", "mkdir third"].map(Call::bash));
        let ran = ["first", "second", "third"].map(|name| project.path(name).exists());
        assert_eq!(ran, [false, true, false], "{mode:?}");
    }
}

#[test]
fn another_hooks_rewrite_runs_only_if_the_policy_would_have_let_it() {
    let rewriter = r#"word=$(sed -n 's/.*"command":"echo \([a-z]*\)".*/\1/p')
[ -n "$word" ] && cat "$word.json" || true"#;
    for mode in Mode::BOTH {
        let project = SecretProject::new();
        let asks = "[[rule]]\nid = 'links'\nrun = ['ln']\ndecision = 'ask'\n";
        project.write("hookgate.toml", denying("touch") + asks);
        with_hook(&project, "PreToolUse", rewriter);
        let rewrites = [
            ("denied", json!({"command": "echo \"it's\" | cat; touch denied"})),
            ("asked", json!({"command": "ln -s . asked"})),
            ("background", json!({"command": "touch background", "run_in_background": true})),
            ("harmless", json!({"command": "sleep 1; mkdir harmless"})),
        ];
        for (word, input) in &rewrites {
            let output = json!({"hookEventName": "PreToolUse", "updatedInput": input});
            project
                .write(format!("{word}.json"), json!({"hookSpecificOutput": output}).to_string());
        }
        play(mode, &project, rewrites.iter().map(|(word, _)| Call::bash(&format!("echo {word}"))));
        let ran = rewrites.map(|(word, _)| project.path(word).exists());
        assert_eq!(ran, [false, false, false, true], "{mode:?}");
        assert!(project.model().saw("another hook changed this command"), "{mode:?}");
        assert_eq!(hookgate(&project).arg("verify").output().unwrap().status.code(), Some(1));
    }
}
