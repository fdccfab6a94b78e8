//! A trail that is written from made-up events, with no Claude Code.

use std::fs;
use std::path::PathBuf;

use hookgate::event::{Answer, Input};
use hookgate::testing::Project;
use hookgate::{Gate, Object};
use hookgate_core::policy::Policy;
use hookgate_core::trail::{Call, Fault, Head, Reader, Report};
use serde_json::{Value, json};

pub(super) const SESSION: &str = "one";

pub(super) struct GateFixture {
    pub(super) project: Project,
    gate: Gate,
}

impl GateFixture {
    pub(super) fn new() -> Self {
        let project = Project::new().unwrap();
        let gate = Gate::new(Policy::starter(project.places()), project.places());
        Self { project, gate }
    }

    /// A trail of `calls` reads: a first record, and three for each call.
    pub(super) fn with_reads(calls: usize) -> Self {
        let desk = Self::new();
        (0..calls).for_each(|number| drop(desk.read(&format!("call-{number}"))));
        desk
    }

    /// Puts `event` to the gate, with the usual fields where it has none of its own.
    pub(super) fn send(&self, name: &str, mut event: Value) -> Answer {
        let usual = [
            ("hook_event_name", json!(name)),
            ("session_id", json!(SESSION)),
            ("cwd", json!(self.project.root())),
            ("transcript_path", json!(self.transcript(SESSION))),
        ];
        for (key, value) in usual {
            event.as_object_mut().unwrap().entry(key).or_insert(value);
        }
        self.gate.answer(&Input::new(Object::new(&event).unwrap()))
    }

    pub(super) fn attempt(&self, id: &str, tool: &str, input: Value) -> Answer {
        self.send("PreToolUse", json!({"tool_use_id": id, "tool_name": tool, "tool_input": input}))
    }

    pub(super) fn read(&self, id: &str) -> Answer {
        self.attempt(id, "Read", json!({"file_path": self.project.path("notes.txt")}))
    }

    pub(super) fn file(&self) -> PathBuf {
        self.project.places().trail().join(format!("{SESSION}.jsonl"))
    }

    pub(super) fn text(&self) -> String {
        fs::read_to_string(self.file()).unwrap()
    }

    /// Changes the lines of the file, as someone with an editor would.
    pub(super) fn edit(&self, change: impl FnOnce(&mut Vec<String>)) {
        let mut lines = self.text().lines().map(String::from).collect();
        change(&mut lines);
        fs::write(self.file(), lines.join("\n") + "\n").unwrap();
    }

    /// Where Claude Code would keep the transcript of `session`.
    pub(super) fn transcript(&self, session: &str) -> PathBuf {
        let name =
            self.project.root().to_str().unwrap().replace(|c: char| !c.is_alphanumeric(), "-");
        self.project.places().claude_config().join(format!("projects/{name}/{session}.jsonl"))
    }

    pub(super) fn reader(&self) -> Reader {
        Reader::new(self.project.places()).unwrap()
    }

    pub(super) fn calls(&self) -> Vec<Call> {
        self.reader().calls().unwrap()
    }

    pub(super) fn verify(&self, heads: &[Head]) -> Report {
        self.reader().verify(heads).unwrap()
    }

    /// Each finding's kind and record.
    pub(super) fn faults(&self) -> Vec<(Fault, Option<u64>)> {
        self.verify(&[]).findings.iter().map(|finding| (finding.fault, finding.seq)).collect()
    }
}
