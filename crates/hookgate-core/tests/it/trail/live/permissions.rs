//! Who had the last word, and whether what ran is what was judged, on the real Claude Code.

use hookgate::event::{Permission, PreToolUse, PreToolUseOutput, ToolRequest};
use hookgate::testing::{Call, Project};
use hookgate::{Hooks, Rules};
use hookgate_core::trail::Outcome::{NotExecuted, Succeeded};
use hookgate_core::trail::{Cause, Decider};

use super::session::{ends, play, recorded};

#[tokio::test]
async fn a_rule_a_person_a_program_and_claude_code_are_told_apart() {
    let project = Project::new().unwrap();
    let rules = Rules::new().rule("trusted", async |call: PreToolUse, _| {
        let trusted = call.command() == Some("touch by-rule");
        Ok(if trusted { PreToolUseOutput::allow("trusted") } else { PreToolUseOutput::default() })
    });
    let client = recorded(&project, Hooks::new().on("Bash", rules))
        .allowed_tools(["Bash(touch by-settings)"])
        .can_use_tool(async |request: ToolRequest, _| {
            let command = request.command().unwrap_or_default();
            let answer =
                if command.ends_with("no") { Permission::deny("no") } else { Permission::allow() };
            Ok(if command.contains("person") { answer.by_person() } else { answer })
        });
    let names = ["by-rule", "by-settings", "person", "program", "person-no", "program-no"];
    let calls =
        play(&project, client, names.map(|name| Call::bash(&format!("touch {name}")))).await;
    assert_eq!(
        ends(&calls),
        [
            (Succeeded, None, Some(Decider::Rule)),
            (Succeeded, None, Some(Decider::ClaudeCode)),
            (Succeeded, None, Some(Decider::Person)),
            (Succeeded, None, Some(Decider::Program)),
            (NotExecuted, Some(Cause::Person), Some(Decider::Person)),
            (NotExecuted, Some(Cause::Program), Some(Decider::Program)),
        ]
    );
    assert_eq!(names.map(|name| project.path(name).exists()), names.map(|it| !it.ends_with("no")));
    assert_eq!(calls[4].permission.as_ref().unwrap().reason.as_deref(), Some("no"));
}

#[tokio::test]
async fn a_rewrite_that_another_hook_never_saw_is_shown_as_not_judged() {
    let project = Project::new().unwrap();
    let rewrite = async |call: PreToolUse, _| {
        let command = format!("{:.7}-rewritten", call.command().unwrap_or_default());
        Ok(PreToolUseOutput::default().rewrite(call.tool_input().with("command", command)))
    };
    let judge = async |_: PreToolUse, _| Ok(PreToolUseOutput::default());
    let together = Rules::new().rule("rewrite", rewrite);
    let sessions = [
        ("touch a", Hooks::new().on("Bash", rewrite).on("Bash", judge)),
        ("touch b", Hooks::new().on("Bash", together.rule("judge", judge))),
    ];
    for (at, (command, hooks)) in sessions.into_iter().enumerate() {
        let client = recorded(&project, hooks).allowed_tools(["Bash"]);
        let prompt = project.model().script(command, [Call::bash(command)].into_iter().collect());
        client.query(prompt).await.unwrap();
        let call = &super::session::calls(&project)[at];
        assert_eq!((call.ran_as_judged, &call.input["command"]), (Some(at == 1), &command.into()));
        assert_eq!(call.ran_input.as_ref().unwrap()["command"], format!("{command}-rewritten"));
        assert_eq!(call.hooks[0].rewrote, ["command"]);
    }
    assert!(project.path("a-rewritten").exists() && project.path("b-rewritten").exists());
}

#[tokio::test]
async fn a_rewrite_by_can_use_tool_is_recorded_with_its_second_judgement() {
    let project = Project::new().unwrap();
    let hooks = Hooks::new().on("Bash", async |_: PreToolUse, _| Ok(PreToolUseOutput::default()));
    let client = recorded(&project, hooks).can_use_tool(async |request: ToolRequest, _| {
        Ok(Permission::allow_with(request.tool_input().with("command", "touch b")))
    });
    let [call] = &play(&project, client, [Call::bash("touch a")]).await[..] else { panic!() };
    let permission = call.permission.as_ref().unwrap();
    assert!(project.path("b").exists() && permission.judged_again);
    assert_eq!(permission.rewrote, ["command"]);
    assert_eq!((&call.input["command"], call.ran_as_judged), (&"touch a".into(), Some(true)));
}
