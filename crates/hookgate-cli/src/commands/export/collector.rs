//! Sends spans to an OTLP/HTTP collector, in batches and with retries.

use std::fmt;
use std::io::{self, Write};
use std::net::IpAddr;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use flate2::write::GzEncoder;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span};
use prost::Message;
use ureq::http::{Response, Uri};
use ureq::{Agent, Body};

use super::answer::{self, Accepted};
use super::spans::attribute;
use super::variables::ExportSettings;
use crate::ui::{clock, output};

const MAX_BATCH_SPANS: usize = 512;
/// A batch is sent once it has this many bytes, well below what collectors take by default.
const MAX_BATCH_BYTES: usize = 1024 * 1024;
const MAX_ATTEMPTS: usize = 5;
/// The pause before the second attempt. Each later one is twice as long.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The longest pause that a collector may ask for.
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// The longest answer.
const MAX_ANSWER: u64 = 4 << 20;
/// The statuses after which OTLP has a client try again.
const RETRYABLE: [u16; 4] = [429, 502, 503, 504];

pub(super) struct Collector {
    settings: ExportSettings,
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
    pub(super) fn new(settings: ExportSettings) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // A redirect would take the headers, and the credentials in them, to another host.
            .max_redirects(0)
            .timeout_global(Some(settings.timeout))
            .user_agent(concat!("hookgate/", env!("CARGO_PKG_VERSION")))
            .tls_config(settings.tls.clone());
        // A proxy would take the address for its own.
        let config = if is_loopback(&settings.url) { config.proxy(None) } else { config };
        let agent = config.build().new_agent();
        Self { settings, agent, batch: Vec::new(), bytes: 0, accepted: 0, rejected: 0 }
    }

    /// The collector's address, without a password or a query that may hold one.
    pub(super) fn url(&self) -> String {
        let url = &self.settings.url;
        let host = url.authority().and_then(|whole| whole.as_str().rsplit('@').next());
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
        let body = self.encode(spans).map_err(|error| error.to_string());
        let Accepted { rejected, message } =
            body.and_then(|body| self.deliver(&body)).map_err(|cause| {
                Undelivered(format!("cannot send traces to {}: {cause}", self.url()))
            })?;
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
    fn deliver(&self, body: &[u8]) -> Result<Accepted, String> {
        // The jitter keeps a fleet from coming back all at once.
        let pauses = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_jitter();
        let mut pauses = pauses.with_max_times(MAX_ATTEMPTS - 1).build();
        loop {
            let SendFailure { cause, passing, pause } = match self.post(body) {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            match pauses.next().map(|own| pause.unwrap_or(own)) {
                _ if !passing => return Err(cause),
                None => return Err(format!("{cause}, after {MAX_ATTEMPTS} attempts")),
                Some(pause) if pause > MAX_PAUSE => {
                    return Err(format!(
                        "{cause}, and asks for a pause of {}",
                        clock::brief(pause)
                    ));
                }
                Some(pause) => std::thread::sleep(pause),
            }
        }
    }

    fn post(&self, body: &[u8]) -> Result<Accepted, SendFailure> {
        let ExportSettings { url, headers, json, gzip, .. } = &self.settings;
        let kind = if *json { "application/json" } else { "application/x-protobuf" };
        let mut request = self.agent.post(url).content_type(kind);
        if *gzip {
            request = request.header("content-encoding", "gzip");
        }
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let mut response = request.send(body).map_err(|error| SendFailure {
            passing: is_passing(&error),
            cause: error.to_string(),
            pause: None,
        })?;
        let status = response.status();
        let is_page = response.body().mime_type().is_some_and(|kind| kind.contains("html"));
        let answer = response.body_mut().with_config().limit(MAX_ANSWER).read_to_vec();
        if status.is_success() {
            // Some of the batch may have been taken, so it is not sent again.
            let unclear = |what| SendFailure {
                cause: format!("it answered {status} with {what}"),
                passing: false,
                pause: None,
            };
            let answer =
                answer.map_err(|error| unclear(format!("a body that cannot be read: {error}")))?;
            let accepted = Accepted::read(&answer).filter(|_| !is_page);
            return accepted
                .ok_or_else(|| unclear("something that is not OTLP; is it a collector?".into()));
        }
        let message =
            answer.ok().filter(|_| !is_page).and_then(|answer| answer::complaint(&answer));
        Err(SendFailure {
            cause: format!(
                "it answered {status}{}",
                message.map(|text| format!(": {text:.500}")).unwrap_or_default()
            ),
            passing: RETRYABLE.contains(&status.as_u16()),
            pause: retry_after(&response),
        })
    }
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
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
