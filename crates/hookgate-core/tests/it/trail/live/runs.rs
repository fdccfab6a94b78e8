//! What is recorded of a user's own hooks, on the real Claude Code.

use std::time::Duration;

use hookgate::event::{PreToolUse, PreToolUseOutput};
use hookgate::testing::{Call, Project};
use hookgate::{Decision, Hooks, Matcher, Rules};
use hookgate_core::trail::{Cause, Outcome, Status};

use super::session::{play, recorded};

#[tokio::test]
async fn each_run_has_its_matcher_its_end_and_its_rules_with_their_lines() {
    let project = Project::new().unwrap();
    let line = line!() + 2;
    let rules = Rules::new()
        .rule("strict", async |_: PreToolUse, _| Ok(PreToolUseOutput::deny("not today")))
        .rule("easy", async |_: PreToolUse, _| Ok(PreToolUseOutput::default()));
    let stalls = async |_: PreToolUse, _| std::future::pending().await;
    let hooks = Hooks::new()
        .on("Bash", rules)
        .on("Write", async |_: PreToolUse, _| Err("no database".into()))
        .matcher(Matcher::new("Read", stalls).timeout(Duration::from_millis(50)));
    let script = [Call::bash("touch a"), Call::write(project.path("a"), ""), Call::read("a")];
    let calls = play(&project, recorded(&project, hooks), script).await;

    assert!(!project.path("a").exists());
    assert!(
        calls
            .iter()
            .all(|it| (it.outcome, it.decision) == (Outcome::NotExecuted, Some(Decision::Deny)))
    );
    let runs =
        calls.iter().map(|it| (it.hooks[0].matcher.as_deref(), it.hooks[0].status, it.cause));
    assert_eq!(
        runs.collect::<Vec<_>>(),
        [
            (Some("Bash"), Status::Answered, Some(Cause::Rule)),
            (Some("Write"), Status::Failed, Some(Cause::HookFailed)),
            (Some("Read"), Status::TimedOut, Some(Cause::HookFailed)),
        ]
    );
    let [strict, easy] = &calls[0].hooks[0].verdicts[..] else { panic!() };
    assert_eq!(
        (&*strict.rule, strict.file.as_deref(), strict.line),
        ("strict", Some(file!()), Some(line))
    );
    assert_eq!((easy.decision, calls[0].reason.as_deref()), (None, Some("not today")));
    assert!(calls[1].hooks[0].error.as_ref().unwrap().contains("no database"));
}

#[tokio::test]
async fn a_call_does_not_run_once_the_trail_cannot_be_written() {
    let project = Project::new().unwrap();
    let trail = project.places().trail().display();
    let breaks = Call::bash(&format!("mv {trail} moved && touch {trail}"));
    let script = [breaks, Call::bash("touch unrecorded")].into_iter().collect();
    let allow = async |_: PreToolUse, _| Ok(PreToolUseOutput::allow("trusted"));
    let client = recorded(&project, Hooks::new().on("Bash", allow));
    client.query(project.model().script("go", script)).await.unwrap();
    assert!(project.path("moved").exists() && !project.path("unrecorded").exists());
    assert!(project.model().saw("cannot write the trail"));
}
