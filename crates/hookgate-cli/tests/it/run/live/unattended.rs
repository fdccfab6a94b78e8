//! Runs that nobody attends: parked calls, piped text, and the job that the docs show.

use std::cell::RefCell;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use hookgate::testing::{Call, Project, Script};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::{PROMPT, calls, project, text};
use crate::session::{hookgate, json_lines, succeeds, until};

const DEPLOY: &str = "sh deploy.sh";

fn with_rule(project: Project, decision: &str) -> Project {
    let rule = format!(
        "id = 'deploy'\nrun = ['{DEPLOY}']\ndecision = '{decision}'\nreason = 'it goes live'"
    );
    project.write("hookgate.toml", format!("version = 1\n[[rule]]\n{rule}\n")).unwrap();
    project.write("deploy.sh", "echo once >> deployed").unwrap();
    project
}

fn run(project: &Project, options: &[&str]) -> Command {
    let mut run = hookgate(project);
    run.args(["run", "--json"]).args(options).args(["--", "--allowedTools=Bash"]);
    run
}

/// The summary of a run that exits with `code`.
fn summary(run: &mut Command, code: i32) -> Value {
    let output = run.output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{}", text(output.stdout.clone()));
    json_lines(&output).pop().unwrap()
}

/// Parks a call, and gives its session and its id.
fn park(project: &Project) -> [String; 2] {
    let summary = summary(&mut run(project, &["--on-ask", "defer", PROMPT]), 1);
    let [call] =
        json_lines(&succeeds(hookgate(project).args(["pending", "--json"]))).try_into().unwrap();
    let ids = ["session_id", "tool_use_id"].map(|key| call[key].as_str().unwrap().to_owned());
    assert!(ids.iter().all(|id| summary["failure"].as_str().unwrap().contains(id)), "{summary}");
    assert!(!project.path("deployed").exists());
    ids
}

fn deployed(project: &Project) -> String {
    fs::read_to_string(project.path("deployed")).unwrap_or_default()
}

#[test]
fn a_parked_call_waits_until_one_of_two_approvals_lets_it_run_once() {
    let project = with_rule(project(&[DEPLOY, "touch after"]), "ask");
    let [session, id] = park(&project);
    summary(&mut run(&project, &["--resume", &session, "Go on"]), 1);

    let approve = |_| {
        hookgate(&project)
            .args(["approve", &id])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let approved = [0, 1].map(approve).map(|mut approval| approval.wait().unwrap().success());
    assert_eq!(approved.iter().filter(|&&approved| approved).count(), 1);
    summary(&mut run(&project, &["--resume", &session[..8]]), 0);
    assert!(project.path("after").exists());
    assert_eq!(run(&project, &["--resume", &session]).output().unwrap().status.code(), Some(2));
    assert_eq!(
        (deployed(&project).as_str(), &calls(&project)[0]["outcome"]),
        ("once\n", &"succeeded".into())
    );
    succeeds(hookgate(&project).arg("verify"));
}

#[test]
fn of_two_resumed_runs_one_makes_the_call_and_neither_parks_it_again() {
    let project = with_rule(project(&[DEPLOY]), "ask");
    // The call must still be open in the transcript when the slower run reads that.
    project
        .write("deploy.sh", "echo once >> deployed; until [ -e go ]; do sleep 0.1; done")
        .unwrap();
    let [session, id] = park(&project);
    succeeds(hookgate(&project).args(["approve", &id]));
    let resume = |_| {
        let mut resumed = run(&project, &["--on-ask", "defer", "--resume", &session]);
        RefCell::new(resumed.stdout(Stdio::null()).spawn().unwrap())
    };
    let runs = [0, 1].map(resume);
    until("one run ends", || runs.iter().any(|run| run.borrow_mut().try_wait().unwrap().is_some()));
    project.write("go", "").unwrap();
    for run in runs {
        run.into_inner().wait().unwrap();
    }
    assert!(succeeds(hookgate(&project).args(["pending", "--json"])).stdout.is_empty());
    assert!(!hookgate(&project).args(["approve", &id]).output().unwrap().status.success());
    assert_eq!(deployed(&project), "once\n");
}

#[test]
fn an_approval_outlasts_a_kill_before_its_call_but_not_one_during_it() {
    let project = with_rule(project(&[DEPLOY]), "ask");
    project.write("deploy.sh", "echo once >> deployed; sleep 600").unwrap();
    let [session, id] = park(&project);
    succeeds(hookgate(&project).args(["approve", &id]));
    let kill_when = |has_come: &dyn Fn() -> bool| {
        let mut resumed = run(&project, &["--resume", &session]);
        let mut child = resumed.process_group(0).stdout(Stdio::null()).spawn().unwrap();
        until("it is time to kill", has_come);
        kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
        child.wait().unwrap();
    };
    kill_when(&|| true);
    kill_when(&|| project.path("deployed").exists());
    project.write("deploy.sh", "echo twice >> deployed").unwrap();
    run(&project, &["--on-ask", "defer", "--resume", &session]).output().unwrap();
    assert_eq!(deployed(&project), "once\n");
}

#[test]
fn an_approved_call_runs_in_the_directory_that_was_shown_and_under_its_policy() {
    let project = with_rule(project(&["cd staging", DEPLOY]), "ask");
    fs::rename(project.path("hookgate.toml"), project.path("../ci.toml")).unwrap();
    project.write("staging/deploy.sh", "echo once >> deployed").unwrap();
    summary(&mut run(&project, &["--policy", "../ci.toml", "--on-ask", "defer", PROMPT]), 1);
    let call = json_lines(&succeeds(hookgate(&project).args(["pending", "--json"]))).remove(0);
    let [session, id] = ["session_id", "tool_use_id"].map(|key| call[key].as_str().unwrap());
    summary(&mut run(&project, &["--resume", session]), 1);
    succeeds(hookgate(&project).args(["approve", id]));
    summary(&mut run(&project, &["--resume", session]), 0);
    assert!(project.path("staging/deployed").exists() && deployed(&project).is_empty());
    let deploy = &calls(&project)[1];
    assert!(
        deploy["approval"]["by"].is_string() && deploy["approval"]["time"].is_string(),
        "{deploy}"
    );
}

#[test]
fn an_approval_covers_no_objection_that_has_come_since() {
    let project = with_rule(project(&[DEPLOY]), "ask");
    let [session, id] = park(&project);
    assert_eq!(calls(&project)[0]["rule"], "deploy");
    succeeds(hookgate(&project).args(["approve", &id]));
    project.write("deploy.sh", "echo once >> deployed; git push --force").unwrap();
    summary(&mut run(&project, &["--on-ask", "defer", "--resume", &session]), 1);
    let pending = text(succeeds(hookgate(&project).arg("pending")).stdout);
    assert!(deployed(&project).is_empty() && pending.contains("git push --force"), "{pending}");
}

#[test]
fn an_approval_is_for_the_script_as_it_was_and_keeps_its_session_from_pruning() {
    let project = with_rule(project(&[DEPLOY]), "ask");
    let [session, id] = park(&project);
    succeeds(hookgate(&project).args(["approve", &id]));
    succeeds(hookgate(&project).args(["prune", "--before", "2100-01-01", "--yes"]));
    assert_eq!(calls(&project).len(), 1);
    project.write("deploy.sh", "echo twice >> deployed").unwrap();
    summary(&mut run(&project, &["--on-ask", "defer", "--resume", &session]), 1);
    assert_eq!(deployed(&project), "");
}

#[test]
fn a_condition_sees_the_variable_that_a_hook_gives_the_session() {
    let commands = ["touch a", "STAGE=dev touch b"];
    for (line, is_denied) in [("STAGE=prod", true), ("STAGE=$(cat s)", true), ("A=prod", false)] {
        let project = project(&commands);
        let rule = "id = 'r'\nrun = ['touch']\nwhen.env.STAGE = ['prod']\ndecision = 'deny'";
        project.write("hookgate.toml", format!("version = 1\n[[rule]]\n{rule}\n")).unwrap();
        let command = format!("echo 'export {line}' >> \"$CLAUDE_ENV_FILE\"");
        let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]});
        project.write(".claude/settings.json", json!({"hooks": hooks}).to_string()).unwrap();
        summary(&mut run(&project, &[PROMPT]), 0);
        assert_eq!(
            ["a", "b"].map(|name| project.path(name).exists()),
            [!is_denied, true],
            "{line}"
        );
    }
}

#[test]
fn after_a_rejection_the_agent_goes_on_without_the_call() {
    let project = with_rule(project(&[DEPLOY, "touch after"]), "ask");
    let [session, id] = park(&project);
    succeeds(hookgate(&project).args(["reject", &id]));
    summary(&mut run(&project, &["--resume", &session]), 0);
    assert!(project.path("after").exists() && deployed(&project).is_empty());
}

#[test]
fn claude_codes_own_resume_does_not_close_a_deferred_call() {
    let project = with_rule(project(&[DEPLOY]), "defer");
    let [session, _] = park(&project);
    summary(run(&project, &["Go on"]).args(["--resume", &session]), 1);
    project.write("hookgate.toml", "version = 1").unwrap();
    summary(run(&project, &[]).args(["--resume", &session]), 0);
    assert_eq!(deployed(&project), "once\n");
}

#[test]
fn a_call_that_cannot_be_parked_is_refused_and_counted() {
    let project = with_rule(Project::new().unwrap(), "ask");
    let subagent = Call::agent("Deploy it", Script::new().call(Call::bash(DEPLOY)));
    let batch = [Call::bash(DEPLOY), Call::bash(&format!("{DEPLOY} again"))];
    project.model().script(
        PROMPT,
        Script::new().call(subagent.with("run_in_background", false)).parallel(batch),
    );
    let summary = summary(&mut run(&project, &["--on-ask", "defer", PROMPT]), 1);
    assert_eq!((&summary["denied"], deployed(&project)), (&2.into(), String::new()), "{summary}");
}

#[test]
fn an_ask_that_nobody_can_answer_is_counted_and_recorded_as_such() {
    let project = with_rule(project(&[DEPLOY]), "ask");
    assert_eq!(summary(&mut run(&project, &[PROMPT]), 0)["denied"], 1);
    assert_eq!(calls(&project)[0]["cause"], "nobody_to_ask");
    let told = project.model().results()[0].text();
    assert!(told.contains("it goes live") && !told.contains("--allowedTools"), "{told}");
}

#[test]
fn piped_text_is_the_prompt_or_is_added_to_it_without_its_secrets() {
    for prompt in [&["Review this"][..], &[]] {
        let project = project(&[]);
        project.write(".env", "DB_PASSWORD=plum-walrus-7731\n").unwrap();
        let diff = project.write("diff", "\u{feff}+ log in with plum-walrus-7731\r\n").unwrap();
        summary(run(&project, prompt).stdin(File::open(diff).unwrap()), 0);
        let model = project.model();
        assert!(model.saw("+ log in with [") && !model.saw("plum-walrus"));
        assert_eq!(model.saw("Review this"), !prompt.is_empty());
    }
}

#[test]
fn the_job_in_the_docs_keeps_the_head_and_fails_on_a_cut_trail() {
    let docs =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/run.md")).unwrap();
    let script = |step: &str| {
        Vec::from_iter(step.lines().take_while(|line| line.starts_with("          "))).join("\n")
    };
    let [agent, verify] =
        Vec::from_iter(docs.split("run: |\n").skip(1).map(script)).try_into().unwrap();
    let project = Project::new().unwrap();
    project.model().script("Fix the lints", Script::new().call(Call::bash("touch fixed")));
    let (temp, bin) =
        (project.places().home(), std::path::Path::new(env!("CARGO_BIN_EXE_hookgate")));
    let step = |script: &str| {
        let mut bash = project.command("bash");
        bash.env(
            "PATH",
            format!("{}:{}", bin.parent().unwrap().display(), std::env::var("PATH").unwrap()),
        );
        bash.env("RUNNER_TEMP", temp).env("GITHUB_STEP_SUMMARY", temp.join("summary"));
        bash.args(["-eo", "pipefail", "-c", script]);
        bash
    };
    succeeds(&mut step(&agent));
    succeeds(&mut step(&verify));
    assert!(project.path("fixed").exists());
    assert_eq!(
        fs::read_to_string(temp.join("summary")).unwrap().trim().len(),
        "Trail head ".len() + 64
    );
    succeeds(&mut step(r#"sed -i '$d' "$RUNNER_TEMP"/trail/*.jsonl"#));
    assert_eq!(step(&verify).output().unwrap().status.code(), Some(1));
}
