//! `hookgate summary`, and the identity that it shows.

use serde_json::json;

use super::fixture::{TrailFixture, assert_inert, bash, column, feed, ran_as};

#[test]
fn changes_failures_and_refusals_are_summed_up_and_what_did_not_run_changed_nothing() {
    let scene = TrailFixture::new();
    let mut failed = bash("fails", "make test");
    scene.record(ran_as("works", "touch a; rm b >/dev/null", "touch a; rm b >/dev/null"));
    scene.record([bash("refused", "touch c; cat .env"), failed.clone()]);
    failed["hook_event_name"] = "PostToolUseFailure".into();
    failed["error"] = "Exit code 2".into();
    scene.record([failed]);

    let report = &scene.json("summary")[0];
    let paths = column(report["files_changed"].as_array().unwrap(), "path");
    assert_eq!(paths, json!([scene.0.path("a"), scene.0.path("b")]));
    assert_eq!((&report["calls"], &report["refusals"]), (&json!(3), &json!({"secret-files": 1})));
    let text = scene.text("summary");
    for part in ["1 refused", "wrote a", "deleted b", "exit 2: make test", "1 by secret-files"] {
        assert!(text.contains(part), "{part}\n{text}");
    }
}

#[test]
fn users_text_stays_text_in_a_terminal_and_in_markdown() {
    let scene = TrailFixture::new();
    let command = "touch '<script>[a](http:b) `c` *d* _e_ f_g @h\n# forged\x1b[2J'";
    scene.record(ran_as("odd", command, command));
    assert_inert(&scene.text("summary"));
    let literal = r"- wrote &lt;script&gt;\[a\]\(http\:b\) \`c\` \*d\* \_e\_ f_g \@h\\n\# forged";
    let text = scene.text("summary --markdown");
    assert!(text.contains(literal), "{text}");
}

#[test]
fn a_session_says_who_ran_it_and_on_which_commit_without_credentials() {
    let commit = "0123456789abcdef0123456789abcdef01234567";
    let remotes = [
        (
            "https://me:hunter2@git.example/acme/shop.git?t=hunter2",
            "https://git.example/acme/shop.git",
        ),
        ("hunter2@git.example:acme/shop.git", "git.example:acme/shop.git"),
    ];
    for (remote, recorded) in remotes {
        let scene = TrailFixture::new();
        let config = format!(
            "[remote \"fork\"]\r\n\turl = x\r\n[remote \"origin\"]\r\n\turl = {remote}\r\n"
        );
        for directory in ["objects", "refs"] {
            scene.0.write(format!(".git/{directory}/.keep"), "").unwrap();
        }
        scene.0.write(".git/config", config).unwrap();
        scene.0.write(".git/HEAD", "ref: refs/heads/fix\n").unwrap();
        scene.0.write(".git/packed-refs", format!("{commit} refs/heads/fix\n")).unwrap();
        let mut hook = scene.command("hook");
        feed(hook.env("USER", "ada").env("GITHUB_RUN_ID", "42"), &bash("it", "ls")).wait().unwrap();

        let session = &scene.json("summary")[0]["sessions"][0];
        let fields =
            ["user", "repository", "branch", "commit", "ci_run"].map(|name| &session[name]);
        assert_eq!(json!(fields), json!(["ada", recorded, "fix", commit, "42"]));
        assert!(session["host"].is_string());
        assert!(!std::fs::read_to_string(scene.file()).unwrap().contains("hunter2"));
    }
}
