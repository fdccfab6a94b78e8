//! Undo itself does no harm, and says so when it cannot work.

use std::fs;

use super::agent::{Agent, SCRIPT, assert_says, feed, notice_in, shell_call};
use crate::secret_project::{SECRET, text};

#[test]
fn ignored_data_is_kept_small_before_large_and_output_last() {
    let agent = Agent::after(
        r"printf 'data/\ndist/\n' >> .git/info/exclude; mkdir data dist
          for file in data/small:100 data/medium:300 data/large:900 dist/app.js:200; do
              head -c ${file#*:}000 /dev/urandom > ${file%:*}
          done",
    );
    agent.set_policy("undo_budget = '500KB'");
    agent.prompt("Begin");
    assert!((400_000..500_000).contains(&agent.stored_bytes()));
    agent.script("rm -r data dist");
    agent.try_undo(&["last"]);
    assert_eq!(agent.shell("find data dist -type f | sort"), "data/medium\ndata/small\n");
}

#[test]
fn a_secret_is_stored_encrypted_whatever_file_it_is_in() {
    let agent = Agent::after(&format!(
        "rm .env; echo local.properties >> .git/info/exclude; echo sign={SECRET} > local.properties"
    ));
    agent.script("rm local.properties");
    assert!(!agent.is_kept_in(agent.places().state()));
    agent.undo(&["last"]);
    assert!(agent.read("local.properties").contains(SECRET));
}

#[test]
fn a_damaged_store_is_mended_with_a_warning_and_never_restores_rubbish() {
    let damages = [
        "rm packs/*",
        "truncate -s 0 packs/*",
        "rm key",
        "truncate -s 9 key",
        ": > snapshot",
        "truncate -s 40 snapshot",
        ": > ledger",
        "for pack in packs/*; do printf XXXX | dd of=$pack bs=1 seek=30 conv=notrunc status=none; done",
    ];
    for damage in damages {
        let agent = Agent::after("echo plan > notes.md");
        agent.script("true");
        agent.wait_for_background();
        agent.shell(&format!("cd '{}'/*/; {damage}", agent.stores().display()));
        let notice = agent.script("rm notes.md").notice;
        assert!(
            notice.contains("copied anew") || notice.contains("set a file aside"),
            "{damage}: {notice}"
        );
        agent.undo(&["last"]);
        assert_eq!(agent.read("notes.md"), "plan\n", "{damage}");
    }
}

#[test]
fn a_point_whose_copy_or_file_is_damaged_fails_and_is_not_deleted() {
    let agent = Agent::after("echo plan > notes.md");
    agent.script("rm notes.md");
    agent.shell(&format!("truncate -s 20 '{}'/*/packs/*", agent.stores().display()));
    let (code, said) = agent.try_undo(&["last"]);
    assert_says(&said, "cannot bring back notes.md");
    assert!(code == 1 && !agent.has("notes.md"));

    let points = format!("'{}'/*/points/*call-01", agent.stores().display());
    agent.shell(&format!("truncate -s 20 {points}"));
    assert_says(&agent.undo(&[]), "1 damaged point cannot be read");
    assert_eq!(agent.try_undo(&["last"]).0, 2);
    agent.shell(&format!("test -f {points}"));
}

#[test]
fn a_store_that_cannot_be_written_is_reported_once_and_refuses_nothing() {
    let agent = Agent::after("echo plan > notes.md");
    agent.write(agent.stores(), "a file in the directory's place");
    assert_says(&agent.script("true").notice, "undo is not protecting");
    assert_eq!(agent.script("true").notice, "");
    assert_says(&agent.asks("rm notes.md").unwrap(), "has no copy");
}

#[test]
fn a_renamed_project_keeps_its_points_and_its_old_path_is_never_written_to() {
    let agent = Agent::after("echo plan > notes.md");
    let played = agent.script("rm notes.md");
    agent.wait_for_background();
    let renamed = agent.root().with_file_name("renamed");
    fs::rename(agent.root(), &renamed).unwrap();
    let undo_in = |directory: &std::path::Path| {
        agent.program().current_dir(directory).args(["undo", &played.id]).output().unwrap()
    };

    let elsewhere = undo_in(agent.home());
    assert_says(text(&elsewhere.stdout), "that directory is gone");
    assert!(undo_in(&renamed).status.success());
    assert!(renamed.join("notes.md").exists() && !agent.root().exists());
}

#[test]
fn a_hook_under_a_confined_command_has_a_store_of_its_own() {
    let agent = Agent::after("echo plan > notes.md");
    let hook = |name| {
        let event = agent.event(name, shell_call("nested", SCRIPT));
        let output = feed(agent.program().arg("hook").env(hookgate::Places::CONFINED, "1"), &event);
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()
    };
    assert_eq!(hook("PreToolUse").to_string(), "{}");
    agent.shell("rm notes.md");
    assert_says(&notice_in(&hook("PostToolUse")), "deleted notes.md");
    assert!(!agent.stores().exists());
    agent.undo(&["nested"]);
    assert!(agent.has("notes.md"));
}

#[test]
fn a_file_goes_back_to_its_owner_and_never_runs_as_anybody_else() {
    // Only root can make a file of another user's.
    let owner = if rustix::process::getuid().is_root() { "1234:1234" } else { "$(id -u):$(id -g)" };
    let agent = Agent::after(&format!("echo run > tool; chown {owner} tool; chmod 4755 tool"));
    let before = agent.shell("ls -ln tool");
    agent.script("rm tool");
    agent.undo(&["last"]);
    assert_eq!(agent.shell("ls -ln tool"), before);
}
