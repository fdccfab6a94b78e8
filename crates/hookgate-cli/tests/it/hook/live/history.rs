//! Rules that remember, judged by what really ran.

use std::fs;

use hookgate::testing::{Call, Project, Script};
use serde_json::{Value, json};

use crate::relay::live::typescript;
use crate::session::{Mode, hookgate, json_lines};

const POLICY: &str = r#"version = 1
[[rule]]
id = "test-before-release"
run = ["make release"]
unless.after = { run = ["make test"], unchanged = true }
decision = "deny"
[[rule]]
id = "customers-then-mail"
run = ["make mail"]
when.after = { read = ["customers.csv"] }
decision = "deny"
[[rule]]
id = "few-refunds"
run = ["make refund"]
allowance = 2
decision = "deny"
[[rule]]
id = "long-waits"
tool = ["Bash"]
when.input.timeout = { above = 90000 }
decision = "deny"
"#;

fn project() -> Project {
    let project = Project::new().unwrap();
    project.write("hookgate.toml", POLICY).unwrap();
    project.write("customers.csv", "Ada\n").unwrap();
    project.write(".gitignore", "ran\n").unwrap();
    let makefile =
        "test:\n\t@test -e fixed || exit 1\nrelease mail refund wait:\n\t@echo $@$(N) >> ran\n";
    project.write("Makefile", makefile).unwrap();
    project
}

fn ran(project: &Project) -> String {
    fs::read_to_string(project.path("ran")).unwrap_or_default().replace('\n', " ")
}

/// Plays `prompt` in a new session or the one to `resume`, and gives the session's id. With no
/// `mode` it goes through the relay.
fn play(mode: Option<Mode>, project: &Project, prompt: &str, resume: Option<&str>) -> String {
    let frames = if let Some(mode) = mode {
        let resume = resume.map(|id| format!("--resume={id}"));
        let args = Vec::from_iter(["--allowedTools=Bash"].into_iter().chain(resume.as_deref()));
        mode.play(project, prompt, &args)
    } else {
        let mut options = json!({"allowedTools": ["Bash"]});
        if let Some(id) = resume {
            options["resume"] = id.into();
        }
        json_lines(&typescript(project, "application", &[prompt, &options.to_string()]))
    };
    frames.iter().find_map(|frame| frame["session_id"].as_str()).unwrap().to_owned()
}

#[test]
fn each_key_holds_through_the_hook_and_the_relay_and_across_a_resume() {
    for mode in [Some(Mode::Hook), None] {
        let project = project();
        let mut calls = Vec::from(
            [
                "make release N=untested",
                "make test",
                "make test | tail",
                "make release N=failed",
                "make mail N=1",
                "cat customers.csv",
                "make refund N=1",
                "touch fixed",
                "make test",
            ]
            .map(Call::bash),
        );
        calls.push(Call::bash("make wait N=long").with("timeout", 100_000));
        calls.push(Call::bash("make wait N=short").with("timeout", 90_000));
        let prompt = project.model().script("Begin", calls.into_iter().collect());
        let session = play(mode, &project, &prompt, None);
        assert_eq!(ran(&project), "mail1 refund1 waitshort ", "{mode:?}");
        assert!(project.model().saw("Run `make test` first"), "{mode:?}");

        let script = Script::new()
            .call(Call::bash("make release N=tested"))
            .call(Call::bash("make mail N=2"))
            .parallel(["make refund", "make refund X=1", "make refund X=2"].map(Call::bash))
            .call(Call::bash("echo more >> fixed"))
            .call(Call::bash("make release N=changed"));
        play(mode, &project, &project.model().script("Go on", script), Some(&session));
        assert_eq!(ran(&project), "mail1 refund1 waitshort releasetested refund ", "{mode:?}");
    }
}

#[test]
fn a_failure_that_claude_code_takes_for_no_matches_excuses_nothing() {
    let project = project();
    project.write("hookgate.toml", POLICY.replace("make test", "cmp")).unwrap();
    let calls =
        ["cmp Makefile customers.csv && grep Ada customers.csv", "make release"].map(Call::bash);
    let prompt = project.model().script("Begin", calls.into_iter().collect());
    play(Some(Mode::Run), &project, &prompt, None);
    assert!(ran(&project).is_empty() && project.model().saw("test-before-release"));
}

#[test]
fn a_loop_of_refusals_fails_the_run_and_says_why() {
    let project = project();
    let calls = ["make release"; 5].into_iter().chain(["make mail"]).map(Call::bash);
    let prompt = project.model().script("Begin", calls.collect());
    let mut run = hookgate(&project);
    let output =
        run.args(["run", "--json", &prompt, "--", "--allowedTools=Bash"]).output().unwrap();
    assert_eq!((output.status.code(), ran(&project).as_str()), (Some(1), ""));
    let summary: Value = json_lines(&output).pop().unwrap();
    assert!(summary["failure"].as_str().unwrap().contains("5 times in a row"), "{output:?}");
}
