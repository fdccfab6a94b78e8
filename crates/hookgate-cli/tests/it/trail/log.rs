//! `hookgate log`: its filters, its scope and its table.

use std::process::Stdio;

use serde_json::{Value, json};

use super::fixture::{HOSTILE, TrailFixture, assert_inert, attempt, bash, column, printed};

#[test]
fn each_filter_keeps_exactly_the_calls_that_it_names() {
    let scene = TrailFixture::recorded();
    let all = scene.json("log --all");
    let text = |call: &Value, field: &str| call[field].as_str().unwrap_or_default().to_owned();
    let time = |call: &Value| text(call, "time").parse::<jiff::Timestamp>().unwrap();
    let (middle, below) = (&all[5], all.iter().find(|call| call["agent_id"].is_string()).unwrap());
    let (session, agent) = (text(middle, "session_id"), text(below, "agent_id"));
    let local = time(middle).strftime("%F %T%.f").to_string();
    type Keeps<'a> = &'a dyn Fn(&Value) -> bool;
    let filters: [(String, Keeps<'_>); 11] = [
        (format!("--session {session:.6}"), &|it| it["session_id"] == *session),
        ("--agent MAIN".into(), &|it| it["agent_id"].is_null()),
        ("--agent general-purpose".into(), &|it| it["agent_id"].is_string()),
        (format!("--agent general-purpose:{agent:.7}"), &|it| it["agent_id"] == *agent),
        ("--tool 'read, Write'".into(), &|it| it["tool"] == "Read" || it["tool"] == "Write"),
        ("--tool 'ba*'".into(), &|it| it["tool"] == "Bash"),
        ("--decision Deny".into(), &|it| it["decision"] == "deny"),
        ("--decision none --outcome failed".into(), &|it| {
            it["decision"].is_null() && it["outcome"] == "failed"
        }),
        ("--outcome deferred --outcome interrupted".into(), &|it| {
            ["deferred", "interrupted"].contains(&&*text(it, "outcome"))
        }),
        (format!("--since {}", time(middle)), &|it| time(it) >= time(middle)),
        (format!("--until '{local}'"), &|it| time(it) < time(middle)),
    ];
    // A file's own time is looked at too, and the clock need not be past the recording.
    for file in scene.0.places().trail().read_dir().unwrap() {
        let file = std::fs::File::open(file.unwrap().path()).unwrap();
        file.set_modified(all.iter().map(time).max().unwrap().try_into().unwrap()).unwrap();
    }
    for (filter, keeps) in filters {
        let expected: Vec<_> = all.iter().filter(|call| keeps(call)).cloned().collect();
        assert!((1..all.len()).contains(&expected.len()), "{filter}");
        assert_eq!(scene.json(&format!("log --all {filter}")), expected, "{filter}");
    }
}

#[test]
fn a_time_can_be_given_as_an_age_or_a_day() {
    let scene = TrailFixture::new();
    scene.record([bash("now", "ls")]);
    for past in ["2h", "'3 days ago'", "1w", "Yesterday", "2001-02-03", "'2001-02-03 04:05'"] {
        let counts = ["since", "until"].map(|end| scene.json(&format!("log --{end} {past}")).len());
        assert_eq!(counts, [1, 0], "{past}");
    }
}

#[test]
fn a_wrong_option_is_refused_with_what_would_be_right() {
    let scene = TrailFixture::new();
    let cases = [
        ("--since 01/02/2026", "2026-03-01"),
        ("--outcome denied", "not_executed"),
        ("--session nobody", "nothing for session `nobody`"),
    ];
    for (option, help) in cases {
        let (code, text) = scene.outcome(&format!("log {option}"));
        assert!(code == 2 && text.contains(help), "{text}");
    }
}

#[test]
fn only_the_current_project_is_covered_unless_all_are_asked_for() {
    let scene = TrailFixture::recorded();
    let (code, text) = scene.outcome("log");
    assert!(code == 0 && text.contains("no calls") && text.contains("--all"), "{text}");
    scene.record([bash("own", "ls")]);
    assert_eq!(column(&scene.json("log"), "tool_use_id"), json!(["own"]));
}

#[test]
fn escapes_in_a_call_stay_text_in_every_command() {
    let scene = TrailFixture::hostile();
    scene.0.write("empty.toml", "version = 1").unwrap();
    for line in ["log", "log --json", "why id", "verify", "replay --policy empty.toml"] {
        assert_inert(&scene.outcome(line).1);
    }
    assert_eq!(scene.json("log")[0]["input"]["command"], HOSTILE);
    let coloured = printed(&scene.command("log").env("CLICOLOR_FORCE", "1").output().unwrap()).1;
    assert!(coloured.contains("\x1b[31mdeny") && !coloured.contains("\x1b[2J"), "{coloured:?}");
}

#[test]
fn the_table_shows_enough_of_each_id_to_ask_why() {
    let scene = TrailFixture::new();
    let ids =
        ["toolu_01AAAAAAAAAAAAAAAAAAxyz", "toolu_01AAAAAAAAAAAAAAAAAAuvw", "toolu_01BBBBBBBBBB"];
    scene.record(ids.map(|id| bash(id, "ls")));
    let table = scene.text("log");
    let shown: Vec<_> = table.split_whitespace().filter(|it| it.starts_with("toolu")).collect();
    let found = shown.iter().map(|id| scene.json(&format!("why {id}"))[0]["tool_use_id"].clone());
    assert_eq!((Value::from_iter(found), shown[2]), (json!(ids), "toolu_01BBBBBB"));
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let scene = TrailFixture::new();
    let large = json!({"text": "x".repeat(8000)});
    scene.record((0..40).map(|id| attempt(&id.to_string(), "Note", large.clone())));
    for line in ["log", "log --json", "log --follow --json", "export"] {
        let mut command = scene.command(line);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        assert_eq!(printed(&child.wait_with_output().unwrap()), (0, String::new()), "{line}");
    }
}

#[test]
fn a_projects_secret_is_masked_in_a_call_that_only_the_transcript_has() {
    let scene = TrailFixture::new();
    let mut first = bash("seen", "ls");
    first["transcript_path"] = json!(scene.0.path("transcript.jsonl"));
    scene.record([first]);
    let block = json!({"type": "tool_use", "id": "unseen", "name": "Note", "input": {"a": "plum-walrus-7731"}});
    let line = json!({"type": "assistant", "message": {"content": [block]}});
    scene.0.write("transcript.jsonl", format!("{line}\n")).unwrap();
    assert_eq!(scene.json("log")[1]["input"], json!({"a": "[hookgate-masked:DB_PASSWORD]"}));
    scene.0.write("hookgate.toml", "broken").unwrap();
    assert_eq!(scene.json("log")[1]["input"], json!({}));
}
