//! A hook that fails, stalls or is cancelled never lets a tool run or an output through.

use std::future::pending;
use std::sync::mpsc;

use hookgate::event::*;
use hookgate::hook::{Ending, Observation};
use hookgate::{Context, FailureMode, HookError, Matcher};

use crate::client::*;

const SOON: Duration = Duration::from_millis(200);

/// Fails in the way that the command, or the prompt, names.
async fn fail<E: Event + std::ops::Deref<Target = Input>>(
    event: E,
    _: Context,
) -> Result<Output<E>, HookError> {
    match event.command().or(event.fields().text("prompt")).unwrap() {
        it if it.contains("error") => Err("the database is down".into()),
        it if it.contains("panic") => panic!("a bug"),
        _ => pending().await,
    }
}

const WAYS: [&str; 3] = ["error", "panic", "stall"];

fn touching_each_way() -> Project {
    project(WAYS.map(|way| Call::bash(&format!("touch {way}"))))
}

#[tokio::test]
async fn an_error_a_panic_and_a_timeout_refuse_the_call_on_a_new_and_an_old_cli() {
    for claude in [env!("HOOKGATE_CLAUDE"), env!("HOOKGATE_OLD_CLAUDE")] {
        let project = touching_each_way();
        let hooks = Hooks::new().matcher(Matcher::new("Bash", fail::<PreToolUse>).timeout(SOON));
        play(trusting(&project, hooks).claude(claude)).await;

        assert_eq!(WAYS.map(|way| project.path(way).exists()), [false; 3], "{claude}");
        let results = project.model().results();
        assert!(results.len() == 3 && results[2].text().contains("no answer within 200ms"));
    }
}

#[tokio::test]
async fn the_model_is_told_the_cause() {
    let project = project([Call::bash("touch error"), Call::bash("touch panic")]);
    play(trusting(&project, Hooks::new().on("Bash", fail::<PreToolUse>))).await;
    assert!(project.model().saw("the database is down") && project.model().saw("panicked: a bug"));
}

#[tokio::test]
async fn a_hook_can_opt_out() {
    let project = touching_each_way();
    let open = Matcher::new("Bash", fail::<PreToolUse>).timeout(SOON).on_failure(FailureMode::Open);
    play(trusting(&project, Hooks::new().matcher(open))).await;
    assert_eq!(WAYS.map(|way| project.path(way).exists()), [true; 3]);
}

#[tokio::test]
async fn a_failure_drops_the_prompt() {
    let project = Project::new().unwrap();
    let hooks = Hooks::new().matcher(Matcher::new("*", fail::<UserPromptSubmit>).timeout(SOON));
    let mut client = project.client().hooks(hooks).spawn().await.unwrap();
    for way in WAYS {
        client.query(way).messages().await.unwrap();
    }
    assert!(project.model().requests().is_empty());
}

#[tokio::test]
async fn a_failure_of_can_use_tool_refuses_the_call() {
    let project = touching_each_way();
    let builder = project.client().permission_timeout(SOON).can_use_tool(async |request, _| {
        match request.command().unwrap() {
            "touch error" => Err("no".into()),
            "touch panic" => panic!("a bug"),
            _ => pending().await,
        }
    });
    play(builder).await;
    assert_eq!(WAYS.map(|way| project.path(way).exists()), [false; 3]);
    assert_eq!(project.model().results().len(), 3);
}

#[tokio::test]
async fn after_a_call_a_failure_withholds_the_output_unless_the_hook_opts_out() {
    for (mode, leaks) in [(FailureMode::Closed, false), (FailureMode::Open, true)] {
        let project = project(WAYS.map(|way| Call::bash(&format!("cat private # {way}"))));
        project.write("private", "the combination").unwrap();
        let matcher = Matcher::new("Bash", fail::<PostToolUse>).timeout(SOON).on_failure(mode);
        play(trusting(&project, Hooks::new().matcher(matcher))).await;

        assert_eq!(project.model().saw("the combination"), leaks);
        let withheld = |it: &&hookgate::client::ToolResult| it.text().contains("output withheld");
        assert_eq!(project.model().results().iter().filter(withheld).count() == 3, !leaks);
    }
}

#[tokio::test]
async fn an_output_of_the_wrong_shape_is_a_failure() {
    let project = project([Call::bash("cat private")]);
    project.write("private", "the combination").unwrap();
    let misfit = saying(PostToolUseOutput::default().replace("a plain string"));
    let endings = Seen::new();
    let hooks = Hooks::new()
        .matcher(Matcher::new("Bash", misfit).on_failure(FailureMode::Closed))
        .observer(keeping_endings(&endings));
    play(trusting(&project, hooks)).await;

    assert!(!project.model().saw("the combination") && project.model().saw("output withheld"));
    assert!(matches!(&endings.all()[..], [Ending::Failed(cause)] if cause.contains("shape")));
}

#[tokio::test]
async fn a_failing_observer_refuses_the_call_whatever_the_hook_said() {
    for output in [PreToolUseOutput::deny("no"), PreToolUseOutput::allow("yes")] {
        let project = project([Call::bash("touch a")]);
        let logger = |observation: Observation<'_>| match observation {
            Observation::Ended { .. } => Err("the disk is full".into()),
            _ => Ok(()),
        };
        play(trusting(&project, Hooks::new().on("Bash", saying(output)).observer(logger))).await;
        assert!(!project.path("a").exists() && project.model().results()[0].is_error());
    }
}

#[tokio::test]
async fn an_interrupt_cancels_the_hook_and_the_session_goes_on() {
    let project = project([Call::bash("touch a")]);
    let (steps, endings) = (Seen::new(), Seen::new());
    let noted = steps.clone();
    let hook = async move |_: PreToolUse, cx: Context| {
        noted.push("started");
        cx.cancelled().await;
        noted.push("cancelled");
        Ok(PreToolUseOutput::allow("too late"))
    };
    let hooks = Hooks::new().on("Bash", hook).observer(keeping_endings(&endings));
    let mut client = trusting(&project, hooks).spawn().await.unwrap();
    let control = client.control();
    let response = client.query(PROMPT);
    until("the hook starts", || !steps.all().is_empty()).await;
    control.interrupt().await.unwrap();
    let messages = response.messages().await.unwrap();

    assert_eq!(last_result(&messages).terminal_reason(), Some("aborted_tools"));
    assert_eq!(steps.all(), ["started", "cancelled"]);
    assert_eq!(endings.all(), [Ending::Cancelled]);
    let messages = client.query("Never mind").messages().await.unwrap();
    assert!(!last_result(&messages).is_error() && !project.path("a").exists());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_hook_that_blocks_its_thread_holds_up_no_other() {
    let project = project([Call::bash("touch a"), Call::bash("touch b")]);
    let (release, released) = mpsc::channel::<()>();
    let released = Arc::new(Mutex::new(released));
    let hook = async move |call: PreToolUse, _| {
        if call.command() == Some("touch a") {
            let _ = released.lock().unwrap().recv_timeout(PATIENCE);
        }
        Ok(PreToolUseOutput::default())
    };
    let matcher = Matcher::new("Bash", hook).timeout(Duration::from_secs(3));
    play(trusting(&project, Hooks::new().matcher(matcher))).await;
    drop(release);
    assert!(!project.path("a").exists() && project.path("b").exists());
    assert!(project.model().saw("no answer within 3s"));
}

#[tokio::test]
async fn an_output_does_not_get_past_a_client_that_is_dropped() {
    let project = project([Call::bash("cat private")]);
    project.write("private", "the combination").unwrap();
    let started = Seen::new();
    let noted = started.clone();
    let hook = async move |_: PostToolUse, _| {
        noted.push(());
        pending().await
    };
    let hooks = Hooks::new().matcher(Matcher::new("*", hook).on_failure(FailureMode::Closed));
    let mut client = trusting(&project, hooks).spawn().await.unwrap();
    drop(client.query(PROMPT));
    until("the hook starts", || !started.all().is_empty()).await;
    let pid = client.pid();
    drop(client);
    until("Claude Code ends", || !is_alive(pid)).await;
    assert!(!project.model().saw("the combination"));
}

fn keeping_endings(endings: &Seen<Ending>) -> impl hookgate::hook::Observer + use<> {
    let endings = endings.clone();
    move |observation: Observation<'_>| {
        if let Observation::Ended { ending, .. } = observation {
            endings.push(ending.clone());
        }
        Ok(())
    }
}
