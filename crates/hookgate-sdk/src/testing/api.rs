//! The part of the Messages API that Claude Code needs.

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::{io, thread};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderName, StatusCode, header};
use axum::routing::post;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::model::Memory;
use super::other_apis;
use super::script::Step;
use crate::Object;

/// The largest request. The real API takes 32 MB.
const MAX_REQUEST: usize = 256 << 20;

pub(super) type Reply = Result<([(HeaderName, &'static str); 1], String), (StatusCode, String)>;

#[derive(Debug)]
pub(super) struct Server {
    pub(super) address: SocketAddr,
    _stops_on_drop: oneshot::Sender<()>,
}

impl Server {
    /// It has its own thread, so that a test may block while Claude Code runs.
    pub(super) fn start(memory: Memory) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let router = Router::new()
            .route("/v1/messages", post(message))
            .route("/v1/messages/count_tokens", post(count_tokens))
            .route("/v1/responses", post(other_apis::responses))
            .route("/v1/chat/completions", post(other_apis::chat))
            .route("/v1beta/models/{method}", post(other_apis::gemini))
            .fallback(async || ())
            .layer(DefaultBodyLimit::max(MAX_REQUEST))
            .with_state(memory);
        let (stop, stopped) = oneshot::channel::<()>();
        let serve = async move {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            tokio::select! {
                served = axum::serve(listener, router) => served,
                _ = stopped => Ok(()),
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        thread::Builder::new()
            .name("hookgate-model".into())
            .spawn(move || runtime.block_on(serve))?;
        Ok(Self { address, _stops_on_drop: stop })
    }
}

pub(super) fn keep(memory: &Memory, body: Bytes) -> Result<Object, (StatusCode, String)> {
    let request = Object::from_bytes(body.into());
    request.inspect(|it| memory.keep(it)).map_err(|it| (StatusCode::BAD_REQUEST, it.to_string()))
}

pub(super) fn reply(content_type: &'static str, body: String) -> Reply {
    Ok(([(header::CONTENT_TYPE, content_type)], body))
}

async fn count_tokens(State(memory): State<Memory>, body: Bytes) -> Reply {
    let tokens = keep(&memory, body)?.as_json().len() / 4;
    reply("application/json", json!({"input_tokens": tokens}).to_string())
}

async fn message(State(memory): State<Memory>, body: Bytes) -> Reply {
    let request = keep(&memory, body)?;
    let step = memory.step(&request).unwrap_or_else(|| Step::Text("Done.".into()));
    let (content, stop_reason) = match step {
        Step::Text(text) => (vec![json!({"type": "text", "text": text})], "end_turn"),
        Step::Calls(calls) => {
            let blocks = calls.into_iter().map(|call| {
                json!({"type": "tool_use", "id": id("toolu"), "name": call.tool, "input": call.input})
            });
            (blocks.collect(), "tool_use")
        }
    };
    let mut message = json!({
        "id": id("msg"), "type": "message", "role": "assistant", "model": request.text("model"),
        "content": [], "stop_reason": null, "usage": {"input_tokens": 1, "output_tokens": 1},
    });
    if request.get("stream") == Some(true) {
        return reply("text/event-stream", stream(&message, content, stop_reason));
    }
    message["content"] = content.into();
    message["stop_reason"] = stop_reason.into();
    reply("application/json", message.to_string())
}

fn stream(message: &Value, content: Vec<Value>, stop_reason: &str) -> String {
    let event = |name: &str, mut data: Value| {
        data["type"] = name.into();
        format!("event: {name}\ndata: {data}\n\n")
    };
    let mut events = event("message_start", json!({"message": message}));
    for (index, mut block) in content.into_iter().enumerate() {
        let delta = if block["type"] == "text" {
            let text = std::mem::replace(&mut block["text"], json!(""));
            json!({"type": "text_delta", "text": text})
        } else {
            let input = std::mem::replace(&mut block["input"], json!({}));
            json!({"type": "input_json_delta", "partial_json": input.to_string()})
        };
        events += &event("content_block_start", json!({"index": index, "content_block": block}));
        events += &event("content_block_delta", json!({"index": index, "delta": delta}));
        events += &event("content_block_stop", json!({"index": index}));
    }
    let end = json!({"delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 1}});
    events + &event("message_delta", end) + &event("message_stop", json!({}))
}

pub(super) fn id(kind: &str) -> String {
    format!("{kind}_{:016x}", RandomState::new().hash_one(kind))
}
