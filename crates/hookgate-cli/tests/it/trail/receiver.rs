//! An OTLP/HTTP receiver on loopback, which gives the answers that it is told to.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use tokio::runtime::Runtime;

#[derive(Clone)]
pub(super) struct Request {
    pub(super) uri: Uri,
    pub(super) headers: HeaderMap,
    pub(super) body: ExportTraceServiceRequest,
}

pub(super) struct Receiver {
    pub(super) url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    _runtime: Runtime,
}

impl Receiver {
    /// Gives `answers` in turn, and then takes everything.
    pub(super) fn start(answers: impl IntoIterator<Item = Response>) -> Self {
        let answers = Arc::new(Mutex::new(VecDeque::from_iter(answers)));
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let seen = Arc::clone(&requests);
        let receive = async move |uri: Uri, headers: HeaderMap, body: Bytes| {
            seen.lock().unwrap().push(Request { body: decode(&headers, &body), uri, headers });
            answers.lock().unwrap().pop_front().unwrap_or_else(|| ().into_response())
        };
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
        Self { url, requests, _runtime: runtime }
    }

    /// The requests since this was last asked.
    pub(super) fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

impl Request {
    pub(super) fn spans(&self) -> &[Span] {
        &self.body.resource_spans[0].scope_spans[0].spans
    }
}

fn decode(headers: &HeaderMap, body: &[u8]) -> ExportTraceServiceRequest {
    let mut unpacked = Vec::new();
    if headers.get("content-encoding").is_some_and(|encoding| encoding == "gzip") {
        flate2::read::GzDecoder::new(body).read_to_end(&mut unpacked).unwrap();
    }
    let body = if unpacked.is_empty() { body } else { &unpacked };
    match headers["content-type"].to_str().unwrap() {
        "application/json" => serde_json::from_slice(body).unwrap(),
        "application/x-protobuf" => ExportTraceServiceRequest::decode(body).unwrap(),
        other => panic!("{other}"),
    }
}
