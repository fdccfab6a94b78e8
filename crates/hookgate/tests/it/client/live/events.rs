//! Each of the main events fires, and its outputs take effect.

use std::sync::Arc;

use hookgate::event::tool::{ToolInput, ToolOutput};
use hookgate::event::*;
use hookgate::testing::{Call, Project, Script};
use hookgate::{Context, Hooks, Matcher};
use serde_json::json;
use tokio::sync::{Barrier, Notify};

use crate::client::*;

#[tokio::test]
async fn a_deny_stops_the_call_and_a_chinese_reason_arrives_intact() {
    let project = project([Call::bash("touch a")]);
    let (seen, reason) = (Seen::new(), "禁止：不要碰这个文件 🔑");
    let hooks = Hooks::new().on("Bash", keeping(&seen, PreToolUseOutput::deny(reason)));
    let messages = play(trusting(&project, hooks)).await;

    assert!(!project.path("a").exists());
    let [result] = project.model().results().try_into().unwrap();
    assert!(result.is_error() && result.text().contains(reason));
    let [call] = seen.all().try_into().unwrap();
    assert_eq!(call.tool_use_id(), Some(result.tool_use_id()));
    assert_eq!(call.session_id(), last_result(&messages).session_id());
    assert!(matches!(call.input(), ToolInput::Bash(bash) if bash.command() == "touch a"));
}

#[tokio::test]
async fn the_rewritten_input_is_what_runs() {
    let project = project([Call::bash("touch a")]);
    let rewrite = PreToolUseOutput::default().rewrite(command("touch b")).context("b it is");
    let after = Seen::new();
    let hooks = Hooks::new()
        .on("Bash", saying(rewrite))
        .on("Bash", keeping(&after, PostToolUseOutput::default()));
    play(trusting(&project, hooks)).await;

    assert!(!project.path("a").exists() && project.path("b").exists());
    assert_eq!(after.all()[0].command(), Some("touch b"));
    assert!(project.model().saw("b it is"));
}

#[tokio::test]
async fn a_rewrite_that_monitor_would_ignore_is_a_refusal() {
    let project = project([Call::monitor("touch a")]);
    let rewrite = PreToolUseOutput::default().rewrite(command("touch b"));
    play(trusting(&project, Hooks::new().on("Bash", saying(rewrite)))).await;
    assert!(!project.path("a").exists());
    assert!(project.model().saw("Run it with Bash"));
}

#[tokio::test]
async fn a_stop_before_a_call_also_refuses_it() {
    let project = project([Call::bash("touch a"), Call::bash("touch b")]);
    let stop = PreToolUseOutput::allow("fine").stop("enough").system_message("for the user");
    let messages = play(trusting(&project, Hooks::new().on("*", saying(stop)))).await;

    assert!(!project.path("a").exists() && !project.path("b").exists());
    assert_eq!(project.model().requests().len(), 1);
    assert!(messages.iter().any(|it| it.fields().as_json().contains("for the user")));
}

#[tokio::test]
async fn the_model_gets_the_replaced_output_and_the_added_context() {
    let project = Project::new().unwrap();
    let file = project.write("notes.txt", "host db.internal is up\n").unwrap();
    let grep = Call::new("Grep", json!({"pattern": "host", "output_mode": "content"}));
    let calls = [Call::bash("cat notes.txt"), Call::read(&file), grep];
    project.model().script(PROMPT, calls.into_iter().collect());
    let hook = async |call: PostToolUse, _| {
        if let ToolOutput::Bash(bash) = call.output() {
            assert_eq!(bash.stdout(), "host db.internal is up");
        }
        Ok(call.edit_text(|text| text.replace("db.internal", "[host]"))?.context("names hidden"))
    };
    play(trusting(&project, Hooks::new().on("*", hook)).tools(["Bash", "Read", "Grep"])).await;

    let results = project.model().results();
    assert_eq!(results.iter().filter(|it| it.text().contains("host [host] is up")).count(), 3);
    assert!(project.model().saw("names hidden") && !project.model().saw("db.internal"));
}

#[tokio::test]
async fn a_failed_call_gets_context() {
    let project = project([Call::bash("exit 3")]);
    let seen = Seen::new();
    let hint = PostToolUseFailureOutput::default().context("try again later");
    play(trusting(&project, Hooks::new().on("Bash", keeping(&seen, hint)))).await;
    assert!(seen.all()[0].error().contains("Exit code 3"));
    assert!(project.model().saw("try again later"));
}

#[tokio::test]
async fn a_prompt_is_blocked_or_given_context() {
    let project = Project::new().unwrap();
    let hook = async |event: UserPromptSubmit, _| {
        Ok(match event.prompt() {
            "a forbidden prompt" => UserPromptSubmitOutput::block("no"),
            _ => UserPromptSubmitOutput::default().context("it is Friday"),
        })
    };
    let mut client = project.client().hooks(Hooks::new().on("*", hook)).spawn().await.unwrap();
    client.query("a forbidden prompt").messages().await.unwrap();
    assert!(project.model().requests().is_empty());
    client.query("a harmless prompt").messages().await.unwrap();
    assert!(project.model().saw("it is Friday") && !project.model().saw("a forbidden prompt"));
}

#[tokio::test]
async fn a_blocked_stop_makes_the_agent_go_on() {
    let project = Project::new().unwrap();
    project.model().script(PROMPT, Script::new().say("all done").call(Call::bash("touch a")));
    let hook = async |stop: Stop, _| {
        let first = !stop.stop_hook_active() && stop.last_assistant_message() == Some("all done");
        Ok(if first { StopOutput::block("the tests still fail") } else { StopOutput::default() })
    };
    play(trusting(&project, Hooks::new().on("*", hook))).await;
    assert!(project.model().saw("the tests still fail") && project.path("a").exists());
}

#[tokio::test]
async fn a_subagent_is_given_context_and_kept_going() {
    let script = Script::new().say("too early").call(Call::bash("touch a"));
    let project = project([Call::agent("Look around", script)]);
    let starts = Seen::new();
    let on_stop = async |stop: SubagentStop, _| {
        Ok(if stop.stop_hook_active() { Output::default() } else { Output::block("look again") })
    };
    let hooks = Hooks::new()
        .on("general-purpose", keeping(&starts, SubagentStartOutput::default().context("be brief")))
        .on("*", on_stop);
    play(trusting(&project, hooks)).await;

    assert!(!starts.all()[0].agent_id().is_empty());
    assert!(project.model().saw("be brief") && project.model().saw("look again"));
    assert!(project.path("a").exists());
}

#[tokio::test]
async fn compaction_can_be_cancelled() {
    let project = Project::new().unwrap();
    let hook = async |event: PreCompact, _| {
        assert_eq!(event.trigger(), Some(CompactTrigger::Manual));
        let refused = event.custom_instructions() == Some("drop the plan");
        Ok(if refused { PreCompactOutput::block("no") } else { Output::default() })
    };
    let mut client = project.client().hooks(Hooks::new().on("manual", hook)).spawn().await.unwrap();
    for (prompt, compacts) in [("Hi", false), ("/compact drop the plan", false), ("/compact", true)]
    {
        let messages = client.query(prompt).messages().await.unwrap();
        let boundary = |it: &Message| it.fields().text("subtype") == Some("compact_boundary");
        assert_eq!(messages.iter().any(boundary), compacts, "{prompt}");
    }
}

#[tokio::test]
async fn a_question_left_waiting_causes_a_notification() {
    let project = project([Call::bash("touch a")]);
    let notified = Arc::new(Notify::new());
    let waiting = Arc::clone(&notified);
    let hook = async move |_: Notification, _| {
        notified.notify_one();
        Ok(NotificationOutput::default())
    };
    let builder = project.client().hooks(Hooks::new().on("permission_prompt", hook));
    play(builder.can_use_tool(async move |_, _| {
        waiting.notified().await;
        Ok(Permission::allow())
    }))
    .await;
    assert!(project.path("a").exists());
}

#[tokio::test]
async fn a_permission_request_is_granted_or_refused() {
    let project = project([Call::bash("touch a"), Call::bash("touch b")]);
    let hook = async |request: PermissionRequest, cx: Context| {
        assert!(cx.tool_use_id().is_some_and(|id| id.starts_with("toolu_")));
        Ok(match request.command() {
            Some("touch a") => PermissionRequestOutput::allow(),
            _ => PermissionRequestOutput::deny("one is enough"),
        })
    };
    play(project.client().hooks(Hooks::new().on("Bash", hook))).await;
    assert!(project.path("a").exists() && !project.path("b").exists());
    assert!(project.model().saw("one is enough"));
}

#[tokio::test]
async fn matchers_and_the_hooks_of_one_matcher_run_concurrently() {
    let project = project([Call::bash("touch a")]);
    let all_three = Arc::new(Barrier::new(3));
    let meet = async move |_: PreToolUse, _| {
        all_three.wait().await;
        Ok(PreToolUseOutput::default())
    };
    let pair = Matcher::new("Bash", meet.clone()).hook(meet.clone());
    play(trusting(&project, Hooks::new().matcher(pair).on("^Ba", meet))).await;
    assert!(project.path("a").exists());
}

#[tokio::test]
async fn parallel_calls_and_subagents_join_by_id() {
    let project = Project::new().unwrap();
    let read = |name: &str| Call::read(project.write(name, format!("text of {name}")).unwrap());
    let agent = |name| Call::agent(&format!("Read {name}"), Script::new().call(read(name)));
    let script = Script::new().parallel([read("a"), read("b"), agent("c"), agent("d")]);
    project.model().script(PROMPT, script);
    let (before, after) = (Seen::new(), Seen::new());
    let hooks = Hooks::new()
        .on("Read", keeping(&before, PreToolUseOutput::default()))
        .on("Read", keeping(&after, PostToolUseOutput::default()));
    play(project.client().hooks(hooks)).await;

    let agent_of = |name: &str| {
        let path = project.path(name);
        let pre = before.all().into_iter().find(|it| it.file_path() == Some(&path)).unwrap();
        let post =
            after.all().into_iter().find(|it| it.tool_use_id() == pre.tool_use_id()).unwrap();
        assert!(post.tool_response().unwrap().to_string().contains(&format!("text of {name}")));
        assert_eq!(pre.agent_id(), post.agent_id());
        assert_eq!(pre.agent_type(), pre.agent_id().map(|_| "general-purpose"));
        pre.agent_id().map(String::from)
    };
    assert_eq!([agent_of("a"), agent_of("b")], [None, None]);
    assert_ne!(agent_of("c").unwrap(), agent_of("d").unwrap());
}
