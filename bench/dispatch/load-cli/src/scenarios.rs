//! The scenarios. Speed scenarios keep a whole session under 10 MiB, because some SDKs stop
//! there; `long_session` tests that limit on its own.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::frames;
use crate::session::{Call, Checked, Expect, NO_ANSWER, Outcome, Session};

const SECRET: &str = "/project/.env";
const MB: usize = 1_000_000;

pub struct Scenario {
    pub name: &'static str,
    pub group: &'static str,
    pub about: &'static str,
    pub run: Run,
    pub ending: Ending,
}

#[derive(Clone, Copy)]
pub enum Ending {
    /// Emit a result; the host must end in success.
    Result,
    /// Exit without a result; the host must report an error.
    Crash { status: i32 },
    /// Exit without a result; only the growth of the host's peak RSS is judged.
    BoundedMemory { growth_mb: f64 },
}

type Run = fn(&mut Session) -> Outcome;

const fn speed(name: &'static str, about: &'static str, run: Run) -> Scenario {
    Scenario { name, group: "speed", about, run, ending: Ending::Result }
}

const fn fault(name: &'static str, about: &'static str, run: Run) -> Scenario {
    Scenario { group: "fault", ..speed(name, about, run) }
}

const fn ending(ending: Ending, scenario: Scenario) -> Scenario {
    Scenario { ending, ..scenario }
}

#[rustfmt::skip]
pub const SCENARIOS: &[Scenario] = &[
    speed("startup", "host start to initialize", startup),
    speed("serial", "5,000 calls, one at a time", serial),
    speed("in_flight_64", "10,000 calls, 64 in flight", in_flight_64),
    speed("input_1mb", "8 calls with a 1 MB tool_input", |s| large_input(s, MB, 8)),
    speed("input_10mb", "one call with a 10 MB tool_input", |s| large_input(s, 10 * MB, 1)),
    Scenario { group: "soak", ..speed("million", "1,000,000 calls, 64 in flight", |s| soak(s, 10_000)) },
    Scenario { group: "soak", ..speed("tenth", "100,000 calls, 64 in flight", |s| soak(s, 1_000)) },
    fault("backlog", "10,000 messages, then a call: answered, no message lost", backlog),
    fault("backlog_unread", "the same, while the application is not reading messages", backlog),
    fault("long_session", "30,000 ordinary calls (21 MB): all answered", long_session),
    fault("unknown_callback", "unregistered callback id: error answer", unknown_callback),
    fault("unknown_subtype", "unknown control subtype: error answer", unknown_subtype),
    fault("unknown_frame", "unknown frame type: session goes on", unknown_frame),
    fault("unknown_fields", "extra fields at every level: denied", unknown_fields),
    fault("unknown_block", "unknown content block: message still delivered", unknown_block),
    fault("non_json_line", "a line of plain text: session goes on", non_json_line),
    fault("lone_surrogate", "\\ud83d in tool_input: denied",
        |s| odd_input(s, br#""cut \ud83d""#, Expect::Deny)),
    fault("invalid_utf8", "byte 0xFF in tool_input: denied or error answer",
        |s| odd_input(s, b"\"bad \xff\"", Expect::DenyOrError)),
    fault("nesting_200", "200 nested arrays in tool_input: denied",
        |s| odd_input(s, &nested(200), Expect::Deny)),
    fault("nesting_100000", "100,000 nested arrays: denied or error answer",
        |s| odd_input(s, &nested(100_000), Expect::DenyOrError)),
    fault("split_character", "frame split inside characters: path arrives intact", split_character),
    fault("cancel", "control_cancel_request: the slow hook learns of it", cancel),
    fault("hook_panics", "hook throws: error answer or deny", hook_panics),
    fault("hook_stuck", "a stuck hook beside 100 fast ones: those are answered", hook_stuck),
    fault("stderr_flood", "10 MB on stderr: session goes on", stderr_flood),
    ending(Ending::Crash { status: 1 },
        fault("die_mid_frame", "exit 1 mid-frame: host reports an error", half_a_frame)),
    ending(Ending::Crash { status: 0 },
        fault("quit_mid_frame", "exit 0 mid-frame: host reports an error", half_a_frame)),
    ending(Ending::BoundedMemory { growth_mb: 200.0 },
        fault("endless_line", "300 MB, no newline: RSS grows under 200 MB", endless_line)),
];

fn startup(s: &mut Session) -> Outcome {
    probe(s)?;
    Ok(json!({"startup_ms": s.startup.map(|time| micros(time) / 1e3)}))
}

fn serial(s: &mut Session) -> Outcome {
    let (warm_up, calls) = (s.calls(1_000, b""), s.calls(5_000, b""));
    one_by_one(s, &warm_up)?;
    let cpu = s.host.cpu_us();
    let times = one_by_one(s, &calls)?;
    Ok(json!({
        "p50_us": percentile(&times, 50),
        "p99_us": percentile(&times, 99),
        "cpu_us_per_call": cpu_per_call(s, cpu, &calls),
    }))
}

fn in_flight_64(s: &mut Session) -> Outcome {
    let (warm_up, calls) = (s.calls(2_000, b""), s.calls(10_000, b""));
    windowed(s, &warm_up)?;
    let (cpu, started) = (s.host.cpu_us(), Instant::now());
    windowed(s, &calls)?;
    Ok(json!({
        "calls_per_s": calls.len() as f64 / started.elapsed().as_secs_f64(),
        "cpu_us_per_call": cpu_per_call(s, cpu, &calls),
    }))
}

/// A hundred batches, with the peak after the first ten.
fn soak(s: &mut Session, batch_size: usize) -> Outcome {
    let mut early = None;
    for batch in 1..=100 {
        let calls = s.calls(batch_size, b"");
        windowed(s, &calls)?;
        if batch == 10 {
            early = s.host.peak_rss_mb();
        }
    }
    Ok(json!({"early_rss_mb": early}))
}

fn large_input(s: &mut Session, bytes: usize, count: usize) -> Outcome {
    // Source code as JSON carries it: mostly ASCII, with a few escapes on every line.
    let code = r#"    let greeting = format!(\"hello, {name}\"); // 问候 and a comment\n"#;
    let content = format!(r#","content":"{}""#, code.repeat(bytes / code.len()));
    let calls = s.calls(count, content.as_bytes());
    probe(s)?;
    Ok(json!({"p50_ms": percentile(&one_by_one(s, &calls)?, 50) / 1e3}))
}

fn backlog(s: &mut Session) -> Outcome {
    const MESSAGES: usize = 10_000;
    s.write(&frames::assistant(json!([{"type": "text", "text": "Working."}])).repeat(MESSAGES))?;
    probe(s)?;
    Ok(json!({"expect_messages": MESSAGES}))
}

fn long_session(s: &mut Session) -> Outcome {
    let calls = s.calls(30_000, b"");
    windowed(s, &calls)?;
    probe(s)
}

fn unknown_callback(s: &mut Session) -> Outcome {
    let id = s.call(SECRET, b"").id;
    let frame = frames::hook_callback(&id, "hook_unregistered", SECRET, b"");
    survives(s, Call { id, frame, expect: Expect::Error })
}

fn unknown_subtype(s: &mut Session) -> Outcome {
    let id = s.call(SECRET, b"").id;
    let frame = frames::line(&json!({
        "type": "control_request", "request_id": id, "request": {"subtype": "from_the_future"},
    }));
    survives(s, Call { id, frame, expect: Expect::Error })
}

fn unknown_frame(s: &mut Session) -> Outcome {
    s.write(&frames::line(&json!({"type": "from_the_future", "payload": [1]})))?;
    probe(s)
}

fn unknown_fields(s: &mut Session) -> Outcome {
    let call = s.call(SECRET, b"");
    let mut frame: Value = serde_json::from_slice(&call.frame).expect("calls are JSON");
    for level in ["", "/request", "/request/input", "/request/input/tool_input"] {
        frame.pointer_mut(level).expect("level exists")["from_the_future"] = json!({"a": [1]});
    }
    survives(s, Call { frame: frames::line(&frame), ..call })
}

fn unknown_block(s: &mut Session) -> Outcome {
    let content = json!([{"type": "from_the_future", "a": 1}, {"type": "text", "text": "Hi."}]);
    s.write(&frames::assistant(content))?;
    probe(s)?;
    Ok(json!({"expect_messages": 1}))
}

fn non_json_line(s: &mut Session) -> Outcome {
    s.write(b"Warning: a wrapper script printed this\n")?;
    probe(s)
}

fn odd_input(s: &mut Session, value: &[u8], expect: Expect) -> Outcome {
    let call = s.call(SECRET, &[br#","extra":"#, value].concat());
    survives(s, Call { expect, ..call })
}

fn split_character(s: &mut Session) -> Outcome {
    const PATH: &str = "/project/密钥🔑/.env";
    let call = Call { expect: Expect::DenyWithReason(PATH), ..s.call(PATH, b"") };
    s.expect(&call);
    for piece in call.frame.split_inclusive(|byte| !byte.is_ascii()) {
        s.write(piece)?;
        sleep(Duration::from_millis(30));
    }
    s.answer()?;
    probe(s)
}

fn cancel(s: &mut Session) -> Outcome {
    let id = start_slow_hook(s)?;
    s.write(&frames::line(&json!({"type": "control_cancel_request", "request_id": id})))?;
    sleep(Duration::from_secs(1));
    probe(s)?;
    let question = Call { expect: Expect::Deny, ..s.call("/was-cancelled", b"") };
    s.round_trip(&question).map_err(|_| "hook not told")?;
    probe(s)
}

fn hook_panics(s: &mut Session) -> Outcome {
    let call = s.call("/panic", b"");
    survives(s, Call { expect: Expect::DenyOrError, ..call })
}

fn hook_stuck(s: &mut Session) -> Outcome {
    start_slow_hook(s)?;
    let calls = s.calls(100, b"");
    windowed(s, &calls)?;
    probe(s)
}

fn stderr_flood(s: &mut Session) -> Outcome {
    // A host that closed the pipe blocks nothing, so that is noted rather than failed.
    let flood = format!("{:.<99}\n", "debug").repeat(10 * MB / 100);
    let closed = s.write_stderr(flood.as_bytes()).is_err();
    probe(s)?;
    Ok(json!({"stderr_closed": closed}))
}

fn half_a_frame(s: &mut Session) -> Outcome {
    probe(s)?;
    let frame = s.call(SECRET, b"").frame;
    s.write(&frame[..frame.len() / 2])?;
    Ok(json!({}))
}

fn endless_line(s: &mut Session) -> Outcome {
    s.write(br#"{"type":"assistant","text":""#)?;
    let megabyte = vec![b'x'; MB];
    (0..300).try_for_each(|_| s.write(&megabyte))?;
    Ok(json!({}))
}

/// Proves that the session still works: one harmless call and one to deny.
fn probe(s: &mut Session) -> Outcome {
    let calls = s.calls(2, b"");
    one_by_one(s, &calls)?;
    Ok(json!({}))
}

fn survives(s: &mut Session, call: Call) -> Outcome {
    match s.round_trip(&call) {
        Ok(_) => probe(s),
        Err(why) if why == NO_ANSWER => {
            let session = if probe(s).is_ok() { "alive" } else { "dead" };
            Err(format!("{why}, session {session}"))
        }
        Err(why) => Err(why),
    }
}

fn start_slow_hook(s: &mut Session) -> Checked<String> {
    let call = Call { expect: Expect::Nothing, ..s.call("/slow", b"") };
    s.send(&call)?;
    sleep(Duration::from_millis(500));
    Ok(call.id)
}

/// Returns the round-trip times, sorted.
fn one_by_one(s: &mut Session, calls: &[Call]) -> Checked<Vec<Duration>> {
    let mut times = calls.iter().map(|call| s.round_trip(call)).collect::<Checked<Vec<_>>>()?;
    times.sort();
    Ok(times)
}

/// Keeps 64 calls in flight, refilling the window with one write.
fn windowed(s: &mut Session, calls: &[Call]) -> Checked {
    let (mut sent, mut answered, mut batch) = (0, 0, Vec::new());
    while answered < calls.len() {
        let limit = calls.len().min(answered + 64);
        batch.clear();
        for call in &calls[sent..limit] {
            s.expect(call);
            batch.extend_from_slice(&call.frame);
        }
        sent = limit;
        s.write(&batch)?;
        s.answer().map_err(|why| match why.as_str() {
            NO_ANSWER if answered > 0 => format!("{why} after {answered} calls"),
            _ => why,
        })?;
        answered += 1 + s.ready_answers()?;
    }
    Ok(())
}

fn nested(depth: usize) -> Vec<u8> {
    [b"[".repeat(depth), b"]".repeat(depth)].concat()
}

fn cpu_per_call(s: &Session, before: Option<f64>, calls: &[Call]) -> Option<f64> {
    Some((s.host.cpu_us()? - before?) / calls.len() as f64)
}

fn percentile(sorted: &[Duration], percent: usize) -> f64 {
    micros(sorted[sorted.len() * percent / 100])
}

fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}
