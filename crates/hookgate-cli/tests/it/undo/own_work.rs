//! Discarding the agent's own work needs no ask. The user's work still asks.

use super::agent::{Agent, assert_says};
use crate::secret_project::{HOOKGATE, SECRET};

#[test]
fn what_only_the_sessions_calls_have_made_may_go_unasked_and_comes_back() {
    let agent = Agent::new();
    agent.write_tool("scratch.py", "print(1)");
    agent.write_tool("pkg/README.md", "The agent's words.");
    agent.script("mkdir report; echo 1 > report/a.csv; echo 2 >> scratch.py");
    for command in ["rm scratch.py", "git checkout -- pkg/README.md", "rm -r report"] {
        let played = agent.run(command);
        assert_eq!((played.ask, played.notice), (None, String::new()), "{command}");
    }
    agent.undo(&["--since", "call-04"]);
    assert_eq!(
        agent.shell("cat scratch.py pkg/README.md report/a.csv"),
        "print(1)2\nThe agent's words.1\n"
    );
}

#[test]
fn a_file_that_the_user_has_touched_is_the_users() {
    let agent =
        Agent::after("rm .env; echo 'KEY=' > .env.example; git add .; git commit -qm example");
    agent.script("cp .env.example .env; mkdir made; echo a > made/a");
    assert_eq!(agent.asks("git clean -fdx"), None);
    agent.write("made/users.txt", "the user's");
    assert_says(&agent.asks("rm -r made").unwrap(), "made/users.txt");
    agent.write(".env", "KEY=filled-in-by-the-user");
    assert_says(&agent.asks("git clean -fdx").unwrap(), ".env");
    // It stays so when the agent edits it again.
    agent.script("echo MORE=1 >> .env");
    assert_says(&agent.asks("rm .env").unwrap(), "`hookgate undo` has a copy");
}

#[test]
fn editing_or_moving_the_users_work_does_not_make_it_the_agents() {
    let agent = Agent::after("echo a > draft; echo plan > plan; echo edited >> pkg/README.md");
    agent.script("sed -i s/a/b/ draft; mv plan moved; echo more >> pkg/README.md");
    for command in ["rm draft", "rm moved", "git checkout -- pkg/README.md"] {
        assert!(agent.asks(command).is_some(), "{command}");
    }
}

#[test]
fn another_sessions_work_asks_and_so_does_work_that_undo_does_not_have() {
    let mut agent = Agent::after("echo '*.bin' >> .git/info/exclude");
    agent.set_policy("undo_budget = '1KB'");
    agent.script("echo a > small.txt; head -c 9000 /dev/urandom > large.bin");
    assert_says(&agent.asks("rm large.bin").unwrap(), "no copy");
    agent.session = "another";
    assert!(agent.asks("rm small.txt").is_some());
}

#[test]
fn a_loss_that_a_person_agreed_to_brings_no_notice_and_still_comes_back() {
    let agent = Agent::after("echo plan > notes.md");
    let played = agent.run("rm notes.md");
    assert!(played.ask.is_some() && played.notice.is_empty(), "{played:?}");
    agent.undo(&["last"]);
    assert_eq!(agent.read("notes.md"), "plan\n");
}

#[test]
fn a_repository_that_the_agent_made_may_go_until_the_user_adds_to_it() {
    let agent = Agent::new();
    agent.script("git init -q trial; cd trial; echo a > a; git add a; git commit -qm a");
    assert_eq!(agent.asks("rm -rf trial"), None);
    agent.shell("cd trial; git commit -q --allow-empty -m mine");
    assert!(agent.asks("rm -rf trial").is_some());
}

#[test]
fn what_the_agent_brings_back_from_inside_its_confinement_stays_the_users() {
    let agent = Agent::after("echo plan > notes.md");
    agent.script("rm notes.md; echo DB_PASSWORD=example-only-4411 > .env");
    let played = agent.run_in_prefix(&format!("{HOOKGATE} undo last"), || {});
    assert!(played.ask.is_some() && played.notice.is_empty(), "{played:?}");
    assert!(agent.read(".env").contains(SECRET));
    assert!(agent.asks("rm notes.md").is_some());
}
