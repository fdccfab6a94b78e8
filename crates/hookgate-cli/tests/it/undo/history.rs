//! Commits, stashes and whole repositories: they come back, and undo never loses any.

use serde_json::json;

use super::agent::{Agent, SCRIPT, assert_says, feed, shell_call};
use crate::secret_project::SecretProject;

const UNPUSHED: &str = "git checkout -qb idea; echo idea > idea.txt; git add .; git commit -qm idea
    echo stashed >> idea.txt; git stash -q; git checkout -q -; echo two > two.txt; git add .; git commit -qm two
    git remote add origin https://example.com/shop.git";
const STATE: &str = "git for-each-ref; git stash list --format=%H; git status --short --branch; git remote -v; git fsck --no-dangling";

#[test]
fn a_repository_comes_back_whole_after_it_was_deleted_or_broken() {
    let accidents = [
        "rm -rf .git",
        "rm -rf .git && git init -q",
        "rm -rf .git/objects/*",
        "find . -type f -exec truncate -s 0 {} +",
        "git gc -q; rm -rf .git pkg",
    ];
    for accident in accidents {
        let agent = Agent::after(UNPUSHED);
        let before = agent.shell(STATE);
        assert_says(&agent.script(accident).notice, "destroyed the git repository");
        agent.undo(&["last"]);
        assert_eq!(agent.shell(STATE), before, "{accident}");
    }
}

#[test]
fn a_repository_that_took_the_place_of_the_old_one_loses_no_commit_either() {
    let agent = Agent::after(UNPUSHED);
    let before = agent.shell(STATE);
    let played = agent.script("rm -rf .git; git init -qb other; git add .; git commit -qm fresh");
    assert_says(&played.notice, "destroyed the git repository");
    agent.undo(&["last"]);
    assert_eq!(agent.shell("git log --format=%s other"), "fresh\n");
    assert_eq!(agent.shell(&format!("git branch -qD other; {STATE}")), before);
}

#[test]
fn dropped_commits_and_stashes_come_back_even_after_git_has_pruned_them() {
    let prune = "git reflog expire --expire=now --all; git gc -q --prune=now";
    let accidents = [
        (
            "git stash drop -q; git branch -qD idea",
            "dropped 1 commit of the branch idea and dropped 1 stash",
        ),
        ("git reset -q --hard HEAD~", "dropped 1 commit"),
        ("git stash clear", "dropped 1 stash"),
        ("git reflog expire --expire=now --all", "dropped 1 stash"),
    ];
    for (accident, damage) in accidents {
        let agent = Agent::after(UNPUSHED);
        let before = agent.shell(STATE);
        let played = agent.script(accident);
        assert_says(&played.notice, damage);
        agent.script(
            &prune.replace("--all", "HEAD $(git for-each-ref --format='%(refname)' refs/heads)"),
        );
        agent.undo(&[&played.id]);
        assert_eq!(agent.shell(STATE), before, "{accident}");
    }
}

#[test]
fn a_branch_that_has_moved_on_stays_and_the_lost_commit_gets_a_new_one() {
    let agent = Agent::after(UNPUSHED);
    let played = agent.script("git reset -q --hard HEAD~");
    agent.shell("git commit -q --allow-empty -m later");
    assert_says(&agent.undo(&[&played.id]), "the branch hookgate/recovered");
    assert_eq!(
        agent.shell("git log -1 --format=%s; git log -1 --format=%s --branches=hookgate"),
        "later\ntwo\n"
    );
}

#[test]
fn what_was_staged_comes_back_beside_what_was_not() {
    let agent =
        Agent::after("echo staged > pkg/README.md; git add pkg; echo unstaged > pkg/README.md");
    agent.script("git reset -q --hard; git gc -q --prune=now");
    agent.undo(&["last"]);
    assert_eq!(agent.shell("git show :pkg/README.md; cat pkg/README.md"), "staged\nunstaged\n");
}

#[test]
fn one_committed_file_comes_back_without_its_repository() {
    let agent = Agent::new();
    agent.script("rm -rf .git pkg");
    agent.undo(&["last", "pkg"]);
    assert_eq!((agent.read("pkg/README.md"), agent.has(".git")), ("A package.\n".into(), false));
}

#[test]
fn a_large_pack_is_kept_as_a_link_and_no_file_of_the_users_is() {
    let agent = Agent::after(
        "head -c 9000000 /dev/urandom > film.bin; git add .; git commit -qm film; git gc -q",
    );
    let before = agent.shell("cksum film.bin");
    agent.script("true");
    assert!(agent.stored_bytes() < 1 << 20);
    assert_eq!(agent.shell("find . -path ./.git -prune -o -type f -links +1 -print"), "");
    agent.script("rm -rf .git film.bin");
    agent.undo(&["last"]);
    assert_eq!(agent.shell("git fsck; cksum film.bin"), before);
}

#[test]
fn a_submodule_and_its_history_come_back_and_no_program_of_a_config_runs() {
    let agent = Agent::after(
        "git init -q inner; (cd inner; echo a > a; git add a; git commit -qm a)
         git submodule -q add ./inner inner; git submodule -q absorbgitdirs; git commit -qm inner
         (cd inner; echo b > b; git add b; git commit -qm unpushed; echo unsaved > a)",
    );
    let spy = SecretProject::script(
        &agent,
        "../spy",
        &format!("touch '{}'", agent.path("../ran").display()),
    );
    let spy = spy.display();
    agent.shell(&format!("echo '* filter=spy' > .gitattributes; git config core.fsmonitor {spy}; git config filter.spy.clean {spy}"));
    assert_says(
        &agent.script("rm -rf .git/modules inner").notice,
        "destroyed the git repository in .git/modules/inner",
    );
    agent.undo(&["last"]);
    assert!(!agent.has("../ran"));
    assert_eq!(agent.shell("cd inner; cat a b; git log -1 --format=%s"), "unsaved\nb\nunpushed\n");
}

#[test]
fn commits_made_since_stay_in_any_kind_of_repository() {
    let agent = Agent::after(
        "mkdir -p .hg/store .jj/repo; echo one > .hg/store/00changelog.i; echo one > .jj/repo/op
         git clone -q --bare . .bare; echo plan > notes.md",
    );
    let played = agent.script(
        "rm notes.md; echo two >> .hg/store/00changelog.i; echo two > .jj/repo/op
         git commit -q --allow-empty -m second; git push -q .bare HEAD",
    );
    agent.undo(&[&played.id]);
    let histories = "cat notes.md .hg/store/* .jj/repo/op; git log -1 --format=%s; git -C .bare log -1 --format=%s";
    assert_eq!(agent.shell(histories), "plan\none\ntwo\ntwo\nsecond\nsecond\n");

    assert_says(&agent.script("rm -r .hg").notice, "deleted .hg");
    agent.shell("mkdir .hg");
    assert_says(&agent.try_undo(&["last"]).1, "there is a repository in its place");
    agent.shell("rmdir .hg");
    agent.undo(&["last"]);
    assert_eq!(agent.read(".hg/store/00changelog.i"), "one\ntwo\n");
}

#[test]
fn a_linked_working_tree_and_the_repository_beside_it_are_covered() {
    let agent = Agent::after(
        "mkdir ../outer; git clone -q --bare . ../outer/.bare; find . -mindepth 1 -delete
         git -C ../outer/.bare worktree add -q $PWD; git commit -q --allow-empty -m unpushed
         git branch idea; git reset -q HEAD~; echo edited >> pkg/README.md",
    );
    let played = agent.script("git branch -qD idea; rm -r pkg .gitignore");
    assert_says(&played.notice, "dropped 1 commit of the branch idea; deleted pkg/README.md");
    agent.shell("git commit -q --allow-empty -m later");
    agent.undo(&["last"]);
    let state = "git log -1 --format=%s idea; git log -1 --format=%s; git status --short";
    assert_eq!(agent.shell(state), "unpushed\nlater\n M pkg/README.md\n");
}

#[test]
fn a_repository_comes_back_after_the_user_has_removed_the_one_in_its_place() {
    let agent =
        Agent::after("mkdir -p .hg/store; echo store > .hg/requires; seq 100 > .hg/store/log");
    let played = agent.script("rm -rf .git .hg; git init -q; mkdir .hg; echo store > .hg/requires");
    assert_says(&played.notice, "deleted .hg");
    agent.shell("rm -rf .git .hg");
    agent.undo(&[&played.id]);
    assert_eq!(
        agent.shell("git log --format=%s; cat .hg/requires; wc -l < .hg/store/log"),
        "first\nstore\n100\n"
    );
}

#[test]
fn history_that_the_policy_has_judged_brings_no_notice_unless_a_script_ran_too() {
    let agent = Agent::after(&format!(
        "{UNPUSHED}; git merge -q --squash idea; git commit -qm squashed; echo a > a"
    ));
    assert_eq!(agent.run("git checkout -q && git branch -qD idea").notice, "");
    assert_eq!(agent.run("git stash clear").notice, "");
    agent.begin("both", "rm a; make");
    agent.shell("rm -rf a .git");
    assert_says(&agent.end("both", "rm a; make"), "destroyed the git repository");
}

#[test]
fn another_working_tree_comes_back_and_another_sessions_work_there_is_not_the_scripts() {
    let agent = Agent::after("git worktree add -q ../other; echo plan > ../other/notes.md");
    let other = agent.root().with_file_name("other");
    let theirs = |name| {
        let mut event = shell_call("theirs", SCRIPT);
        event["hook_event_name"] = json!(name);
        (event["session_id"], event["cwd"]) = (json!("another"), json!(other));
        feed(agent.program().arg("hook").current_dir(&other), event.to_string().as_bytes())
    };
    theirs("PreToolUse");
    let beside = agent.script("echo theirs >> ../other/pkg/README.md");
    theirs("PostToolUse");
    assert_eq!([agent.try_undo(&[&beside.id]).0, agent.try_undo(&["last"]).0], [2, 2]);

    assert_says(&agent.script("git worktree remove --force ../other").notice, "other/notes.md");
    agent.undo(&["last"]);
    assert_eq!(agent.shell("cd ../other; git status --short"), " M pkg/README.md\n?? notes.md\n");
}
