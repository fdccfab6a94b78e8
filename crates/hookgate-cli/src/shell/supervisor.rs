//! Runs a command behind the pumps, and ends as the command ended.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitCode, ExitStatus};

use anyhow::Context;
use hookgate::Secrets;
use rustix::fs::fstat;
use rustix::process::{Pid, Resource, Rlimit, kill_process, setrlimit};

use super::confine::Launcher;
use super::filter::Format;
use super::pump::{self, Pump};
use super::signals::Signals;

pub(super) fn run(
    mut command: Command,
    launcher: Launcher,
    format: Format,
    mut secrets: Secrets,
    session_id: &str,
) -> anyhow::Result<ExitCode> {
    let mut pumps = connect(&mut command, format, &secrets)?;
    let mut signals = Signals::catch()?;
    let mut child = launcher
        .spawn(&mut command)
        .with_context(|| format!("cannot start {:?}", command.get_program()))?;
    // It holds our copies of the pipes' writing ends.
    drop(command);
    let status = watch(&mut child, &mut pumps, &mut signals, &mut secrets);
    let status = status.inspect_err(|_| drop(child.kill()))?;
    pumps.iter_mut().try_for_each(|pump| pump.leave(&mut secrets, session_id))?;
    launcher.finish(status, pumps.iter().filter_map(|pump| pump.refusal).max())?;
    if status.success() && pumps.iter().any(|pump| pump.has_withheld) {
        return Ok(ExitCode::from(super::NOT_RUN));
    }
    end_like(status)
}

/// Output and errors that go to one place share a pipe, which keeps them in order.
fn connect(command: &mut Command, format: Format, secrets: &Secrets) -> anyhow::Result<Vec<Pump>> {
    let (out, err) = (fstat(io::stdout())?, fstat(io::stderr())?);
    let (source, input) = io::pipe()?;
    let mut pumps = vec![Pump::new(source.into(), io::stdout(), format, secrets)?];
    if (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino) {
        command.stderr(input.try_clone()?);
    } else {
        let (source, input) = io::pipe()?;
        pumps.push(Pump::new(source.into(), io::stderr(), format, secrets)?);
        command.stderr(input);
    }
    command.stdout(input);
    Ok(pumps)
}

fn watch(
    child: &mut Child,
    pumps: &mut [Pump],
    signals: &mut Signals,
    secrets: &mut Secrets,
) -> anyhow::Result<ExitStatus> {
    loop {
        pump::step(pumps, Some(&*signals), secrets)?;
        for signal in signals.take() {
            // After `exec sudo` it is not ours to signal.
            let _ = kill_process(Pid::from_child(child), signal);
        }
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
    }
}

fn end_like(status: ExitStatus) -> anyhow::Result<ExitCode> {
    if let Some(signal) = status.signal() {
        // A core dump of this process would hold every secret.
        setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}
