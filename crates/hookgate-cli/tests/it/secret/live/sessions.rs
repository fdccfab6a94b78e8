//! What masking does to a session on the real Claude Code, beyond hiding the secret.

use hookgate::testing::{Call, Script};
use hookgate_core::trail::Reader;
use serde_json::json;

use super::routes::{ARGS, site};
use crate::secret_project::{MASKED, PREFIX, SECRET, SETTINGS, SecretProject};
use crate::session::{Mode, hookgate, succeeds, unguarded};

/// A stdio MCP server whose two tools give the line in `app.log`: as a result, and as an error.
const SERVER: &str = r#"while read -r line; do
  id=$(printf '%s' "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
  text="[{\"type\":\"text\",\"text\":\"$(cat app.log)\"}]"
  schema='"inputSchema":{"type":"object"}'
  case $line in
    *'"initialize"'*) result='"protocolVersion":"2025-06-18","capabilities":{"tools":{}},
      "serverInfo":{"name":"db","version":"1"}' ;;
    *'"tools/list"'*) result="\"tools\":[{\"name\":\"ok\",$schema},{\"name\":\"fail\",$schema}]" ;;
    *'"fail"'*) result="\"content\":$text,\"isError\":true" ;;
    *) result="\"content\":$text" ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,"result":{%s}}\n' "$id" "$(echo $result)"
done"#;

fn play(mode: Mode, site: &SecretProject, calls: impl IntoIterator<Item = Call>) {
    mode.play(site, &site.model().script("Go on", calls.into_iter().collect()), &ARGS);
}

fn texts(site: &SecretProject) -> Vec<String> {
    site.model().results().iter().map(|result| result.text()).collect()
}

fn masked_counts(site: &SecretProject) -> Vec<usize> {
    let calls = Reader::new(site.places()).unwrap().calls().unwrap();
    calls.iter().map(|call| call.hooks.iter().map(|hook| hook.masked).sum()).collect()
}

/// Whether the trail records that a turn was stopped.
fn has_stopped(site: &SecretProject) -> bool {
    let mut grep = site.command("grep");
    grep.args(["-rq", "stopped the turn"]).arg(site.places().trail()).status().unwrap().success()
}

/// The option that adds the server, and a prompt after which both its tools are called.
fn with_server(site: &SecretProject) -> (String, String) {
    let server = json!({"command": site.script("db server", SERVER)});
    let calls = ["mcp__db__ok", "mcp__db__fail"].map(|tool| Call::new(tool, json!({})));
    let option = format!("--mcp-config={}", json!({"mcpServers": {"db": server}}));
    (option, site.model().script("Log in", Script::from_iter(calls)))
}

#[test]
fn a_stdio_servers_results_and_errors_are_masked() {
    let control = site();
    let (option, prompt) = with_server(&control);
    unguarded(&control, &prompt, &[ARGS[1], &option]);
    assert_eq!(texts(&control).iter().filter(|text| text.contains(SECRET)).count(), 2);

    for mode in Mode::BOTH {
        let site = site();
        let (option, prompt) = with_server(&site);
        mode.play(&site, &prompt, &[ARGS[1], &option]);
        let line = format!("login as app with {MASKED} on port 3000");
        assert_eq!(texts(&site).iter().filter(|text| text.contains(&line)).count(), 2, "{mode:?}");
        assert!(!site.model().saw(SECRET) && !has_stopped(&site), "{mode:?}");
    }
}

#[test]
fn an_mcp_error_in_a_subagent_reaches_neither_it_nor_its_parent() {
    for mode in Mode::BOTH {
        for background in [false, true] {
            let site = site();
            let (option, _) = with_server(&site);
            let script = Script::new().call(Call::new("mcp__db__fail", json!({})));
            let agent = Call::agent("Try it", script).with("run_in_background", background);
            let prompt = site.model().script("Delegate", Script::new().call(agent));
            mode.play(&site, &prompt, &[ARGS[1], &option]);
            assert!(site.model().saw(MASKED) && !site.model().saw(SECRET), "{mode:?}");
        }
    }
}

#[test]
fn a_masked_file_cannot_be_written_back_but_can_be_edited() {
    for mode in Mode::BOTH {
        let site = site();
        let log = site.path("app.log");
        let line = format!("login as app with {MASKED} on port 4000\n");
        let mut calls = read_and_edit(&site);
        calls.insert(1, Call::write(&log, &line));
        calls.insert(2, Call::bash(&format!("echo '{line}' > app.log")));
        play(mode, &site, calls);
        assert_eq!(site.read("app.log"), line.replace(MASKED, SECRET));
        assert!(texts(&site)[1..3].iter().all(|text| text.contains("Use Edit")));
        assert!(!site.model().saw(SECRET));
    }
}

#[test]
fn output_that_cannot_be_masked_is_withheld() {
    for mode in Mode::BOTH {
        let site = site();
        site.script("grow", "yes A=1 | head -c 5000000 > .env.big; ./dump 0");
        play(mode, &site, [Call::bash("./grow")]);
        assert!(has_stopped(&site) && !site.model().saw("login as app"));
    }
}

#[test]
fn the_trail_counts_what_was_masked_in_each_call() {
    for mode in Mode::BOTH {
        let site = site();
        let commands = ["./dump 0", "./dump 0; ./dump 1", "echo nothing"].map(Call::bash);
        play(mode, &site, commands.into_iter().chain([Call::read(site.path("app.log"))]));
        assert_eq!(masked_counts(&site), [1, 2, 0, 1], "{mode:?}");
    }
}

#[test]
fn commands_behave_as_they_do_without_the_filter() {
    let commands = [
        "mkdir -p sub && cd sub",
        "basename \"$PWD\"",
        "echo out; echo err >&2; echo out; exit 7",
        "echo \"${BASH_VERSION:+bash} $(type -t cd) é\"; printf 'no newline'",
        "sh -c 'kill -TERM $$' 2>/dev/null",
        "yes | head -1; read line; echo \"input: $?\"",
        "(until [ -e go ]; do sleep 0.1; done; echo later; touch lived) & echo started",
        "touch go; until [ -e lived ]; do sleep 0.1; done; echo it lived",
    ];
    let script = || Script::from_iter(commands.map(Call::bash));
    let control = site();
    unguarded(&control, &control.model().script("Go on", script()), &ARGS);
    assert_eq!([&texts(&control)[1], &texts(&control)[7]], ["sub", "it lived"]);
    for mode in Mode::BOTH {
        let site = site();
        play(mode, &site, commands.map(Call::bash));
        assert_eq!(texts(&site), texts(&control), "{mode:?}");
    }
}

#[test]
fn the_project_is_known_to_the_filter_after_a_cd_with_no_repository() {
    for mode in Mode::BOTH {
        let site = site();
        std::fs::remove_dir_all(site.path(".git")).unwrap();
        play(mode, &site, ["mkdir sub && cd sub", "cat ../app.log nope"].map(Call::bash));
        assert!(site.model().saw(MASKED) && !site.model().saw(SECRET), "{mode:?}");
    }
}

#[test]
fn the_users_own_prefix_and_hooks_still_run() {
    for mode in Mode::BOTH {
        let site = site();
        let own = site.script("audit", "echo \"$1\" >> \"$HOME/audited\"; exec bash -c \"$1\"");
        let hook = json!({"type": "command", "command": "cat notes.txt"});
        let settings =
            json!({"env": {PREFIX: own}, "hooks": {"SessionStart": [{"hooks": [hook]}]}});
        site.write(SETTINGS, settings.to_string());
        play(mode, &site, [Call::bash("./dump 1")]);
        assert!(site.read(site.home().join("audited")).contains("./dump 1"), "{mode:?}");
        assert!(
            texts(&site)[0].contains(MASKED) && site.model().saw("a harmless note"),
            "{mode:?}"
        );
    }
}

#[test]
fn the_policy_can_turn_masking_off() {
    for mode in Mode::BOTH {
        let site = site();
        site.turn_masking_off();
        play(mode, &site, ["./dump 0", "./dump 1"].map(Call::bash));
        assert_eq!(texts(&site).iter().filter(|text| text.contains(SECRET)).count(), 2);
    }
}

/// Plays `calls`, then each of `prompts`, in one process of Claude Code.
#[tokio::main(flavor = "current_thread")]
async fn converse(site: &SecretProject, calls: Vec<Call>, prompts: &[&str]) {
    let mut client = site.client().args(ARGS).spawn().await.unwrap();
    let first = site.model().script("Go on", Script::from_iter(calls));
    for prompt in [first.as_str()].iter().chain(prompts) {
        client.query(*prompt).messages().await.unwrap();
    }
    client.close().await;
}

fn read_and_edit(site: &SecretProject) -> Vec<Call> {
    let log = site.path("app.log");
    let edit = json!({"file_path": log, "old_string": "3000", "new_string": "4000"});
    vec![Call::read(log), Call::new("Edit", edit)]
}

#[test]
fn compaction_does_not_bring_back_a_file_that_was_masked() {
    let site = site();
    succeeds(hookgate(&site).arg("init"));
    converse(&site, read_and_edit(&site), &["More", "/compact", "And then"]);
    assert!(site.model().saw("before this conversation was summarized"));
    assert!(!site.model().saw(SECRET));
}
