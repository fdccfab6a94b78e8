//! Today's command on the state that release b8a4a04 wrote. Each session is upgraded in its middle.

use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use super::site::{ROTATED_SECRET, SECRET, Site};

#[test]
fn its_undo_points_bring_files_back_also_after_new_calls() {
    let site = Site::of_release();
    site.call("new", "toolu_new", "echo draft > draft.md; sh -c true").unwrap();
    let listed = site.hookgate(&["undo"]);
    assert!(listed.contains("toolu_tidy") && listed.contains("toolu_overwrite"), "{listed}");

    site.hookgate(&["undo", "toolu_overwrite", "README.md"]);
    assert_eq!(site.read("shop/README.md"), "A shop.\nOpen on Sundays.\n");
    assert!(!site.has("shop/notes.md"));
    site.hookgate(&["undo", "toolu_tidy"]);
    assert_eq!(site.read("shop/notes.md"), "Call the baker.\n");
    assert_eq!(site.read("shop/data/prices.csv"), "bread,3\n");
}

#[test]
fn its_trust_still_lets_the_project_switch_a_rule_off() {
    let site = Site::of_release();
    site.call("new", "toolu_1", "git prune").unwrap();
    site.hookgate(&["init", "--remove"]);
    let refusal = site.call("newer", "toolu_2", "git prune").unwrap_err();
    assert!(refusal.contains("destructive-git"), "{refusal}");
}

#[test]
fn its_parked_call_waits_until_it_is_approved() {
    let site = Site::of_release();
    assert!(site.hookgate(&["pending"]).contains("touch deployed-staging"));
    site.hookgate(&["approve", "toolu_parked"]);
    site.call("parked", "toolu_parked", "touch deployed-staging").unwrap();
    assert!(site.has("shop/deployed-staging"));
}

#[test]
fn its_approved_call_runs_once() {
    let site = Site::of_release();
    site.call("approved", "toolu_approved", "sh deploy.sh").unwrap();
    fs::remove_file(site.path("shop/deployed-live")).unwrap();
    site.call("approved", "toolu_approved", "sh deploy.sh").unwrap_err();
    assert!(!site.has("shop/deployed-live"));
}

#[test]
fn its_approvals_cover_what_was_shown_and_no_more() {
    let site = Site::of_release();
    for id in ["toolu_1", "toolu_2"] {
        site.call("lifted", id, "touch published").unwrap();
        fs::remove_file(site.path("shop/published")).unwrap();
    }
    site.call("working", "toolu_3", "touch published").unwrap_err();

    fs::write(site.path("shop/deploy.sh"), "touch deployed-live deployed-more\n").unwrap();
    site.call("approved", "toolu_approved", "sh deploy.sh").unwrap_err();
    assert!(!site.has("shop/deployed-live"));

    let script = site.read("shop/tidy.sh");
    fs::write(site.path("shop/tidy.sh"), "unsaved since the approval\n").unwrap();
    site.call("lifted", "toolu_4", "git reset --hard").unwrap_err();
    fs::write(site.path("shop/tidy.sh"), script).unwrap();
    site.call("lifted", "toolu_5", "git reset --hard").unwrap();
    assert_eq!(site.read("shop/README.md"), "A shop.\n");
}

#[test]
fn its_pinned_policy_holds_in_that_session_alone() {
    let site = Site::of_release();
    assert_eq!(site.refusal_of_prompt("pinned"), None);
    site.call("pinned", "toolu_1", "touch announced").unwrap_err();
    assert!(!site.has("shop/announced"));
    site.call("new", "toolu_2", "touch announced").unwrap();
    assert!(site.has("shop/announced"));
}

#[test]
fn its_stopped_conversation_stays_stopped_and_loses_the_secret_before_a_fork() {
    let site = Site::of_release();
    let transcript = "home/.claude/projects/shop/stopped.jsonl";
    assert!(site.read(transcript).contains(SECRET));
    assert!(site.refusal_of_prompt("stopped").unwrap().contains("this conversation was stopped"));
    assert!(!site.read(transcript).contains(SECRET));
}

#[test]
fn its_rotated_secret_stays_masked_also_after_the_next_rotation() {
    let site = Site::of_release();
    let printed = site.call("working", "toolu_1", "cat ../notes/old.log").unwrap();
    assert!(printed.starts_with("connected with [hookgate-masked:DB_PASSWORD"), "{printed}");

    // This value is gone before today's command has ever read it.
    let site = Site::of_release();
    fs::write(site.path("shop/.env"), "DB_PASSWORD=third-fig-badger-9052\n").unwrap();
    fs::write(site.path("notes/old.log"), format!("a {ROTATED_SECRET} b {SECRET} c")).unwrap();
    let printed = site.call("new", "toolu_2", "cat ../notes/old.log").unwrap();
    assert_eq!(printed.matches("[hookgate-masked:DB_PASSWORD").count(), 2, "{printed}");
}

#[test]
fn a_session_that_is_upgraded_between_two_calls_keeps_its_grant_and_its_trail() {
    let site = Site::of_release();
    assert_eq!(site.refusal_of_prompt("working"), None);
    site.call("working", "toolu_1", "echo more >> /srv/notes/plan.md").unwrap();
    site.call("new", "toolu_2", "echo other >> /srv/notes/plan.md").unwrap_err();
    assert_eq!(site.read("notes/plan.md"), "A plan.\nmore\n");
    let log = site.hookgate(&["log", "--session", "working", "--json"]);
    assert!(log.contains("toolu_outside") && log.contains("toolu_1"), "{log}");
}

#[test]
fn a_file_that_it_watched_still_has_its_change_hidden_when_a_secret_would_be_shown() {
    let site = Site::of_release();
    fs::write(site.path("shop/config.py"), format!("debug = 1\npassword = \"{SECRET}\"\n"))
        .unwrap();
    let file = fs::File::open(site.path("shop/config.py")).unwrap();
    let recorded = UNIX_EPOCH + Duration::new(1_798_730_243, 232_858_857);
    file.set_modified(recorded + Duration::from_secs(60)).unwrap();
    let answer = site.event("working", "PostToolBatch", json!({"tool_calls": []}));
    assert!(answer.to_string().contains("config.py` has changed"), "{answer}");
    assert_eq!(file.metadata().unwrap().modified().unwrap(), recorded);
}

#[test]
fn a_session_that_is_upgraded_between_a_call_and_its_command_runs_just_that_command() {
    let site = Site::of_release();
    let rewritten = site.run_in_prefix("open", "rm /srv/notes/plan.md");
    assert!(!rewritten.status.success() && site.has("notes/plan.md"), "{rewritten:?}");
    let approved = site.run_in_prefix("open", "rm /srv/home/old.txt");
    assert!(approved.status.success() && !site.has("home/old.txt"), "{approved:?}");
}
