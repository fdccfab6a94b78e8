//! `hookgate repair`.

use std::process::ExitCode;

use hookgate::Places;

use super::approve::person;
use crate::ui::output;
use crate::ui::terminal::plain;

/// Mend hookgate's stored files, after an error has said that one is damaged
///
/// It looks at every session, and at what this project's sessions share. A damaged file is kept
/// under another name, and written anew from its spare copy or else empty. The agent cannot run
/// this for itself. The exit code is 1 if a file could not be mended.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  hookgate repair")]
pub(crate) struct Repair {}

impl Repair {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let places = Places::from_env()?;
        person::ensure_present(&places, "repair the state")?;
        let results = hookgate_core::repair_state(&places)?;
        output::finding(results.iter().any(Result::is_err), |out| {
            for result in &results {
                match result {
                    Ok(repair) => {
                        writeln!(out, "Mended {}", plain(&repair.path.to_string_lossy()))?;
                        if let Some(loss) = repair.loss {
                            writeln!(out, "    {loss}")?;
                        }
                    }
                    Err(error) => writeln!(out, "Not mended: {}", plain(&error.to_string()))?,
                }
            }
            if results.is_empty() {
                writeln!(out, "No file needs mending.")?;
            }
            Ok(())
        })
    }
}
