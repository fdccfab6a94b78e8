//! What reaches the model with no tool call, and what the gate tells the model and the trail.

use std::fs;
use std::time::{Duration, SystemTime};

use hookgate::Decision;
use serde_json::json;

use super::events::{SECRET, answer, call, project, result};
use super::{generated, placeholder};

#[test]
fn instructions_that_import_a_secret_hold_the_session_until_it_starts_again() {
    let project = project();
    let prompt = || answer(&project, "UserPromptSubmit", json!({"prompt": "go on"}));
    project
        .write("CLAUDE.md", "Mail me@.env, see `@.env` and @docs/more.md.\n```\n@.env\n```\n")
        .unwrap();
    project.write("docs/more.md", "See @../.env.example").unwrap();
    project.write(".env.example", "DB_PASSWORD=\n").unwrap();
    assert_eq!(prompt().decision(), None);

    project.write("docs/more.md", "See @../.env").unwrap();
    assert!(prompt().reason().unwrap().contains("more.md` has an `@` that attaches"));
    project.write(".claude/settings.json", r#"{"claudeMdExcludes": ["**/.env"]}"#).unwrap();
    assert_eq!(prompt().decision(), Some(Decision::Deny));
    answer(&project, "SessionStart", json!({"source": "resume"}));
    assert_eq!(prompt().decision(), None);
}

#[test]
fn a_command_a_skill_or_a_directory_that_imports_a_secret_is_refused_alone() {
    let project = project();
    for file in [".claude/commands/ops/up.md", ".claude/skills/deploy/SKILL.md"] {
        project.write(file, "Use @.env").unwrap();
    }
    project.write(".claude/commands/show.md", "Explain @$ARGUMENTS").unwrap();
    project.write("api/CLAUDE.md", "@../.env").unwrap();
    let prompt = |text| ("UserPromptSubmit", json!({"prompt": text}));
    let read =
        |file| ("PreToolUse", call("Read", json!({"file_path": project.write(file, "").unwrap()})));
    let cases = [
        (prompt("/ops:up now"), true),
        (prompt("/deploy"), true),
        (prompt("/show .env"), true),
        (("PreToolUse", call("Skill", json!({"skill": "deploy"}))), true),
        (read("api/src/main.rs"), true),
        (read("web/main.rs"), false),
        (prompt("/show README.md"), false),
    ];
    for ((event, fields), is_refused) in cases {
        let answer = answer(&project, event, fields.clone());
        assert_eq!(
            answer.reason().is_some_and(|why| why.contains("DB_PASSWORD")),
            is_refused,
            "{fields}"
        );
    }
}

#[test]
fn a_fork_is_stopped_until_the_secret_is_struck_out_of_the_transcript() {
    let project = project();
    let transcript = project.write("../tmp/one.jsonl", "").unwrap();
    let failed = result("mcp__db__query", format!("no {SECRET}").into());
    answer(
        &project,
        "PostToolBatch",
        json!({"tool_calls": [failed], "transcript_path": transcript}),
    );
    let line =
        json!({"type": "tool_result", "tool_use_id": "toolu_1", "content": format!("no {SECRET}")});
    fs::write(&transcript, format!("{line}\n")).unwrap();
    let fork = |id| {
        answer(&project, "SessionStart", json!({"source": "fork", "session_id": id}));
        answer(&project, "UserPromptSubmit", json!({"prompt": "go on", "session_id": id}))
            .decision()
    };
    assert_eq!([fork("two"), fork("three")], [Some(Decision::Deny), None]);
    let struck = format!("{line}\n").replace(SECRET, &"*".repeat(SECRET.len()));
    assert_eq!(fs::read_to_string(transcript).unwrap(), struck);
}

#[test]
fn each_mask_has_its_cause_and_the_model_is_told_of_placeholders_once() {
    let project = project();
    project.write("api/.env", "DB_PASSWORD=quince-heron-4410\n").unwrap();
    let shown =
        |text: String| answer(&project, "PostToolUse", result("Read", json!({"text": text})));
    let answers =
        [format!("DB_PASSWORD={SECRET} ghp_{}", generated(36)), "quince-heron-4410".into()]
            .map(shown);
    let causes = answers.each_ref().map(|answer| {
        Vec::from_iter(answer.masks().iter().map(|mask| format!("{} {}", mask.name, mask.origin)))
    });
    assert_eq!(
        causes,
        [vec!["DB_PASSWORD .env", "github-token pattern"], vec!["DB_PASSWORD api/.env"]]
    );
    let is_told = answers.map(|answer| json!(answer).to_string().contains(&placeholder("NAME")));
    assert_eq!(is_told, [true, false]);
}

#[test]
fn writing_a_known_value_into_an_ordinary_file_asks() {
    let project = project();
    project.write("has-it.txt", SECRET).unwrap();
    for (file, expected) in
        [("README.md", Some(Decision::Ask)), ("api/.env", None), ("has-it.txt", None)]
    {
        let write = call(
            "Write",
            json!({"file_path": project.path(file), "content": format!("{SECRET}\n")}),
        );
        assert_eq!(answer(&project, "PreToolUse", write).decision(), expected, "{file}");
    }
    for command in ["git commit -m 'Use §'", "gh issue create -t Login -b §"] {
        let bash = call("Bash", json!({"command": command.replace('§', SECRET)}));
        assert_eq!(
            answer(&project, "PreToolUse", bash).decision(),
            Some(Decision::Ask),
            "{command}"
        );
    }
}

#[test]
fn a_value_from_gits_history_is_masked_without_its_diffs_header() {
    let project = project();
    project.write("old/.env", "OLD_TOKEN=quince-heron-4410\n").unwrap();
    let commit = "git init -q . && git add old && git -c user.name=a -c user.email=a@b.example commit -qm x && rm -r old";
    assert!(project.command("sh").args(["-c", commit]).status().unwrap().success());
    answer(&project, "PreToolUse", call("Bash", json!({"command": "git log -p | grep heron"})));
    assert_eq!(
        answer(&project, "PostToolUse", result("Bash", json!({"stdout": "quince-heron-4410"})))
            .masked(),
        1
    );
}

#[test]
fn old_sessions_are_pruned_but_a_stopped_one_stays_stopped() {
    let project = project();
    let prompt = |id: &str| {
        answer(&project, "UserPromptSubmit", json!({"prompt": "go on", "session_id": id}))
    };
    answer(
        &project,
        "PostToolBatch",
        json!({"tool_calls": [result("mcp__db__query", SECRET.into())]}),
    );
    let sessions = project.places().state().join("sessions");
    let age = |path: &std::path::Path, days: u64| {
        let time = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60);
        fs::File::open(path).unwrap().set_modified(time).unwrap();
    };
    fs::read_dir(&sessions).unwrap().for_each(|stopped| age(&stopped.unwrap().path(), 90));
    for old in (0..100).map(|number| sessions.join(number.to_string())) {
        fs::create_dir(&old).unwrap();
        age(&old, 40);
    }
    age(&project.places().state().join("pruned"), 2);
    assert_eq!(prompt("new").decision(), None);
    assert_eq!(fs::read_dir(&sessions).unwrap().count(), 64 + 1);
    assert_eq!(prompt("one").decision(), Some(Decision::Deny));
}

#[test]
fn an_exempt_name_and_a_committed_placeholder_are_left_alone() {
    let project = project();
    let committed = "SECRET_KEY=insecure-dev-key\nAPI_TOKEN=quince-heron-4410\n";
    project.write(".env", committed).unwrap();
    let commit = "git init -q . && git add .env && git -c user.name=a -c user.email=a@b.example commit -qm x";
    assert!(project.command("sh").args(["-c", commit]).status().unwrap().success());
    project
        .write(".env", format!("{committed}DEV_PASSWORD={SECRET}\nA_PASSWORD=marmalade\n"))
        .unwrap();
    project
        .write(project.places().user_policy(), "version = 1\nnot_secret = ['DEV_PASSWORD']")
        .unwrap();
    let text = format!("insecure-dev-key quince-heron-4410 DEV_PASSWORD={SECRET} marmalade");
    let masked = answer(&project, "PostToolUse", result("Read", json!({"text": text})));
    assert_eq!(
        Vec::from_iter(masked.masks().iter().map(|mask| &*mask.name)),
        ["API_TOKEN", "A_PASSWORD"]
    );
}
