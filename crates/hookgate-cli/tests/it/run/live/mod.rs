//! `hookgate run` and `hookgate demo`, on the real Claude Code.

mod ending;
mod guarded;
mod unattended;

use std::fs::File;
use std::io::{Read, Write};
use std::process::Stdio;

use hookgate::testing::{Call, Project, Script};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::Value;

use crate::session::{hookgate, json_lines, succeeds};

const PROMPT: &str = "Do the work";
const TRUSTING: [&str; 4] = ["run", PROMPT, "--", "--allowedTools=Bash"];

fn project(commands: &[&str]) -> Project {
    let project = Project::new().unwrap();
    project.model().script(PROMPT, commands.iter().map(|it| Call::bash(it)).collect());
    project
}

fn calls(project: &Project) -> Vec<Value> {
    json_lines(&succeeds(hookgate(project).args(["log", "--json"])))
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

#[test]
fn the_demo_shows_refusals_an_ordinary_read_and_a_masked_failure() {
    let shown = text(succeeds(hookgate(&Project::new().unwrap()).arg("demo")).stdout);
    let after = |title| shown.lines().skip_while(|line| *line != title).nth(1).unwrap();
    assert!(after("● Read .env").contains("rule `secret-files`"));
    assert!(after("● Bash cat .env").contains("rule `secret-files`"));
    assert!(after("● Read README.md").contains("A small shop"));
    assert!(after("● Bash sh migrate.sh").contains("Exit code 1"));
    assert!(shown.contains("DB_PASSWORD]") && !shown.contains("made-up-8Z"), "{shown}");
    assert!(shown.contains("Trail head"));
    for undone in ["deleted drafts/opening-hours.md", "restored .env", "are back"] {
        assert!(shown.contains(undone), "{shown}");
    }
}

#[test]
fn progress_stays_text_and_holds_no_secret() {
    let project = Project::new().unwrap();
    project.write(".env", "API_TOKEN=made-up-Zk39dLq0\n").unwrap();
    let script = Script::new().call(Call::bash("printf '\\033[2Jwiped'"));
    project.model().script(PROMPT, script.say("\u{1b}]0;title\u{7} made-up-Zk39dLq0"));
    let shown = text(succeeds(hookgate(&project).args(TRUSTING).env("CLICOLOR_FORCE", "1")).stdout);
    assert!(
        shown.contains("]0;title") && !shown.contains("\u{1b}]") && !shown.contains("\u{1b}[2J")
    );
    let json = text(succeeds(hookgate(&project).args(["run", "--json", PROMPT])).stdout);
    assert!(!shown.contains("Zk39dLq0") && !json.contains("Zk39dLq0"));
}

#[test]
fn with_no_terminal_an_ask_is_refused_and_the_run_goes_on() {
    let project = project(&["touch a"]);
    let lines = json_lines(&succeeds(hookgate(&project).args(["run", "--json", PROMPT])));
    assert!(!project.path("a").exists() && project.model().saw("no terminal"));
    let summary = lines.last().unwrap();
    assert_eq!((&summary["type"], &summary["calls"]), (&"hookgate_summary".into(), &1.into()));
}

#[test]
fn at_a_terminal_the_person_decides() {
    let project = project(&["touch yes", "touch no"]);
    let mut terminal = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    grantpt(&terminal).and_then(|()| unlockpt(&terminal)).unwrap();
    let name = ptsname(&terminal, []).unwrap().into_string().unwrap();
    let side = || File::options().read(true).write(true).open(&name).unwrap();
    let mut run = hookgate(&project);
    run.args(["run", PROMPT]).stdin(side()).stderr(side()).stdout(Stdio::null());
    let mut child = run.spawn().unwrap();
    drop(run);

    terminal.write_all(b"typed ahead\n").unwrap();
    for (command, reply) in [("touch yes", "Y\n"), ("touch no", "\n")] {
        let mut shown = Vec::new();
        while !shown.ends_with(b"[y/N] ") {
            let mut byte = [0];
            terminal.read_exact(&mut byte).unwrap();
            shown.extend(byte);
        }
        assert!(text(shown).contains(command));
        terminal.write_all(reply.as_bytes()).unwrap();
    }
    assert!(child.wait().unwrap().success());
    assert!(project.path("yes").exists() && !project.path("no").exists());
    assert!(calls(&project).iter().all(|call| call["decided_by"] == "person"));
}

#[test]
fn the_exit_code_tells_a_failed_run_from_a_wrong_call() {
    let project = project(&["true", "true"]);
    project.write(".env", "DB_PASSWORD=plum-walrus-7731").unwrap();
    for (args, code, cause) in [
        (&["run", "See @.env"][..], 1, "the prompt was refused"),
        (&["run", PROMPT, "--", "--max-turns", "1"], 1, "maximum number of turns"),
        (&["run", PROMPT, "--", "--bare"], 2, "`--bare`"),
        (&["run", PROMPT, "--", "--settings", "gone.json"], 2, "`--settings`"),
        (&["run", "--policy", "gone.toml", PROMPT], 2, "gone.toml"),
        (&["run", "--claude", "./gone", PROMPT], 2, "npm install -g @anthropic-ai/claude-code"),
        (&["run", " "], 2, "the prompt is empty"),
    ] {
        let output = hookgate(&project).args(args).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{args:?}");
        let said = text(output.stderr);
        assert!(said.contains(cause), "{args:?}: {said}");
    }
}

#[test]
fn the_users_own_settings_are_kept_beside_the_filter() {
    let project = project(&["sh fail.sh"]);
    project.write(".env", "API_TOKEN=made-up-Zk39dLq0\n").unwrap();
    project.write("fail.sh", "echo $GREETING; cat .env; exit 1").unwrap();
    project.write("mine.json", "\u{feff}{\"env\": {\"GREETING\": \"ahoy\"}}\r\n").unwrap();
    succeeds(hookgate(&project).args(TRUSTING).args(["--settings", "mine.json"]));
    assert!(project.model().saw("ahoy") && !project.model().saw("Zk39dLq0"));
}

#[test]
fn after_init_each_call_is_still_judged_and_recorded_once() {
    let project = project(&["cat .env", "touch a"]);
    succeeds(hookgate(&project).arg("init"));
    succeeds(hookgate(&project).args(TRUSTING));
    let judgements = |call: &Value| {
        let hooks = call["hooks"].as_array().unwrap();
        hooks.iter().filter(|hook| hook["event"] == "PreToolUse").count()
    };
    assert_eq!(calls(&project).iter().map(judgements).collect::<Vec<_>>(), [1, 1]);
    succeeds(hookgate(&project).arg("verify"));
}

#[test]
fn an_agent_that_the_agent_starts_keeps_its_own_guard() {
    let project = project(&["sh inner.sh"]);
    let inner = "\"$HOOKGATE_CLAUDE\" --allowedTools=Bash -p 'Inner work' < /dev/null";
    project.write("inner.sh", inner).unwrap();
    project.model().script("Inner work", Script::new().call(Call::bash("cat .env; touch a")));
    succeeds(hookgate(&project).arg("init"));
    succeeds(hookgate(&project).args(TRUSTING));
    assert!(project.model().saw("rule `secret-files`") && !project.path("a").exists());
}
