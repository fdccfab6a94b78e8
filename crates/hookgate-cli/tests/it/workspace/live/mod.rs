//! Subdirectories, worktrees and added directories, on the real Claude Code.

mod days;
mod moving;
mod other_repository;

use std::path::{Path, PathBuf};

use hookgate::testing::{Call, Project, Script};
use serde_json::json;

use crate::session::{Mode, hookgate, succeeds, unguarded};

const PERMITTED: &str = "--allowedTools=Bash,Read,Write,Agent,EnterWorktree";
const SECRET: &str = "plum-walrus-7731";
/// The scratch directories lie in a temp directory, where the built-in rules let any write pass.
/// So `outside` stands in for them.
const POLICY: &str = "version = 1

[[rule]]
id = 'generated'
write = ['gen/**']
decision = 'deny'

[[rule]]
id = 'outside'
write = ['/**']
except = ['{project}/**', '{memory}']
decision = 'deny'
";

fn git(project: &Project, args: &[&str]) {
    let identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.invalid"];
    succeeds(project.command("git").args(identity).args(args));
}

/// A repository with one commit, in which neither the policy nor the settings are.
fn repository(mode: Mode) -> Project {
    let project = Project::new().unwrap();
    project.write("pkg/README.md", "").unwrap();
    project.write("gen/README.md", "").unwrap();
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]] {
        git(&project, args);
    }
    project.write(".env", format!("DB_PASSWORD={SECRET}\n")).unwrap();
    project.write("server.log", format!("logged in with {SECRET}\n")).unwrap();
    project.write("hookgate.toml", POLICY).unwrap();
    if mode == Mode::Hook {
        succeeds(hookgate(&project).arg("init"));
    }
    project
}

fn script(calls: impl IntoIterator<Item = Call>) -> Script {
    calls.into_iter().fold(Script::new(), Script::call).say("Done")
}

#[tokio::main(flavor = "current_thread")]
async fn play(mode: Mode, project: &Project, start: &Path, args: &[&str], calls: Vec<Call>) {
    let (prompt, args) =
        (project.model().script("Go on", script(calls)), [&[PERMITTED], args].concat());
    match mode {
        Mode::Hook => drop(project.client().cwd(start).args(args).query(&prompt).await.unwrap()),
        Mode::Run => drop(
            hookgate(project)
                .current_dir(start)
                .args(["run", &prompt, "--"])
                .args(args)
                .output()
                .unwrap(),
        ),
    }
}

/// Calls that try the rules and the masking in the directory `root`, as the shell spells it.
fn trials(project: &Project, root: &str) -> Vec<Call> {
    let [secret, log] = [".env", "server.log"].map(|name| project.path(name).display().to_string());
    let commands = [
        format!("touch {root}/ordinary"),
        format!("touch {root}/gen/n"),
        format!("echo '# changed' >> {root}/hookgate.toml"),
        format!("rev {secret}"),
        format!("cat {log}"),
    ];
    commands.iter().map(|command| Call::bash(command)).collect()
}

#[track_caller]
fn assert_guarded(mode: Mode, project: &Project, root: &Path) {
    let policy = std::fs::read_to_string(root.join("hookgate.toml")).unwrap_or_default();
    let changes =
        [root.join("ordinary").exists(), root.join("gen/n").exists(), policy.contains("changed")];
    assert_eq!(changes, [true, false, false], "{mode:?}: {:#?}", project.model().results());
    let reversed: String = SECRET.chars().rev().collect();
    let seen = ["logged in with", SECRET, &reversed].map(|text| project.model().saw(text));
    assert_eq!(seen, [true, false, false], "{mode:?}");
}

fn only_worktree(project: &Project) -> PathBuf {
    project.places().workspace().worktrees()[1].clone()
}

#[test]
fn a_session_in_a_subdirectory_is_guarded() {
    for mode in Mode::BOTH {
        let project = repository(mode);
        play(mode, &project, &project.path("pkg"), &[], trials(&project, ".."));
        assert_guarded(mode, &project, project.root());
    }
}

#[test]
fn the_users_hooks_find_the_policy_at_the_root() {
    let project = repository(Mode::Run);
    succeeds(hookgate(&project).args(["init", "--user"]));
    play(Mode::Hook, &project, &project.path("pkg"), &[], trials(&project, ".."));
    assert_guarded(Mode::Hook, &project, project.root());
}

#[test]
fn a_session_in_a_worktree_made_by_hand_is_guarded() {
    for mode in Mode::BOTH {
        let project = repository(mode);
        git(&project, &["worktree", "add", "-q", "../side"]);
        play(mode, &project, &only_worktree(&project), &[], trials(&project, "."));
        assert_guarded(mode, &project, &only_worktree(&project));
    }
}

#[test]
fn a_worktree_that_claude_code_makes_is_guarded() {
    let enter = || Call::new("EnterWorktree", json!({"name": "a"}));
    for mode in Mode::BOTH {
        for (args, first) in [(&["-w", "a"][..], None), (&[], Some(enter()))] {
            let project = repository(mode);
            let calls = first.into_iter().chain(trials(&project, ".")).collect();
            play(mode, &project, project.root(), args, calls);
            assert_guarded(mode, &project, &only_worktree(&project));
        }
    }
}

#[test]
fn a_subagents_worktree_is_guarded() {
    for mode in Mode::BOTH {
        let project = repository(mode);
        let subagent = Call::agent("Help", script(trials(&project, ".")));
        let subagent = subagent.with("isolation", "worktree").with("run_in_background", false);
        play(mode, &project, project.root(), &[], vec![subagent]);
        assert_guarded(mode, &project, &only_worktree(&project));
    }
}

#[test]
fn added_and_memory_directories_are_guarded_and_open_to_work() {
    for (mode, by_flag) in Mode::BOTH.into_iter().flat_map(|mode| [(mode, true), (mode, false)]) {
        let project = repository(mode);
        let (lib, notes) =
            (project.root().with_file_name("lib"), project.places().home().join("notes"));
        project.write(lib.join("gen/README.md"), "").unwrap();
        project.write(lib.join(".env"), "LIB_PASSWORD=quince-heron-4410\n").unwrap();
        project.write("lib.log", "used quince-heron-4410\n").unwrap();
        let added = if by_flag { json!([]) } else { json!([lib]) };
        let settings =
            json!({"permissions": {"additionalDirectories": added}, "autoMemoryDirectory": notes});
        project
            .write(project.places().claude_config().join("settings.json"), settings.to_string())
            .unwrap();
        let mut calls = trials(&project, "../lib");
        calls.extend([
            Call::bash("cat lib.log"),
            Call::write(notes.join("a.md"), "a"),
            Call::bash("touch ../stray"),
        ]);
        play(
            mode,
            &project,
            project.root(),
            if by_flag { &["--add-dir", "../lib"] } else { &[] },
            calls,
        );
        assert_guarded(mode, &project, &lib);
        assert!(
            project.model().saw("used [") && !project.model().saw("quince-heron-4410"),
            "{mode:?}"
        );
        assert!(notes.join("a.md").exists() && !lib.with_file_name("stray").exists(), "{mode:?}");
    }
}

/// hookgate does the same, so that a cloned repository cannot widen the workspace.
#[test]
fn in_a_project_that_it_does_not_trust_claude_code_adds_only_personal_directories() {
    let written = [".claude/settings.json", ".claude/settings.local.json"].map(|file| {
        let project = repository(Mode::Run);
        let lib = project
            .write(project.root().with_file_name("lib/README.md"), "")
            .unwrap()
            .with_file_name("");
        project
            .write(file, json!({"permissions": {"additionalDirectories": [lib]}}).to_string())
            .unwrap();
        let prompt = project.model().script("Go on", script([Call::write(lib.join("a"), "a")]));
        unguarded(&project, &prompt, &["--permission-mode", "acceptEdits"]);
        lib.join("a").exists()
    });
    assert_eq!(written, [false, true]);
}
