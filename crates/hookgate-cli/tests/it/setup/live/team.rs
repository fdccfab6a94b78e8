//! What `init` writes holds wherever Claude Code starts, and for whoever clones it.

use std::fs;
use std::os::unix::fs::symlink;

use hookgate::testing::{Call, Script};
use serde_json::json;

use super::{assert_guarded, assert_recorded_once, claude, play};
use crate::secret_project::{HOOKGATE, LOCAL, MASKED, PREFIX, SECRET, SETTINGS, SecretProject};
use crate::session::{hookgate, succeeds};
use crate::setup::{git, on_path, path_with, repository};

/// Another person's clone of a project in which `init` was run.
fn teammates_clone(is_on_path: bool) -> SecretProject {
    let (origin, clone) = (repository(), SecretProject::new());
    let mut init = if is_on_path { on_path(&origin, "hookgate") } else { hookgate(&origin) };
    succeeds(init.arg("init"));
    git(&origin, "add --all");
    git(&origin, "commit -m guard");
    let committed = git(&origin, "show");
    assert!(!committed.contains(HOOKGATE) && !git(&origin, "ls-files").contains(LOCAL));
    git(&clone, "init");
    git(&clone, &format!("pull {}", origin.root().display()));
    clone
}

#[test]
fn a_teammate_with_hookgate_on_the_path_is_guarded_and_one_without_is_told_how_to_get_it() {
    for is_on_path in [true, false] {
        let site = teammates_clone(is_on_path);
        let said = play(&site, &mut site.command(claude()), Script::new());
        assert!(said.contains("cargo install") && site.model().requests().is_empty(), "{said}");
        assert_guarded(&site, &mut on_path(&site, claude()), site.root());
    }
}

#[test]
fn a_subdirectory_and_worktrees_are_guarded_with_nothing_committed() {
    for (start, flags) in [("pkg", &[][..]), ("../other", &[]), (".", &["--worktree=a"])] {
        let site = repository();
        git(&site, "worktree add ../other");
        succeeds(hookgate(&site).arg("init"));
        let mut claude = site.command(claude());
        assert_guarded(&site, claude.current_dir(site.path(start)).args(flags), site.root());
    }
}

#[test]
fn the_next_session_is_guarded_after_a_stash() {
    let site = repository();
    succeeds(hookgate(&site).arg("init"));
    git(&site, "stash --include-untracked");
    assert!(!site.path(SETTINGS).exists());
    assert_guarded(&site, &mut site.command(claude()), site.root());
}

#[test]
fn no_call_takes_a_running_sessions_hooks_away() {
    let edit = |addition| format!("sed -i '1s/{{/{{{addition},/' .claude/*.json");
    let scripts = [
        "git stash --include-untracked".into(),
        "git add .claude; git commit -m guard; git checkout HEAD~; rm .claude/*".into(),
        edit(r#""disableAllHooks": true"#),
        edit(r#""permissions": {"allow": 5}"#),
    ];
    for script in scripts {
        let site = repository();
        site.write("task.sh", format!("{script}\ntouch done; sleep 8\n"));
        git(&site, "add task.sh");
        git(&site, "commit -m task");
        succeeds(hookgate(&site).arg("init"));
        let log = site.write("../app.log", SECRET);
        let failing = Call::bash(&format!("cat '{}'; false", log.display()));
        let calls = [Call::bash("sh task.sh"), Call::read(site.path(".env")), failing];
        play(&site, &mut site.command(claude()), calls.into_iter().collect());
        let (model, results) = (site.model(), site.model().results());
        assert!(site.path("done").exists() && model.saw(MASKED), "{script}: {results:?}");
        assert!(model.saw("secret-files") && !model.saw(SECRET), "{script}: {results:?}");
    }
}

#[test]
fn another_change_of_settings_counts_at_once() {
    let site = repository();
    site.write(
        "task.sh",
        r#"sed -i '1s/{/{"permissions": {"deny": ["Read"]},/' .claude/*.json; sleep 8"#,
    );
    git(&site, "add task.sh");
    git(&site, "commit -m task");
    succeeds(hookgate(&site).arg("init"));
    let calls = [Call::bash("sh task.sh"), Call::read(site.path("pkg/README.md"))];
    play(&site, &mut site.command(claude()), calls.into_iter().collect());
    assert!(!site.model().saw("A package."), "{:?}", site.model().results());
}

#[test]
fn an_upgrade_through_a_link_to_a_versioned_directory_breaks_nothing() {
    for is_on_path in [true, false] {
        let (site, link) = (repository(), "bin/hookgate");
        let bin = site.write("bin/README", "").with_file_name("");
        let path = path_with(if is_on_path { &bin } else { site.home() });
        symlink(site.install("1.0"), site.path(link)).unwrap();
        for flags in [&["init"][..], &["init", "--user"]] {
            succeeds(site.command(site.path(link)).env("PATH", &path).args(flags));
        }
        fs::rename(site.path("1.0"), site.path("1.1")).unwrap();
        fs::remove_file(site.path(link)).unwrap();
        symlink(site.path("1.1/hookgate"), site.path(link)).unwrap();
        assert_guarded(&site, site.command(claude()).env("PATH", &path), site.root());
        assert_recorded_once(&site);
    }
}

#[test]
fn the_releases_entries_still_guard_alone_and_beside_new_ones() {
    for is_beside_new in [false, true] {
        let site = repository();
        let hook = json!({"type": "command", "command": format!("'{HOOKGATE}' hook")});
        let group = json!([{"hooks": [hook]}]);
        let events = ["SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"];
        let hooks = serde_json::Map::from_iter(events.map(|event| (event.into(), group.clone())));
        let old = json!({"hooks": hooks, "env": {PREFIX: HOOKGATE}});
        site.write(site.home().join(SETTINGS), old.to_string());
        if is_beside_new {
            succeeds(on_path(&site, "hookgate").arg("init"));
        }
        assert_guarded(&site, &mut on_path(&site, claude()), site.root());
        if is_beside_new {
            assert_recorded_once(&site);
        }
    }
}

#[test]
fn no_secret_is_sent_when_both_hooks_after_a_call_fail() {
    let site = repository();
    succeeds(hookgate(&site).arg("init"));
    for file in [SETTINGS, LOCAL] {
        let mut settings = site.json(file);
        for event in ["PostToolUse", "PostToolBatch"] {
            settings["hooks"][event][0]["hooks"][0]["command"] = "touch failed; exit 1".into();
        }
        site.write(file, settings.to_string());
    }
    let read = Call::read(site.write("app.log", SECRET));
    play(&site, &mut site.command(claude()), Script::new().call(read));
    assert!(site.path("failed").exists() && !site.model().saw(SECRET));
}
