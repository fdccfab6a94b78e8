//! A report as one screen for people: in a terminal, or as Markdown.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use hookgate::Places;
use hookgate_core::trail::EffectKind;

use super::report::{Changed, Covered, Failed, Report};
use crate::ui::clock;
use crate::ui::terminal::plain;
use crate::ui::tone::Tone;
use crate::ui::wording::{self, count};

/// How many rows of a section are shown in a terminal, and in Markdown.
const TEXT_ROWS: usize = 8;
const MARKDOWN_ROWS: usize = 50;

pub(super) struct Screen {
    headline: String,
    sections: Vec<Section>,
}

struct Section {
    title: &'static str,
    tone: Tone,
    /// Each begins with words of ours, so that users' text never starts a line.
    rows: Vec<String>,
}

impl Screen {
    pub(super) fn of(report: &Report, places: &Places) -> Self {
        let Report { tally, sessions, .. } = report;
        let took = Duration::from_millis(report.duration_ms.try_into().unwrap_or(u64::MAX));
        let headline = format!(
            "{}, {}: {} refused, {} masked; {}, {}",
            count(sessions.len(), "session"),
            count(tally.calls, "tool call"),
            tally.refused,
            count(tally.masked, "secret"),
            clock::brief(took),
            report.cost_usd.map_or("cost not known".into(), wording::dollars),
        );
        let altered = sessions.iter().filter(|session| !session.intact);
        let altered = altered.map(|session| format!("session {} was altered", session.session_id));
        let slipped = report
            .faults
            .iter()
            .map(|call| format!("call {} {}", call.tool_use_id, wording::fault(call.fault)));
        let secrets =
            report.secrets.iter().map(|mask| format!("masked {} from {}", mask.name, mask.origin));
        let sections = [
            ("Faults", Tone::Bad, altered.chain(slipped).collect()),
            (
                "Filters",
                Tone::Strong,
                report.filters.iter().map(|option| format!("only {option}")).collect(),
            ),
            (
                "Calls that did damage; see `hookgate undo`",
                Tone::Bad,
                report
                    .damage
                    .iter()
                    .map(|call| format!("{}  {}", call.tool_use_id, call.command))
                    .collect(),
            ),
            ("Sessions", Tone::Strong, sessions.iter().rev().map(session).collect()),
            (
                "Files changed",
                Tone::Strong,
                report.files_changed.values().map(|file| changed(file, places)).collect(),
            ),
            (
                "Commands that failed",
                Tone::Strong,
                report.failed_commands.iter().map(failed).collect(),
            ),
            ("Refusals", Tone::Strong, by_count(&report.refusals)),
            ("Asks", Tone::Strong, by_count(&report.asks)),
            ("Only observed", Tone::Strong, by_count(&report.observed)),
            ("Secrets", Tone::Strong, secrets.collect()),
            ("Not known", Tone::Doubtful, report.gaps.sentences()),
        ];
        let sections =
            sections.into_iter().map(|(title, tone, rows)| Section { title, tone, rows });
        Self { headline, sections: sections.filter(|section| !section.rows.is_empty()).collect() }
    }

    pub(super) fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", Tone::Strong.paint(&self.headline))?;
        for section in &self.sections {
            writeln!(out, "\n{}", section.tone.paint(section.title))?;
            section.shown(TEXT_ROWS).try_for_each(|row| writeln!(out, "  {row}"))?;
        }
        Ok(())
    }

    pub(super) fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "## hookgate\n\n{}", self.headline)?;
        for section in &self.sections {
            writeln!(out, "\n### {}\n", section.title)?;
            section
                .shown(MARKDOWN_ROWS)
                .try_for_each(|row| writeln!(out, "- {}", literal(&row)))?;
        }
        Ok(())
    }
}

impl Section {
    fn shown(&self, limit: usize) -> impl Iterator<Item = String> {
        let more = self.rows.len().saturating_sub(limit);
        let more = (more > 0).then(|| format!("and {more} more, which --json lists"));
        self.rows.iter().take(limit).map(|row| plain(row).into_owned()).chain(more)
    }
}

fn session(session: &Covered) -> String {
    let facts = wording::pairs(wording::identity(&session.identity));
    let row = format!("{}, {}, {facts}", clock::full(session.started), session.session_id);
    row.trim_end_matches([',', ' ']).into()
}

fn changed(file: &Changed, places: &Places) -> String {
    let path = Path::new(&*file.path);
    let within = path.strip_prefix(places.project()).ok().filter(|rest| rest.file_name().is_some());
    let done = if file.change == EffectKind::Delete { "deleted" } else { "wrote" };
    let beneath = if file.recursive { wording::BENEATH } else { "" };
    format!("{done} {}{beneath}", within.unwrap_or(path).display())
}

fn failed(call: &Failed) -> String {
    let how = call.exit_code.map_or("failed".into(), |code| format!("exit {code}"));
    format!("{how}: {}", call.command)
}

fn by_count(counts: &BTreeMap<String, u64>) -> Vec<String> {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.into_iter().map(|(name, count)| format!("{count} by {name}")).collect()
}

/// One line as Markdown that renders as just that text: no markup, link, mention or emoji.
fn literal(text: &str) -> String {
    let mut literal = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            ':' => after.starts_with(|next: char| !next.is_whitespace() && !next.is_ascii_digit()),
            '.' => before.ends_with("www"),
            _ => "\\`*[]()|~!#$@".contains(c),
        };
        match c {
            '<' => literal += "&lt;",
            '>' => literal += "&gt;",
            '&' => literal += "&amp;",
            _ => literal.extend(is_markup.then_some('\\').into_iter().chain([c])),
        }
    }
    literal
}
