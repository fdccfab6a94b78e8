//! `hookgate export --otlp`, against a receiver on loopback.

use std::collections::HashSet;

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use prost::Message;
use serde_json::{Value, json};

use super::fixture::{TrailFixture, attempt, printed};
use super::receiver::Receiver;

/// Exports with the receiver as the endpoint, and with `OTEL_` and each of `variables` set.
fn export(scene: &TrailFixture, receiver: &Receiver, variables: &[(&str, &str)]) -> (i32, String) {
    let mut command = scene.command("export --all --otlp");
    command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &receiver.url);
    command.envs(variables.iter().map(|(name, value)| (format!("OTEL_{name}"), value)));
    printed(&command.output().unwrap())
}

fn text(attributes: &[KeyValue], key: &str) -> Value {
    json!(attributes.iter().find(|it| it.key == key))["value"]["stringValue"].clone()
}

fn busy(status: u16, pause: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), [("retry-after", pause)]).into_response()
}

#[test]
fn each_call_is_a_span_by_the_conventions_below_its_agent_with_ids_that_stay() {
    let (scene, receiver) = (TrailFixture::recorded(), Receiver::start([]));
    assert_eq!(export(&scene, &receiver, &[]).0, 0);
    let [request] = &receiver.take()[..] else { panic!() };
    let spans = request.spans();
    assert_eq!(request.uri, "/v1/traces");
    assert_eq!(spans.iter().map(|it| &it.span_id).collect::<HashSet<_>>().len(), spans.len());

    for call in scene.json("log --all") {
        let of_call =
            |key| spans.iter().find(|it| text(&it.attributes, key) == call["tool_use_id"]);
        let span = of_call("gen_ai.tool.call.id").unwrap();
        let own = |key| text(&span.attributes, key);
        assert_eq!(span.name, format!("execute_tool {}", call["tool"].as_str().unwrap()));
        assert_eq!(
            (span.kind(), own("gen_ai.operation.name")),
            (SpanKind::Internal, json!("execute_tool"))
        );
        let keys =
            ["gen_ai.tool.name", "gen_ai.conversation.id", "hookgate.outcome", "hookgate.decision"];
        assert_eq!(
            keys.map(own),
            ["tool", "session_id", "outcome", "decision"].map(|it| call[it].clone())
        );
        let failed =
            ["failed", "not_executed", "interrupted"].iter().any(|it| call["outcome"] == *it);
        assert_eq!((own("error.type").is_string(), span.status.is_some()), (failed, failed));
        assert!(span.events.len() >= call["hooks"].as_array().unwrap().len());

        let parent = spans.iter().find(|it| it.span_id == span.parent_span_id).unwrap();
        assert_eq!(text(&parent.attributes, "gen_ai.agent.id"), call["agent_id"]);
        assert_eq!(
            (&parent.trace_id, parent.parent_span_id.is_empty()),
            (&span.trace_id, call["agent_id"].is_null())
        );
        assert!(
            [
                parent.start_time_unix_nano,
                span.start_time_unix_nano,
                span.end_time_unix_nano,
                parent.end_time_unix_nano
            ]
            .is_sorted()
        );
    }

    let other_form =
        [("EXPORTER_OTLP_PROTOCOL", "http/json"), ("EXPORTER_OTLP_COMPRESSION", "GZIP")];
    assert_eq!(export(&scene, &receiver, &other_form).0, 0);
    let again = receiver.take().remove(0);
    assert_eq!(
        (again.spans(), again.headers["content-encoding"].as_bytes()),
        (spans, &b"gzip"[..])
    );
}

#[test]
fn the_standard_variables_are_honoured_and_those_for_traces_win() {
    let (scene, receiver) = (TrailFixture::recorded(), Receiver::start([]));
    let own = format!("{}/own", receiver.url);
    let variables = [
        ("EXPORTER_OTLP_TRACES_ENDPOINT", &*own),
        ("EXPORTER_OTLP_HEADERS", "x-general=1"),
        ("EXPORTER_OTLP_TRACES_HEADERS", " Authorization = Basic%20YQ== ,x-team=a,\r"),
        ("EXPORTER_OTLP_TRACES_PROTOCOL", ""),
        ("RESOURCE_ATTRIBUTES", "service.name=other,host.name=ci%2C7"),
        ("SERVICE_NAME", "agents"),
    ];
    assert_eq!(export(&scene, &receiver, &variables).0, 0);
    let request = receiver.take().remove(0);
    let header = |name| request.headers.get(name).map(|value| value.to_str().unwrap());
    assert_eq!(request.uri, "/own");
    assert_eq!(
        ["authorization", "x-team", "x-general"].map(header),
        [Some("Basic YQ=="), Some("a"), None]
    );
    let resource = &request.body.resource_spans[0].resource.as_ref().unwrap().attributes;
    assert_eq!(["service.name", "host.name"].map(|key| text(resource, key)), ["agents", "ci,7"]);

    for path in ["/base/", "/base/v1/traces"] {
        scene.text(&format!("export --all --otlp {}{path}", receiver.url));
        assert_eq!(receiver.take()[0].uri, "/base/v1/traces");
    }
}

#[test]
fn a_bad_variable_is_named_without_its_value_and_stops_the_export_only_if_it_is_about_trust() {
    let (scene, receiver) = (TrailFixture::recorded(), Receiver::start([]));
    let cases = [
        ("HEADERS", "hunter2"),
        ("HEADERS", "a=hunter2%0D%0Ax-forged: 1"),
        ("PROTOCOL", "grpc"),
        ("COMPRESSION", "hunter2"),
        ("TIMEOUT", "10s"),
        ("TRACES_ENDPOINT", "hunter2"),
        ("CERTIFICATE", "hunter2"),
        ("CLIENT_KEY", "hunter2"),
    ];
    for (key, value) in cases {
        let name = format!("EXPORTER_OTLP_{key}");
        let (code, text) = export(&scene, &receiver, &[(&name, value)]);
        assert!(text.contains(&name) && !text.contains("hunter2"), "{text}");
        let stops = ["TRACES_ENDPOINT", "CERTIFICATE", "CLIENT_KEY"].contains(&key);
        assert_eq!((code, receiver.take().len()), if stops { (2, 0) } else { (0, 1) }, "{key}");
    }
}

#[test]
fn a_filter_changes_no_span() {
    let (scene, receiver) = (TrailFixture::recorded(), Receiver::start([]));
    let spans = |options: &str| {
        scene.text(&format!("export --all --otlp {} {options}", receiver.url));
        receiver.take()[0].spans().to_vec()
    };
    let (all, reads) = (spans(""), spans("--tool Read"));
    assert!(reads.len() < all.len() && reads.iter().all(|span| all.contains(span)));
}

#[test]
fn arguments_are_sent_only_when_asked_for() {
    let (scene, receiver) = (TrailFixture::recorded(), Receiver::start([]));
    let cases = [
        ("", "", false),
        ("", "no such value", false),
        ("--arguments", "", true),
        ("--arguments", "false", true),
        ("", "True", true),
        ("", "SPAN_ONLY", true),
        ("--no-arguments", "true", false),
    ];
    for (option, variable, is_sent) in cases {
        let mut command = scene.command(&format!("export --all --otlp {} {option}", receiver.url));
        command.env("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", variable);
        assert!(command.output().unwrap().status.success());
        let spans = json!(receiver.take()[0].spans()).to_string();
        assert_eq!(spans.contains(".env"), is_sent, "{option} {variable}");
    }
}

#[test]
fn a_collector_on_loopback_is_not_reached_through_a_proxy() {
    let (scene, receiver, proxy) =
        (TrailFixture::recorded(), Receiver::start([]), Receiver::start([]));
    let mut command = scene.command(&format!("export --all --otlp {}", receiver.url));
    let output = command.env("HTTP_PROXY", &proxy.url).env_remove("NO_PROXY").output().unwrap();
    assert_eq!((printed(&output).0, receiver.take().len()), (0, 1));
}

#[test]
fn batches_are_bounded_in_spans_and_in_bytes_and_hold_every_span() {
    for (calls, size, batches) in [(600, 1, 2), (300, 8000, 3)] {
        let (scene, receiver) = (TrailFixture::new(), Receiver::start([]));
        let input = json!({"text": "x".repeat(size)});
        scene.record((0..calls).map(|id| attempt(&id.to_string(), "Note", input.clone())));
        let with_inputs = [("INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")];
        assert_eq!(export(&scene, &receiver, &with_inputs).0, 0);
        let sizes: Vec<_> = receiver.take().iter().map(|it| it.spans().len()).collect();
        assert_eq!((sizes.len(), sizes.iter().sum()), (batches, calls + 1));
    }
}

#[test]
fn a_busy_receiver_is_tried_again_and_a_refusing_one_is_not() {
    let scene = TrailFixture::recorded();
    let moved = (StatusCode::TEMPORARY_REDIRECT, [("location", "/elsewhere")]).into_response();
    let cases = [
        (vec![busy(429, "soon"), busy(503, "Sun, 06 Nov 1994 08:49:37 GMT")], 0, 3, "Sent"),
        ((0..9).map(|_| busy(502, "0")).collect(), 1, 5, "502 Bad Gateway, after 5 attempts"),
        (vec![busy(503, "86400")], 1, 1, "a pause of 24 h"),
        (vec![busy(401, "0")], 1, 1, "401 Unauthorized"),
        (vec![moved], 1, 1, "307"),
        (vec![Html("<p>Sign in</p>").into_response()], 1, 1, "not OTLP"),
        (vec![b"\x0a\x09\x08\x02".into_response()], 1, 1, "not OTLP"),
        (
            vec![(StatusCode::BAD_REQUEST, b"\x08\x03\x12\x07too big").into_response()],
            1,
            1,
            "Request: too big",
        ),
    ];
    for (answers, exit, attempts, said) in cases {
        let receiver = Receiver::start(answers);
        let (code, text) = export(&scene, &receiver, &[]);
        let requests = receiver.take();
        assert!((code, requests.len()) == (exit, attempts) && text.contains(said), "{text}");
        assert!(requests.iter().all(|request| request.body == requests[0].body));
    }
}

#[test]
fn spans_that_the_receiver_rejects_are_a_finding() {
    let scene = TrailFixture::recorded();
    let partial = ExportTracePartialSuccess { rejected_spans: 2, error_message: "too old".into() };
    let binary = ExportTraceServiceResponse { partial_success: Some(partial) }.encode_to_vec();
    let json = r#"{"partialSuccess": {"rejectedSpans": "2", "errorMessage": "too old"}}"#;
    let receiver = Receiver::start([binary.into_response(), json.into_response()]);
    for protocol in ["http/protobuf", "http/json"] {
        let (code, text) = export(&scene, &receiver, &[("EXPORTER_OTLP_PROTOCOL", protocol)]);
        assert!(code == 1 && text.contains("rejected 2") && text.contains("too old"), "{text}");
    }
}

#[test]
fn a_silent_receiver_ends_the_export_and_its_password_is_not_shown() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://me:hunter2@{}?key=hunter2", silent.local_addr().unwrap());
    let scene = TrailFixture::recorded();
    let mut command = scene.command(&format!("export --all --otlp {url}"));
    let (code, text) = printed(&command.env("OTEL_EXPORTER_OTLP_TIMEOUT", "20").output().unwrap());
    assert!(code == 1 && text.contains("timeout") && !text.contains("hunter2"), "{text}");
}

#[test]
fn a_client_key_that_does_not_fit_its_certificate_is_a_wrong_configuration() {
    let (scene, receiver) = (TrailFixture::recorded(), Receiver::start([]));
    let block = |kind| format!("-----BEGIN {kind}-----\r\nAAAA\r\n-----END {kind}-----\r\n");
    let saved = format!("\u{feff}{}{}", block("CERTIFICATE"), block("PRIVATE KEY"));
    scene.0.write("both.pem", saved).unwrap();
    let names = ["EXPORTER_OTLP_CLIENT_CERTIFICATE", "EXPORTER_OTLP_CLIENT_KEY"];
    let (code, text) = export(&scene, &receiver, &names.map(|name| (name, "both.pem")));
    assert!(code == 2 && text.contains("are not a pair"), "{text}");
}
