//! `hookgate mask`: the shell filter, for any text.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use hookgate::{Places, Secrets};
use hookgate_core::policy::Policy;

use super::check::ensure_sound;
use crate::shell;
use crate::ui::output;

/// Copy standard input to standard output, with this workspace's secrets masked
///
/// It masks what an agent's commands would have masked: the values in secret files and variables,
/// also in parts and encodings, and tokens and keys by their form. All other bytes stay as they are.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  hookgate mask < server.log > server-masked.log
  docker compose logs --follow | hookgate mask")]
pub(crate) struct Args {}

pub(super) fn run(places: &Places) -> anyhow::Result<ExitCode> {
    // A rule that cannot be read might have named a secret file.
    let policy = Policy::discover(places, None)?;
    ensure_sound(&policy)?;
    let mut secrets = Secrets::new(&policy, places);
    secrets.masker()?;
    if io::stdin().is_terminal() {
        output::note("reading from the terminal; end with Ctrl-D");
    }
    shell::mask_standard_input(&mut secrets)?;
    Ok(ExitCode::SUCCESS)
}
