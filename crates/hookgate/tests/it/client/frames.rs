//! Frames that the real Claude Code does not send today, from a shell script in its place.

use std::fs;

use hookgate::client::{Block, Error};
use hookgate::event::*;
use hookgate::{FailureMode, Matcher};
use serde_json::{Value, json};

use super::*;

const ACCEPT: &str =
    r#"{"subtype":"success","request_id":"req_1","response":{"hooks_applied":true}}"#;
const RESULT: &str = r#"echo '{"type":"result"}'; cat > /dev/null"#;

/// A CLI that gives `reply` to `initialize`, waits for a prompt and runs `script`.
fn stand_in(project: &Project, reply: &str, script: &str) -> Builder {
    let text = format!(
        "#!/bin/sh\nread -r line; printf '%s' \"$line\" > initialize.json\n\
         echo '{{\"type\":\"control_response\",\"response\":{reply}}}'; read -r prompt\n{script}\n"
    );
    // A file that this process wrote could be held open by another test's fork, and fail to run.
    let source = project.write("stand-in.txt", text).unwrap();
    let installed = project.command("install").arg(source).arg("stand-in").status().unwrap();
    assert!(installed.success());
    project.client().claude(project.path("stand-in"))
}

fn json_in(project: &Project, name: &str) -> Value {
    serde_json::from_slice(&fs::read(project.path(name)).unwrap()).unwrap()
}

/// What `hooks` answer to a control request.
async fn reply(hooks: Hooks, request: Value) -> Value {
    let project = project([]);
    let frame = json!({"type": "control_request", "request_id": "r", "request": request});
    project.write("request.json", format!("{frame}\n")).unwrap();
    let script = format!("cat request.json; head -n 1 > reply.json; {RESULT}");
    play(stand_in(&project, ACCEPT, &script).hooks(hooks)).await;
    json_in(&project, "reply.json")["response"].take()
}

#[tokio::test]
async fn initialize_carries_patterns_ids_timeouts_and_failure_modes() {
    let project = project([]);
    let pass = || saying(PostToolUseFailureOutput::default());
    let open = Matcher::new("*", saying(UserPromptSubmitOutput::default()));
    let hooks = Hooks::new()
        .matcher(Matcher::new("Bash", pass()).hook(pass()).timeout(Duration::from_secs(10)))
        .matcher(open.on_failure(FailureMode::Open))
        .on("Read", saying(PreToolUseOutput::default()));
    play(stand_in(&project, ACCEPT, RESULT).hooks(hooks)).await;

    let pair = ["hook_0", "hook_1"];
    let expected = json!({"subtype": "initialize", "hooks": {
        "PostToolUseFailure": [{"matcher": "Bash", "hookCallbackIds": pair, "timeout": 15}],
        "UserPromptSubmit": [{"hookCallbackIds": ["hook_2"], "timeout": 65}],
        "PreToolUse": [
            {"matcher": "Read", "hookCallbackIds": ["hook_3"], "timeout": 65, "onFailure": "block"},
        ],
    }});
    assert_eq!(json_in(&project, "initialize.json")["request"], expected);
}

#[tokio::test]
async fn a_failed_or_unconfirmed_initialize_is_an_error_at_start() {
    let failed = r#"{"subtype":"error","request_id":"req_1","error":"bad hooks"}"#;
    let unconfirmed = r#"{"subtype":"success","request_id":"req_1","response":{}}"#;
    for (reply, cause) in [(failed, "bad hooks"), (unconfirmed, "did not confirm the hooks")] {
        let (project, hooks) = (project([]), Hooks::new().on("*", saying(StopOutput::default())));
        let error = stand_in(&project, reply, RESULT).hooks(hooks).spawn().await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn an_unknown_callback_or_request_gets_an_error_reply() {
    let callback = json!({"subtype": "hook_callback", "callback_id": "hook_9", "input": {}});
    let ask = json!({"subtype": "can_use_tool", "tool_name": "Bash", "input": {}});
    for request in [callback, ask, json!({"subtype": "brand_new"}), json!(null)] {
        let reply = reply(Hooks::new(), request).await;
        assert_eq!((&reply["subtype"], &reply["request_id"]), (&json!("error"), &json!("r")));
    }
}

#[tokio::test]
async fn an_input_that_cannot_be_read_is_refused() {
    let other = json!({"hook_event_name": "Stop", "tool_name": "Bash", "tool_input": {}});
    for input in [json!(null), json!({"tool_name": "Bash", "tool_input": "ls"}), other] {
        let request = json!({"subtype": "hook_callback", "callback_id": "hook_0", "input": input});
        let reply = reply(Hooks::new().on("*", saying(PreToolUseOutput::allow("yes"))), request);
        assert_eq!(reply.await["response"]["hookSpecificOutput"]["permissionDecision"], "deny");
    }
}

#[tokio::test]
async fn frames_are_delivered_as_far_as_they_are_understood() {
    let project = project([]);
    let frames = "a warning from a wrapper\r\n\r\n{\"type\":\"brand_new\",\"n\":1}\r\n\
        {\"type\":\"assistant\"}\n{\"type\":\"keep_alive\"}\n\
        {\"type\":\"assistant\",\"message\":{\"content\":[{\"type\":\"hologram\"},\
        {\"type\":\"text\",\"text\":\"cut \\ud83d\"}]}}\n";
    project.write("frames", frames).unwrap();
    let messages = play(stand_in(&project, ACCEPT, &format!("cat frames; {RESULT}"))).await;

    let [Message::Other(new), Message::Assistant(bare), Message::Assistant(full), _] =
        &messages[..]
    else {
        panic!("{messages:?}")
    };
    assert_eq!((new.get("n"), bare.text()), (Some(1), String::new()));
    let blocks: Vec<_> = full.blocks().collect();
    assert!(matches!(blocks[..], [Block::Other(_), Block::Text("cut \u{fffd}")]));
}

/// A script that writes `count` frames of about `size` bytes.
fn flood(project: &Project, count: usize, size: usize) -> String {
    project.write("frame", format!("{{\"text\":\"{}\"}}\n", "x".repeat(size))).unwrap();
    format!("awk '{{ for (n = 0; n < {count}; n++) print }}' frame")
}

#[tokio::test]
async fn the_limit_is_on_a_line_and_not_on_the_stream() {
    for (count, size) in [(11_000, 1000), (1, 30 << 20)] {
        let project = project([]);
        let script = format!("{}; {RESULT}", flood(&project, count, size));
        assert_eq!(play(stand_in(&project, ACCEPT, &script)).await.len(), count + 1);
    }
}

#[tokio::test]
async fn a_line_without_an_end_stops_the_session() {
    let project = project([]);
    let error = stand_in(&project, ACCEPT, "cat /dev/zero").query(PROMPT).await.unwrap_err();
    assert!(matches!(error, Error::LineTooLong), "{error}");
}

#[tokio::test]
async fn a_line_that_is_too_long_is_read_to_its_end_before_the_session_stops() {
    let project = project([]);
    let script = format!("head -c 140000000 /dev/zero && touch written; echo; {RESULT}");
    let error = stand_in(&project, ACCEPT, &script).query(PROMPT).await.unwrap_err();
    assert!(matches!(error, Error::LineTooLong), "{error}");
    assert!(project.path("written").exists());
}

#[tokio::test]
async fn too_many_unread_messages_stop_the_session_and_none_of_them_is_lost() {
    let project = project([]);
    let script = format!("{}; {RESULT}", flood(&project, 200_000, 1));
    let mut client = stand_in(&project, ACCEPT, &script).spawn().await.unwrap();
    let pid = client.pid();
    let mut response = client.query(PROMPT);
    until("the session is ended", || !is_alive(pid)).await;
    let mut read = 0;
    let error = loop {
        match response.next().await.unwrap() {
            Ok(_) => read += 1,
            Err(error) => break error,
        }
    };
    assert!(matches!(error, Error::Unread) && read > 100_000, "{error} after {read}");
}

#[tokio::test]
async fn a_cli_that_ends_without_a_result_is_an_error_with_the_end_of_its_stderr() {
    let project = project([]);
    let script = r#"seq 100000 >&2; echo 'out of memory' >&2; printf '{"type":"res'"#;
    let error = stand_in(&project, ACCEPT, script).query(PROMPT).await.unwrap_err().to_string();
    assert!(error.ends_with("100000\nout of memory") && error.len() < 5000, "{error}");
}

#[tokio::test]
async fn a_cli_that_ignores_sigterm_is_killed() {
    let project = project([]);
    let script = r#"trap '' TERM; echo '{"type":"result"}'; while :; do sleep 1; done"#;
    let mut client = stand_in(&project, ACCEPT, script).spawn().await.unwrap();
    client.query(PROMPT).messages().await.unwrap();
    let pid = client.pid();
    client.close().await;
    until("it is killed", || !is_alive(pid)).await;
}
