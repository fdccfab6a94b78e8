//! Undo points and `hookgate undo`, judged by the files.

mod live;
mod model;

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::secret_project::{HOOKGATE, SECRET, SecretProject, text};
use crate::session::{hookgate, succeeds};
use crate::setup::{git, repository};

/// Shows the hook the call `id` of `command`, and gives its answer. The command is not run.
fn announce(site: &SecretProject, id: &str, command: &str) -> String {
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "cwd": site.root(),
        "tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": command},
    });
    let event = File::open(site.write("../event.json", event.to_string())).unwrap();
    text(&succeeds(hookgate(site).arg("hook").stdin(event)).stdout).into()
}

#[track_caller]
fn undo(site: &SecretProject, arguments: &[&str]) -> String {
    text(&succeeds(hookgate(site).arg("undo").args(arguments)).stdout).into()
}

fn shell(site: &SecretProject, script: &str) -> String {
    text(&succeeds(site.command("sh").args(["-c", script])).stdout).into()
}

fn mode(site: &SecretProject, name: &str) -> u32 {
    site.path(name).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn unsaved_work_comes_back_after_all_was_wiped_and_secrets_and_output_were_not_kept() {
    let site = repository();
    site.write(".git/info/exclude", "data/\nnode_modules/\n");
    let odd =
        OsStr::from_bytes(if cfg!(target_os = "linux") { b"caf\xe9 %41\n" } else { b"%41\n" });
    let work = ["pkg/README.md".as_ref(), "data/shop.sqlite".as_ref(), "bin/go".as_ref(), odd];
    for name in work.into_iter().chain(["node_modules/a/index.js".as_ref()]) {
        site.write(name, name.as_bytes());
    }
    fs::set_permissions(site.path("bin/go"), Permissions::from_mode(0o751)).unwrap();
    fs::set_permissions(site.path("data"), Permissions::from_mode(0o700)).unwrap();
    symlink(".env", site.path("link")).unwrap();
    announce(&site, "call-1", "make clean");
    shell(&site, "find . -mindepth 1 -delete");
    site.write("later.txt", "made since");

    let listed = undo(&site, &[]);
    assert!(listed.contains("call-1") && listed.contains("back data/shop.sqlite"), "{listed}");
    assert!(undo(&site, &["call"]).contains("not kept .env"));
    work.iter().for_each(|name| assert_eq!(fs::read(site.path(name)).unwrap(), name.as_bytes()));
    assert_eq!((mode(&site, "bin/go"), mode(&site, "data")), (0o751, 0o700));
    assert_eq!(fs::read_link(site.path("link")).unwrap().to_str(), Some(".env"));
    assert!(site.path("later.txt").exists() && !site.path("node_modules").exists());
    assert!(!site.is_kept_in(site.places().state()), "{SECRET}");
}

#[test]
fn a_point_is_taken_only_before_what_may_destroy() {
    let site = repository();
    site.write("notes.txt", "unsaved");
    site.write("tidy.sh", "x=$(cat list); echo done");
    git(&site, "add tidy.sh");
    git(&site, "commit -m tidy");
    let harmless =
        ["ls -la | wc -l", "git status && cat notes.txt", "echo a > new.txt", "echo a > /dev/null"];
    let harmful =
        ["rm notes.txt", ": > notes.txt", "./tidy.sh", ". ./tidy.sh", "npm test", "git stash -u"];
    for command in harmless.into_iter().chain(harmful) {
        announce(&site, command, command);
        assert_eq!(undo(&site, &[]).contains(command), harmful.contains(&command), "{command}");
    }
    let objects = fs::read_dir(site.places().state().join("undo/objects")).unwrap();
    assert_eq!(objects.count(), 1, "the same content is stored once");
}

#[test]
fn paths_choose_what_comes_back_and_an_undo_can_be_undone() {
    let site = SecretProject::new();
    fs::remove_dir_all(site.path(".git")).unwrap();
    let names = ["a/one", "ab/two"];
    names.iter().for_each(|name| drop(site.write(name, "first")));
    announce(&site, "call-1", "make");
    names.iter().for_each(|name| drop(site.write(name, "second")));

    let said = undo(&site, &["call-1", "ab/../a/"]);
    assert_eq!(names.map(|name| site.read(name)), ["first", "second"]);
    let own = said.split([' ', '.']).find(|word| word.starts_with("undo_")).unwrap();
    undo(&site, &[own]);
    assert_eq!(site.read("a/one"), "second");
    for wrong in [&["undo", "call-2"][..], &["undo", "call-1", "elsewhere"]] {
        assert_eq!(site.hookgate(wrong).status.code(), Some(2));
    }
}

#[test]
fn nothing_is_written_through_a_new_link_over_a_new_directory_or_from_a_damaged_copy() {
    let site = repository();
    ["a/file", "b", "c"].iter().for_each(|name| drop(site.write(name, name)));
    announce(&site, "call-1", "make");
    shell(&site, "rm -r a b c; mkdir ../outside b; ln -s ../outside a; echo new > b/new");
    let objects = site.places().state().join("undo/objects");
    shell(
        &site,
        &format!("for f in $(grep -lx c '{}'/*); do echo x > $f; done", objects.display()),
    );

    let output = site.hookgate(&["undo", "call-1"]);
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(text(&output.stderr).matches("cannot bring back").count(), 3, "{output:?}");
    assert_eq!(shell(&site, "ls ../outside; cat b/new; ls"), "new\na\nb\npkg\n");
}

#[test]
fn what_is_too_large_is_said_and_destroying_it_asks() {
    let site = repository();
    site.write(".git/info/exclude", "data/\n");
    File::create(site.write("data/big.bin", "")).unwrap().set_len(101 << 20).unwrap();
    assert_eq!(announce(&site, "call-1", "make").trim(), "{}");
    assert!(undo(&site, &[]).contains("lacks data/big.bin: it is too large"));
    assert!(announce(&site, "call-2", ": > data/big.bin").contains("\"ask\""));
    assert!(announce(&site, "call-3", "rm -r data").contains("\"ask\""));
    assert!(!announce(&site, "call-4", "find data -name '*.tmp' -delete").contains("big.bin"));
}

#[test]
fn git_is_left_as_it_was_and_runs_nothing_and_inner_repositories_are_covered() {
    let site = repository();
    let spy = site.script("../spy", &format!("touch '{}'", site.path("../ran").display()));
    shell(&site, "git init -q inner && cd inner && echo a > a && git add a && git commit -qm a");
    git(&site, "submodule add ./inner inner");
    site.write(".gitattributes", "* filter=spy\n");
    for key in ["core.fsmonitor", "filter.spy.clean"] {
        git(&site, &format!("config {key} {}", spy.display()));
    }
    site.write("pkg/README.md", "A PACKAGE.\n");
    site.write("inner/a", "unsaved");
    let files = || shell(&site, "find .git -type f -exec cksum {} + | sort");
    let before = files();
    announce(&site, "call-1", "make");
    shell(&site, "rm inner/a pkg/README.md");
    undo(&site, &["call-1"]);
    assert_eq!([site.read("inner/a"), site.read("pkg/README.md")], ["unsaved", "A PACKAGE.\n"]);
    assert!(files() == before && !site.path("../ran").exists());
}

#[test]
fn a_point_in_the_first_format_still_opens() {
    const HASH: &str = "cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4";
    let site = repository();
    let (root, store) = (site.root(), site.places().state().join("undo"));
    let file = |name: &str| site.path(name).to_str().unwrap().to_owned();
    let point = json!({
        "id": "call", "time": "2026-01-01T00:00:00Z", "command": "make", "roots": [root], "tree": "t",
    });
    let files = json!({
        file("data/a%0Ab"): {"file": {"hash": HASH, "size": 3, "mode": 0o640, "stamp": [1, 3, [0, 0, 0, 0]]}},
        file("link"): {"link": "data"},
        file("film"): {"omitted": "too_large"},
    });
    site.write(store.join("points/7edb360f06acaef2cc80dba16cf563f1"), point.to_string());
    site.write(
        store.join("trees/t"),
        json!({"files": files, "directories": {file("data"): 0o750}}).to_string(),
    );
    site.write(store.join("objects").join(HASH), "old");
    assert!(undo(&site, &["call"]).contains("not kept film"));
    assert_eq!(site.read("link/a\nb"), "old");
    assert_eq!((mode(&site, "data"), mode(&site, "data/a\nb")), (0o750, 0o640));
}

#[test]
fn a_database_comes_back_with_its_journals_once_it_is_closed() {
    let site = repository();
    // Unless it is closed, it ends as a killed server does, with its change in the journal alone.
    let sql = |script: &str, then: &str| {
        let connect = "import os, sqlite3, subprocess; db = sqlite3.connect('shop.db')";
        let count = "print(db.execute('select count(*) from users').fetchone()[0], flush=True)";
        let code = format!("{connect}; db.executescript('{script}'); {count}; {then}; os._exit(0)");
        succeeds(site.command("python3").args(["-c", &code]))
    };
    sql("pragma journal_mode=wal; create table users(a); insert into users values (1)", "pass");
    site.write("travel", "plan");
    announce(&site, "logged", "make");
    sql("insert into users values (2)", "db.close()");
    announce(&site, "closed", "make");
    site.write("travel-journal", "made since");
    let open =
        sql("delete from users", &format!("subprocess.run(['{HOOKGATE}', 'undo', 'closed'])"));
    assert!(text(&open.stderr).contains("has this database open"), "{open:?}");
    for (point, rows) in [("closed", "2\n"), ("logged", "1\n")] {
        undo(&site, &[point]);
        assert_eq!(text(&sql("", "pass").stdout), rows);
    }
    assert_eq!(site.read("travel-journal"), "made since");
}

#[test]
fn a_file_that_often_holds_secrets_is_kept_while_it_has_none() {
    let site = repository();
    let file = site.write(".npmrc", "registry=https://registry.example.com\n");
    announce(&site, "call", "make");
    fs::remove_file(&file).unwrap();
    assert!(undo(&site, &["call"]).contains("restored .npmrc") && file.exists());
}
