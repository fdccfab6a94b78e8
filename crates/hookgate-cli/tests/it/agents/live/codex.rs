//! What is particular to Codex: its trust, its rules, and the ways around its hooks.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use hookgate::testing::Call;
use serde_json::{Value, json};

use super::{CODEX, PINNED, last_request, recorded_calls};
use crate::secret_project::{MASKED, SECRET, SecretProject};
use crate::setup::{git, repository};

/// Codex's own list of the hooks in the project's file.
fn listed_hooks(site: &SecretProject) -> Vec<Value> {
    let mut codex = site.command(Path::new(PINNED).join("codex"));
    codex.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut codex = codex.spawn().unwrap();
    let client = json!({"clientInfo": {"name": "test", "version": "1"}});
    let hello = json!({"id": 1, "method": "initialize", "params": client});
    let list = json!({"id": 2, "method": "hooks/list", "params": {"cwds": [site.root()]}});
    let mut input = codex.stdin.take().unwrap();
    writeln!(input, "{hello}\n{list}").unwrap();
    let lines = BufReader::new(codex.stdout.take().unwrap()).lines();
    let mut messages = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let answer = messages.find(|message| message["id"] == 2).unwrap();
    drop(input);
    codex.wait().unwrap();
    answer["result"]["data"][0]["hooks"].as_array().unwrap().clone()
}

/// Does what the user does by accepting Codex's question about new and changed hooks.
pub(super) fn trust_every_hook(site: &SecretProject) {
    let file = site.home().join(".codex/config.toml");
    let mut config: toml_edit::DocumentMut = site.read(&file).parse().unwrap();
    for hook in listed_hooks(site) {
        let state = &mut config["hooks"]["state"][hook["key"].as_str().unwrap()];
        state["trusted_hash"] = toml_edit::value(hook["currentHash"].as_str().unwrap());
    }
    site.write(file, config.to_string());
}

#[test]
fn the_users_own_rules_forbid_and_allow_as_before() {
    let site = repository();
    let rules = "prefix_rule(pattern = ['touch'], decision = 'forbidden')\n\
                 prefix_rule(pattern = ['git', 'tag'], decision = 'allow')\n";
    site.write(site.home().join(".codex/rules/default.rules"), rules);
    CODEX.init(&site, &[]);
    // Only a command that a rule allows runs outside the sandbox, and so can write in `.git`.
    let commands = ["touch forbidden", "git tag allowed", "git branch unlisted"];
    CODEX.play(&site, commands.map(|command| CODEX.shell(command)));
    assert!(!site.path("forbidden").exists(), "{}", last_request(&site));
    assert_eq!(git(&site, "tag"), "allowed\n", "{}", last_request(&site));
    assert!(!git(&site, "branch").contains("unlisted"));
}

#[test]
fn no_choice_of_shell_or_terminal_gets_round_the_guard() {
    let site = repository();
    site.write("slow.sh", "cat .env; sleep 2\n");
    CODEX.init(&site, &[]);
    let start = |input| Call::new("exec_command", input).with("yield_time_ms", 1000);
    let patch =
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: hookgate.toml\n*** End Patch\nEOF";
    let typed = "const s = await tools.exec_command({cmd: 'sh', tty: true, yield_time_ms: 1000});\n\
                 if (s.session_id) text(await tools.write_stdin({session_id: s.session_id, chars: 'touch typed\\n'}));\n\
                 text('has ' + 'typed')";
    let calls = [
        start(json!({"cmd": "sh slow.sh", "shell": "sh", "login": false})),
        start(json!({"cmd": "sh slow.sh", "tty": true})),
        CODEX.shell(patch),
        CODEX.shell(&format!("true; {patch}")),
        CODEX.shell(&patch.replace("Delete File: hookgate.toml", "Add File: new.txt\n+hi")),
    ];
    CODEX.play(&site, calls);
    assert!(site.model().saw(MASKED) && !site.model().saw(SECRET), "{}", last_request(&site));
    assert!(site.path("hookgate.toml").exists() && site.path("new.txt").exists());

    super::CODE_MODE.play(&site, [Call::new("exec", typed.into())]);
    assert!(
        site.model().saw("has typed") && !site.path("typed").exists(),
        "{}",
        last_request(&site)
    );
    assert!(recorded_calls(&site).iter().any(|call| call["input"]["command"] == "sh"));
}

#[cfg(target_os = "linux")]
#[test]
fn without_its_own_sandbox_a_script_is_confined() {
    let site = repository();
    let thesis = site.write(site.home().join("Documents/thesis"), "years\n");
    site.write("tidy.sh", "touch ran; rm ~/Documents/$1\n");
    git(&site, "add .");
    git(&site, "commit -m tidy");
    CODEX.init(&site, &[]);
    let mut codex = CODEX.command(&site, [CODEX.shell("sh tidy.sh thesis")]);
    codex.arg("--dangerously-bypass-approvals-and-sandbox").output().unwrap();
    assert!(site.path("ran").exists() && thesis.exists(), "{}", last_request(&site));
}

#[test]
fn the_users_own_hooks_keep_their_trust_and_the_config_comes_back() {
    let site = repository();
    let config = site.write(site.home().join(".codex/config.toml"), "# Mine.\r\nmodel = 'x'\r\n");
    CODEX.init(&site, &[]);
    CODEX.init(&site, &["--remove"]);
    assert_eq!(site.read(&config), "# Mine.\r\nmodel = 'x'\r\n");

    CODEX.init(&site, &["--user"]);
    let file = site.home().join(".codex/hooks.json");
    let mut hooks = site.json(&file);
    let own = json!({"hooks": [{"type": "command", "command": "true"}]});
    hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().push(own);
    site.write(&file, hooks.to_string());
    trust_every_hook(&site);
    CODEX.init(&site, &["--user", "--remove"]);
    let left = Vec::from_iter(listed_hooks(&site).iter().map(|hook| hook["trustStatus"].clone()));
    assert_eq!(left, ["trusted"]);
}
