//! Random scripts over random trees, while hookgate is killed or its disk is full at a random step.
//! After the undo, each file and each commit is back, or the user has been told that it is not.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Output;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::secret_project::HOOKGATE;
use crate::undo::agent::{Agent, SCRIPT, feed, shell_call};

/// As bash spells them. Git ignores `.env` and `data`.
const FILES: [&str; 10] = [
    "a",
    "pkg/README.md",
    "src/deep/d",
    "src/image-cache/lru.py",
    "data/rows.csv",
    "data/x.log",
    ".env",
    "'two words'",
    r"$'caf\xe9\n%41'",
    "./-rf",
];
const DIRECTORIES: [&str; 5] = ["src", "src/deep", "data", "pkg", ".git"];
const GIT: [&str; 11] = [
    "git add -A; git commit -m work",
    "git add -A",
    "git stash -u",
    "git stash pop",
    "git stash clear",
    "git reset --hard HEAD~",
    "git clean -fdx",
    "git checkout -B side",
    "git gc --prune=now",
    "rm -rf .git; git init; git add -A; git commit -m fresh",
    "git init",
];

/// Signs that undo has said that it could not do its work.
const WARNINGS: [&str; 2] = ["undo is not protecting", "undo could not copy"];

/// The process in which something goes wrong, and what.
#[derive(Clone, Copy, Debug)]
struct Fault {
    moment: Moment,
    is_kill: bool,
    /// At which of the process's renames. Every stored or restored file is put in place by one.
    step: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    Before,
    After,
    Undo,
}

#[derive(Clone, Debug)]
struct Round {
    users_edits: Vec<String>,
    script: Vec<String>,
    fault: Option<Fault>,
}

fn command() -> impl Strategy<Value = String> {
    let file = || select(&FILES[..]);
    // Contents of one length, so that only their times tell them apart.
    let write = (file(), "[xyz]{2}").prop_map(|(file, text)| format!("put {file} KEY={text}"));
    prop_oneof![
        8 => write,
        2 => file().prop_map(|file| format!("rm -f {file}")),
        1 => file().prop_map(|file| format!("truncate -s 0 {file}")),
        1 => (file(), select(&[600, 755][..])).prop_map(|(file, mode)| format!("chmod {mode} {file}")),
        1 => (file(), file()).prop_map(|(from, to)| format!("mv {from} {to}")),
        1 => file().prop_map(|file| format!("ln -sfn /nowhere {file}")),
        2 => select(&DIRECTORIES[..]).prop_map(|directory| format!("rm -rf {directory}")),
        5 => select(&GIT[..]).prop_map(str::to_owned),
    ]
}

fn round() -> impl Strategy<Value = Round> {
    let moment = select(&[Moment::Before, Moment::After, Moment::Undo][..]);
    let fault = (moment, any::<bool>(), 1..7_u8).prop_map(|(moment, is_kill, step)| Fault {
        moment,
        is_kill,
        step,
    });
    let commands = |most| prop::collection::vec(command(), 1..most);
    (commands(8), commands(5), prop::option::weighted(0.6, fault))
        .prop_map(|(users_edits, script, fault)| Round { users_edits, script, fault })
}

/// Commands may fail, as when there is no stash to pop.
fn run_all(agent: &Agent, commands: &[String]) {
    let put =
        r#"put() { mkdir -p "$(dirname -- "$1")"; test -L "$1" && rm "$1"; echo "$2" > "$1"; }"#;
    agent.shell(&format!(
        "set +e; export GIT_CEILING_DIRECTORIES=$(dirname $PWD); {put}\n{}\ntrue",
        commands.join("\n")
    ));
}

/// The mode and the content or target of each file outside `.git`.
fn files_in(directory: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let found = path.symlink_metadata().unwrap();
        let mode = found.permissions().mode();
        if found.is_symlink() {
            files.insert(
                path.clone(),
                (mode, fs::read_link(path).unwrap().into_os_string().into_encoded_bytes()),
            );
        } else if found.is_file() {
            files.insert(path.clone(), (mode, fs::read(path).unwrap()));
        } else if !path.ends_with(".git") {
            files.extend(files_in(&path));
        }
    }
    files
}

/// Every object that a ref or a stash leads to.
fn history(agent: &Agent) -> String {
    agent.shell("test -d .git || exit 0; git rev-list --objects --no-object-names --all $(git stash list --format=%H)")
}

/// Runs hookgate, with the `fault` if that is for this `moment`.
fn hookgate(
    agent: &Agent,
    arguments: &[&str],
    input: &[u8],
    fault: Option<Fault>,
    moment: Moment,
) -> Output {
    let Some(Fault { is_kill, step, .. }) = fault.filter(|fault| fault.moment == moment) else {
        return feed(agent.program().args(arguments), input);
    };
    let injection = if is_kill {
        format!("signal=KILL:when={step}")
    } else {
        format!("error=ENOSPC:when={step}+")
    };
    let mut strace = agent.command("strace");
    strace.args([
        "-o",
        "/dev/null",
        "-e",
        "trace=/^rename",
        "-e",
        &format!("inject=/^rename:{injection}"),
    ]);
    feed(strace.arg(HOOKGATE).args(arguments), input)
}

fn all_output(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

fn play(agent: &Agent, round: &Round) -> Result<(), TestCaseError> {
    run_all(agent, &round.users_edits);
    let (files, objects) = (files_in(agent.root()), history(agent));
    let id = agent.next_id();
    let hook = |name, fault, moment| {
        hookgate(agent, &["hook"], &agent.event(name, shell_call(&id, SCRIPT)), fault, moment)
    };

    let before = hook("PreToolUse", round.fault, Moment::Before);
    if !before.status.success() || all_output(&before).contains("deny") {
        // The call was blocked, and the agent tries it again.
        prop_assert!(hook("PreToolUse", None, Moment::Before).status.success());
    }
    run_all(agent, &round.script);
    let told = all_output(&before) + &all_output(&hook("PostToolUse", round.fault, Moment::After));
    if round.fault.is_some_and(|fault| fault.moment == Moment::Undo) {
        hookgate(agent, &["undo", &id], b"", round.fault, Moment::Undo);
    }
    let undone = all_output(&hookgate(agent, &["undo", &id], b"", None, Moment::Undo));

    let was_warned = WARNINGS.iter().any(|warning| told.contains(warning));
    if was_warned
        && round.fault.is_some_and(|fault| fault.moment == Moment::Before && !fault.is_kill)
    {
        return Ok(());
    }
    let now = files_in(agent.root());
    for (path, version) in &files {
        prop_assert_eq!(now.get(path), Some(version), "{:?}\n{}\n{}", path, told, undone);
    }
    let drafts = now.keys().filter(|path| path.to_string_lossy().contains(".hookgate-undo"));
    prop_assert_eq!(drafts.count(), 0);
    let kept = history(agent);
    prop_assert!(objects.lines().all(|object| kept.contains(object)), "{}\n{}", told, undone);
    Ok(())
}

proptest! {
    // `PROPTEST_CASES` runs more.
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(10, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(22),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    #[test]
    fn after_an_undo_all_is_back_or_was_reported_as_lost(rounds in prop::collection::vec(round(), 4)) {
        let mut agent = Agent::after("echo data/ >> .gitignore; git commit -qam ignore");
        // A session hears each warning once.
        for (round, session) in rounds.iter().zip(["one", "two", "three", "four"]) {
            agent.session = session;
            play(&agent, round)?;
        }
    }
}
