//! The arguments and the output of `hookgate undo`.

use super::agent::{Agent, SCRIPT, assert_says, feed, shell_call};
use crate::secret_project::SECRET;

#[test]
fn the_list_has_the_calls_that_changed_files_newest_first() {
    let agent = Agent::after("echo plan > notes.md");
    agent.script("echo a > made.txt");
    agent.script("true");
    agent.script("rm notes.md; echo b >> pkg/README.md");
    let listed = agent.undo(&[]);
    let lines: Vec<_> = listed.lines().map(|line| line.split("  20").next().unwrap()).collect();
    let expected = [
        "call-03",
        "    deleted notes.md",
        "    modified pkg/README.md",
        "call-01",
        "    created made.txt",
    ];
    assert_eq!(lines[..5], expected);
    assert_eq!(listed.matches("DAMAGE").count(), 1);
    assert_says(&listed, "The store takes");
}

#[test]
fn a_call_that_only_reads_takes_no_snapshot() {
    let agent = Agent::new();
    for command in ["ls -la | wc -l", "git status && cat pkg/README.md", "echo a > /dev/null"] {
        agent.run(command);
    }
    assert!(!agent.stores().exists());
    agent.set_policy("undo = false");
    agent.script("rm .env");
    assert!(!agent.stores().exists());
}

#[test]
fn a_file_that_has_changed_again_is_skipped_unless_it_is_named_and_an_undo_can_be_undone() {
    let agent = Agent::after("mkdir a ab; echo first | tee a/one a/two ab/three");
    let played = agent.script("echo second | tee a/one a/two ab/three");
    agent.write("a/two", "third\n");
    let (code, said) = agent.try_undo(&[&played.id, "ab/../a/"]);
    assert_says(&said, "skipped a/two: it has changed again since");
    assert_eq!((code, &*agent.shell("cat a/* ab/*")), (1, "first\nthird\nsecond\n"));

    let said = agent.undo(&[&played.id, "a/two"]);
    assert_eq!(agent.read("a/two"), "first\n");
    agent.undo(&[said.split_whitespace().next_back().unwrap()]);
    assert_eq!(agent.read("a/two"), "third\n");
    for wrong in [&["call-99"][..], &[&played.id, "elsewhere"], &["--diff"], &["--since", "prompt"]]
    {
        assert_eq!(agent.try_undo(wrong).0, 2, "{wrong:?}");
    }
}

#[test]
fn since_reverses_all_later_calls_and_stops_at_an_edit_of_the_users() {
    let agent = Agent::after("echo 0 | tee a b c");
    agent.prompt("First task");
    agent.script("echo 1 | tee a b c");
    agent.prompt("Second task");
    agent.script("echo 2 | tee a b");
    agent.write("b", "user\n");
    agent.script("echo 3 > b; rm a; echo new > d");

    let (code, said) = agent.try_undo(&["--since", "prompt"]);
    assert_says(&said, "skipped b");
    assert_says(&said, "created d");
    assert_eq!((code, &*agent.shell("cat a b c d")), (1, "1\nuser\n1\nnew\n"));
    agent.undo(&["--since", "call-01", "a", "c"]);
    assert_eq!(agent.shell("cat a b c"), "0\nuser\n0\n");
}

#[test]
fn diff_shows_what_would_change_with_secrets_masked_and_changes_nothing() {
    let agent = Agent::after(&format!("printf 'one\\n\\033[2J {SECRET}\\n' > notes.md"));
    agent.script("echo one > notes.md; rm .env pkg/README.md");
    let shown = agent.undo(&["last", "--diff"]);
    for expected in ["+++ notes.md", "+A package.", "+DB_PASSWORD="] {
        assert_says(&shown, expected);
    }
    assert!(!shown.contains(SECRET) && !shown.contains('\x1b'), "{shown}");
    assert!(!agent.has(".env") && agent.read("notes.md") == "one\n");
}

#[test]
fn clear_deletes_the_store_once_confirmed_and_the_next_call_starts_afresh() {
    let agent = Agent::after("echo plan > notes.md");
    agent.script("rm notes.md");
    feed(agent.program().args(["undo", "--clear"]), b"n\n");
    assert_says(&agent.undo(&[]), "notes.md");
    feed(agent.program().args(["undo", "--clear"]), b"y\n");
    assert_eq!((agent.stored_bytes(), agent.try_undo(&["last"]).0), (0, 2));
    agent.script("rm .env");
    agent.undo(&["last"]);
    assert!(agent.read(".env").contains(SECRET));
}

#[test]
fn nothing_is_written_through_a_new_link_or_over_a_new_directory() {
    let agent = Agent::after("mkdir a; echo 1 | tee a/file b");
    agent.script("rm -r a b; mkdir ../outside b; ln -s ../outside a; echo new > b/new");
    let (code, said) = agent.try_undo(&["last"]);
    assert_says(&said, "in the way");
    assert_eq!((code, &*agent.shell("ls ../outside; cat b/new")), (1, "new\n"));
}

#[test]
fn a_project_neither_lists_nor_clears_the_points_of_one_inside_it() {
    let agent = Agent::after(
        "git init -q inner; echo plan > inner/notes.md; echo inner > .git/info/exclude",
    );
    let inner = agent.path("inner");
    let hook = |name| {
        feed(
            agent.program().arg("hook").current_dir(&inner),
            &agent.event(name, shell_call("within", SCRIPT)),
        )
    };
    hook("PreToolUse");
    agent.shell("rm inner/notes.md");
    hook("PostToolUse");
    assert_says(&agent.undo(&[]), "No call has changed a file");
    agent.undo(&["--clear", "--yes"]);
    agent.undo(&["within"]);
    assert!(agent.has("inner/notes.md"));
}

#[test]
fn a_budget_needs_a_unit() {
    let agent = Agent::new();
    for (budget, is_valid) in
        [("'2 gib'", true), ("'500MB'", true), ("'2'", false), ("2", false), ("'much'", false)]
    {
        agent.set_policy(&format!("undo_budget = {budget}"));
        assert_eq!(agent.hookgate(&["policy"]).status.success(), is_valid, "{budget}");
    }
}
