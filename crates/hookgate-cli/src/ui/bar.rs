//! The progress bar for a large trail.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A trail below this size is read too quickly for a bar to be of use.
const SHOWN_FROM: u64 = 16 << 20;

/// It shows only on a terminal, and is cleared when its last clone is dropped.
pub(crate) fn for_reading(bytes: u64) -> ProgressBar {
    match ProgressStyle::with_template("Reading the trail {bar:20} {percent:>3}%") {
        // Each file is read twice.
        Ok(style) if bytes >= SHOWN_FROM => {
            ProgressBar::new(2 * bytes).with_style(style).with_finish(ProgressFinish::AndClear)
        }
        _ => ProgressBar::hidden(),
    }
}
