//! Secret files in a diff, where they show values that no file may have any more.

use std::path::PathBuf;

use hookgate_mask::without_colours;
use memchr::{memchr, memmem, memrchr};

const HEADER: &str = "diff --";

/// The longest line that is taken for a header.
const MAX_HEADER: usize = 4096;

/// The most lines between a header and its first hunk. Git writes up to nine, on modes and names.
const MAX_LINES_BEFORE_HUNK: usize = 16;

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
        for (number, line) in self.rest.split_inclusive(|&byte| byte == b'\n').enumerate() {
            let line = without_colours(line);
            let line = line.get(self.margin..).unwrap_or("\n");
            let ats = line.len() - line.trim_start_matches('@').len();
            let has_no_hunk = signs.is_none() && number > MAX_LINES_BEFORE_HUNK;
            if has_no_hunk || line.starts_with(HEADER) || line.starts_with("commit ") {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn content(output: &str) -> (String, bool) {
        sections(output.as_bytes()).next().unwrap().content()
    }

    #[test]
    fn a_header_that_is_only_quoted_does_not_take_in_the_rest_of_the_output() {
        let output =
            format!("diff --git a/.env b/.env\n{}@@ -1 +1 @@\n+A=b\n", "prose\n".repeat(40));
        assert_eq!(content(&output), (String::new(), false));
    }

    #[test]
    fn the_hunks_of_a_renamed_file_with_a_new_mode_are_read() {
        let output = "diff --git a/old.env b/.env\nold mode 100644\nnew mode 100755\n\
            similarity index 90%\nrename from old.env\nrename to .env\nindex 1..2\n\
            --- a/old.env\n+++ b/.env\n@@ -1 +1 @@\n-A=b\n+A=c\n";
        assert_eq!(content(output), ("A=b\nA=c\n".into(), true));
    }
}
