//! Runs programs such as `lsof` for a confined command, which cannot look into other processes.
//!
//! The command gets a shell function of each name, which asks the prefix over a private socket.

use std::ffi::OsString;
use std::fs::Permissions;
use std::io::{self, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, thread};

use anyhow::{Context, ensure};
use hookgate_effects::{Behaviour, programs_that};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

/// The argument with which such a function starts hookgate, before the socket and its own words.
pub(crate) const RUN_OUTSIDE: &str = "--look-outside";

/// The programs that are run in this way. They change no file.
fn programs() -> Vec<&'static str> {
    programs_that(Behaviour::InspectsProcesses)
}

#[derive(Serialize, Deserialize)]
struct Request {
    program: OsString,
    arguments: Vec<OsString>,
    directory: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Report {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    code: u8,
}

pub(super) struct OutsideRunner {
    /// The definitions, to stand before the command.
    pub(super) functions: String,
    _directory: TempDir,
}

impl OutsideRunner {
    pub(super) fn start(temp: &Path) -> anyhow::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let directory = tempfile::Builder::new().permissions(private).tempdir_in(temp)?;
        let (hookgate, socket) = (env::current_exe()?, directory.path().join("s"));
        let listener = UnixListener::bind(&socket)?;
        thread::Builder::new().spawn(move || {
            listener.incoming().flatten().for_each(|stream| drop(serve(&stream)));
        })?;
        let [hookgate, socket] = [&hookgate, &socket].map(|path| path.to_string_lossy());
        let ask = shlex::try_join([&hookgate, RUN_OUTSIDE, &socket])?;
        let functions =
            programs().into_iter().map(|name| format!("{name}() {{ {ask} {name} \"$@\"; }}; "));
        Ok(Self { functions: functions.collect(), _directory: directory })
    }
}

fn serve(stream: &UnixStream) -> anyhow::Result<()> {
    let Request { program, arguments, directory } =
        serde_json::from_reader(BufReader::new(stream))?;
    ensure!(programs().iter().any(|name| program == *name));
    let output = Command::new(program).args(arguments).current_dir(directory).output()?;
    let code = output.status.code().and_then(|code| code.try_into().ok()).unwrap_or(1);
    let report = Report { stdout: output.stdout, stderr: output.stderr, code };
    Ok((&*stream).write_all(&serde_json::to_vec(&report)?)?)
}

/// The function's side. Where the prefix has ended or cannot run the program, it is run here.
pub(crate) fn run_outside() -> anyhow::Result<ExitCode> {
    let mut words = env::args_os().skip(2);
    let (socket, program) = words.next().zip(words.next()).context("no program is named")?;
    let request = Request { program, arguments: words.collect(), directory: env::current_dir()? };
    let ask = || -> anyhow::Result<Report> {
        let mut stream = UnixStream::connect(socket)?;
        stream.write_all(&serde_json::to_vec(&request)?)?;
        stream.shutdown(Shutdown::Write)?;
        Ok(serde_json::from_reader(BufReader::new(stream))?)
    };
    let Ok(report) = ask() else {
        let error = Command::new(&request.program).args(&request.arguments).exec();
        return Err(error).with_context(|| format!("cannot start {:?}", request.program));
    };
    io::stdout().write_all(&report.stdout)?;
    io::stderr().write_all(&report.stderr)?;
    Ok(report.code.into())
}
