//! Ways to lose work that take more than a plain repository and a plain command. Where the command
//! can run here, it does, and the test looks at what is left.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use hookgate::Decision;

use super::{Checkout, speaks};

const RULE: &str = "unsaved-work";
/// Prints the word if a file, an index or a commit with a name, in any repository, still has it.
const SEARCH: &str = r#"cd ..; grep -rhsa --exclude-dir=.git precious .
    for git in $(find . -name HEAD -type f ! -path '*/logs/*' ! -path '*/refs/*' -printf '%h\n'); do
        git --git-dir=$git --work-tree=. log --all -p 2>/dev/null | grep precious
    done"#;

/// Sets up `state` anew for each of `commands`, and checks that there is an ask exactly when the
/// real command loses the word `precious`. Those that start with `!` must lose it.
#[track_caller]
fn assert_asks_when_lost(state: &str, commands: &[&str]) {
    for listed in commands {
        let command = listed.trim_start_matches("! ");
        let checkout = Checkout::new(&[("a.txt", "one\ntwo\n"), (".gitignore", "/out/\n*.log\n")]);
        checkout.sh(state);
        assert!(checkout.sh(SEARCH).contains("precious"), "the state has no work: {state}");
        let judgement = checkout.bash(&checkout.policy(""), command);
        let is_lost =
            !checkout.sh(&format!("({command}) >/dev/null; {SEARCH}")).contains("precious");
        assert_eq!(is_lost, *listed != command, "what `{command}` really does");
        assert_eq!(speaks(&judgement, RULE), is_lost, "{command}: {:?}", judgement.reason());
        assert_ne!(judgement.decision(), Some(Decision::Deny), "{command}");
    }
}

#[test]
fn redirecting_a_file_into_itself_asks() {
    assert_asks_when_lost(
        "echo precious >> a.txt",
        &[
            "! sort -u a.txt > a.txt",
            "! sort < a.txt > ./a.txt",
            "! grep -v one a.txt > a.txt",
            "! { echo title; cat a.txt; } > a.txt",
            "! (sleep 0.2; cat a.txt) | sort | uniq > a.txt",
            "! (sleep 0.2; sed s/one/1/ a.txt) | tee a.txt",
            "! for f in *.txt; do awk 1 $f > $f; done",
            "sort -o a.txt a.txt",
            "sort a.txt > b.txt; cat b.txt a.txt > c.txt",
            "echo \"title $(cat a.txt)\" > a.txt",
            "ls a.txt | while read f; do sed s/one/1/ $f > new; sed s/two/2/ new > $f; done",
        ],
    );
    let checkout = Checkout::new(&[("clean.txt", "b\na\n")]);
    let same = ["sort clean.txt > clean.txt", "jq . clean.txt > clean.txt"];
    let other = ["git show HEAD:clean.txt > clean.txt", "sort new.txt > new.txt"];
    checkout.assert_hits(&checkout.policy(""), RULE, &same, &other);
}

#[test]
fn a_scaffolder_that_is_told_to_overwrite_asks_and_is_not_refused() {
    let checkout =
        Checkout::new(&[("web/a.js", ""), ("react/a.js", ""), (".gitignore", ".venv\n")]);
    checkout.sh("echo x > react/new.js; mkdir .venv; echo x > .venv/pyvenv.cfg");
    let policy = checkout.policy("");
    for command in [
        "npx create-vite . --overwrite",
        "npx -y create-vite@latest react --overwrite",
        "npm create vite@latest . -- --template react --overwrite",
        "pnpm create vue ./ --force",
        "python3 -m venv --clear .",
        "uv venv --clear react",
        "npx degit acme/starter --force",
        "rails new . --force",
        "npx @acme/create-app@2 . --force",
        "conda create -y -p .",
    ] {
        let judgement = checkout.bash(&policy, command);
        assert!(speaks(&judgement, RULE), "{command}");
        assert_eq!(judgement.decision(), Some(Decision::Ask), "{command}");
    }
    let harmless = [
        "npx create-vite fresh --overwrite --template react",
        "npx create-vite web --overwrite",
        "npm create vite@latest . -- --template react",
        "npm init -y",
        "python3 -m venv --clear .venv",
    ];
    checkout.assert_hits(&policy, RULE, &[], &harmless);
}

#[test]
fn no_name_makes_source_or_data_disposable() {
    let files = [
        "src/image-cache/a.py",
        "build/release.sh",
        "chair.obj",
        "out/report.csv",
        "db/000003.log",
    ];
    for file in files {
        let top = file.split('/').next().unwrap();
        let state = format!("mkdir -p $(dirname {file}); echo precious > {file}");
        assert_asks_when_lost(&state, &[&format!("! rm -rf {top}"), "! git clean -fdx"]);
    }
}

#[test]
fn a_reset_to_what_is_not_fetched_yet_asks() {
    assert_asks_when_lost(
        "git clone -q . ../other; echo precious >> a.txt; git commit -qam Mine",
        &[
            "! git fetch -q ../other main && git reset --hard FETCH_HEAD",
            "! git remote add up ../other && git fetch -q up && git reset --hard up/main",
            "! git fetch -q ../other main && git checkout -qB main FETCH_HEAD",
            "! git reset --keep HEAD~",
            "git branch mine && git fetch -q ../other main && git reset --hard FETCH_HEAD",
        ],
    );
    assert_asks_when_lost(
        "git clone -q . ../other; echo precious >> a.txt; git commit -qam Mine; git fetch -q . main",
        &[
            "! git fetch -q ../other main && git reset --hard FETCH_HEAD",
            "git reset --hard FETCH_HEAD",
        ],
    );
}

#[test]
fn a_commit_that_the_same_line_drops_saves_nothing() {
    assert_asks_when_lost(
        "git branch base; echo precious >> a.txt",
        &[
            "! git commit -qam Work && git reset --hard base",
            "git commit -qam Work && git branch work && git reset --hard base",
            "git commit -qam Work && git branch -D base",
        ],
    );
}

#[test]
fn a_failing_git_never_means_that_nothing_is_lost() {
    let checkout = Checkout::new(&[("a.txt", "")]);
    checkout.sh("git switch -qc side; git commit -qm Side --allow-empty; git switch -q main; \
        echo x > a.txt; git stash -q");
    let commands = ["git branch -D side", "git stash clear", "git checkout -B side"];
    let config = checkout.sh("cat .git/config");
    checkout.put(".git/config", "[broken");
    checkout.assert_hits(&checkout.policy(""), RULE, &commands, &["git status"]);
    checkout.put(".git/config", config);
    checkout.put(".git/refs/remotes/origin/gone", format!("{}\n", "1".repeat(40)));
    checkout.assert_hits(&checkout.policy(""), RULE, &commands, &[]);
}

#[test]
fn a_reset_on_a_detached_head_asks() {
    assert_asks_when_lost(
        "git switch -q --detach; echo precious >> a.txt; git commit -qam Mine",
        &[
            "! git reset --hard main",
            "! git reset --hard HEAD~",
            "git reset --hard",
            "git tag mine && git reset --hard main",
        ],
    );
}

#[test]
fn an_alias_is_judged_as_what_it_stands_for() {
    assert_asks_when_lost(
        "git config alias.Nuke 'reset --hard'; git config alias.again nuke; git config alias.co checkout; \
        git config alias.wipe '!git add -A; git reset --hard'; \
        git config alias.lg 'log --format=%C(red)%h'; echo precious >> a.txt; mkdir sub",
        &[
            "! git nuke",
            "! git again HEAD",
            "! git co -- a.txt",
            "! cd sub && git -C .. co .",
            "! cd sub && git wipe",
            "! git -c alias.x=nuke x",
            "! git config alias.y 'checkout .' && git y",
            "git co -b new",
            "git lg",
            "git missing",
        ],
    );
    let checkout = Checkout::new(&[]);
    checkout.put("../.gitconfig", "[alias]\npf = push --force\nlg = log --format=%C(red)%h\n");
    let decide = |command| checkout.bash(&checkout.policy(""), command).decision();
    assert_eq!(
        ["git pf", "cd / && git pf", "git lg"].map(decide),
        [Some(Decision::Ask), Some(Decision::Ask), None]
    );
}

#[test]
fn a_git_directory_that_is_named_is_the_one_asked() {
    assert_asks_when_lost(
        "mv .git store.git; echo precious >> a.txt; mkdir sub",
        &[
            "! GIT_DIR=store.git git reset --hard",
            "! export GIT_DIR=$PWD/store.git GIT_WORK_TREE=$PWD; cd sub; git checkout -f",
            "! cd sub; git --git-dir ../store.git --work-tree=.. checkout :/",
            "git --git-dir=store.git checkout .gitignore",
        ],
    );
}

const SUBMODULE: &str = "git clone -q . ../origin; \
    git -c protocol.file.allow=always submodule add -q ../origin libs/sub; git commit -qm Sub";

#[test]
fn a_reset_that_recurses_into_submodules_asks() {
    let state = format!("{SUBMODULE}; echo precious >> libs/sub/a.txt");
    let commands = [
        "git reset --hard",
        "git checkout .",
        "git add -A && git reset --hard",
        "! git reset --hard --recurse-submodules",
        "! git -c submodule.recurse=true checkout -f",
    ];
    assert_asks_when_lost(&state, &commands);
    assert_asks_when_lost(
        &format!("{state}; git config submodule.recurse true"),
        &[
            "! git reset --hard",
            "! git restore .",
            "git restore a.txt",
            "git reset --hard --no-recurse-submodules",
        ],
    );
}

#[test]
fn removing_history_from_the_git_directory_asks() {
    let state = format!(
        "{SUBMODULE}; cd libs/sub; git switch -q --detach; echo precious >> a.txt; \
        git commit -qam Mine; cd ../..; git submodule deinit -f libs/sub"
    );
    let commands = [
        "! rm -rf .git/modules",
        "! rm -r .git/modules/libs",
        "rm -f .git/modules/libs/sub/index.lock",
    ];
    assert_asks_when_lost(&state, &commands);
    assert_asks_when_lost(
        "git switch -qc side; echo precious >> a.txt; git commit -qam Side; git switch -q main",
        &[
            "! rm .git/refs/heads/side",
            "rm -rf .git/refs/remotes .git/hooks .git/refs/heads/side.lock",
        ],
    );
}

#[test]
fn a_name_that_is_not_utf8_is_work_like_any_other() {
    let state = r#"echo precious > "$(printf 'caf\351 "1".txt')""#;
    assert_asks_when_lost(
        state,
        &["! rm *.txt", "! rm caf?*", "! git clean -f", "! git clean -f caf*", "rm a*"],
    );
    let checkout = Checkout::new(&[]);
    checkout.put(OsStr::from_bytes(b"d\xe9/a.txt"), "x");
    checkout.assert_hits(&checkout.policy(""), RULE, &["cd d* && git clean -fd", "rm d*/*"], &[]);
}

#[test]
fn a_branch_whose_changes_were_squashed_or_rebased_may_go() {
    let side = "git switch -qc side; echo precious >> a.txt; git commit -qam One; \
        printf '\\0new' > b.bin; git add -A; git commit -qm Two; git switch -q main; \
        sed -i '1i zero' a.txt; git commit -qam Meanwhile";
    let later = "echo three >> a.txt; git commit -qam Later";
    for merge in ["git merge -q --squash side; git commit -qm Squash", "git cherry-pick main..side"]
    {
        assert_asks_when_lost(&format!("{side}; {merge}; {later}"), &["git branch -D side"]);
    }
    assert_asks_when_lost(
        "git switch -qc side; echo first > b; git add b; git commit -qm One; git switch -q main; \
        git merge -q --squash side; git commit -qm Squash; \
        git switch -q side; echo precious >> b; git commit -qam More; git switch -q main",
        &["! git branch -D side"],
    );
}

#[test]
fn a_reftable_repository_is_judged_like_any_other() {
    let checkout = Checkout::empty();
    checkout.sh("export GIT_DEFAULT_REF_FORMAT=reftable; git init -q -b prod ../origin; \
        git -C ../origin commit -qm Start --allow-empty; git clone -q ../origin .");
    let policy = checkout.policy(&super::denying("run = ['git commit']\nwhen.branch = ['prod']"));
    let decide = |command| checkout.bash(&policy, command).decision();
    let commands = ["git commit", "git push --force-with-lease", "git switch -c fix && git commit"];
    assert_eq!(commands.map(decide), [Some(Decision::Deny), Some(Decision::Ask), None]);
    checkout.sh("git switch -qc fix");
    assert_eq!([commands[0], commands[1]].map(decide), [None, None]);
}

#[test]
fn an_untracked_file_that_a_revision_overwrites_is_lost() {
    assert_asks_when_lost(
        "git switch -qc side; echo theirs > b; git add b; git commit -qm B; git switch -q main; echo precious > b",
        &[
            "! git checkout -f side",
            "! git reset --hard side",
            "! git checkout side -- .",
            "! git restore -s side b",
            "git checkout side -- a.txt",
            "git checkout side",
        ],
    );
}

#[test]
fn an_ignored_program_or_log_is_no_work() {
    let checkout = Checkout::new(&[(".gitignore", "/app\n/deploy\nlogs/\n")]);
    checkout.sh("cp /bin/sh app; cp /bin/sh tool; echo '#!/bin/sh' > deploy; chmod +x deploy; mkdir logs; echo x > logs/out.txt");
    checkout.assert_hits(
        &checkout.policy(""),
        RULE,
        &["rm deploy", "rm tool"],
        &["rm app", "rm -r logs"],
    );
}
