//! Secret files in a diff, where they show values that no file may have any more.

use std::path::PathBuf;

use hookgate_mask::without_colours;
use memchr::{memchr, memmem, memrchr};

const HEADER: &str = "diff --";

/// The longest line that is taken for a header.
const MAX_HEADER: usize = 4096;

/// One file's part of a diff.
pub(super) struct Section<'a> {
    /// Where its first line begins in the output.
    pub(super) start: usize,
    pub(super) path: PathBuf,
    /// How much `--graph` puts before each line.
    margin: usize,
    /// From the next line to the end of the output.
    rest: &'a [u8],
}

pub(super) fn sections(output: &[u8]) -> impl Iterator<Item = Section<'_>> {
    memmem::find_iter(output, HEADER).filter_map(|at| {
        let near = at.saturating_sub(MAX_HEADER);
        let start = memrchr(b'\n', &output[near..at]).map_or(near, |end| near + end + 1);
        let end = at + memchr(b'\n', &output[at..output.len().min(at + MAX_HEADER)])?;
        let line = without_colours(&output[start..end]);
        let (margin, names) = line.split_once(HEADER)?;
        let name = names.rsplit_once(" b/").or(names.rsplit_once(' '))?.1.trim_matches(['"', '\r']);
        Some(Section { start, path: name.into(), margin: margin.len(), rest: &output[end + 1..] })
    })
}

impl Section<'_> {
    /// The file's old and new lines, and whether they go on to the end of the output.
    pub(super) fn content(&self) -> (String, bool) {
        let (mut content, mut signs) = (String::new(), None);
        for line in self.rest.split_inclusive(|&byte| byte == b'\n') {
            let line = without_colours(line);
            let line = line.get(self.margin..).unwrap_or("\n");
            let ats = line.len() - line.trim_start_matches('@').len();
            if line.starts_with(HEADER) || line.starts_with("commit ") {
                return (content, false);
            } else if ats >= 2 {
                // A merge has a column of signs for each parent. After the numbers stands a line.
                signs = Some(ats - 1);
                content += line[ats..].split_once("@ ").map_or("", |(_, line)| line);
            } else if let Some(signs) = signs {
                let is_signed = line.starts_with([' ', '+', '-']);
                content += line.get(signs..).filter(|_| is_signed).unwrap_or_default();
            }
        }
        (content, true)
    }
}

/// Where the last line begins, if it is unfinished and could become a header.
pub(super) fn unfinished_header(output: &[u8]) -> Option<usize> {
    let near = output.len().saturating_sub(MAX_HEADER);
    let start =
        memrchr(b'\n', &output[near..]).map(|end| near + end + 1).or((near == 0).then_some(0))?;
    let line = without_colours(&output[start..]);
    let line = line.trim_start_matches(['|', ' ']);
    let is_begun = line.starts_with(HEADER) || HEADER.starts_with(line) || line.starts_with('\x1b');
    (start < output.len() && is_begun).then_some(start)
}
