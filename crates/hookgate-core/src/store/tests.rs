use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::*;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Count {
    count: u32,
}

impl Entry for Count {
    const NAME: &'static str = "count";
    const ON_DAMAGE: OnDamage = OnDamage::Repair { loss: "The count is lost." };

    fn upgrade(_version: u32, data: &str) -> serde_json::Result<Self> {
        Ok(Self { count: serde_json::from_str(data)? })
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Note(Option<String>);

impl Entry for Note {
    const NAME: &'static str = "note";
    const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;
}

fn session(root: &TempDir, name: &str) -> SessionState {
    let directory = root.path().join("sessions").join(name);
    fs::create_dir_all(&directory).unwrap();
    SessionState { directory }
}

fn put(state: &SessionState, name: &str, text: &str) {
    fs::write(state.directory.join(name), text).unwrap();
}

fn holds_file_with(directory: &Path, text: &str) -> bool {
    let mut files = fs::read_dir(directory).unwrap();
    files.any(|file| fs::read_to_string(file.unwrap().path()).unwrap() == text)
}

#[test]
fn an_entry_is_written_with_its_version_and_an_older_one_is_upgraded() {
    let root = TempDir::new().unwrap();
    let state = session(&root, "a");
    put(&state, "count.json", "6");
    state.update(|entry: &mut Count| entry.count += 1).unwrap();
    assert!(holds_file_with(&state.directory, r#"{"version":2,"data":{"count":7}}"#));
    state.set(&Note(None)).unwrap();
    assert_eq!(state.get_intact().unwrap(), Some(Note(None)));
}

#[test]
fn a_newer_file_is_neither_read_nor_overwritten_nor_repaired() {
    let root = TempDir::new().unwrap();
    let state = session(&root, "a");
    let newer = r#"{"version":3,"layout":"unknown"}"#;
    put(&state, "note.json", newer);
    assert!(state.get::<Note>().unwrap_err().is_newer());
    assert!(state.set(&Note(None)).unwrap_err().is_newer());
    assert!(state.update(|note: &mut Note| note.0 = Some("x".into())).unwrap_err().is_newer());
    assert!(state.repair::<Note>().unwrap().is_none());
    let path = state.directory.join("note.json");
    assert!(write_json(&path, &1, Durability::Buffered).unwrap_err().is_newer());
    assert_eq!(fs::read_to_string(path).unwrap(), newer);
}

#[test]
fn a_damaged_file_falls_back_on_its_spare_and_then_needs_a_repair() {
    let damaged = ["", "\0\0\0", r#"{"version":2,"data":{}}"#, r#"{"data":{"count":1}}"#];
    for text in damaged {
        let root = TempDir::new().unwrap();
        let state = session(&root, "a");
        state.set(&Count { count: 3 }).unwrap();
        put(&state, "count.json", text);
        assert_eq!(state.get().unwrap(), Some(Count { count: 3 }), "{text}");

        put(&state, "count.spare.json", "{");
        let error = state.update(|entry: &mut Count| entry.count += 1).unwrap_err();
        assert!(error.to_string().contains("`hookgate repair`"), "{error}");
        assert_eq!(state.repair::<Count>().unwrap().unwrap().loss, Some("The count is lost."));
        assert_eq!(state.get().unwrap(), Some(Count::default()));
        assert!(holds_file_with(&state.directory, text) && holds_file_with(&state.directory, "{"));
    }
}

#[test]
fn an_entry_that_starts_afresh_keeps_its_damaged_file() {
    let root = TempDir::new().unwrap();
    let state = session(&root, "a");
    put(&state, "note.json", "\"cut of");
    assert_eq!(state.get::<Note>().unwrap(), None);
    state.set(&Note(Some("new".into()))).unwrap();
    assert!(holds_file_with(&state.directory, "\"cut of"));
}

#[test]
fn pruning_spares_a_session_that_a_newer_version_has_written() {
    let root = TempDir::new().unwrap();
    let (old, newer) = (session(&root, "old"), session(&root, "newer"));
    put(&old, "note.json", r#"{"version":2,"data":null}"#);
    put(&newer, "note.json", r#"{"version":3}"#);
    let last_year = SystemTime::now() - Duration::from_secs(365 * 24 * 60 * 60);
    for state in [&old, &newer] {
        File::open(&state.directory).unwrap().set_modified(last_year).unwrap();
    }
    for number in 0..64 {
        session(&root, &number.to_string());
    }
    prune::sessions_when_due(root.path());
    assert_eq!((old.directory.exists(), newer.directory.exists()), (false, true));
}

#[test]
fn a_lock_that_is_never_released_ends_the_wait_with_its_cause() {
    let root = TempDir::new().unwrap();
    let path = root.path().join("lock");
    let _first = Lock::shared(&path, Duration::ZERO).unwrap();
    let _second = Lock::shared(&path, Duration::ZERO).unwrap();
    let error = Lock::exclusive(&path, Duration::from_millis(1)).unwrap_err();
    assert!(error.to_string().ends_with("another process has held its lock for 1ms"), "{error}");
}

#[test]
fn a_journal_keeps_its_latest_items_in_order_and_stays_small() {
    let root = TempDir::new().unwrap();
    let state = session(&root, "a");
    let journal = Journal::new(&state, "list");
    let padding = "x".repeat(1000);
    for number in 0..2000 {
        journal.append(&(number, padding.clone())).unwrap();
    }
    let numbers = Vec::from_iter(journal.items().unwrap().into_iter().map(|(number, _)| number));
    assert_eq!(numbers, Vec::from_iter(numbers[0]..2000));
    let full = journal::MAX_BYTES as usize / 1050;
    assert!((full..=2 * full + 50).contains(&numbers.len()), "{}", numbers.len());
}

#[test]
fn a_line_of_a_journal_that_was_cut_short_spoils_no_other() {
    let root = TempDir::new().unwrap();
    let state = session(&root, "a");
    put(&state, "list.jsonl", "\n{\"version\":2,\"data\":1}\r\n{\"version\":2,\"da");
    let journal = Journal::new(&state, "list");
    journal.append(&3).unwrap();
    assert_eq!(journal.items().unwrap(), [1, 3]);

    put(&state, "list.jsonl", r#"{"version":99,"data":1}"#);
    assert!(journal.items().unwrap_err().is_newer());
}
