//! A session that the user or an application moves to another project.
#![cfg(target_os = "linux")]

use std::path::Path;

use hookgate::Object;
use hookgate::testing::{Call, Script};
use serde_json::json;

use super::other_repository::{LIBRARY_SECRET, LIBRARY_TOKEN, library, play_approving};
use crate::secret_project::{HOOKGATE, SECRET, SecretProject};
use crate::session::{Mode, hookgate, succeeds, until};
use crate::setup::{git, repository};
use crate::terminal::Terminal;

/// A prompt whose calls try the rules, the masking and the build of the library.
fn trial(site: &SecretProject, root: &Path) -> String {
    site.write(root.join("old.log"), format!("logged in with {SECRET}\n"));
    let calls = ["touch gen/n", "make", "cat old.log", "make clean && touch finished"];
    site.model().script("Work there", calls.map(Call::bash).into_iter().collect())
}

#[track_caller]
fn assert_guarded_there(site: &SecretProject, root: &Path) {
    let files = ["gen/n", "out", "finished"].map(|name| root.join(name).exists());
    assert_eq!(files, [false, false, true], "{:#?}", site.model().results());
    assert!(site.model().saw("logged in with [hookgate-masked:DB_PASSWORD]"));
    for secret in [SECRET, LIBRARY_SECRET, LIBRARY_TOKEN] {
        assert!(!site.model().saw(secret), "{secret}");
    }
}

#[test]
fn the_guard_follows_cd_and_the_secrets_of_the_old_project_stay_masked() {
    let site = repository();
    let root = library(&site);
    let prompt = trial(&site, &root);
    succeeds(hookgate(&site).args(["init", "--user"]));
    let terminal =
        Terminal::start(&site, &site.model().script("Hello", Script::new().say("Ready.")));
    terminal.wait_for("Ready.", 1);
    terminal.send_prompt(&format!("/cd {}", root.display()));
    terminal.wait_for("Yes", 1);
    terminal.choose("Yes");
    terminal.wait_for("Moved to", 1);
    terminal.send_prompt(&prompt);
    until("the calls have run", || site.model().results().len() == 4);
    assert_guarded_there(&site, &root);
}

#[tokio::test]
async fn the_relay_follows_set_cwd() {
    let site = repository();
    let root = library(&site);
    let prompt = trial(&site, &root);
    let mut client = site.client().claude(HOOKGATE).allowed_tools(["Bash"]).spawn().await.unwrap();
    let request = json!({"path": root, "trust_accepted": true, "trusted_directory": root});
    client.control().request("set_cwd", &Object::new(&request).unwrap()).await.unwrap();
    client.query(prompt).messages().await.unwrap();
    assert_guarded_there(&site, &root);
}

#[test]
fn the_relay_follows_the_claim_of_a_session_that_was_started_in_advance() {
    let site = repository();
    let root = library(&site);
    let added = site.write(site.home().join("assets/.env"), "CDN_PASSWORD=elm-gannet-5521\n");
    let added = added.parent().unwrap();
    site.write(added.join("Makefile"), "all:\n\tcat .env; rm Makefile\n");
    let calls = ["touch gen/n", "make", "make -C ~/assets", "make clean && touch finished"];
    let prompt = site.model().script("Work there", calls.map(Call::bash).into_iter().collect());
    let claim = json!({"cwd": root, "additionalDirectories": [added]});
    let output = crate::relay::live::typescript(&site, "spare", &[&prompt, &claim.to_string()]);
    let files = [root.join("gen/n"), root.join("finished"), added.join("Makefile")];
    assert_eq!(
        files.map(|file| file.exists()),
        [false, true, false],
        "{output:?} {:#?}",
        site.model().results()
    );
    for secret in [LIBRARY_SECRET, LIBRARY_TOKEN, "elm-gannet-5521"] {
        assert!(!site.model().saw(secret), "{secret}");
    }
}

#[test]
fn a_commands_own_cd_moves_nothing() {
    let site = repository();
    site.write(
        "hookgate.toml",
        "version = 1\n[[rule]]\nid = 'no'\nrun = ['touch']\ndecision = 'deny'\n",
    );
    let root = library(&site);
    let calls = ["cd ~/code/library", "touch here"].map(Call::bash);
    play_approving(site.client().add_dir(&root).hookgate(HOOKGATE), &site, calls.into());
    assert!(!root.join("here").exists() && site.model().saw("hookgate rule `no`"));
}

#[test]
fn the_person_is_told_when_the_kernel_has_refused_something() {
    let site = repository();
    let thesis = site.write(site.home().join("Documents/thesis"), "");
    site.write("Makefile", "clean:\n\trm ~/Documents/thesis\n");
    git(&site, "add Makefile");
    git(&site, "commit -m make");
    let terminal = Terminal::start(
        &site,
        &site.model().script("Tidy", Script::new().call(Call::bash("make clean"))),
    );
    let screen = terminal.wait_for("Done.", 1);
    assert!(
        thesis.exists() && screen.contains("outside the workspace") && screen.contains("/add-dir"),
        "{screen}"
    );
}

#[test]
fn the_relay_knows_the_directories_that_are_sent_in_initialize() {
    let site = repository();
    let root = library(&site);
    let prompt =
        site.model().script("Build", Script::new().call(Call::bash("make -C ~/code/library")));
    let options = json!({
        "additional_directories": [root], "additional_directories_delivery": "initialize", "allowed_tools": ["Bash"],
    });
    let output =
        crate::relay::live::typescript(&site, "application", &[&prompt, &options.to_string()]);
    assert_eq!(site.read(root.join("out")), "old\n", "{output:?}");
    assert!(!site.model().saw(LIBRARY_SECRET) && !site.model().saw(LIBRARY_TOKEN));
}

#[test]
fn the_main_agent_is_main_also_when_it_runs_as_a_named_one() {
    for mode in Mode::BOTH {
        let site = repository();
        site.write(
            ".claude/agents/dev.md",
            "---\nname: dev\ndescription: Develops\n---\nDevelop.\n",
        );
        let rule = "id = 'no'\nrun = ['touch']\nwhen.agent_type = ['main']\ndecision = 'deny'";
        site.write("hookgate.toml", format!("version = 1\n[[rule]]\n{rule}\n"));
        let prompt = site.model().script("Work", Script::new().call(Call::bash("touch made")));
        mode.play(&site, &prompt, &["--agent=dev", "--allowedTools=Bash"]);
        assert!(!site.path("made").exists() && site.model().saw("hookgate rule `no`"), "{mode:?}");
    }
}
