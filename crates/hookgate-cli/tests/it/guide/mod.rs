//! Runs the commands that a guide shows, and compares what they print with the guide.

mod live;

use crate::secret_project::{SecretProject, text};
use crate::setup::on_path;

/// One part of a guide, from its heading to the next.
struct Section(&'static str);

impl Section {
    fn of(guide: &'static str, heading: &str) -> Self {
        Self(guide.split("\n## ").find(|section| section.starts_with(heading)).unwrap())
    }

    fn blocks(&self, language: &str) -> Vec<&'static str> {
        let fenced = self.0.split("```").skip(1).step_by(2);
        fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
    }
}

/// Runs each `$` line of `block`, with `call_id` in place of the guide's id. The lines beneath it
/// must be in the output, in that order. A guide may leave lines out.
#[track_caller]
fn follow(block: &str, site: &SecretProject, call_id: &str) {
    for step in format!("\n{block}").split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap();
        let words = command.split(' ').map(|word| if is_id(word) { call_id } else { word });
        let command = words.collect::<Vec<_>>().join(" ");
        let output = on_path(site, "sh").args(["-c", &command]).output().unwrap();
        assert!(output.status.success(), "{command}: {output:?}");

        let printed = [text(&output.stdout), text(&output.stderr)].concat();
        let mut lines = printed.lines().map(steady_words);
        for line in shown.lines().filter(|line| !line.is_empty()) {
            let expected = steady_words(line);
            assert!(lines.any(|line| line == expected), "`{command}` lacks `{line}`:\n{printed}");
        }
    }
}

/// The words of `line` that are the same in every run: no id, date or time.
fn steady_words(line: &str) -> Vec<&str> {
    let is_date_or_time = |word: &str| {
        word.len() >= 8 && word.chars().all(|c| c.is_ascii_digit() || "-:".contains(c))
    };
    line.split_whitespace().filter(|word| !is_id(word) && !is_date_or_time(word)).collect()
}

fn is_id(word: &str) -> bool {
    word.starts_with("toolu_") || word.starts_with("undo_")
}
