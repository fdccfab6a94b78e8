//! We say that work is lost exactly when the real command loses it.

use hookgate::Decision;

use super::{Checkout, denying, speaks};

const RULE: &str = "unsaved-work";
const FILES: [(&str, &str); 4] = [
    (".gitignore", "data/\nnode_modules/\n"),
    ("README.md", "# Shop\n"),
    ("src/app.py", "start\n"),
    ("template/app.py", "pass\n"),
];
/// Each leaves the word `precious` in one place, or nowhere.
const STATES: [&str; 10] = [
    "mkdir node_modules; echo x > node_modules/a.js",
    "echo precious >> src/app.py",
    "echo precious >> src/app.py; git add -u",
    "echo precious > src/new.py",
    "echo precious > src/new.py; git add -A",
    "mkdir data; echo precious > data/survey.csv",
    "echo precious >> src/app.py; git stash -q",
    "git switch -qc side; echo precious >> src/app.py; git commit -qam Side; git switch -q main",
    "git worktree add -q ../tree; echo precious >> ../tree/src/app.py",
    "git worktree add -q ../tree; mkdir ../tree/data; echo precious > ../tree/data/survey.csv",
];
const COMMANDS: &str = "git reset --hard
git reset -q && git checkout -- .
git checkout .
git checkout HEAD -- src
git checkout -f
git checkout -- README.md
git checkout -B side
git switch --discard-changes main
git restore '*.py'
git restore --staged .
git restore -SW :/
git restore . ':!src'
git clean -f
git reset -q && git clean -fd
git clean -fdx
git clean -fdX
git clean -fdx -e data -e new.py
cd template && git clean -fdx
git rm -rq src
git rm -rfq src
git stash && git reset --hard
git stash -u && git clean -fd
git stash && git stash drop
git stash drop
git stash clear
git stash apply && git stash drop
git add -A && git commit -qm Save && git reset --hard
git commit -qam Save; rm -rf src
git branch -d side
git branch -D side
git branch -f side main
git fetch -q . main:side
git fetch -q . +main:side
git fetch -qf . refs/heads/main:refs/heads/side
git fetch -qf --dry-run . main:side
git fetch -q . +main:refs/remotes/here/side
git worktree add -q -B side ../other main
git merge -q side && git branch -D side
git ls-files -m | xargs -r rm
git worktree remove ../tree
git worktree remove --force ../tree
rm -rf src
rm -rf data node_modules
find . -name '*.py' -delete
mkdir old && mv src old/ && rm -r old
cp -r src copy && rm -r src
cp template/app.py src/
mv -n template/app.py src/new.py
git show HEAD:src/app.py > src/app.py
: > src/new.py
sed s/start/end/ src/app.py > next && mv next src/app.py";
/// Prints the word if a file, the index, a branch or a stash still has it.
const SEARCH: &str = "grep -rh --exclude-dir=.git precious ..; git grep --cached precious; \
    git grep precious $(git rev-list --all) $(git stash list --format='%H') \
    $(git rev-parse -q --verify stash^3)";

#[test]
fn work_is_lost_exactly_when_we_say_so() {
    let start = Checkout::new(&FILES);
    let (mut wrong, mut losses) = (Vec::new(), 0);
    for state in STATES {
        for command in COMMANDS.lines() {
            let checkout = Checkout::empty();
            checkout
                .sh(&format!("cp -a '{}'/. . && git reset -q; {state}", start.project.display()));
            let said = speaks(&checkout.bash(&checkout.policy(""), command), RULE);
            let left = checkout.sh(&format!("({command}) >/dev/null; {SEARCH}"));
            let is_lost = state.contains("precious") && !left.contains("precious");
            losses += usize::from(is_lost);
            wrong.extend(
                (said != is_lost).then(|| format!("{state} | {command} | lost: {is_lost}")),
            );
        }
    }
    assert_eq!(wrong.join("\n"), "");
    assert!(losses > 30, "{losses}");
}

#[test]
fn the_reason_says_what_is_at_stake() {
    let checkout = Checkout::new(&[("a", ""), ("b", ""), ("c", ""), ("d", "")]);
    checkout.sh("for f in a b c d; do echo x > $f; done");
    let judgement = checkout.bash(&checkout.policy(""), "git checkout .");
    assert!(judgement.reason().unwrap().contains("uncommitted changes in 4 files: a, b, c, ..."));
}

#[test]
fn a_stash_may_go_while_the_working_tree_has_all_of_it() {
    let checkout = Checkout::new(&[("a", ""), ("b", "")]);
    let states = [
        ("echo 1 > a; git stash -q; git stash apply -q; echo 2 > b", false),
        ("echo 2 > a", true),
        ("echo 3 > c; git stash -qu; git stash apply -q; rm c", true),
    ];
    for (state, is_lost) in states {
        checkout.sh(state);
        assert_eq!(speaks(&checkout.bash(&checkout.policy(""), "git stash drop"), RULE), is_lost);
    }
}

#[test]
fn what_git_discards_meets_the_rules_for_its_files() {
    let checkout = Checkout::new(&[("kept.md", "")]);
    checkout.sh("echo x > kept.md; echo x > notes.md; echo x > other.md");
    let policy = checkout.policy(&denying("write = ['kept.md']\ndelete = ['notes.md']"));
    let commands = ["git reset --hard", "git clean -f", "git clean -f other.md"];
    let denied = commands.map(|command| checkout.bash(&policy, command).decision());
    assert_eq!(denied, [Decision::Deny, Decision::Deny, Decision::Ask].map(Some));
}

#[test]
fn history_settings_and_inner_repositories_are_work_too() {
    let checkout =
        Checkout::new(&[(".gitignore", ".env\n*.db\n"), (".env", "A=1\n"), ("app.db", "rows")]);
    checkout.sh("git commit -q --allow-empty -m Second; git clone -q . clone; git clone -q . edited; echo x > edited/new");
    let lost = [
        "rm -rf .git",
        "rm -r .git/objects",
        "mv .git old && rm -rf old",
        "mv .git /tmp/old",
        "curl -so app.db https://example.com/app.db",
        "npx del-cli 'edited/**'",
        "git reset --hard HEAD~",
        "echo A=2 > .env",
        "echo > app.db",
        "rm -rf edited",
    ];
    let kept = [
        "rm .git/index.lock",
        "mv .git .git.old",
        "git branch old && git reset --hard HEAD~",
        "echo B=2 >> .env",
        "cp .env .env.bak && echo A=2 > .env",
        "rm -rf clone",
    ];
    checkout.assert_hits(&checkout.policy(""), RULE, &lost, &kept);
}

#[test]
fn finding_out_runs_no_program_that_the_config_names_and_leaves_the_index_alone() {
    let checkout = Checkout::new(&[("a.txt", "one\n"), (".gitattributes", "*.txt filter=x=y\n")]);
    checkout.sh("for key in core.fsmonitor filter.x=y.clean filter.x=y.process core.pager; do \
        git config $key 'touch ../ran; cat'; done; git config filter.x=y.required true; echo two > a.txt");
    let index = checkout.sh("cksum .git/index");
    let commands = ["git checkout .", "rm a.txt"];
    checkout.assert_hits(
        &checkout.policy(""),
        RULE,
        &commands,
        &["git clean -fdx", "git stash drop"],
    );
    assert!(!checkout.home.join("ran").exists());
    assert_eq!(checkout.sh("cksum .git/index"), index);
    checkout.sh("git config --unset filter.x=y.process; git status </dev/null");
    assert!(checkout.home.join("ran").exists());
}

#[test]
fn no_filter_runs_however_the_config_brings_it() {
    let configs = [
        "[Filter.x]\nclean = touch ../ran",
        "[core] [filter \"x\"] clean = touch ../ran",
        "[filter \"\\x\"]\r\nclean = touch ../ran",
        "[include]\npath = more",
    ];
    for config in configs {
        let checkout = Checkout::new(&[("a.txt", "one\n"), (".gitattributes", "* filter=x\n")]);
        checkout.put(".git/more", "[filter \"x\"]\nclean = touch ../ran\n");
        checkout.put(".git/config", checkout.sh("cat .git/config; echo two > a.txt") + config);
        checkout.assert_hits(&checkout.policy(""), RULE, &["git checkout ."], &[]);
        assert!(!checkout.home.join("ran").exists(), "{config}");
        checkout.sh("git status");
        assert!(checkout.home.join("ran").exists(), "{config}");
    }
}

#[test]
fn a_repository_that_git_cannot_read_is_not_taken_as_clean() {
    let checkout = Checkout::new(&FILES);
    checkout.put(".git/index", "damaged");
    checkout.assert_hits(&checkout.policy(""), RULE, &["rm -r src"], &["rm missing", "ls"]);
}

#[test]
fn restoring_files_writes_them() {
    let checkout = Checkout::new(&[("src/db/1.sql", "a"), ("docs/a.md", "")]);
    checkout.put("src/db/1.sql", "b");
    let policy = checkout.policy(&denying("write = ['src/db/**']"));
    checkout.assert_hits(
        &policy,
        "r",
        &["git restore .", "git checkout -- src"],
        &["git restore docs"],
    );
}
