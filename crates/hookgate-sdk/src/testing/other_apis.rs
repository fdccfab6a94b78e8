//! The parts of OpenAI's and Google's APIs that Codex, Copilot CLI and Gemini CLI need.

use axum::body::Bytes;
use axum::extract::{Path, State};
use serde_json::{Value, json};

use super::api::{Reply, id, keep, reply};
use super::model::Memory;
use super::script::Call;
use crate::Object;

const LAST_WORD: &str = "Done.";

/// OpenAI's Responses API. A call whose input is a string is one of a free-form tool.
pub(super) async fn responses(State(memory): State<Memory>, body: Bytes) -> Reply {
    let request = keep(&memory, body)?;
    let is_result =
        |item: &&Object| item.text("type").is_some_and(|it| it.ends_with("_call_output"));
    let results = request.objects("input").iter().filter(is_result).count();
    let item = match memory.call_after(&request, results) {
        None => json!({
            "type": "message", "role": "assistant",
            "content": [{"type": "output_text", "text": LAST_WORD}],
        }),
        Some(Call { tool, input: Value::String(text), .. }) => {
            json!({"type": "custom_tool_call", "call_id": id("call"), "name": tool, "input": text})
        }
        Some(Call { tool, input, .. }) => {
            let (namespace, name) =
                tool.rsplit_once("__").map_or((None, &*tool), |it| (Some(it.0), it.1));
            json!({
                "type": "function_call", "call_id": id("call"), "namespace": namespace, "name": name,
                "arguments": input.to_string(),
            })
        }
    };
    let response = json!({"id": id("resp")});
    let events = [
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": response}),
    ];
    reply("text/event-stream", events.map(|event| format!("data: {event}\n\n")).concat())
}

/// OpenAI's Chat Completions API.
pub(super) async fn chat(State(memory): State<Memory>, body: Bytes) -> Reply {
    let request = keep(&memory, body)?;
    let results = request.objects("messages").iter().filter(|it| it.text("role") == Some("tool"));
    // Its requests for a title offer no tools.
    let call = request.raw("tools").and_then(|_| memory.call_after(&request, results.count()));
    let (message, finish_reason) = match call {
        None => (json!({"role": "assistant", "content": LAST_WORD}), "stop"),
        Some(call) => {
            let function = json!({"name": call.tool, "arguments": call.input.to_string()});
            let call =
                json!({"index": 0, "id": id("call"), "type": "function", "function": function});
            (json!({"role": "assistant", "content": null, "tool_calls": [call]}), "tool_calls")
        }
    };
    let is_streamed = request.get("stream") == Some(true);
    let (object, field) = if is_streamed {
        ("chat.completion.chunk", "delta")
    } else {
        ("chat.completion", "message")
    };
    let answer = json!({
        "id": id("chat"), "created": 0, "model": request.text("model"), "object": object,
        "choices": [{"index": 0, field: message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    });
    if is_streamed {
        return reply("text/event-stream", format!("data: {answer}\n\ndata: [DONE]\n\n"));
    }
    reply("application/json", answer.to_string())
}

/// The Gemini API. `method` is a model's name and what it is asked to do.
pub(super) async fn gemini(
    State(memory): State<Memory>,
    Path(method): Path<String>,
    body: Bytes,
) -> Reply {
    let request = keep(&memory, body)?;
    if method.ends_with(":countTokens") {
        return reply("application/json", json!({"totalTokens": 1}).to_string());
    }
    let parts = request.objects("contents").iter().flat_map(|content| content.objects("parts"));
    let results = parts.filter(|part| part.raw("functionResponse").is_some()).count();
    let part = match memory.call_after(&request, results) {
        None => json!({"text": LAST_WORD}),
        Some(call) => json!({"functionCall": {"name": call.tool, "args": call.input}}),
    };
    let content = json!({"role": "model", "parts": [part]});
    let answer = json!({"candidates": [{"content": content, "finishReason": "STOP"}]});
    if method.contains(":stream") {
        return reply("text/event-stream", format!("data: {answer}\n\n"));
    }
    reply("application/json", answer.to_string())
}
