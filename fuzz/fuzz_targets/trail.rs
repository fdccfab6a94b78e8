//! No trail or transcript makes the reader panic, and an append after it breaks no sound chain.
//!
//! The input is a session's file and, after a zero byte, its transcript.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use hookgate::Places;
use hookgate::event::Input;
use hookgate::hook::{Observation, Observer};
use hookgate::trail::{Entry, Error, Reader, Trail};
use libfuzzer_sys::fuzz_target;
use tempfile::TempDir;

static HOME: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

const EVENT: &str = r#"{"hook_event_name": "Appended", "session_id": "one"}"#;

/// Whether the chain holds, and the entries.
fn read(reader: &Reader) -> Result<(bool, Vec<Entry>), Error> {
    let report = reader.verify(&[])?;
    let mut entries = Vec::new();
    for session in reader.sessions()? {
        entries = reader.read(&session)?.entries()?.collect::<Result<_, _>>()?;
    }
    serde_json::to_vec(&(&report, &entries)).unwrap();
    Ok((report.sessions.iter().all(|session| session.intact), entries))
}

fuzz_target!(|bytes: &[u8]| {
    let home = HOME.path();
    let places = Places::from_vars(home, |name| (name == "HOME").then(|| home.into())).unwrap();
    let trail = Trail::open(&places).unwrap();
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    // This is where a session is looked for whose first record names no project.
    let transcripts = places.claude_config().join("projects");
    fs::create_dir_all(&transcripts).unwrap();
    for dir in [places.trail(), &transcripts] {
        fs::write(dir.join("one.jsonl"), parts.next().unwrap_or_default()).unwrap();
    }

    let reader = Reader::new(&places).unwrap().all_projects();
    let intact = match read(&reader) {
        Err(Error::Version { .. }) => return,
        read => read.unwrap().0,
    };
    trail.observe(Observation::Event(&Input::new(EVENT.parse().unwrap()))).unwrap();
    let (still_intact, entries) = read(&reader).unwrap();
    assert!(still_intact || !intact);
    assert!(entries.iter().any(|it| matches!(it, Entry::Event(it) if it.event == "Appended")));
});
