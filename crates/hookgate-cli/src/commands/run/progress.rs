//! Shows a run's messages as they come, for people or as JSON.

use std::collections::HashMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use hookgate::Gate;
use hookgate::client::{Block, ChatMessage, Message, ToolResult, ToolUse};
use hookgate::secret::Masker;
use serde_json::Value;

use crate::ui::terminal::{plain, plain_lines};

pub(super) const ATTENTION: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();
const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default();

/// How much of a result is shown, in lines and in characters of a line.
const SHOWN_LINES: usize = 4;
const SHOWN_WIDTH: usize = 240;

/// The fields that say what a call is about, the most informative first.
const SUBJECTS: [&str; 8] =
    ["command", "file_path", "notebook_path", "url", "pattern", "query", "skill", "description"];

pub(super) struct Progress {
    json: bool,
    /// A run's output often ends up in a CI log.
    gate: Gate,
    masker: Masker,
    project: String,
    /// The title of each call that has no result yet.
    open: HashMap<String, String>,
    /// The call whose title is the last line shown.
    last: Option<String>,
}

impl Progress {
    pub(super) fn new(json: bool, gate: Gate) -> Self {
        let project = format!("{}/", gate.places().project().display());
        Self { json, gate, masker: Masker::new(), project, open: HashMap::new(), last: None }
    }

    pub(super) fn show(&mut self, message: &Message) -> anyhow::Result<()> {
        if let Ok(masker) = self.gate.masker(message.session_id().unwrap_or_default()) {
            self.masker = masker.unwrap_or_default();
        }
        let out = &mut anstream::stdout().lock();
        if self.json {
            let mut frame = message.fields().deserialize()?;
            self.mask_strings(&mut frame);
            return Ok(writeln!(out, "{frame}")?);
        }
        match message {
            Message::Assistant(chat) => self.chat(out, chat, true)?,
            Message::User(chat) => self.chat(out, chat, false)?,
            Message::System(system) if system.subtype() == "informational" => {
                self.last = None;
                self.excerpt(out, "", (ATTENTION, '!'), system.content().unwrap_or_default())?;
            }
            _ => {}
        }
        Ok(())
    }

    fn chat(&mut self, out: &mut impl Write, chat: &ChatMessage, by_model: bool) -> io::Result<()> {
        let margin = if chat.parent_tool_use_id().is_some() { "  │ " } else { "" };
        for block in chat.blocks() {
            match block {
                Block::Text(text) if by_model => {
                    self.last = None;
                    for line in plain_lines(self.masker.mask(text).text()).lines() {
                        writeln!(out, "{margin}{line}")?;
                    }
                }
                Block::ToolUse(call) => {
                    let title = self.title(&call);
                    writeln!(out, "{margin}● {title}")?;
                    self.open.insert(call.id().into(), title);
                    self.last = Some(call.id().into());
                }
                Block::ToolResult(result) => self.result(out, margin, &result)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn title(&self, call: &ToolUse) -> String {
        let subject = SUBJECTS.iter().find_map(|key| call.input().text(key));
        let subject = self.masker.mask(subject.unwrap_or(call.input().as_json()));
        let subject = subject.text().strip_prefix(&self.project).unwrap_or(subject.text());
        format!("{BOLD}{}{BOLD:#} {}", plain(call.name()), shortened(subject))
    }

    fn result(&mut self, out: &mut impl Write, margin: &str, of: &ToolResult) -> io::Result<()> {
        let title = self.open.remove(of.tool_use_id());
        if self.last.take().as_deref() != Some(of.tool_use_id()) {
            writeln!(out, "{margin}↳ {}", title.as_deref().unwrap_or("the call that waited"))?;
        }
        let mark = if of.is_error() { (BAD, '✗') } else { (GOOD, '✓') };
        let text = of.text().replace(&self.project, "");
        // Claude Code calls a hook's refusal an error, which to a person suggests a fault.
        let text =
            match text.strip_prefix("PreToolUse:").and_then(|it| it.split_once(" hook error: ")) {
                Some((_, reason)) if of.is_error() => reason.replacen(". ", ".\n", 2),
                _ => text,
            };
        self.excerpt(out, &format!("{margin}  "), mark, &text)
    }

    fn excerpt(
        &self,
        out: &mut impl Write,
        margin: &str,
        (style, mark): (Style, char),
        text: &str,
    ) -> io::Result<()> {
        let masked = self.masker.mask(text);
        let mut lines = masked.text().lines().filter(|line| !line.trim().is_empty());
        let mut shown = lines.by_ref().take(SHOWN_LINES).map(shortened);
        writeln!(out, "{margin}{style}{mark}{style:#} {}", shown.next().unwrap_or_default())?;
        shown.try_for_each(|line| writeln!(out, "{margin}  {line}"))?;
        match lines.count() {
            0 => Ok(()),
            more => writeln!(out, "{margin}  {DIM}… and {more} more{DIM:#}"),
        }
    }

    fn mask_strings(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.masker.mask(text).text().to_owned(),
            Value::Array(items) => items.iter_mut().for_each(|it| self.mask_strings(it)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.mask_strings(it)),
            _ => {}
        }
    }
}

fn shortened(text: &str) -> String {
    let end = text.char_indices().nth(SHOWN_WIDTH).map_or(text.len(), |(end, _)| end);
    let ellipsis = if end < text.len() { "…" } else { "" };
    format!("{}{ellipsis}", plain(&text[..end].replace('\t', " ")))
}
