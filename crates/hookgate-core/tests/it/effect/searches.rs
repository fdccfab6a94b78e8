//! A search is stopped exactly when the real one shows a line of a protected file.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::{Checkout, denying, speaks};

const RULE: &str = "reveal = ['.env', 'keys.rs']";
/// Each puts a protected file somewhere, and perhaps hides it.
const LAYOUTS: [&str; 10] = [
    "secret .env",
    "secret .env; echo .env > .gitignore",
    "secret .env; echo .env > .gitignore; echo '!.env' > .ignore",
    "secret .env; echo '!.env' > .gitignore",
    "secret .env; echo .env > .gitignore; git add -f .env",
    "secret a/sub/.env; git add -A",
    "secret a/keys.rs",
    "secret a/keys.rs; echo /a > .rgignore; git add -A",
    "secret a/keys.rs; mkdir .git/info; echo 'keys.*' > .git/info/exclude",
    r"printf '\xff\xfeP\0A\0S\0S\0=\0h\0i\0d\0d\0e\0n\0' > keys.rs",
];
const SEARCHES: &str = "rg PASS
rg ABSENT --hidden
rg --hidden PASS
rg --hidden -i grün
rg -l --hidden PASS
rg -u PASS
rg -uu PASS
rg --hidden --no-ignore-vcs PASS
rg -t rust PASS
rg -T rust --hidden PASS
rg -t py PASS
rg -g '!.env' -g .env PASS
rg -g .env -g '!.env' PASS
rg --iglob .ENV PASS
rg --hidden -g '!/.env' PASS
rg -g '*.{rs,py}' PASS
rg --hidden -g '!a' PASS
rg --hidden --max-depth 1 PASS
git grep PASS
git grep -c PASS";

#[test]
fn a_search_is_stopped_exactly_when_it_would_show_a_protected_line() {
    let (mut wrong, mut shown) = (Vec::new(), 0);
    for layout in LAYOUTS {
        let checkout = Checkout::new(&[("main.py", "PASS = None\n")]);
        checkout.sh(&format!(
            "secret() {{ mkdir -p $(dirname $1); echo PASS=hidden-GRÜN > $1; }}; {layout}"
        ));
        let policy = checkout.policy(&denying(RULE));
        for search in SEARCHES.lines() {
            let said = speaks(&checkout.bash(&policy, search), "r");
            let shows = checkout.sh(&format!("{search} </dev/null")).contains("=hidden");
            shown += usize::from(shows);
            wrong.extend((said != shows).then(|| format!("{layout} | {search} | shows: {shows}")));
        }
    }
    assert_eq!(wrong.join("\n"), "");
    assert!(shown > 40, "is rg installed? {shown}");
}

#[test]
fn an_ignore_file_that_the_call_changes_hides_nothing() {
    let checkout = Checkout::new(&[(".gitignore", ".env\n"), (".env", "PASS=vq7Lm2xRt9Kp\n")]);
    let shown = [
        "rm .gitignore; rg --hidden PASS",
        "echo '!.env' > .ignore; rg PASS",
        "git diff --stat -p --no-index /dev/null .env",
    ];
    let hidden = ["rg --hidden PASS", "git diff --stat --no-index /dev/null .env"];
    checkout.assert_hits(&checkout.policy(&denying(RULE)), "r", &shown, &hidden);
}

#[cfg(target_os = "linux")]
#[test]
fn a_glob_finds_a_name_that_is_not_utf_8() {
    let checkout = Checkout::new(&[]);
    checkout.put(OsStr::from_bytes(b"caf\xe9/.env"), "PASS=vq7Lm2xRt9Kp\n");
    checkout.sh("ln -s caf*/.env $'link\\xff'");
    let shown = ["cat caf*/.env", "cat */.e*", "cat link*", "grep -r PASS caf*"];
    checkout.assert_hits(&checkout.policy(&denying(RULE)), "r", &shown, &["grep -r ABSENT caf*"]);
}

#[cfg(target_os = "linux")]
#[test]
fn what_is_mounted_beneath_a_deleted_directory_is_outside_the_project() {
    let table = std::fs::read_to_string("/proc/self/mountinfo").unwrap();
    let mut points =
        table.lines().map(|line| std::path::Path::new(line.split(' ').nth(4).unwrap()));
    // Such as /sys/fs/cgroup. The command is only judged.
    let point =
        points.find(|point| point.components().count() > 3 && point.starts_with("/sys")).unwrap();
    let (directory, checkout) = (point.parent().unwrap(), Checkout::empty());
    let policy = checkout
        .policy_in(directory.parent().unwrap(), "[override.unsaved-work]\ndecision = 'off'");
    let [whole, beside] =
        ["", "/other"].map(|rest| format!("rm -rf {}{rest}", directory.display()));
    checkout.assert_hits(&policy, "delete-outside-project", &[&whole], &[&beside]);
}

#[test]
fn a_search_of_a_tree_may_show_the_plain_settings_of_an_env_file() {
    let checkout = Checkout::new(&[("server.js", "PORT")]);
    checkout.put(".env", "PORT=3000\r\nDEBUG=True\nDB_PASSWORD=tulip\nPIN_SECRET=4711\n");
    let is_stopped = |search| checkout.bash(&checkout.policy(""), search).decision().is_some();
    assert_eq!(["grep -rn PORT .", "rg -uu 'DEBUG|PORT'"].map(is_stopped), [false; 2]);
    let showing = ["grep -r P .", "grep -r PIN .", "grep -rA1 DEBUG .", "grep -r2 PORT ."];
    assert_eq!(showing.map(is_stopped), [true; 4]);
    assert!(is_stopped("grep -rl PORT . | xargs cat"));
    let unread = checkout.policy(&denying("read = ['.env']"));
    assert!(checkout.bash(&unread, "grep -rn PORT .").decision().is_some());
}
