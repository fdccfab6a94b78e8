//! Work in a repository other than the one that the session started in.
#![cfg(target_os = "linux")]

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use hookgate::client::Builder;
use hookgate::event::{Permission, ToolRequest};
use hookgate::testing::{Call, Script};

use super::git;
use crate::secret_project::{HOOKGATE, SecretProject};
use crate::session::{Mode, hookgate, succeeds};
use crate::setup::repository;

pub(super) const LIBRARY_SECRET: &str = "fig-narwhal-4409";
pub(super) const LIBRARY_TOKEN: &str = "oak-puffin-8812";

const POLICY: &str = "version = 1
[[rule]]
id = 'generated'
write = ['gen/**']
decision = 'deny'
[[rule]]
id = 'deploy-secrets'
reveal = ['deploy.vars']
decision = 'deny'
[override.delete-outside-project]
decision = 'off'
";

/// The scratch home lies in a temp directory, where the built-in rules let any change pass. These
/// stand in for them.
const BOUNDS: &str = "version = 1
[[rule]]
id = 'write-outside-project'
write = ['~/**']
except = ['{project}', '{project}/**']
decision = 'ask'
[[rule]]
id = 'delete-outside-project'
delete = ['~/**']
except = ['{project}/**']
decision = 'ask'
";

/// A repository at `~/code/library`, with rules, secrets and a build that replaces its output.
pub(super) fn library(site: &SecretProject) -> PathBuf {
    site.write(site.places().user_policy(), BOUNDS);
    let root = site.home().join("code/library");
    let makefile = "all:\n\tcat src/a > out.tmp; mv out.tmp out; cat .env deploy.vars\nclean:\n\trm -f out notes.md\n";
    let files = [
        ("Makefile", makefile),
        ("hookgate.toml", POLICY),
        (".gitignore", ".env\ndeploy.vars\nout\n"),
        ("src/a", "old\n"),
        ("gen/README.md", ""),
        (".env", &format!("LIBRARY_PASSWORD={LIBRARY_SECRET}\n")),
        ("deploy.vars", &format!("DEPLOY_TOKEN={LIBRARY_TOKEN}\n")),
        ("out", "stale\n"),
    ];
    for (name, content) in files {
        site.write(root.join(name), content);
    }
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]] {
        git(site, &[&["-C", root.to_str().unwrap()], arguments].concat());
    }
    root
}

/// Plays `calls` with a person who says yes to everything. Returns the reasons of hookgate's asks.
#[tokio::main(flavor = "current_thread")]
pub(super) async fn play_approving(
    client: Builder,
    site: &SecretProject,
    calls: Vec<Call>,
) -> Vec<String> {
    let asks = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&asks);
    let person = move |request: ToolRequest, _| {
        if request.fields().text("decision_reason_type") == Some("hook") {
            heard.lock().unwrap().push(request.decision_reason().unwrap_or_default().to_owned());
        }
        Permission::allow()
    };
    let prompt = site.model().script("Work", Script::from_iter(calls));
    client
        .allowed_tools(["Bash", "Read", "Edit", "Write"])
        .can_use_tool(person)
        .query(prompt)
        .await
        .unwrap();
    asks.lock().unwrap().clone()
}

/// A client that is guarded by the project's command hooks, or else by callbacks.
fn guarded(mode: Mode, site: &SecretProject) -> Builder {
    if mode == Mode::Run {
        return site.client().hookgate(HOOKGATE);
    }
    succeeds(hookgate(site).arg("init"));
    site.client()
}

fn assert_masked(site: &SecretProject) {
    assert!(site.model().saw("[hookgate-masked:DEPLOY_TOKEN]"), "{:#?}", site.model().results());
    assert!(!site.model().saw(LIBRARY_SECRET) && !site.model().saw(LIBRARY_TOKEN));
}

#[test]
fn one_yes_to_a_write_brings_the_repositorys_builds_rules_masking_and_undo() {
    for mode in Mode::BOTH {
        let site = repository();
        let root = library(&site);
        let notes = site.write(root.join("notes.md"), "unsaved");
        let calls = vec![
            Call::write(root.join("src/b"), "b"),
            Call::write(root.join("docs/c"), "c"),
            Call::bash("cd ~/code/library && sed -i s/old/new/ src/a && make && cp out built"),
            Call::write(root.join("gen/n"), "n"),
            Call::bash("make -C ~/code/library clean"),
        ];
        let asks = play_approving(guarded(mode, &site), &site, calls);
        assert!(
            asks.len() == 1 && asks[0].contains("src/b") && asks[0].contains("adds the repository"),
            "{mode:?}: {asks:#?}"
        );
        assert_eq!(site.read(root.join("built")), "new\n", "{mode:?}");
        assert!(root.join("docs/c").exists() && !root.join("gen/n").exists() && !notes.exists());
        assert_masked(&site);
        succeeds(hookgate(&site).current_dir(&root).args(["undo", "last"]));
        assert_eq!(site.read(notes), "unsaved", "{mode:?}");
    }
}

#[test]
fn a_build_there_asks_first_and_is_masked_from_its_first_line() {
    for mode in Mode::BOTH {
        let site = repository();
        let root = library(&site);
        let thesis = site.write(site.home().join("Documents/thesis"), "");
        let calls =
            ["make -C ~/code/library", "cd ~/code/library; make clean; rm ~/Documents/thesis"];
        let asks = play_approving(guarded(mode, &site), &site, calls.map(Call::bash).into());
        assert!(asks[0].contains("run a build or a script in"), "{mode:?}: {asks:#?}");
        // The repository's own policy loosens nothing here.
        assert!(asks.len() == 2 && asks[1].contains("Documents/thesis"), "{mode:?}: {asks:#?}");
        assert!(site.model().results().iter().all(|result| !result.is_error()) && !thesis.exists());
        assert!(!root.join("out").exists());
        assert_masked(&site);
    }
}

#[test]
fn with_nobody_to_ask_a_build_there_runs_confined() {
    for mode in Mode::BOTH {
        let site = repository();
        let root = library(&site);
        let script = Script::new().call(Call::bash("cd ~/code/library && make"));
        mode.play(&site, &site.model().script("Build", script), &["--allowedTools=Bash"]);
        assert!(root.join("out.tmp").exists(), "{mode:?}: {:#?}", site.model().results());
        assert_eq!(site.read(root.join("out")), "stale\n");
        assert_masked(&site);
    }
}

#[test]
fn a_session_that_starts_above_a_project_keeps_to_that_projects_rules() {
    let site = repository();
    let root = library(&site);
    let above = root.parent().unwrap();
    site.write(above.join("other/gen/README.md"), "");
    let calls = ["touch library/gen/n", "touch other/gen/n", "cd library && make"];
    let asks = play_approving(
        site.client().cwd(above).hookgate(HOOKGATE),
        &site,
        calls.map(Call::bash).into(),
    );
    assert_eq!(asks, [""; 0]);
    assert!(!root.join("gen/n").exists() && above.join("other/gen/n").exists());
    assert_masked(&site);
}

#[test]
fn a_script_beside_a_program_that_cannot_be_confined_is_asked_about() {
    let site = repository();
    site.write("Makefile", "all:\n\ttouch built\n");
    let line = "unshare --mount --map-root-user mount -t tmpfs none pkg && make";
    let asks = play_approving(guarded(Mode::Hook, &site), &site, vec![Call::bash(line)]);
    assert!(asks.len() == 1 && asks[0].contains("run `make` without confinement"), "{asks:#?}");
    assert!(site.path("built").exists());
}
