//! The text that is piped into a run.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, anyhow, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::ui::terminal;

/// Far more than a model can be sent.
const MAX_BYTES: u64 = 10 << 20;
/// How long the first byte is waited for where none need come. A parent can leave its pipe open.
const FIRST_BYTE: Timespec = Timespec { tv_sec: 10, tv_nsec: 0 };

/// What stdin holds, unless that is a terminal or blank.
pub(super) fn read(is_needed: bool) -> anyhow::Result<Option<String>> {
    let stdin = io::stdin();
    if stdin.is_terminal() {
        return Ok(None);
    }
    if !is_needed && poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&FIRST_BYTE)) == Ok(0) {
        terminal::print_error(&anyhow!(
            "nothing came on stdin in {} s, so the run goes on without it; add `< /dev/null` to \
             skip this wait, or `< FILE` for a slow command's output",
            FIRST_BYTE.tv_sec
        ));
        return Ok(None);
    }
    let mut bytes = Vec::new();
    stdin.take(MAX_BYTES + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    ensure!(
        bytes.len() as u64 <= MAX_BYTES,
        "stdin holds more than {} MiB; put it in a file, and name that in the prompt",
        MAX_BYTES >> 20
    );
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(Some(text.into_owned()).filter(|text| !text.trim().is_empty()))
}
