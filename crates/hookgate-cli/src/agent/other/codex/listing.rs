//! Asks Codex which hooks it has. Only it knows the hash by which it trusts each.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use super::super::{Registration, hooks_file};

/// The longest that Codex is given to answer.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListedHook {
    /// Its file and its position there.
    pub(super) key: String,
    pub(super) current_hash: String,
    source_path: PathBuf,
    command: Option<String>,
    enabled: bool,
    trust_status: String,
}

impl ListedHook {
    pub(super) fn is_ours(&self) -> bool {
        hooks_file::program_of(&json!({"command": self.command})).is_some()
    }

    pub(super) fn runs(&self) -> bool {
        self.enabled && self.trust_status == "trusted"
    }
}

/// The hooks that Codex finds in the file of `registration`. None if it is not installed.
pub(super) fn hooks_in(registration: &Registration<'_>) -> anyhow::Result<Vec<ListedHook>> {
    let (Some(program), Ok(file)) =
        (&registration.agent_program, registration.file().canonicalize())
    else {
        return Ok(Vec::new());
    };
    let listed = ask(program, registration).context("cannot have Codex list its hooks");
    let mut hooks: Vec<ListedHook> = serde_json::from_value(listed?["data"][0]["hooks"].take())
        .context("cannot read Codex's list of its hooks")?;
    hooks.retain(|hook| hook.source_path.canonicalize().is_ok_and(|path| path == file));
    Ok(hooks)
}

fn ask(program: &Path, registration: &Registration<'_>) -> anyhow::Result<Value> {
    let places = registration.places;
    std::fs::create_dir_all(super::home(places))?;
    let mut server = Command::new(program);
    server.arg("app-server").current_dir(places.project());
    server.env("HOME", places.home()).env("CODEX_HOME", super::home(places));
    let mut server =
        server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (Some(mut input), Some(output)) = (server.stdin.take(), server.stdout.take()) else {
        bail!("it has no standard input or output");
    };
    let client = json!({"name": "hookgate", "version": env!("CARGO_PKG_VERSION")});
    for request in [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [places.project()]}}),
    ] {
        writeln!(input, "{request}")?;
    }
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        let messages = lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        // The rest is read too, so that the server can end without an error.
        messages.filter(|message| message["id"] == 2).try_for_each(|answer| sender.send(answer))
    });
    let answer = receiver.recv_timeout(PATIENCE);
    drop(input);
    if answer.is_err() {
        server.kill()?;
    }
    server.wait()?;
    let mut answer = answer.context("it gave no answer; is its `config.toml` valid?")?;
    if let Some(message) = answer["error"]["message"].as_str() {
        bail!("{message}");
    }
    Ok(answer["result"].take())
}
