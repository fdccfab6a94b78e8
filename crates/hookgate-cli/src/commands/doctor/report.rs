//! A line for each check, as it ends.

use std::io::Write;
use std::process::ExitCode;

use serde::Serialize;

use crate::ui::output;
use crate::ui::tone::Tone;

#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(super) enum Outcome {
    Passed { detail: String },
    Skipped { detail: String },
    Failed { detail: String, mend: String },
}

impl Outcome {
    pub(super) fn passed(detail: impl Into<String>) -> Self {
        Self::Passed { detail: detail.into() }
    }

    pub(super) fn skipped(detail: impl Into<String>) -> Self {
        Self::Skipped { detail: detail.into() }
    }

    pub(super) fn failed(detail: impl Into<String>, mend: impl Into<String>) -> Self {
        Self::Failed { detail: detail.into(), mend: mend.into() }
    }
}

#[derive(Serialize)]
struct Check<'a> {
    check: &'a str,
    #[serde(flatten)]
    outcome: &'a Outcome,
}

#[derive(Default)]
pub(super) struct Report {
    json: bool,
    passed: usize,
    skipped: usize,
    failed: usize,
}

impl Report {
    pub(super) fn new(json: bool) -> Self {
        Self { json, ..Self::default() }
    }

    pub(super) fn has_failure(&self) -> bool {
        self.failed > 0
    }

    pub(super) fn add(&mut self, check: &str, outcome: Outcome) -> anyhow::Result<()> {
        let (count, mark, detail, mend) = match &outcome {
            Outcome::Passed { detail } => {
                (&mut self.passed, Tone::Good.paint("ok  "), detail, None)
            }
            Outcome::Skipped { detail } => {
                (&mut self.skipped, Tone::Doubtful.paint("skip"), detail, None)
            }
            Outcome::Failed { detail, mend } => {
                (&mut self.failed, Tone::Bad.paint("FAIL"), detail, Some(mend))
            }
        };
        *count += 1;
        print(|out| {
            if self.json {
                return output::json(out, &Check { check, outcome: &outcome });
            }
            let mut lead = format!("{mark} {check:16}");
            for line in detail.lines().chain(mend.map(String::as_str)) {
                writeln!(out, "{lead:21} {}", crate::ui::terminal::plain(line))?;
                lead.clear();
            }
            Ok(())
        })
    }

    pub(super) fn conclude(self) -> anyhow::Result<ExitCode> {
        let Self { json, passed, skipped, failed } = self;
        if !json {
            print(|out| writeln!(out, "\n{passed} passed, {skipped} skipped, {failed} failed"))?;
        }
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// A reader that has gone ends nothing, since the exit code must still tell the truth.
fn print(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> anyhow::Result<()> {
    let mut out = output::text();
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
