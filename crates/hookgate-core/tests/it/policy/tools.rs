//! The starter policy on the tools that are not a shell, and on prompts.

use std::os::unix::fs::symlink;

use hookgate_core::policy::Call;
use serde_json::{Value, json};

use super::fixture::{PolicyFixture, decider};

#[track_caller]
fn assert_decided_by(rule: &str, tool: &str, inputs: impl IntoIterator<Item = Value>) {
    let world = PolicyFixture::new();
    symlink(world.home.join("Documents"), world.project.join("papers")).unwrap();
    symlink(world.home.join("new"), world.project.join("dangling")).unwrap();
    for input in inputs {
        assert_eq!(decider(&world.judge(&world.starter(), tool, &input)), rule, "{tool} {input}");
    }
}

fn files<const N: usize>(paths: [&str; N]) -> [Value; N] {
    paths.map(|path| json!({ "file_path": path }))
}

#[test]
fn a_secret_file_is_refused_under_any_spelling() {
    let spellings = [".env", "{project}/.env/", " src/../.env ", "notes.txt", ".ENV", "~/.ssh/x"];
    assert_decided_by("secret-files", "Read", files(spellings));
    assert_decided_by("secret-files", "mcp__fs__read", [json!({"paths": ["a", ".env"]})]);
    assert_decided_by("pass", "Read", files([".env.example", "~/.ssh/id_ed25519.pub"]));
}

#[test]
fn a_link_is_followed_whatever_characters_its_name_has() {
    let world = PolicyFixture::new();
    for name in ["a b", "ü\n", "a\u{fdd0}", "\u{100000}"] {
        symlink(".env", world.project.join(name)).unwrap();
        let input = json!({ "command": format!("cat './{name}'") });
        assert_eq!(decider(&world.judge(&world.starter(), "Bash", &input)), "secret-files");
    }
}

#[test]
fn a_harmless_write_gets_no_opinion() {
    let paths =
        ["src/new.rs", "/tmp/x", "~/.claude/plans/a.md", "~/.claude/projects/p/memory/m.md"];
    assert_decided_by("pass", "Write", files(paths));
}

#[test]
fn a_write_cannot_leave_the_project_through_a_link() {
    let paths = ["papers/new.md", "dangling", "papers/../x", "../project-2/x", "/tmp/../etc/x"];
    assert_decided_by("write-outside-project", "Write", files(paths));
}

#[test]
fn the_guard_cannot_be_switched_off_by_a_write() {
    assert_decided_by("hook-settings", "Write", files([".claude/settings.local.json"]));
    let own =
        ["hookgate.toml", "~/.config/hookgate/hookgate.toml", "~/.local/state/hookgate/trail/a"];
    assert_decided_by("hookgate-files", "Edit", files(own));
    assert_decided_by("hookgate-files", "Write", files(["~/.cache/hookgate/a"]));
}

#[test]
fn grep_reads_the_secret_files_in_which_it_would_show_a_line() {
    let grep = |pattern, path, glob| json!({"pattern": pattern, "path": path, "glob": glob, "output_mode": "content"});
    let stopped = [grep("=", ".", ".env*"), grep("KEY", ".env", ""), grep("secret", "~/.aws", "")];
    assert_decided_by("secret-files", "Grep", stopped);
    let passed =
        [grep("def main", ".", ".env*"), grep("=", ".", "*.{rs,py}"), grep("KEY", ".", "")];
    assert_decided_by("pass", "Grep", passed);
}

#[test]
fn an_input_without_its_path_cannot_be_told() {
    assert_decided_by("cannot-tell", "Write", [json!({"file_path": 5}), json!({})]);
}

#[test]
fn a_prompt_reads_the_files_that_it_mentions() {
    let world = PolicyFixture::new();
    let judge = |text| world.starter().judge(&Call::prompt(text, &world.project));
    for text in
        ["@.env", "see @.env, please", "(@notes.txt)", "@\"config/.env.production\"", "@.env#L1"]
    {
        assert_eq!(decider(&judge(text)), "secret-files", "{text}");
    }
    for text in ["add .env to git", "mail me@.env", "@.env.example", "@src/main.rs @", "@."] {
        assert_eq!(decider(&judge(text)), "pass", "{text}");
    }
}
