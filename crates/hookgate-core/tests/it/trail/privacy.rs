//! Nothing sensitive and nothing unbounded gets into the trail, or out of its directory.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use hookgate::Object;
use hookgate::event::Input;
use hookgate::hook::{Observation, Observer};
use hookgate_core::trail::{Alteration, Trail};
use serde_json::{Map, Value, json};

use super::fixture::GateFixture;

const SECRET: &str = "plum-walrus-7731";

fn with_secret() -> GateFixture {
    let desk = GateFixture::new();
    desk.project.write(".env", format!("DB_PASSWORD={SECRET}\n")).unwrap();
    desk
}

fn everything_written(desk: &GateFixture) -> String {
    let files = desk.project.places().trail().read_dir().unwrap().map(|it| it.unwrap().path());
    let texts =
        files.map(|it| format!("{it:?}{}", String::from_utf8_lossy(&fs::read(&it).unwrap())));
    texts.collect()
}

#[test]
fn a_secret_is_masked_in_every_place_where_an_event_can_hold_one() {
    let desk = with_secret();
    let input = json!({"a": SECRET, SECRET: [{"b": {SECRET: format!("x {SECRET} y")}}]});
    let fields = [
        "session_id",
        "tool_use_id",
        "tool_name",
        "agent_id",
        "agent_type",
        "cwd",
        "error",
        "prompt",
        "permission_mode",
        "transcript_path",
        "reason",
        "source",
        "trigger",
        "tool_response",
        "other",
    ];
    for (event, _) in hookgate::Gate::registrations() {
        let mut all = Map::from_iter(fields.map(|field| (field.to_owned(), SECRET.into())));
        all.insert("tool_input".into(), input.clone());
        all.insert("tool_calls".into(), json!([all]));
        desk.send(event, all.into());
    }
    let written = everything_written(&desk);
    assert!(written.contains("[hookgate-masked:DB_PASSWORD]"));
    assert!(!written.contains("walrus"), "{written}");
}

#[test]
fn a_secret_that_lies_across_the_cut_leaves_no_part_of_itself() {
    let desk = with_secret();
    for before in (8170..8200).step_by(3) {
        desk.attempt(&before.to_string(), "Note", json!({"text": ".".repeat(before) + SECRET}));
    }
    assert!(desk.calls().iter().all(|call| call.altered.values().eq([&Alteration::Cut])));
    assert!(!desk.text().contains(".plum"));
}

#[test]
fn contents_prompts_and_output_are_kept_as_a_size_and_a_digest_under_the_trails_own_key() {
    let digests = [GateFixture::new(), GateFixture::new()].map(|desk| {
        let input = json!({"file_path": desk.project.path("a"), "content": "dear diary"});
        desk.send("UserPromptSubmit", json!({"prompt": "dear diary"}));
        desk.attempt("1", "Write", input.clone());
        desk.attempt("2", "mcp__files__edit", json!({"edits": [{"newText": "dear diary"}]}));
        let response = json!({"content": "dear diary"});
        let ran = json!({"tool_use_id": "1", "tool_name": "Write", "tool_input": input, "tool_response": response});
        desk.send("PostToolUse", ran);

        assert!(!desk.text().contains("diary"));
        let calls = desk.calls();
        assert_eq!(calls[0].input["content"]["bytes"], 10);
        assert_eq!(calls[0].input["content"], calls[1].input["edits"][0]["newText"]);
        assert_eq!(calls[0].output.as_ref().unwrap().bytes, 24);
        calls[0].input["content"]["digest"].clone()
    });
    assert_ne!(digests[0], digests[1]);
}

#[test]
fn an_input_of_any_shape_makes_a_bounded_record_that_says_it_was_cut() {
    let named = |count: usize, name: &str, value: Value| {
        Value::Object((0..count).map(|at| (format!("{at}{name}"), value.clone())).collect())
    };
    let shapes = [
        json!({"text": "\u{1}".repeat(200_000)}),
        json!({"list": vec![json!({"content": 1}); 20_000]}),
        json!({"deep": (0..100).fold(json!(1), |inner, _| json!([inner]))}),
        named(2000, "", json!(1)),
        named(64, &"\u{1}".repeat(500), named(20, &"\u{1}".repeat(200), json!("\u{1}".repeat(50)))),
    ];
    let desk = GateFixture::new();
    for (at, input) in shapes.into_iter().enumerate() {
        assert_eq!(desk.attempt(&at.to_string(), "Note", input).decision(), None);
        assert!(desk.calls()[at].altered.values().any(|how| *how == Alteration::Cut), "{at}");
    }
    assert!(desk.text().lines().all(|line| line.len() < 80_000));
}

#[test]
fn files_are_private_and_a_session_id_cannot_choose_a_path() {
    let desk = GateFixture::new();
    let outside = desk.project.path("escaped");
    let long = "s".repeat(5000);
    let ids = ["../escaped", outside.to_str().unwrap(), "", ".", "a\0b", "key", "a/b", &long];
    for id in ids {
        desk.send("Stop", json!({"session_id": id}));
    }
    let trail = desk.project.places().trail();
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o7777;
    let modes = trail.read_dir().unwrap().map(|file| mode(&file.unwrap().path()));
    assert_eq!((mode(trail), modes.collect::<Vec<_>>()), (0o700, vec![0o600; ids.len() + 1]));
    let mut beside = trail.parent().unwrap().read_dir().unwrap().map(|file| file.unwrap().path());
    assert!(beside.all(|path| path == trail || path == desk.project.places().state()));
    assert_eq!(desk.project.root().read_dir().unwrap().count(), 0);
    assert_eq!(desk.reader().session("../escaped").sessions().unwrap().len(), 1);
}

#[test]
fn a_trail_without_a_gate_masks_the_projects_secrets_also_those_that_come_later() {
    let desk = GateFixture::new();
    let trail = Trail::open(desk.project.places()).unwrap();
    desk.project.write(".env", format!("DB_PASSWORD={SECRET}\n")).unwrap();
    let event = json!({"hook_event_name": "Stop", "session_id": "one", "reason": SECRET});
    trail.observe(Observation::Event(&Input::new(Object::new(&event).unwrap()))).unwrap();
    assert!(desk.text().contains("[hookgate-masked:DB_PASSWORD]") && !desk.text().contains(SECRET));
}

#[test]
fn each_session_of_one_gate_is_recorded_with_its_own_secrets_masked() {
    let fixture = super::fixture::GateFixture::new();
    let secret = "elm-gannet-5521";
    let file =
        fixture.project.write("../home/added/.env", format!("CDN_PASSWORD={secret}\n")).unwrap();
    fixture.send("DirectoryAdded", json!({"directory": file.parent()}));
    fixture.send("UserPromptSubmit", json!({"session_id": "other", "prompt": "Hello"}));
    // The record of a broken event is written with no look at the session's policy.
    fixture.send(
        "PreToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": format!("echo {secret}")}}),
    );
    assert!(fixture.text().contains("CDN_PASSWORD") && !fixture.text().contains(secret));
}
