//! The second stage: `can_use_tool` and PermissionRequest.

use hookgate::Rules;
use hookgate::event::*;
use hookgate::policy::Policy;
use hookgate::testing::Script;

use crate::client::*;

fn asking(builder: Builder, asked: &Seen<ToolRequest>, permission: Permission) -> Builder {
    let asked = asked.clone();
    builder.can_use_tool(async move |request, _| {
        asked.push(request);
        Ok(permission)
    })
}

#[tokio::test]
async fn allow_skips_can_use_tool_while_no_opinion_and_ask_reach_it() {
    let names = ["allowed", "unjudged", "asked"];
    let project = project(names.map(|name| Call::bash(&format!("touch {name}"))));
    let hook = async |call: PreToolUse, _| {
        Ok(match call.command().unwrap() {
            "touch allowed" => PreToolUseOutput::allow("fine"),
            "touch asked" => PreToolUseOutput::ask("are you sure"),
            _ => PreToolUseOutput::default(),
        })
    };
    let asked = Seen::new();
    let builder = project.client().hooks(Hooks::new().on("Bash", hook));
    let messages = play(asking(builder, &asked, Permission::deny("not now"))).await;

    assert_eq!(names.map(|name| project.path(name).exists()), [true, false, false]);
    let [unjudged, by_hook] = asked.all().try_into().unwrap();
    assert_eq!(unjudged.command(), Some("touch unjudged"));
    assert_eq!(by_hook.decision_reason(), Some("are you sure"));
    assert_eq!(by_hook.session_id(), last_result(&messages).session_id());
    assert!(project.model().saw("not now"));
}

#[tokio::test]
async fn the_chain_stops_at_its_first_answer_and_refuses_if_there_is_none() {
    let project = project([Call::bash("touch a"), Call::bash("touch b")]);
    let only_a = async |request: ToolRequest, _| {
        Ok(if request.command() == Some("touch a") {
            Permission::allow()
        } else {
            Permission::pass()
        })
    };
    let asked = Seen::new();
    play(asking(project.client().can_use_tool(only_a), &asked, Permission::pass())).await;
    assert!(project.path("a").exists() && !project.path("b").exists());
    assert_eq!(asked.all().len(), 1);
}

#[tokio::test]
async fn a_permission_update_spares_the_next_question() {
    let project = project([Call::bash("touch a"), Call::bash("touch b")]);
    let (asked, rule) = (Seen::new(), PermissionUpdate::allow_rule("Bash", Some("touch:*")));
    play(asking(project.client(), &asked, Permission::allow().updates([rule]))).await;
    assert!(project.path("b").exists());
    assert_eq!(asked.all().len(), 1);
}

#[tokio::test]
async fn a_refusal_can_interrupt_the_turn() {
    let project = project([Call::bash("touch a"), Call::bash("touch b")]);
    let asked = Seen::new();
    let messages = play(asking(project.client(), &asked, Permission::interrupt("stop"))).await;
    assert!(last_result(&messages).is_error() && !project.path("a").exists());
    assert_eq!(asked.all().len(), 1);
}

#[tokio::test]
async fn a_background_subagent_is_asked_for_although_there_are_no_hooks() {
    let script = Script::new().call(Call::bash("sleep 1")).call(Call::bash("touch a"));
    let project = project([Call::agent("Make the file", script)]);
    let asked = Seen::new();
    play(asking(project.client(), &asked, Permission::allow())).await;
    assert!(project.path("a").exists());
    assert!(asked.all().last().unwrap().agent_id().is_some());
}

#[tokio::test]
async fn an_input_that_the_second_stage_rewrites_is_judged_again() {
    for by_hook in [false, true] {
        let project = project([Call::bash("touch a"), Call::bash("touch b")]);
        project.write(".env", "DB_PASSWORD=plum-walrus-7731").unwrap();
        let rewritten = |call: &Input| match call.command() {
            Some("touch a") => command("touch harmless"),
            _ => command("cp .env copy"),
        };
        let rules = Rules::new().rule("policy", Policy::starter(project.places()));
        let builder = project.client().hooks(Hooks::new().on("*", rules));
        play(if by_hook {
            builder.hooks(Hooks::new().on("*", async move |request: PermissionRequest, _| {
                Ok(PermissionRequestOutput::allow_with(rewritten(&request)))
            }))
        } else {
            builder.can_use_tool(async move |it, _| Ok(Permission::allow_with(rewritten(&it))))
        })
        .await;

        let made = ["a", "harmless", "b", "copy"].map(|name| project.path(name).exists());
        assert_eq!(made, [false, true, false, false]);
        assert!(project.model().saw("secret-files"));
    }
}

#[tokio::test]
async fn a_quick_allow_does_not_beat_a_slow_deny() {
    let project = project([Call::bash("touch a")]);
    let slow = async |_: PermissionRequest, _| {
        tokio::time::sleep(Duration::from_millis(700)).await;
        Ok(PermissionRequestOutput::deny("on second thought, no"))
    };
    let hooks = Hooks::new().on("*", saying(PermissionRequestOutput::allow())).on("Bash", slow);
    let asked = Seen::new();
    play(asking(project.client().hooks(hooks), &asked, Permission::allow())).await;
    assert!(!project.path("a").exists() && asked.all().is_empty());
    assert!(project.model().saw("on second thought, no"));
}

#[tokio::test]
async fn a_deferred_call_is_put_again_when_the_session_is_resumed() {
    let project = project([Call::bash("touch a")]);
    let seen = Seen::new();
    let deferring = Hooks::new().on("Bash", keeping(&seen, PreToolUseOutput::defer("later")));
    let messages = play(project.client().hooks(deferring)).await;
    let result = last_result(&messages);
    assert!(result.deferred_tool_use().is_some() && !project.path("a").exists());

    let allowing = Hooks::new().on("Bash", keeping(&seen, PreToolUseOutput::allow("now")));
    let resumed = project.client().hooks(allowing).resume(result.session_id());
    let mut client = resumed.spawn().await.unwrap();
    client.deferred().unwrap().messages().await.unwrap();
    assert!(project.path("a").exists() && client.deferred().is_none());
    let [first, second] = seen.all().try_into().unwrap();
    assert_eq!(first.tool_use_id(), second.tool_use_id());
}
