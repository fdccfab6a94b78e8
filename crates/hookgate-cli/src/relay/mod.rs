//! `hookgate` in the place of Claude Code, as an official SDK starts it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode};
use std::thread::{self, sleep};
use std::time::Duration;

use anyhow::Context;
use hookgate_core::relay::Relay;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::agent::program;

/// How long the relay may outlive a Claude Code that a signal has ended. It may be stuck on a lock.
const LAST_FRAMES: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Older SDKs ask for the version first.
const VERSION: &str = "-v";

/// Whether an SDK has given these `arguments`. No subcommand of ours begins with a flag.
pub(crate) fn is_meant(arguments: &[OsString]) -> bool {
    let is_flag = |argument: &OsString| argument.as_encoded_bytes().starts_with(b"-");
    let names_format = |argument: &OsString| {
        let flag = argument.to_str().and_then(|argument| argument.split('=').next());
        matches!(flag, Some("--output-format" | "--input-format" | "--args-from-env"))
    };
    arguments == [VERSION]
        || (arguments.first().is_some_and(is_flag) && arguments.iter().any(names_format))
}

/// Ends as Claude Code has.
pub(crate) fn run() -> anyhow::Result<ExitCode> {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    if arguments == [VERSION] {
        let named = env::var_os("HOOKGATE_CLAUDE").filter(|path| !path.is_empty());
        let claude = named.as_deref().unwrap_or(OsStr::new("claude"));
        return Err(Command::new(claude).arg("--version").exec())
            .context("cannot start Claude Code");
    }
    let signals = Signals::new([SIGTERM, SIGINT, SIGHUP, SIGQUIT])?;
    let relay = Relay::start(arguments, program::path_for_session()?)?;
    let claude =
        Pid::from_raw(relay.pid().cast_signed()).context("Claude Code has no process id")?;
    thread::spawn(move || forward(signals, claude));
    let status = relay.run()?.context("cannot tell how Claude Code ended")?;
    if let Some(signal) = status.signal() {
        emulate_default_handler(signal)?;
    }
    Ok(status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

fn forward(mut signals: Signals, claude: Pid) {
    for number in signals.forever() {
        // If it has ended already, the relay is about to.
        let _ = Signal::from_named_raw(number).map(|signal| kill_process(claude, signal));
        thread::spawn(move || {
            while test_kill_process(claude).is_ok() {
                sleep(POLL_INTERVAL);
            }
            sleep(LAST_FRAMES);
            emulate_default_handler(number)
        });
    }
}
