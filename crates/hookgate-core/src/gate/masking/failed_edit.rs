//! Tells the model how to replace text that has a placeholder in it.
//!
//! An edit looks for its old text in the real file, which has the secret and not the placeholder.
//! It fails before any hook could rewrite it. So afterwards the gate works out which lines were
//! meant, and gives the model a command that replaces them by their numbers.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;

use hookgate_mask::{Masker, placeholder};

use crate::event::ToolCall;
use crate::text_file;

const SED_IN_PLACE: &str = if cfg!(target_os = "macos") { "sed -i ''" } else { "sed -i" };

const CAUSE: &str = "hookgate: that edit failed because the file has the real secret where you see \
    a placeholder.";

const EDIT_AROUND: &str = "To keep the secret, edit only text that lies wholly before or after the \
    placeholder.";

/// Advice for the edits among `calls` that failed over a placeholder. Each file gets one, since
/// following it may shift the file's lines.
pub(super) fn advice(calls: &[ToolCall<'_>], masker: &Masker) -> Vec<String> {
    let mut advised = BTreeSet::new();
    let mut advice = Vec::new();
    for call in calls {
        if let Some((file, _)) = call.file
            && !advised.contains(file)
            && let Some(text) = advise(call, file, masker)
        {
            advised.insert(file);
            advice.push(text);
        }
    }
    advice
}

fn advise(call: &ToolCall<'_>, file: &Path, masker: &Masker) -> Option<String> {
    let old = call.input.text("old_string")?;
    let new = call.input.text("new_string")?;
    placeholder::names(old).next()?;
    let on_disk = text_file::read(file)?;
    let text = on_disk.replace("\r\n", "\n");
    let masked = masker.mask(&text);
    if masked.count() == 0 || text.contains(old) {
        return None;
    }
    let by_hand = format!(
        "{CAUSE} {EDIT_AROUND} To remove it, change its line with `sed` and a pattern that leaves \
         the value open, as in `{SED_IN_PLACE} '12s/= \".*\"/= process.env.TOKEN/' FILE`."
    );
    let Some(edit) = LineEdit::locate(&text, masked.text(), old, new, masker) else {
        return Some(by_hand);
    };
    if placeholder::names(&edit.new).next().is_some() {
        return Some(by_hand);
    }
    // `sed` would put a regular file in the place of a link.
    let real_file = file.canonicalize().ok()?;
    let file = shlex::try_quote(real_file.to_str()?).ok()?;
    let mut advice = CAUSE.to_owned();
    if let Some(copy) = edit.copy_command(&file, masker) {
        advice += &format!(
            " If the value is still needed, first copy it unseen to a secret file, under the name \
             that your code uses:\n```\n{copy}\n```\n"
        );
    } else if placeholder::names(old).any(|name| masker.origins(name).next().is_none()) {
        advice += &format!(
            " No secret file has this value. If it is still needed, first save it unseen from \
             lines {} to {}, with `sed -n` and a redirect into a secret file that git ignores.",
            edit.lines.start(),
            edit.lines.end(),
        );
    }
    let replace = edit.replace_command(&file, on_disk.contains("\r\n"))?;
    Some(format!(
        "{advice} This command makes your edit. Run it before any other change to the file:\n\
         ```\n{replace}\n```"
    ))
}

/// An edit as a replacement of whole lines.
struct LineEdit<'a> {
    /// Their numbers in the real file, from 1.
    lines: RangeInclusive<usize>,
    /// Their text as the model sees it.
    old: &'a str,
    new: String,
}

impl<'a> LineEdit<'a> {
    /// Finds the one place where `masked` has `old`, and the lines of `text` that stand there.
    fn locate(text: &str, masked: &'a str, old: &str, new: &str, masker: &Masker) -> Option<Self> {
        let at = masked.find(old)?;
        if masked.rfind(old) != Some(at) {
            return None;
        }
        let after = at + old.len();
        let start = masked[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let mut end = after;
        // The rest of the last line belongs to it, unless both texts end with their line.
        if !(old.ends_with('\n') && (new.ends_with('\n') || (new.is_empty() && start == at))) {
            end = masked[after..].find('\n').map_or(masked.len(), |newline| after + newline + 1);
        }
        let old_lines = &masked[start..end];
        let new_lines = [&masked[start..at], new, &masked[after..end]].concat();

        // One placeholder may stand for several lines, before the edit or within it.
        let real_lines: Vec<_> = text.split_inclusive('\n').collect();
        let hidden = real_lines.len().saturating_sub(masked.lines().count());
        let (before, count) = (masked[..start].lines().count(), old_lines.lines().count());
        let candidates = [(before, count), (before + hidden, count), (before, count + hidden)];
        let (before, count) = candidates.into_iter().find(|&(before, count)| {
            let mask = |lines: &[&str]| masker.mask(&lines.concat()).text().to_owned();
            real_lines.get(before..before + count).is_some_and(|lines| mask(lines) == old_lines)
        })?;
        Some(Self { lines: before + 1..=before + count, old: old_lines, new: new_lines })
    }

    fn replace_command(&self, file: &str, has_crlf: bool) -> Option<String> {
        let (first, last) = (self.lines.start(), self.lines.end());
        let delete = format!("-e '{first},{last}d' {file}");
        if self.new.is_empty() {
            return Some(format!("{SED_IN_PLACE} {delete}"));
        }
        let format = if has_crlf { r"'%s\r\n'" } else { r"'%s\n'" };
        let lines = shlex::try_join(self.new.lines()).ok()?;
        Some(format!("printf {format} {lines} | {SED_IN_PLACE} -e '{last}r /dev/stdin' {delete}"))
    }

    /// A command that appends the value to `.env`, if there is one value and no secret file has it.
    fn copy_command(&self, file: &str, masker: &Masker) -> Option<String> {
        let names = Vec::from_iter(placeholder::names(self.old));
        let [name] = names[..] else { return None };
        let spans_lines = self.lines.clone().count() != self.old.lines().count();
        if spans_lines || masker.origins(name).next().is_some() {
            return None;
        }
        let (number, line) = (self.lines.clone().zip(self.old.lines()))
            .find(|(_, line)| line.contains(placeholder::OPEN))?;
        let span = placeholder::spans(line.as_bytes()).next()?;
        let (before, after) = (literal(&line[..span.start]), literal(&line[span.end..]));
        let variable = name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let script = format!(r"{number}s/^{before}(.*){after}[[:space:]]*$/{variable}='\1'/p");
        Some(format!("(echo; sed -nE {} {file}) >> .env", shlex::try_quote(&script).ok()?))
    }
}

/// `text` as an extended regular expression between slashes.
fn literal(text: &str) -> String {
    let mut pattern = String::new();
    for character in text.chars() {
        if r"\.[()*+?{|^$/".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}
