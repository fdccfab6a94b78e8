//! Each stored file is emptied and halved in turn, with the result that `docs/state.md` states.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use sha2::{Digest, Sha256};

use super::site::{ROTATED_SECRET, SECRET, STATE, Site};
use crate::secret_project::text;

const DOCS: &str = include_str!("../../../../../docs/state.md");

/// The sessions of `play.sh`. Where several have a kind of file, that of the first is damaged.
const SESSIONS: [&str; 8] =
    ["working", "tidying", "pinned", "approved", "open", "lifted", "parked", "stopped"];

/// The kinds of file that matter most in one particular session.
const CHOSEN_SESSIONS: [(&str, &str); 3] =
    [("policy.json", "pinned"), ("approvals.json", "approved"), ("activity/call", "open")];

/// One damaged file, in a copy of the site.
struct Damage<'a> {
    site: Site,
    kind: &'a str,
    /// The session that the file belongs to, or else any.
    session: &'a str,
    has_spare: bool,
}

#[test]
fn each_file_that_the_release_wrote_is_emptied_and_halved() {
    damage_each_file(&Site::of_release());
}

#[test]
fn each_file_that_is_written_today_is_emptied_and_halved() {
    damage_each_file(&Site::played_by("hookgate"));
}

fn damage_each_file(intact: &Site) {
    let files = one_file_of_each_kind(intact);
    assert!(files.len() > 12, "{files:?}");
    for (kind, file) in &files {
        let documented = kind.replace(".spare", "");
        let is_undos = kind.starts_with("undo");
        assert!(is_undos || DOCS.contains(&format!("`{documented}")), "{kind} is not in the docs");
        let bytes = fs::read(intact.path(STATE).join(file)).unwrap();
        for length in [0, bytes.len() / 2] {
            eprintln!("{kind}, cut to {length} bytes");
            let site = intact.copy();
            let path = site.path(STATE).join(file);
            fs::remove_file(&path).unwrap();
            fs::write(&path, &bytes[..length]).unwrap();
            let has_spare = path.with_extension("spare.json").exists();
            let session = session_of(file).unwrap_or("working");
            let damage = Damage { site, kind, session, has_spare };
            damage.check_stated_result();
            damage.check_others_go_on();
            if kind.ends_with(".json") && length > 0 {
                let mut kept = damage.site.stored_files().into_iter();
                assert!(kept.any(|it| fs::read(it).unwrap() == bytes[..length]), "it was deleted");
            }
        }
    }
}

/// The path within the state of a file of each kind. Locks and other empty files cannot be damaged.
fn one_file_of_each_kind(site: &Site) -> BTreeMap<String, PathBuf> {
    let mut files = site.stored_files();
    files.retain(|file| file.metadata().unwrap().len() > 0);
    files.sort_by_key(|file| SESSIONS.iter().position(|name| Some(*name) == session_of(file)));
    let mut kinds = BTreeMap::new();
    for file in &files {
        let file = file.strip_prefix(site.path(STATE)).unwrap();
        let kind = kind_of(file);
        let chosen = CHOSEN_SESSIONS.iter().find(|(name, _)| *name == kind);
        if chosen.is_none_or(|(_, session)| session_of(file) == Some(session)) {
            kinds.entry(kind).or_insert_with(|| file.to_owned());
        }
    }
    kinds
}

/// The path without the directory of its session or repository, and without digests.
fn kind_of(file: &Path) -> String {
    let is_digest = |name: &str| name.len() >= 16 && name.chars().any(|c| c.is_ascii_digit());
    let mut names = Vec::new();
    for name in file.iter().map(|name| name.to_str().unwrap()) {
        if name.starts_with("call.") {
            names.push("call");
        } else if !is_digest(name) && !["sessions", "repositories"].contains(&name) {
            names.push(name);
        }
    }
    names.join("/")
}

fn session_of(file: &Path) -> Option<&'static str> {
    let directory = |session: &str| const_hex::encode(&Sha256::digest(session)[..16]);
    SESSIONS.into_iter().find(|session| file.iter().any(|name| *name == *directory(session)))
}

impl Damage<'_> {
    fn check_stated_result(&self) {
        let site = &self.site;
        match self.kind {
            "policy.json" => self.check_pinned_policy(),
            "gone-values.json" | "present-values.json" => self.check_former_secrets(),
            "stopped-conversations.json" => self.check_forks(),
            "watched-files.json" if !self.has_spare => {
                site.hookgate_anyway(&["repair"]);
                assert!(site.refusal_of_prompt("working").unwrap().contains("/clear"));
            }
            "blocked.json" => {
                site.hookgate_anyway(&["repair"]);
                assert!(site.refusal_of_prompt("stopped").unwrap().contains("/clear"));
            }
            "approvals.json" => {
                site.call("approved", "toolu_approved", "sh deploy.sh").unwrap_err();
                assert!(!site.has("shop/deployed-live"));
                site.hookgate(&["approve", "toolu_approved"]);
                site.call("approved", "toolu_approved", "sh deploy.sh").unwrap();
            }
            "grants.json" => {
                site.call("working", "toolu_1", "echo more >> /srv/notes/plan.md").unwrap_err();
                self.check_session_goes_on();
            }
            "activity/call" => {
                site.run_in_prefix("open", "rm /srv/home/old.txt");
                site.run_in_prefix("open", "touch harmless");
                assert!(site.has("home/old.txt") && site.has("shop/harmless"));
            }
            "trusted" => drop(site.call("new", "toolu_1", "git prune").unwrap()),
            kind if kind.starts_with("undo") => {
                self.check_session_goes_on();
                // The tests of undo say what comes back. Here it only must not fail as a whole.
                let listed = site.hookgate_anyway(&["undo"]);
                assert!(matches!(listed.status.code(), Some(0 | 1)), "{listed:?}");
            }
            _ if self.session == "stopped" => assert!(site.refusal_of_prompt("stopped").is_some()),
            _ => self.check_session_goes_on(),
        }
    }

    fn check_pinned_policy(&self) {
        let site = &self.site;
        let refusal = site.call("pinned", "toolu_1", "touch announced").unwrap_err();
        assert!(!site.has("shop/announced"));
        if !self.has_spare {
            assert!(refusal.contains("`hookgate repair`"), "{refusal}");
            site.call("working", "toolu_2", "hookgate repair").unwrap_err();
            assert!(site.hookgate(&["repair"]).contains("`hookgate policy`"));
        }
        site.call("pinned", "toolu_3", "touch published").unwrap_err();
        self.check_session_goes_on();
    }

    fn check_former_secrets(&self) {
        let site = &self.site;
        let rotate = |value: &str| {
            fs::write(site.path("shop/.env"), format!("DB_PASSWORD={value}\n")).unwrap();
        };
        let show = |id: &str, secrets: &str| {
            fs::write(site.path("notes/old.log"), format!("with {secrets}\n")).unwrap();
            site.call("new", id, "cat ../notes/old.log")
        };
        rotate("third-fig-badger-9052");
        match show("toolu_1", &format!("{ROTATED_SECRET} and {SECRET}")) {
            Ok(printed) => assert_eq!(printed.matches("[hookgate-masked").count(), 2, "{printed}"),
            Err(refusal) => {
                assert!(!self.has_spare && refusal.contains("`hookgate repair`"), "{refusal}");
                assert!(site.hookgate(&["repair"]).contains("no longer masked"));
            }
        }
        assert!(!show("toolu_2", "third-fig-badger-9052").unwrap().contains("badger"));
        rotate("fourth-lime-otter-3318");
        assert!(!show("toolu_3", "third-fig-badger-9052").unwrap().contains("badger"));
    }

    fn check_forks(&self) {
        let site = &self.site;
        site.event("fork", "SessionStart", json!({"source": "fork"}));
        assert!(site.refusal_of_prompt("fork").is_some());
        self.check_session_goes_on();
        site.hookgate(&["repair"]);
        site.event("later-fork", "SessionStart", json!({"source": "fork"}));
        assert_eq!(site.refusal_of_prompt("later-fork"), None);
        assert!(site.refusal_of_prompt("fork").is_some());
    }

    fn check_session_goes_on(&self) {
        assert_eq!(self.site.refusal_of_prompt(self.session), None);
        self.site.call(self.session, "toolu_on", "touch goes-on").unwrap();
        assert!(self.site.has("shop/goes-on"));
    }

    fn check_others_go_on(&self) {
        self.site.call("other", "toolu_other", "touch other").unwrap();
        assert!(self.site.hookgate(&["pending"]).contains("toolu_parked"));
    }
}

#[test]
fn with_every_file_of_one_project_emptied_another_project_goes_on() {
    let site = Site::of_release();
    for file in site.stored_files() {
        fs::write(file, "").unwrap();
    }
    fs::create_dir(site.path("blog")).unwrap();
    let call = |id: &str, command: &str| {
        let input = json!({"command": command});
        let call = json!({"cwd": "/srv/blog", "tool_name": "Bash", "tool_use_id": id, "tool_input": input});
        site.event("blog", "PreToolUse", call)["hookSpecificOutput"]["permissionDecision"].clone()
    };
    assert_eq!([call("one", "ls"), call("two", "rm /opt/x")], [json!(null), json!("ask")]);
    let script =
        "cd /srv/blog; hookgate pending; hookgate approve two; hookgate prune --before 1d -y";
    let output = site.command(&["sh", "-ec", script]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(text(&output.stderr).contains("`hookgate repair`"), "{output:?}");
    assert_eq!(call("three", "rm /opt/x"), "allow");
}

#[test]
fn a_pinned_policy_that_lacks_a_field_is_mended_by_the_command_that_the_refusal_names() {
    let site = Site::of_release();
    let mut pins = site.stored_files();
    pins.retain(|file| file.ends_with("policy.json"));
    for pin in pins {
        fs::write(&pin, fs::read_to_string(&pin).unwrap().replace("\"earlier\"", "\"other\""))
            .unwrap();
    }
    assert!(site.refusal_of_prompt("working").unwrap().contains("`hookgate repair`"));
    site.hookgate(&["repair"]);
    assert_eq!(site.refusal_of_prompt("working"), None);
}

#[test]
fn a_file_in_the_place_of_the_open_calls_refuses_that_session_and_says_how_to_go_on() {
    let site = Site::of_release();
    let is_open_call = |file: &PathBuf| {
        file.parent().unwrap().ends_with("activity") && session_of(file) == Some("open")
    };
    let marker = site.stored_files().into_iter().find(is_open_call).unwrap();
    let activity = marker.parent().unwrap();
    fs::remove_dir_all(activity).and_then(|()| fs::write(activity, "")).unwrap();
    assert!(site.call("open", "toolu_1", "touch a").unwrap_err().contains("/clear"));
    site.call("new", "toolu_2", "touch a").unwrap();
}

#[test]
fn a_file_of_a_newer_version_refuses_its_session_and_stays_as_it_is() {
    let site = Site::of_release();
    let newer = r#"{"version":99,"data":{"cases":"elsewhere"}}"#;
    let is_approved_ledger =
        |file: &PathBuf| file.ends_with("approvals.json") && session_of(file) == Some("approved");
    let ledger = site.stored_files().into_iter().find(is_approved_ledger).unwrap();
    fs::write(&ledger, newer).unwrap();
    let refusal = site.call("approved", "toolu_approved", "sh deploy.sh").unwrap_err();
    assert!(refusal.contains("upgrade"), "{refusal}");
    site.hookgate(&["repair"]);
    assert!(site.hookgate(&["pending"]).contains("toolu_parked"));
    assert_eq!(fs::read_to_string(ledger).unwrap(), newer);
}

#[test]
fn on_a_full_disk_the_refusal_says_so_and_the_command_that_it_names_makes_room() {
    let site = Site::of_release();
    let call = json!({
        "hook_event_name": "PreToolUse", "session_id": "new", "cwd": "/srv/shop",
        "tool_name": "Bash", "tool_use_id": "one", "tool_input": {"command": "touch a"},
    });
    fs::write(site.path("call.json"), call.to_string()).unwrap();
    let script = "
        state=/srv/home/.local/state; mv $state /srv/kept; mkdir $state
        mount -t tmpfs -o size=2m none $state; cp -R /srv/kept/hookgate $state
        cat /dev/zero > $state/film 2> /dev/null || true
        hookgate hook < /srv/call.json
        hookgate prune --before 2100-01-01 --all --yes > /dev/null
        hookgate hook < /srv/call.json";
    let output = site.command(&["sh", "-ec", script]).output().unwrap();
    let [full, after] = Vec::from_iter(text(&output.stdout).lines())[..] else {
        panic!("{output:?}")
    };
    assert!(full.contains("the disk is full") && full.contains("`hookgate prune"), "{full}");
    assert_eq!(after, "{}");
}
