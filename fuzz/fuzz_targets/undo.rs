//! No damage to the undo store's listings makes a reader or the next call panic.
//!
//! The input is a list of edits to the files of a real store, each of four bytes: which file, where in
//! it, and the new byte. Nothing is restored, since a damaged point could name any path.
#![no_main]

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use hookgate::event::Input;
use hookgate::undo::Store;
use hookgate::{Gate, Object, Places};
use libfuzzer_sys::fuzz_target;
use serde_json::json;
use tempfile::TempDir;

struct Site {
    places: Places,
    /// The snapshot, the ledger and a point, as they were written.
    files: Vec<(PathBuf, Vec<u8>)>,
    _home: TempDir,
}

static SITE: LazyLock<Site> = LazyLock::new(|| {
    let home = tempfile::tempdir().unwrap();
    let project = home.path().join("project");
    fs::create_dir_all(project.join("src/deep")).unwrap();
    for name in ["notes.md", "src/main.rs", "src/deep/old.rs"] {
        fs::write(project.join(name), name).unwrap();
    }
    std::os::unix::fs::symlink("notes.md", project.join("link")).unwrap();
    let places = Places::from_vars(&project, |name| (name == "HOME").then(|| home.path().into()));
    let places = places.unwrap();
    call(&places, || fs::remove_dir_all(project.join("src/deep")).unwrap());

    let store = first_in(places.state().join("undo/roots"));
    let files = [store.join("snapshot"), store.join("ledger"), first_in(store.join("points"))];
    let files = files.map(|file| (file.clone(), fs::read(file).unwrap())).into();
    Site { places, files, _home: home }
});

fn first_in(directory: PathBuf) -> PathBuf {
    let entries = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    entries.min().unwrap()
}

/// Has the gate see a build begin and end, with `work` done between the two.
fn call(places: &Places, work: impl FnOnce()) {
    let gate = Gate::discover(places, None);
    let send = |name: &str| {
        let event = json!({
            "hook_event_name": name, "session_id": "one", "tool_use_id": "toolu_1",
            "cwd": places.project(), "tool_name": "Bash", "tool_input": {"command": "make"},
            "tool_response": {"stdout": ""},
        });
        gate.answer(&Input::new(Object::new(&event).unwrap()));
    };
    send("PreToolUse");
    work();
    send("PostToolUse");
}

fuzz_target!(|edits: &[u8]| {
    let Site { places, files, .. } = &*SITE;
    let mut files = files.clone();
    for &[file, high, low, byte] in edits.as_chunks().0 {
        let count = files.len();
        let (_, bytes) = &mut files[usize::from(file) % count];
        let at = usize::from(u16::from_be_bytes([high, low])) % bytes.len();
        bytes[at] = byte;
    }
    for (file, bytes) in &files {
        fs::write(file, bytes).unwrap();
    }

    let store = Store::new(places);
    let points = store.points().unwrap_or_default();
    for point in &points {
        let _ = (point.changes(), point.has_damage(), store.survey(point));
    }
    let _ = (store.plan(&points, &[]), store.usage(), store.problems());
    call(places, || {});

    // What one input has left behind must not slow the next.
    let _ = fs::remove_dir_all(places.trail());
    for directory in files.iter().filter_map(|(file, _)| file.parent()) {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().contains("damaged") {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
});
