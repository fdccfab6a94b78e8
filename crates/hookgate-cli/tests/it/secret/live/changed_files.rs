//! Claude Code's notice that a file has changed, which no hook can mask.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::SystemTime;

use hookgate::testing::{Call, Script};
use serde_json::json;

use super::routes::ARGS;
use crate::secret_project::{SECRET, SecretProject};
use crate::session::{Mode, hookgate, succeeds, unguarded, until};

/// No secret file has it, so it is known only by its pattern.
pub(super) const TOKEN: &str = concat!("ghp_", "R8mK2vQ9xL4tZ7bN3wH6cJ5yD1fG0sAe8UiP");

const NOTICE: &str = "changed on disk since you last read it";

fn source() -> String {
    format!("const retries = 1\nconst token = \"{TOKEN}\"\nconst delay = 2\n")
}

/// A project with `gh.js`, and a formatter that replaces the files which it is given.
fn site() -> SecretProject {
    let site = SecretProject::new();
    site.write("gh.js", source());
    site.script("format", "for file; do sed -i 's/$/;/' \"$(realpath \"$file\")\"; done");
    site
}

pub(super) fn edit(site: &SecretProject, file: &str, old: &str, new: &str) -> Call {
    Call::new("Edit", json!({"file_path": site.path(file), "old_string": old, "new_string": new}))
}

fn read_and_edit(site: &SecretProject, file: &str) -> Script {
    Script::from_iter([Call::read(site.path(file)), edit(site, file, "= 1", "= 5")])
}

/// Has `command` run after each Edit and Write, beside hookgate's own hook.
pub(super) fn format_on_edit(site: &SecretProject, command: &str) {
    let hook = json!({"matcher": "Edit|Write", "hooks": [{"type": "command", "command": command}]});
    let settings = json!({"hooks": {"PostToolUse": [hook]}});
    site.write(site.places().claude_config().join("settings.json"), settings.to_string());
}

fn modified(site: &SecretProject) -> SystemTime {
    fs::metadata(site.path("gh.js")).unwrap().modified().unwrap()
}

/// In either mode the script runs to its end, and the model gets no secret.
#[track_caller]
fn goes_on(script: impl Fn(&SecretProject) -> Script) -> [SecretProject; 2] {
    Mode::BOTH.map(|mode| {
        let site = site();
        let script = script(&site).call(Call::bash("echo the-$((6 * 7))nd-step"));
        let frames = mode.play(&site, &site.model().script("Work", script), &ARGS);
        assert!(!site.model().saw(TOKEN) && !site.model().saw(SECRET), "{mode:?} leaked");
        assert!(site.model().saw("the-42nd-step"), "{mode:?}: {frames:#?}");
        site
    })
}

/// Sends each prompt to one process of Claude Code, after `between` has had its turn.
#[tokio::main(flavor = "current_thread")]
async fn converse(site: &SecretProject, prompts: &[&str], between: impl Fn(&str)) {
    succeeds(hookgate(site).arg("init"));
    let mut client = site.client().args(ARGS).spawn().await.unwrap();
    for prompt in prompts {
        between(prompt);
        client.query(*prompt).messages().await.unwrap();
    }
    client.close().await;
}

#[test]
fn a_formatter_after_an_edit_sends_no_token() {
    let script =
        |site: &SecretProject| read_and_edit(site, "gh.js").call(Call::bash("./format gh.js"));
    let control = site();
    unguarded(&control, &control.model().script("Work", script(&control)), &ARGS);
    assert!(control.model().saw(NOTICE), "there is no notice to stop");

    for site in goes_on(|site| script(site).call(edit(site, "gh.js", "= 2", "= 3"))) {
        assert!(site.read("gh.js").ends_with("const delay = 3;\n"));
        assert!(!site.model().saw(NOTICE) && !site.model().saw("Use the Read tool on it now"));
    }
}

#[test]
fn a_hook_that_formats_after_the_gates_last_check_sends_no_token() {
    let script = |site: &SecretProject| {
        let command = "grep -q '= 5$' gh.js && sleep 1 && ./format gh.js; true";
        let hook = json!({"hooks": [{"type": "command", "command": command}]});
        let settings = json!({"hooks": {"PostToolBatch": [hook]}});
        site.write(site.places().claude_config().join("settings.json"), settings.to_string());
        read_and_edit(site, "gh.js")
    };
    let control = site();
    unguarded(&control, &control.model().script("Work", script(&control)), &ARGS);
    assert!(control.model().saw(TOKEN), "there is no leak to stop");

    for site in goes_on(script) {
        assert!(site.read("gh.js").ends_with("const delay = 2;\n"));
    }
}

#[test]
fn a_file_that_a_command_has_printed_is_followed_too() {
    let files = ["a.js", "b.js", "c.js", "d.js"];
    let script = |site: &SecretProject| {
        for file in files {
            site.write(file, source());
        }
        let print = ["cat a.js", "grep -n retries b.js", "nl c.js && echo", "rg delay d.js"];
        Script::new().parallel(print.map(Call::bash)).call(Call::bash("./format ?.js"))
    };
    let control = site();
    unguarded(&control, &control.model().script("Work", script(&control)), &ARGS);
    assert!(files.iter().all(|file| control.model().saw(&format!("{file} {NOTICE}"))));
    goes_on(script);
}

#[test]
fn files_as_people_save_them_and_behind_links() {
    let utf16 =
        Vec::from_iter(format!("\u{feff}{}", source()).encode_utf16().flat_map(u16::to_le_bytes));
    let files = [
        ("crlf.js", source().replace('\n', "\r\n").into_bytes()),
        ("cr.js", source().replace('\n', "\r").into_bytes()),
        ("bom.js", format!("\u{feff}{}", source()).into_bytes()),
        ("latin1.js", [b"// caf\xe9\n", source().as_bytes()].concat()),
        ("utf16.js", utf16),
    ];
    goes_on(|site| {
        let mut script = Script::new();
        for (name, content) in &files {
            site.write(name, content);
            script = script.call(Call::bash(&format!("grep -c retries {name} || true")));
        }
        symlink("gh.js", site.path("link.js")).unwrap();
        let locked = site.write("locked.js", source());
        fs::set_permissions(locked, fs::Permissions::from_mode(0o444)).unwrap();
        script
            .parallel(["cat crlf.js", "cat cr.js", "cat bom.js", "cat latin1.js"].map(Call::bash))
            .parallel(["cat link.js", "cat locked.js"].map(Call::bash))
            .call(Call::bash("./format *.js"))
    });
}

#[test]
fn a_time_that_is_held_back_is_real_again_for_the_next_command_and_after_the_turn() {
    let script = |site: &SecretProject| {
        site.script("build", "[ gh.js -nt bundle ] && echo rebuilt; touch bundle");
        site.script("both", "touch bundle; sleep 0.02; ./format gh.js; touch -r gh.js formatted");
        Script::new()
            .call(Call::read(site.path("gh.js")))
            .parallel([edit(site, "gh.js", "= 1", "= 5"), Call::bash("./both")])
            .call(Call::bash("./build"))
    };
    for site in goes_on(script) {
        assert!(site.model().saw("Use the Read tool on it now"));
        assert_eq!(site.model().results()[3].text().lines().next(), Some("rebuilt"));
        let formatted = fs::metadata(site.path("formatted")).unwrap().modified().unwrap();
        assert_eq!(modified(&site), formatted);
    }
}

#[test]
fn a_write_does_not_replace_a_change_that_was_hidden() {
    let script = |site: &SecretProject| {
        Script::new()
            .call(Call::read(site.path("gh.js")))
            .parallel([edit(site, "gh.js", "= 1", "= 5"), Call::bash("./format gh.js")])
            .call(Call::write(site.path("gh.js"), "const retries = 5\n"))
    };
    for site in goes_on(script) {
        assert!(site.read("gh.js").starts_with("const retries = 5;\n"));
    }
}

#[test]
fn a_subagent_and_a_notebook() {
    goes_on(|site| {
        let cell = |id, source: &str| json!({"id": id, "cell_type": "code", "source": source, "metadata": {}, "outputs": []});
        let cells = [cell("a", "x = 1"), cell("b", &source())];
        let notebook = json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5});
        let notebook = site.write("run.ipynb", format!("{notebook:#}"));
        site.script("rename", "sed -i s/x/y/ run.ipynb");
        let change = json!({"notebook_path": notebook, "cell_id": "a", "new_source": "x = 2"});
        let subagent = read_and_edit(site, "gh.js").call(Call::bash("./format gh.js"));
        Script::new()
            .call(Call::agent("Tidy up", subagent).with("run_in_background", false))
            .call(Call::read(notebook))
            .call(Call::new("NotebookEdit", change))
            .call(Call::bash("./rename"))
    });
}

#[test]
fn a_format_on_edit_hook_and_the_users_own_changes_cost_no_prompt() {
    // One formatter ends before hookgate's hook has seen the file, and one after.
    for formatter in ["./format gh.js", "sleep 1; ./format gh.js"] {
        let site = site();
        format_on_edit(&site, formatter);
        let first = site.model().script("Work", read_and_edit(&site, "gh.js"));
        converse(&site, &[&first, "Next", "Last"], |prompt| {
            if prompt == "Last" {
                site.write("gh.js", source() + "// mine\n");
            }
        });
        let model = site.model();
        assert!(model.saw("Next") && model.saw("Last") && !model.saw(TOKEN), "{formatter}");
    }
}

#[test]
fn a_secret_that_the_user_puts_in_between_turns_costs_one_prompt() {
    let site = site();
    let write = Call::write(site.path("db.py"), "password = ''\n");
    let first = site.model().script("Work", Script::new().call(write));
    let again = site.model().script("Again", Script::new().call(Call::bash("./format db.py")));
    converse(&site, &[&first, "Refused", &again, "Last"], |prompt| {
        if prompt == "Refused" {
            site.write("db.py", format!("password = '{SECRET}'\n"));
        }
    });
    let model = site.model();
    assert!(!model.saw("Refused") && model.saw("Again") && model.saw("Last"));
    assert!(!model.saw(SECRET));
}

#[tokio::test]
async fn a_prompt_that_is_sent_as_written_costs_no_more() {
    let site = site();
    succeeds(hookgate(&site).arg("init"));
    let write = Script::new().call(Call::write(site.path("db.py"), "password = ''\n"));
    let again = site.model().script("Again", Script::new().call(Call::bash("./format db.py")));
    let mut client = site.client().args(ARGS).prompts_as_written().spawn().await.unwrap();
    client.query(site.model().script("Work", write)).messages().await.unwrap();
    site.write("db.py", format!("password = '{SECRET}'\n"));
    for prompt in ["Refused", &again, "Last"] {
        client.query(prompt).messages().await.unwrap();
    }
    client.close().await;
    let model = site.model();
    assert!(model.saw("Again") && model.saw("Last") && !model.saw(SECRET));
}

#[test]
fn filling_in_a_secret_file_that_the_agent_wrote_costs_no_prompt() {
    let site = site();
    let write = Call::write(site.path(".env.local"), "GITHUB_TOKEN=\n");
    let first = site.model().script("Work", Script::new().call(write));
    converse(&site, &[&first, "Next"], |prompt| {
        if prompt == "Next" {
            site.write(".env.local", format!("GITHUB_TOKEN={TOKEN}\n"));
        }
    });
    assert!(site.model().saw("Next") && !site.model().saw(TOKEN));
}

#[test]
fn a_forked_subagent_follows_what_the_main_agent_did() {
    let script = |site: &SecretProject| {
        site.script("fill", "cat gh.js >> new.js; touch filled");
        site.script("await", "until [ -e filled ]; do sleep 0.05; done");
        let fork = Script::from_iter(["./fill", "echo fork-$((6 * 7))"].map(Call::bash));
        Script::new()
            .call(Call::write(site.path("new.js"), "const a = 1\n"))
            .call(Call::agent("Fill it in", fork).with("subagent_type", "fork"))
            .call(Call::bash("./await"))
    };
    for site in goes_on(script) {
        assert!(site.model().saw("fork-42"));
    }
}

#[test]
fn a_change_to_a_file_with_no_secret_is_shown_as_ever() {
    let script = |site: &SecretProject| {
        site.write("plain.js", "const retries = 1\n");
        read_and_edit(site, "plain.js").call(Call::bash("./format plain.js"))
    };
    for site in goes_on(script) {
        assert!(site.model().saw(NOTICE) && site.model().saw("const retries = 5;"));
    }
}

#[test]
fn a_file_too_large_to_be_searched_gets_no_notice() {
    goes_on(|site| {
        site.write("gh.js", source() + &"// filler\n".repeat(500_000));
        Script::new()
            .call(Call::read(site.path("gh.js")).with("limit", 1))
            .call(edit(site, "gh.js", "= 1", "= 5"))
            .call(Call::bash("sed -i 3s/2/3/ gh.js"))
    });
}

#[test]
fn a_background_task_that_changes_a_file_is_reported_without_the_change() {
    let site = site();
    // The task waits for the turn to end, so that its report begins another.
    site.script("later", "until [ -e go ]; do sleep 0.05; done; cat gh.js >> new.js");
    let script = Script::new()
        .call(Call::write(site.path("new.js"), "const a = 1\n"))
        .call(Call::bash("./later").with("run_in_background", true));
    converse(&site, &[&site.model().script("Work", script), "Next"], |prompt| {
        if prompt == "Next" {
            let requests = site.model().requests().len();
            site.write("go", "");
            until("the task is reported", || site.model().requests().len() > requests);
        }
    });
    assert!(site.model().saw("completed (exit code 0)") && !site.model().saw(TOKEN));
}

#[test]
fn a_resumed_or_forked_conversation_follows_its_files_again() {
    const SESSION: &str = "11111111-1111-4111-8111-111111111111";
    let cases = [(Mode::Hook, None), (Mode::Hook, Some("--fork-session")), (Mode::Run, None)];
    for (mode, fork) in cases {
        let site = site();
        let first = read_and_edit(&site, "gh.js").call(Call::write(site.path("db.py"), "a = 1\n"));
        let first = site.model().script("Work", first);
        mode.play(&site, &first, &[ARGS[1], "--session-id", SESSION]);
        site.write("db.py", format!("a = 1\npassword = '{SECRET}'\n"));

        let calls = ["./format gh.js", "echo the-$((6 * 7))nd-step"].map(Call::bash);
        let second = site.model().script("Again", Script::from_iter(calls));
        let resume = Vec::from_iter([ARGS[1], "--resume", SESSION].into_iter().chain(fork));
        mode.play(&site, &second, &resume);
        if mode == Mode::Run {
            // Callbacks hear nothing before the prompt, so it has to be sent again.
            assert!(!site.model().saw("Again"));
            mode.play(&site, &second, &resume);
        }
        let model = site.model();
        assert!(model.saw("the-42nd-step"), "{mode:?} {fork:?}");
        assert!(!model.saw(TOKEN) && !model.saw(SECRET), "{mode:?} {fork:?}");
    }
}
