//! However a run ends, it does so soon, and takes its command with it.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use hookgate::testing::Project;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{PROMPT, TRUSTING, calls, project, text};
use crate::session::{hookgate, until};

const SLOW: &str = "echo $CLAUDE_PID > claude; echo $$ > pid.new; mv pid.new pid; sleep 600";

fn is_running(project: &Project) -> bool {
    let pid = fs::read_to_string(project.path("pid")).unwrap();
    let state = project.command("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap();
    state.stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

#[test]
fn ctrl_c_interrupts_the_command_and_is_recorded() {
    let project = project(&[SLOW, "touch later"]);
    let mut run = hookgate(&project);
    let child = run.args(TRUSTING).process_group(0).stdout(Stdio::piped()).spawn().unwrap();
    until("the command starts", || project.path("pid").exists());
    kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();

    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(text(output.stdout).contains("Trail head"));
    until("the command ends", || !is_running(&project));
    let [call] = calls(&project).try_into().unwrap();
    assert_eq!(call["outcome"], "interrupted");
}

#[test]
fn a_killed_host_takes_the_agent_with_it() {
    let project = project(&[SLOW]);
    let mut child = hookgate(&project).args(TRUSTING).stdout(Stdio::null()).spawn().unwrap();
    until("the command starts", || project.path("pid").exists());
    kill_process(Pid::from_child(&child), Signal::KILL).unwrap();
    child.wait().unwrap();
    until("the command ends", || !is_running(&project));
}

/// A run whose command has started, and its Claude Code.
fn running(project: &Project) -> (Child, Pid) {
    let mut run = hookgate(project);
    let child = run.args(TRUSTING).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    until("the command starts", || project.path("pid").exists());
    let claude = fs::read_to_string(project.path("claude")).unwrap().trim().parse().unwrap();
    (child, Pid::from_raw(claude).unwrap())
}

#[test]
fn the_command_ends_if_claude_code_is_killed_or_is_frozen_at_ctrl_c() {
    for (signal, code) in [(Signal::KILL, 1), (Signal::STOP, 130)] {
        let project = project(&[&format!("{SLOW}; touch after")]);
        let (mut child, claude) = running(&project);
        kill_process(claude, signal).unwrap();
        if signal == Signal::STOP {
            kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        }
        assert_eq!(child.wait().unwrap().code(), Some(code));
        assert!(!is_running(&project) && !project.path("after").exists(), "{signal:?}");
    }
}

#[test]
fn ctrl_c_ends_a_run_while_another_process_holds_the_trail() {
    let project = project(&[SLOW]);
    let (mut child, _) = running(&project);
    let files = fs::read_dir(project.places().trail()).unwrap().map(|entry| entry.unwrap().path());
    let session = { files }.find(|file| file.extension().is_some_and(|ending| ending == "jsonl"));
    let held = File::open(session.unwrap()).unwrap();
    held.lock().unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let began = std::time::Instant::now();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(began.elapsed().as_secs() < 30, "it waited for the lock, which takes over a minute");
}

#[test]
fn a_closed_stdout_changes_neither_the_run_nor_its_exit_code() {
    for (turns, code) in [("9", 0), ("1", 1)] {
        let (project, (reader, writer)) = (project(&["touch a", "true"]), std::io::pipe().unwrap());
        drop(reader);
        let mut run = hookgate(&project);
        run.args(["run", PROMPT, "--", "--allowedTools=Bash", "--max-turns", turns]);
        assert_eq!(run.stdout(writer).output().unwrap().status.code(), Some(code));
        assert!(project.path("a").exists());
    }
}
