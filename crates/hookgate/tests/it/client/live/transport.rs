//! Long, large and unread traffic.

use hookgate::event::*;
use hookgate::testing::Script;
use serde_json::json;

use crate::client::*;

#[tokio::test]
async fn hooks_are_answered_while_no_message_is_read() {
    let project = Project::new().unwrap();
    let echoes = (0..80).map(|number| Call::bash(&format!("echo {number}")));
    project.model().script(PROMPT, Script::new().parallel(echoes));
    let (calls, stops) = (Seen::new(), Seen::new());
    let hooks = Hooks::new()
        .on("Bash", keeping(&calls, PreToolUseOutput::allow("fine")))
        .on("*", keeping(&stops, StopOutput::default()));
    let mut client = project.client().hooks(hooks).spawn().await.unwrap();
    let response = client.query(PROMPT);
    until("the turn ends", || !stops.all().is_empty()).await;

    assert_eq!(calls.all().len(), 80);
    let messages = response.messages().await.unwrap();
    assert_eq!(messages.iter().filter(|it| matches!(it, Message::User(_))).count(), 80);
}

#[tokio::test]
async fn one_word_of_a_large_file_can_be_edited() {
    let project = Project::new().unwrap();
    let text = format!("needle\n{}", "some ordinary line of text\n".repeat(45_000));
    let file = project.write("large.txt", text).unwrap();
    let edit = json!({"file_path": file, "old_string": "needle", "new_string": "thread"});
    let calls = [Call::read(&file).with("limit", 1), Call::new("Edit", edit)];
    project.model().script(PROMPT, calls.into_iter().collect());
    let seen = Seen::new();
    let hooks = Hooks::new().on("Edit", keeping(&seen, PostToolUseOutput::default()));
    play(project.client().hooks(hooks).permission_mode(PermissionMode::AcceptEdits)).await;

    assert!(std::fs::read_to_string(file).unwrap().starts_with("thread\n"));
    assert!(seen.all()[0].fields().as_json().len() > 1 << 20);
}

#[tokio::test]
async fn a_response_lasts_until_background_subagents_are_done() {
    let script = Script::new().call(Call::bash("sleep 2")).call(Call::bash("touch a"));
    let project = project([Call::agent("Take your time", script)]);
    let hooks = Hooks::new().on("Bash", saying(PreToolUseOutput::allow("fine")));
    let messages = play(project.client().hooks(hooks)).await;
    assert!(project.path("a").exists());
    assert_eq!(messages.iter().filter(|it| matches!(it, Message::Result(_))).count(), 2);
}

#[tokio::test]
async fn a_response_that_was_dropped_does_not_end_the_next_one() {
    let project = Project::new().unwrap();
    let [first, second] = ["first", "second"]
        .map(|name| project.model().script(format!("The {name} prompt"), Script::new().say(name)));
    let mut client = project.client().spawn().await.unwrap();
    drop(client.query(first));
    let messages = client.query(second).messages().await.unwrap();
    let said = messages.iter().filter_map(|message| match message {
        Message::Assistant(speech) => Some(speech.text()),
        _ => None,
    });
    assert_eq!(said.collect::<Vec<_>>(), ["first", "second"]);
    assert_eq!(last_result(&messages).text(), Some("second"));
}
