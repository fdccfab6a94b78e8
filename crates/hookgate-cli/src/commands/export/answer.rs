//! What a collector says in the body of its answer, as protobuf or as JSON.

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use prost::Message;
use serde_json::Value;

/// The collector took a batch, but perhaps not all of it.
pub(super) struct Accepted {
    pub(super) rejected: u64,
    pub(super) message: String,
}

/// The part of `google.rpc.Status` that is for people.
#[derive(Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

impl Accepted {
    /// `None` if `body` is no answer of a collector's.
    pub(super) fn read(body: &[u8]) -> Option<Self> {
        if let Some(json) = object(body) {
            let partial = &json["partialSuccess"];
            // JSON may have a 64-bit number as a string.
            let rejected =
                partial["rejectedSpans"].to_string().trim_matches('"').parse().unwrap_or(0);
            return Some(Self {
                rejected,
                message: partial["errorMessage"].as_str().unwrap_or_default().into(),
            });
        }
        let partial =
            ExportTraceServiceResponse::decode(body).ok()?.partial_success.unwrap_or_default();
        Some(Self {
            rejected: partial.rejected_spans.try_into().ok()?,
            message: partial.error_message,
        })
    }
}

/// Why the collector refused a batch, if it says.
pub(super) fn complaint(body: &[u8]) -> Option<String> {
    let stated = match object(body) {
        Some(json) => json["message"].as_str().map(String::from),
        None => Status::decode(body).ok().map(|status| status.message),
    };
    let said = |text: &String| !text.is_empty();
    stated.filter(said).or_else(|| Some(str::from_utf8(body).ok()?.trim().into())).filter(said)
}

fn object(body: &[u8]) -> Option<Value> {
    serde_json::from_slice(body).ok().filter(Value::is_object)
}
