//! Sends spans to an OTLP/HTTP collector, in batches and with retries.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::time::Duration;

use flate2::write::GzEncoder;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span};
use prost::Message;
use serde_json::Value;
use ureq::http::Response;
use ureq::{Agent, Body};

use super::spans::attribute;
use super::variables::Settings;
use crate::ui::clock;
use crate::ui::output;

const MAX_BATCH_SPANS: usize = 512;
/// A batch is sent once it has this many bytes, well below what collectors take by default.
const MAX_BATCH_BYTES: usize = 1024 * 1024;
const MAX_ATTEMPTS: u32 = 5;
/// The pause before the second attempt. Each later one is twice as long.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The longest pause that a collector may ask for.
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// How much of an answer is read.
const MAX_ANSWER: u64 = 64 * 1024;
/// The statuses after which OTLP has a client try again.
const RETRYABLE: [u16; 4] = [429, 502, 503, 504];

pub(super) struct Collector {
    settings: Settings,
    agent: Agent,
    batch: Vec<Span>,
    bytes: usize,
    pub(super) accepted: u64,
    pub(super) rejected: u64,
}

/// A batch did not arrive.
#[derive(Debug)]
pub(super) struct Undelivered(String);

/// Why one attempt failed.
struct SendFailure {
    cause: String,
    passing: bool,
    /// How long the collector asked to be left alone.
    pause: Option<Duration>,
}

impl Collector {
    pub(super) fn new(settings: Settings) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // A redirect would take the headers, and the credentials in them, to another host.
            .max_redirects(0)
            .timeout_global(Some(settings.timeout))
            .user_agent(concat!("hookgate/", env!("CARGO_PKG_VERSION")))
            .tls_config(settings.tls.clone());
        let agent = config.build().new_agent();
        Self { settings, agent, batch: Vec::new(), bytes: 0, accepted: 0, rejected: 0 }
    }

    /// The collector's address, without a password or a query that may hold one.
    pub(super) fn url(&self) -> String {
        let url = &self.settings.url;
        let host = url.authority().and_then(|it| it.as_str().rsplit('@').next());
        format!(
            "{}://{}{}",
            url.scheme_str().unwrap_or_default(),
            host.unwrap_or_default(),
            url.path()
        )
    }

    pub(super) fn push(&mut self, span: Span) -> Result<(), Undelivered> {
        self.bytes += span.encoded_len();
        self.batch.push(span);
        let full = self.batch.len() >= MAX_BATCH_SPANS || self.bytes >= MAX_BATCH_BYTES;
        if full { self.flush() } else { Ok(()) }
    }

    pub(super) fn flush(&mut self) -> Result<(), Undelivered> {
        let (spans, _) = (std::mem::take(&mut self.batch), std::mem::take(&mut self.bytes));
        let sent = spans.len() as u64;
        if sent == 0 {
            return Ok(());
        }
        let answer =
            self.encode(spans).map_err(|it| it.to_string()).and_then(|it| self.deliver(&it));
        let answer = answer.map_err(|cause| {
            Undelivered(format!("cannot send traces to {}: {cause}", self.url()))
        })?;
        let (rejected, message) = self.partial_success(&answer).unwrap_or_default();
        if !message.is_empty() {
            output::note(&format!("the collector says: {message:.500}"));
        }
        self.rejected += rejected.min(sent);
        self.accepted += sent.saturating_sub(rejected);
        Ok(())
    }

    fn encode(&self, spans: Vec<Span>) -> io::Result<Vec<u8>> {
        let attributes = self.settings.resource.iter().map(|(key, value)| attribute(key, value));
        let resource = Resource { attributes: attributes.collect(), ..Resource::default() };
        let (name, version) = ("hookgate".into(), env!("CARGO_PKG_VERSION").into());
        let scope = InstrumentationScope { name, version, ..InstrumentationScope::default() };
        let request = ExportTraceServiceRequest {
            resource_spans: vec![ResourceSpans {
                resource: Some(resource),
                scope_spans: vec![ScopeSpans {
                    scope: Some(scope),
                    spans,
                    ..ScopeSpans::default()
                }],
                ..ResourceSpans::default()
            }],
        };
        let body = if self.settings.json {
            serde_json::to_vec(&request)?
        } else {
            request.encode_to_vec()
        };
        if !self.settings.gzip {
            return Ok(body);
        }
        let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::default());
        packed.write_all(&body)?;
        packed.finish()
    }

    /// Posts `body` until it is taken, and gives the collector's answer.
    fn deliver(&self, body: &[u8]) -> Result<Vec<u8>, String> {
        let mut attempt = 1;
        loop {
            let SendFailure { cause, passing, pause } = match self.post(body) {
                Ok(answer) => return Ok(answer),
                Err(setback) => setback,
            };
            // The jitter keeps a fleet from coming back all at once.
            let jitter = 1.0 + f64::from(RandomState::new().hash_one(attempt) as u8) / 512.0;
            match pause.unwrap_or(FIRST_PAUSE.mul_f64(jitter) * (1 << (attempt - 1))) {
                _ if !passing => return Err(cause),
                _ if attempt == MAX_ATTEMPTS => {
                    return Err(format!("{cause}, after {attempt} attempts"));
                }
                pause if pause > MAX_PAUSE => {
                    return Err(format!(
                        "{cause}, and asks for a pause of {}",
                        clock::brief(pause)
                    ));
                }
                pause => std::thread::sleep(pause),
            }
            attempt += 1;
        }
    }

    fn post(&self, body: &[u8]) -> Result<Vec<u8>, SendFailure> {
        let Settings { url, headers, json, gzip, .. } = &self.settings;
        let kind = if *json { "application/json" } else { "application/x-protobuf" };
        let mut request = self.agent.post(url).content_type(kind);
        if *gzip {
            request = request.header("content-encoding", "gzip");
        }
        let request = headers.iter().fold(request, |it, (name, value)| it.header(name, value));
        let mut response = request.send(body).map_err(|error| SendFailure {
            passing: is_passing(&error),
            cause: error.to_string(),
            pause: None,
        })?;
        let status = response.status();
        if status.is_success() {
            let answer = response.body_mut().with_config().limit(MAX_ANSWER).read_to_vec();
            return Ok(answer.unwrap_or_default());
        }
        let passing = RETRYABLE.contains(&status.as_u16());
        Err(SendFailure {
            cause: format!("it answered {status}"),
            passing,
            pause: retry_after(&response),
        })
    }

    /// How many spans the collector rejected although it took the batch, and why.
    fn partial_success(&self, answer: &[u8]) -> Option<(u64, String)> {
        if !self.settings.json {
            let partial = ExportTraceServiceResponse::decode(answer).ok()?.partial_success?;
            return Some((partial.rejected_spans.try_into().ok()?, partial.error_message));
        }
        let partial =
            serde_json::from_slice::<Value>(answer).ok()?.get_mut("partialSuccess")?.take();
        // JSON may have a 64-bit number as a string.
        let rejected = partial["rejectedSpans"].to_string().trim_matches('"').parse();
        Some((rejected.unwrap_or(0), partial["errorMessage"].as_str().unwrap_or_default().into()))
    }
}

/// Whether the same request may get through later. A bad certificate comes as invalid data.
fn is_passing(error: &ureq::Error) -> bool {
    match error {
        ureq::Error::Io(error) => error.kind() != io::ErrorKind::InvalidData,
        ureq::Error::Timeout(_) | ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => true,
        _ => false,
    }
}

fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let value = response.headers().get("retry-after")?.to_str().ok()?.trim();
    let until = || {
        Some(clock::between(Timestamp::now(), DateTimeParser::new().parse_timestamp(value).ok()?))
    };
    value.parse().ok().map(Duration::from_secs).or_else(until)
}

impl fmt::Display for Undelivered {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Undelivered {}
