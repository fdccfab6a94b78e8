//! Puts what is left to ask to the person at the terminal.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::{fs, thread};

use hookgate::event::{Event, Permission, PermissionRequest, ToolRequest};
use hookgate::{Context, Places};
use hookgate_core::SettingsScope;
use rustix::termios::{QueueSelector, tcflush};
use serde_json::Value;
use tokio::sync::{Mutex, mpsc};

use super::progress::{ATTENTION, DIM};
use crate::agent::claude::entry;
use crate::agent::settings::Settings;
use crate::ui::terminal::{plain, plain_lines};

const NO_ONE: &str = "This call needs approval, and there is no terminal to ask at. Go on without \
    it if you can, and say in your answer that it is still to be done.";
/// A hook's ask outranks these options, so they are named only where Claude Code itself asks.
const BEFOREHAND: &str = "Whoever starts the run can approve such calls beforehand, with Claude \
    Code's --allowedTools or --permission-mode.";

/// The lines that the person types, if there is a person.
#[derive(Clone)]
pub(super) struct Asker(Option<Arc<Mutex<mpsc::UnboundedReceiver<String>>>>);

impl Asker {
    pub(super) fn at_terminal() -> Self {
        Self(has_terminal().then(|| {
            let (typed, lines) = mpsc::unbounded_channel();
            thread::spawn(move || {
                io::stdin().lines().map_while(Result::ok).try_for_each(|line| typed.send(line))
            });
            Arc::new(Mutex::new(lines))
        }))
    }

    pub(super) fn no_one() -> Self {
        Self(None)
    }

    pub(super) fn has_person(&self) -> bool {
        self.0.is_some()
    }

    pub(super) async fn ask(&self, request: &ToolRequest, cx: &Context) -> io::Result<Permission> {
        let unasked = || {
            let reason = request.decision_reason().map(|reason| format!("{reason}\n"));
            let by_hook = request.fields().text("decision_reason_type") == Some("hook");
            let advice = if by_hook { "" } else { BEFOREHAND };
            Permission::nobody_to_ask(
                format!("{}{NO_ONE} {advice}", reason.unwrap_or_default()).trim_end(),
            )
        };
        let Some(lines) = &self.0 else { return Ok(unasked()) };
        let mut lines = lines.lock().await;
        if cx.is_cancelled() {
            return Ok(unasked());
        }
        // What was typed before the question is no answer to it.
        tcflush(io::stdin(), QueueSelector::IFlush)?;
        while lines.try_recv().is_ok() {}
        show(request)?;
        let line = tokio::select! {
            line = lines.recv() => line,
            () = cx.cancelled() => writeln!(io::stderr(), "(withdrawn)").map(|()| None)?,
        };
        Ok(match line.map(|line| line.trim().to_lowercase()).as_deref() {
            Some("y" | "yes") => Permission::allow().by_person(),
            Some(_) => Permission::deny("The user said no to this call.").by_person(),
            None => unasked(),
        })
    }
}

pub(super) fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Whether a settings file, or a `--settings` among Claude Code's `arguments`, has a hook of the
/// user's own that may answer a request for permission.
pub(super) fn has_permission_hook(places: &Places, arguments: &[OsString]) -> bool {
    let files = SettingsScope::BY_RANK.into_iter().flat_map(|scope| scope.loaded_files(places));
    // Claude Code ignores a file that cannot be read, and so the hooks in it.
    let mut settings: Vec<Value> =
        files.flat_map(|file| Settings::read(&file)).map(|file| file.value()).collect();
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    for (at, word) in words.iter().enumerate() {
        let given = match words.get(at + 1) {
            Some(next) if word == "--settings" => Some(&**next),
            _ => word.strip_prefix("--settings="),
        };
        let Some(given) = given else { continue };
        let json = fs::read_to_string(given).unwrap_or_else(|_| given.into());
        settings
            .push(serde_json::from_str(json.trim_start_matches('\u{feff}')).unwrap_or_default());
    }
    let groups =
        settings.iter().flat_map(|all| entry::items(&all["hooks"][PermissionRequest::NAME]));
    let mut hooks = groups.flat_map(|group| entry::items(&group["hooks"]));
    hooks.any(|hook| entry::program_of(hook).is_none())
}

/// Shows the whole input: what is cut off could be the part that matters.
fn show(request: &ToolRequest) -> io::Result<()> {
    let mut out = anstream::stderr().lock();
    writeln!(out, "{ATTENTION}? {}{ATTENTION:#}", plain(request.tool_name()))?;
    let input = request.tool_input();
    for key in input.keys() {
        let value = plain_lines(input.text(key).or(input.raw(key)).unwrap_or_default());
        writeln!(out, "  {DIM}{}:{DIM:#} {}", plain(key), value.replace('\n', "\n    "))?;
    }
    if let Some(reason) = request.decision_reason() {
        writeln!(out, "  {}", plain_lines(reason).replace('\n', "\n  "))?;
    }
    write!(out, "{ATTENTION}  Allow this call? [y/N]{ATTENTION:#} ")?;
    out.flush()
}
