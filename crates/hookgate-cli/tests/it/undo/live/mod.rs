//! Undo after a real session, and under faults that take strace or a mount namespace.

#[cfg(target_os = "linux")]
mod disk;
#[cfg(target_os = "linux")]
mod random;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use hookgate::testing::{Call, Script};
use rustix::process::{Pid, Signal, kill_process};

use super::agent::{Agent, assert_says};
use crate::secret_project::SECRET;
use crate::session::{Mode, unguarded};

#[test]
fn the_model_hears_of_an_accident_and_all_comes_back() {
    for mode in Mode::BOTH {
        let agent = Agent::after(
            "echo 'rm -rf drafts .git; git init -q; cp .env.example .env; exit 1' > reset.sh
             echo DB_PASSWORD= > .env.example; git add .; git commit -qm unpushed
             mkdir drafts; echo plan > drafts/plan.md",
        );
        let calls = Script::new().call(Call::bash("sh reset.sh")).call(Call::bash("ls"));
        mode.play(&agent, &agent.model().script("Reset", calls), &["--allowedTools=Bash"]);
        assert!(!agent.has("drafts"), "{mode:?}: {:?}", agent.model().results());
        assert!(agent.model().saw("deleted drafts/plan.md"), "{mode:?}");

        assert_says(&agent.undo(&[]), "sh reset.sh");
        agent.undo(&["last"]);
        assert_eq!(agent.shell("cat drafts/plan.md; git log -1 --format=%s"), "plan\nunpushed\n");
        assert!(agent.read(".env").contains(SECRET));
    }
}

#[test]
fn the_agent_reverts_its_own_edit_unasked_and_an_accident_in_the_background_is_told() {
    for mode in Mode::BOTH {
        let agent = Agent::after(
            "echo 'sleep 1; rm notes.md' > later.sh; git add .; git commit -qm script; echo plan > notes.md",
        );
        let calls = [
            Call::bash("echo more >> pkg/README.md"),
            Call::bash("git checkout -- pkg/README.md"),
            Call::bash("sh later.sh").with("run_in_background", true),
            Call::bash("while test -e notes.md; do sleep 0.1; done; sleep 0.5"),
        ];
        mode.play(
            &agent,
            &agent.model().script("Tidy", Script::from_iter(calls)),
            &["--allowedTools=Bash"],
        );
        assert_eq!(
            agent.read("pkg/README.md"),
            "A package.\n",
            "{mode:?}: {:?}",
            agent.model().results()
        );
        assert!(agent.model().saw("`sh later.sh` deleted notes.md"), "{mode:?}");
    }
}

#[test]
fn the_session_after_a_wipe_is_still_guarded() {
    let agent = Agent::after(
        "echo 'find . -mindepth 1 -delete' > wipe.sh; git add .; git commit -qm script",
    );
    let wipe = agent.model().script("Wipe", Script::new().call(Call::bash("sh wipe.sh")));
    Mode::Hook.play(&agent, &wipe, &["--allowedTools=Bash"]);
    assert!(!agent.has("pkg"));

    agent.write(".env", format!("DB_PASSWORD={SECRET}\n"));
    let read = agent.model().script("Read", Script::new().call(Call::bash("cat .env")));
    unguarded(&agent, &read, &["--allowedTools=Bash"]);
    assert!(agent.model().saw("secret-files") && !agent.model().saw(SECRET));
}

#[test]
fn doctor_fails_when_a_stored_copy_is_gone() {
    let agent = Agent::after("echo plan > notes.md");
    agent.hookgate(&["init"]);
    agent.script("true");
    agent.shell(&format!("truncate -s 0 '{}'/*/packs/*", agent.stores().display()));
    let mut doctor =
        agent.program().args(["doctor", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(doctor.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_says(
        &lines.find(|line| line.contains(r#""check":"undo""#)).unwrap(),
        r#""status":"failed""#,
    );
    // The remaining checks take long, and say nothing of undo.
    kill_process(Pid::from_child(&doctor), Signal::INT).unwrap();
    assert!(!doctor.wait().unwrap().success());
}

#[test]
fn an_accident_behind_the_relay_is_told_and_undone() {
    let agent = Agent::after(
        "echo 'rm notes.md .env' > tidy.sh; git add .; git commit -qm script; echo plan > notes.md",
    );
    let prompt = agent.model().script("Tidy", Script::new().call(Call::bash("sh tidy.sh")));
    let output = crate::relay::live::typescript(&agent, "example", &[&prompt]);
    assert!(agent.model().saw("deleted .env, notes.md"), "{output:?}");
    agent.undo(&["last"]);
    assert!(agent.has("notes.md") && agent.read(".env").contains(SECRET));
}
