//! The outcomes that take more than one plain turn, on the real Claude Code.

use hookgate::event::{PreToolUse, PreToolUseOutput};
use hookgate::testing::{Call, Project, Script};
use hookgate::{Context, Decision, Hooks};
use hookgate_core::trail::{Cause, Decider, Entry, Evidence, Outcome, Status};

use super::session::{calls, ends, entries, play, recorded};

/// Sends `call`, and interrupts the turn once the file `begun` is there.
async fn interrupt(project: &Project, hooks: Hooks, call: Call) {
    let mut client = recorded(project, hooks).allowed_tools(["Bash"]).spawn().await.unwrap();
    let control = client.control();
    let turn = client.query(project.model().script("go", Script::new().call(call))).messages();
    let stop = async {
        until("the call begins", || project.path("begun").exists()).await;
        control.interrupt().await.unwrap();
    };
    tokio::join!(turn, stop).0.unwrap();
    client.close().await;
}

#[tokio::test]
async fn a_command_that_was_stopped_while_it_ran_is_interrupted() {
    let project = Project::new().unwrap();
    interrupt(&project, Hooks::new(), Call::bash("touch begun; sleep 600")).await;
    let [call] = &calls(&project)[..] else { panic!() };
    assert_eq!((call.outcome, call.cause), (Outcome::Interrupted, None));
}

#[tokio::test]
async fn a_call_that_was_stopped_at_the_gate_is_not_executed_and_its_hook_cancelled() {
    let project = Project::new().unwrap();
    let begun = project.path("begun");
    let hooks = Hooks::new().on("Bash", async move |_: PreToolUse, cx: Context| {
        std::fs::write(&begun, "")?;
        cx.cancelled().await;
        Ok(PreToolUseOutput::default())
    });
    interrupt(&project, hooks, Call::bash("touch ran")).await;
    let [call] = &calls(&project)[..] else { panic!() };
    assert!(!project.path("ran").exists());
    assert_eq!((call.outcome, call.cause), (Outcome::NotExecuted, Some(Cause::Cancelled)));
    assert_eq!(call.hooks[0].status, Status::Cancelled);
}

#[tokio::test]
async fn a_deferred_call_waits_and_is_the_same_call_when_it_is_resumed() {
    let project = Project::new().unwrap();
    let answering = |output: PreToolUseOutput| {
        let hook = async move |_: PreToolUse, _| Ok(output);
        recorded(&project, Hooks::new().on("Bash", hook))
    };
    let waiting =
        play(&project, answering(PreToolUseOutput::defer("later")), [Call::bash("touch a")]).await;
    assert_eq!(ends(&waiting), [(Outcome::Deferred, None, Some(Decider::Hook))]);
    assert!(!project.path("a").exists());

    let resumed = answering(PreToolUseOutput::allow("trusted")).resume(&waiting[0].session_id);
    let mut client = resumed.spawn().await.unwrap();
    client.deferred().unwrap().messages().await.unwrap();
    let done = calls(&project);
    assert!(project.path("a").exists());
    assert_eq!(ends(&done), [(Outcome::Succeeded, None, Some(Decider::Hook))]);
    assert_eq!((done[0].decision, done[0].hooks.len()), (Some(Decision::Allow), 2));
}

#[tokio::test]
async fn a_background_command_is_open_until_its_end_is_seen() {
    let project = Project::new().unwrap();
    let waits = Call::bash("until [ -e release ]; do sleep 0.05; done; exit 3");
    let script = Script::new().call(waits.with("run_in_background", true));
    let mut client =
        recorded(&project, Hooks::new()).allowed_tools(["Bash"]).spawn().await.unwrap();
    let turn = client.query(project.model().script("go", script)).messages();
    let is = |outcome| calls(&project).first().is_some_and(|call| call.outcome == outcome);
    let watch = async {
        until("it is launched", || is(Outcome::Background)).await;
        project.write("release", "").unwrap();
        until("it ends", || is(Outcome::Failed)).await;
    };
    tokio::join!(turn, watch).0.unwrap();
    assert_eq!(calls(&project)[0].evidence, Some(Evidence::Task));
}

#[tokio::test]
async fn a_call_whose_end_nothing_shows_is_unknown() {
    let project = Project::new().unwrap();
    let script = Script::new().call(Call::bash("kill -KILL $PPID"));
    let client = recorded(&project, Hooks::new()).allowed_tools(["Bash"]);
    client.query(project.model().script("go", script)).await.unwrap_err();
    let [call] = &calls(&project)[..] else { panic!() };
    assert_eq!((call.gated, call.outcome, call.evidence), (true, Outcome::Unknown, None));
}

#[tokio::test]
async fn prompts_and_compaction_appear_without_their_text() {
    let project = Project::new().unwrap();
    let mut client = recorded(&project, Hooks::new()).spawn().await.unwrap();
    for prompt in ["dear diary", "/compact keep the diary"] {
        client.query(prompt).messages().await.unwrap();
    }
    let entries = entries(&project);
    let event = |name| entries.iter().find(|it| matches!(it, Entry::Event(it) if it.event == name));
    let [prompt, compaction] =
        ["UserPromptSubmit", "PreCompact"].map(|name| serde_json::json!(event(name)));
    assert_eq!(prompt["details"]["prompt"]["bytes"], 10);
    assert_eq!(compaction["details"]["trigger"], "manual");
    assert!(!format!("{entries:?}").contains("diary"));
}

#[tokio::test]
async fn a_hook_that_ends_the_turn_is_recorded_as_having_done_so() {
    let project = Project::new().unwrap();
    let stop = async |_: PreToolUse, _| Ok(PreToolUseOutput::deny("no").stop("enough"));
    let client = recorded(&project, Hooks::new().on("Bash", stop));
    let [call] = &play(&project, client, [Call::bash("true"), Call::bash("true")]).await[..] else {
        panic!()
    };
    assert!(call.hooks[0].stopped);
}

async fn until(what: &str, holds: impl Fn() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while !holds() {
        assert!(std::time::Instant::now() < deadline, "never happened: {what}");
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
}
