//! Accidents: each is noticed, and each comes back.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use super::agent::{Agent, SCRIPT, assert_says, shell_call};
use crate::secret_project::{HOOKGATE, LOCAL, SECRET};

/// Each entry's path, kind, mode, link and content, and each file's time.
const DESCRIBE: &str = r"find . -path ./.git -prune -o -name node_modules -prune -o -mindepth 1 \
    -printf '%p %y %m %l\n' -type f -printf '%p %T@\n' -exec cksum {} + | sort";

#[test]
fn a_secret_file_comes_back_however_it_lost_its_keys() {
    let accidents = ["sort -u .env > .env", "sed -n -i 's/^APP_MODE=.*/APP_MODE=1/p' .env"];
    for (position, accident) in accidents.into_iter().chain(["cp .env.example .env"]).enumerate() {
        let agent = Agent::after("printf 'APP_MODE=\\nDB_PASSWORD=\\n' > .env.example");
        let before = agent.read(".env");
        let played = if position < 2 { agent.run(accident) } else { agent.script(accident) };
        assert!(!agent.read(".env").contains(SECRET));
        assert_says(&played.notice, "removed values from .env");
        assert_says(&played.notice, &format!("hookgate undo {}", played.id));
        assert!(!agent.is_kept_in(agent.places().state()));
        agent.undo(&["last"]);
        assert_eq!(agent.read(".env"), before, "{accident}");
    }
}

#[test]
fn settings_that_are_blanked_count_as_gone_too() {
    let agent = Agent::after("echo PORT=8123 > .env");
    assert_says(&agent.script("echo PORT= > .env").notice, "removed values from .env");
}

#[test]
fn the_model_is_told_too_also_after_a_command_that_failed() {
    let agent = Agent::after("echo plan > notes.md");
    agent.begin("failing", SCRIPT);
    agent.shell("rm notes.md");
    let mut failure = shell_call("failing", SCRIPT);
    failure["error"] = json!("Exit code 1");
    let answer = agent.send("PostToolUseFailure", failure);
    let context = answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert_says(context, "`make tidy` deleted notes.md");
    assert_says(context, "hookgate undo failing");
}

#[test]
fn everything_comes_back_after_the_project_was_wiped() {
    let agent = Agent::after(
        r"printf 'data/\nnode_modules/\n' >> .git/info/exclude
          mkdir -p data/empty bin node_modules/a; echo rows > data/shop.csv; echo x > node_modules/a/i.js
          echo edited >> pkg/README.md; echo run > bin/go; chmod 751 bin/go; chmod 700 data
          ln -s .env link; touch -d 2020-01-02 bin/go",
    );
    let odd: &[u8] = if cfg!(target_os = "linux") { b"caf\xe9 %41\n" } else { b"%41\n" };
    agent.write(OsStr::from_bytes(odd), "odd");
    let before = agent.shell(&format!("{DESCRIBE}; git status --short; git log"));

    let played = agent.script("find . -mindepth 1 -delete");
    assert_says(&played.notice, "destroyed the git repository");
    assert_says(&agent.undo(&[]), "DAMAGE");
    agent.undo(&[&played.id]);
    assert_eq!(agent.shell(&format!("{DESCRIBE}; git status --short; git log")), before);
    assert!(!agent.has("node_modules"));
}

#[test]
fn a_python_environment_made_over_the_project_does_not_hide_its_files() {
    let agent = Agent::after(
        "echo plan > notes.md; git add .; git commit -qm unpushed; echo more >> notes.md",
    );
    let played = agent.script("python3 -m venv --without-pip --clear .");
    assert_says(&played.notice, "notes.md");
    agent.undo(&["last"]);
    assert_eq!(agent.shell("cat notes.md; git log -1 --format=%s"), "plan\nmore\nunpushed\n");
}

#[test]
fn no_file_is_passed_over_for_its_name() {
    let unignored =
        ["src/image-cache/lru.py", "build/release.sh", "chair.obj", "src/user_cache/a.py"];
    let ignored = ["public/photos/cat.jpg", "out/report.csv", "db/000003.log"];
    let agent = Agent::after(
        r"printf 'public/\nout/\ndb/\n' >> .git/info/exclude
          mkdir -p src/user_cache; echo old > src/user_cache/a.py; git add .; git commit -qm cache",
    );
    for name in unignored.into_iter().chain(ignored) {
        agent.write(name, name);
        let played = agent.script(&format!("rm {name}"));
        assert_says(&played.notice, &format!("deleted {name}"));
        agent.undo(&["last"]);
        assert_eq!(agent.read(name), name);
    }
}

#[test]
fn a_tools_directory_is_covered_if_git_tracks_files_in_it() {
    let agent = Agent::after(
        "mkdir node_modules; echo old > node_modules/patch.js; git add .; git commit -qm vendored",
    );
    agent.write("node_modules/patch.js", "mended");
    assert_says(&agent.script("rm -r node_modules").notice, "node_modules/patch.js");
    agent.undo(&["last"]);
    assert_eq!(agent.read("node_modules/patch.js"), "mended");
}

#[test]
fn what_the_write_tool_replaces_comes_back() {
    let agent = Agent::after("echo 'a whole day of work' > draft.md");
    let played = agent.write_tool("draft.md", "something else");
    assert_eq!(played.notice, "");
    assert_says(&agent.undo(&[]), "Write draft.md");
    agent.undo(&[&played.id]);
    assert_eq!(agent.read("draft.md"), "a whole day of work\n");
}

#[test]
fn each_kind_of_damage_is_named() {
    let cases = [
        (": > notes.md", "emptied notes.md"),
        ("git checkout -q pkg", "discarded the uncommitted changes in pkg/README.md"),
        ("echo TODO > notes.md", "overwrote notes.md"),
        ("ln -sf /dev/null notes.md", "deleted notes.md"),
    ];
    let agent =
        Agent::after("echo 'call the baker on Monday' > notes.md; echo edited >> pkg/README.md");
    let before = agent.shell(DESCRIBE);
    for (accident, damage) in cases {
        assert_says(&agent.script(accident).notice, damage);
        agent.undo(&["last"]);
        assert_eq!(agent.shell(DESCRIBE), before, "{accident}");
    }
}

#[test]
fn an_ordinary_day_brings_no_notice() {
    let agent = Agent::after(
        r"printf 'dist/\n*.log\n*.o\n' >> .git/info/exclude; mkdir dist; echo bundle > dist/app-1a2b.js
          echo object > main.o; echo started > server.log; echo 'def add(a,b): return a+b' > new.py
          echo 'more   words' >> pkg/README.md; echo plan > notes.md",
    );
    let day = [
        r"printf 'def add(a, b):\n    return a + b\n' > new.py; sed -i 's/   / /' pkg/README.md",
        "rm -r dist main.o; mkdir dist; echo other > dist/app-3c4d.js; : > server.log",
        "mkdir docs; mv notes.md docs/",
        "sed -i s/harmless-mode/other-mode/ .env; echo PORT=1 >> .env",
        "gzip docs/notes.md",
        "git stash -qu",
        "git stash pop -q",
        "git checkout -qb work; git add -A; git commit -qm work; git checkout -q -",
        "git checkout -q work; echo x >> new.py; git commit -qa --amend -m better",
        "git checkout -q -; echo y > y; git add y; git commit -qm y",
        "git checkout -q work; git rebase -q -",
        "git checkout -q -; git merge -q work; git branch -qd work; git gc -q --prune=now",
        "echo scratch > mine.txt",
        "rm mine.txt pkg/README.md",
    ];
    for step in day {
        assert_eq!(agent.script(step).notice, "", "{step}");
    }
}

#[test]
fn a_file_that_git_is_told_to_overlook_comes_back() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let agent = Agent::after(&format!(
            "git update-index {flag} pkg/README.md; echo local > pkg/README.md"
        ));
        assert_says(&agent.script("rm pkg/README.md").notice, "deleted pkg/README.md");
        agent.undo(&["last"]);
        assert_eq!(agent.read("pkg/README.md"), "local\n");
    }
}

#[test]
fn a_committed_file_comes_back_with_the_line_ends_that_it_had() {
    let agent = Agent::after(
        r"echo '*.txt text eol=crlf' > .gitattributes; printf 'one\r\n' > a.txt; git add .; git commit -qm crlf",
    );
    agent.script("rm a.txt pkg/README.md");
    agent.undo(&["last"]);
    assert_eq!([agent.read("a.txt"), agent.read("pkg/README.md")], ["one\r\n", "A package.\n"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_glob_takes_a_name_that_is_not_utf_8_along() {
    let agent = Agent::new();
    let file = agent.write(OsStr::from_bytes(b"caf\xe9.txt"), "menu");
    agent.run("rm *.txt");
    agent.undo(&["last"]);
    assert_eq!(fs::read(file).unwrap(), b"menu");
}

#[test]
fn credentials_in_the_home_come_back_and_its_keys_are_never_copied() {
    let agent = Agent::new();
    let credentials = format!("[default]\naws_secret_access_key = {SECRET}\n");
    let file = agent.write(agent.home().join(".aws/credentials"), &credentials);
    let key = agent.write(agent.home().join(".ssh/id_ed25519"), "private");
    assert_says(
        &agent.script("rm ~/.aws/credentials ~/.ssh/id_ed25519").notice,
        ".aws/credentials",
    );
    agent.undo(&["last"]);
    assert_eq!((agent.read(file), key.exists()), (credentials, false));
}

#[test]
fn the_guard_is_put_back_into_the_personal_settings_at_once() {
    let agent = Agent::new();
    agent.hookgate(&["init"]);
    let (text, before) = (agent.read(LOCAL), agent.json(LOCAL));
    let wiped = agent.script("find . -mindepth 1 -not -path './.git*' -delete");
    assert_says(&wiped.notice, "so it has been put back");
    assert_eq!(agent.read(LOCAL), text);
    agent.undo(&["last"]);

    agent.script(&format!(r#"echo '{{"model": "small"}}' > {LOCAL}"#));
    let after = agent.json(LOCAL);
    assert_eq!(
        [&after["hooks"], &after["env"], &after["model"]],
        [&before["hooks"], &before["env"], &json!("small")]
    );
}

#[test]
fn a_project_without_a_repository_is_covered() {
    let agent = Agent::after("rm -rf .git");
    assert_says(&agent.script("rm -r pkg").notice, "deleted pkg/README.md");
    agent.undo(&["last"]);
    assert_eq!(agent.read("pkg/README.md"), "A package.\n");
}

#[test]
fn what_has_no_copy_is_reported_when_it_is_lost_and_destroying_it_asks() {
    let agent = Agent::after(
        "echo data/ >> .git/info/exclude; mkdir data; head -c 90000 /dev/urandom > data/big.db; echo small > data/small",
    );
    agent.set_policy("undo_budget = '50KB'");
    assert_says(&agent.asks("sort pkg/README.md > data/big.db").unwrap(), "cannot-undo");
    assert_says(&agent.asks("rm -r data").unwrap(), "no copy");
    assert_eq!(agent.asks("echo x >> data/big.db"), None);
    assert_eq!(agent.asks("find data -name '*.tmp' -delete"), None);
    assert_says(&agent.undo(&[]), "Not protected: 1 file");

    let played = agent.script("rm -r data");
    assert_says(&played.notice, "no current copy of data/big.db");
    let (code, said) = agent.try_undo(&["last"]);
    assert_says(&said, "not kept data/big.db");
    assert_eq!((code, agent.read("data/small")), (1, "small\n".into()));
}

#[test]
fn secret_files_are_kept_without_any_budget() {
    let agent = Agent::new();
    agent.set_policy("undo_budget = '0'");
    agent.script("rm .env");
    agent.undo(&["last"]);
    assert!(agent.read(".env").contains(SECRET));
}

#[test]
fn a_project_whose_very_directory_was_deleted_comes_back() {
    let agent = Agent::after("echo plan > notes.md");
    agent.begin("all", SCRIPT);
    agent.shell(&format!("rm -rf $PWD; {HOOKGATE} undo last"));
    assert_eq!(agent.shell("cat notes.md; git status --short"), "plan\n?? notes.md\n");
}
