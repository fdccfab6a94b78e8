//! `timer RUNS STDIN_FILE PROGRAM [ARGS...]` prints the median time in µs and the peak RSS in KiB.

use std::error::Error;
use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [runs, stdin, program, args @ ..] = &arguments[..] else {
        return Err("usage: timer RUNS STDIN_FILE PROGRAM [ARGS...]".into());
    };
    let mut times = Vec::new();
    for _ in 0..runs.parse()? {
        let mut command = Command::new(program);
        command.args(args).stdin(File::open(stdin)?).stdout(Stdio::null());
        let started = Instant::now();
        let status = command.status()?;
        times.push(started.elapsed());
        if !status.success() {
            return Err(format!("{program} ended with {status}").into());
        }
    }
    times.sort();
    let median = times.get(times.len() / 2).ok_or("no runs")?;
    println!("{} {}", median.as_micros(), getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss());
    Ok(())
}
