//! Results on standard output, and notes on standard error.

use std::io::{self, BufRead, BufWriter, Read, Write};
use std::process::ExitCode;

use anstream::ColorChoice;
use serde::Serialize;

use super::terminal::plain;

/// The most that is read of an answer to a question.
const MAX_ANSWER: u64 = 100;

/// Standard output, buffered. It drops colours where they are not wanted.
pub(crate) fn text() -> impl Write {
    BufWriter::new(anstream::stdout().lock())
}

/// Standard output, buffered, for what holds no colours.
pub(crate) fn data() -> impl Write {
    BufWriter::new(anstream::AutoStream::new(io::stdout().lock(), ColorChoice::Always))
}

/// Writes a report, and gives the exit code for whether it has a finding. A reader that leaves
/// early does not turn that into success.
pub(crate) fn finding(
    found: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<ExitCode> {
    let mut out = text();
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::from(u8::from(found))),
    }
}

/// Writes `value` as one line of JSON.
pub(crate) fn json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = Vec::new();
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut line, Inert))?;
    line.push(b'\n');
    out.write_all(&line)
}

pub(crate) fn note(text: &str) {
    let _ = writeln!(io::stderr(), "hookgate: {}", plain(text));
}

/// Puts a question of yes or no on standard error. Only a yes on standard input counts.
pub(crate) fn confirm(question: &str) -> io::Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    if io::stdin().lock().take(MAX_ANSWER).read_line(&mut answer)? == 0 {
        writeln!(io::stderr())?;
    }
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

/// Also escapes the characters that JSON allows and a terminal obeys.
struct Inert;

impl serde_json::ser::Formatter for Inert {
    fn write_string_fragment<W>(&mut self, out: &mut W, text: &str) -> io::Result<()>
    where
        W: Write + ?Sized,
    {
        if plain(text).len() == text.len() {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|c| match plain(c.encode_utf8(&mut [0; 4])) {
            same if same.len() == c.len_utf8() => out.write_all(same.as_bytes()),
            _ => {
                c.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(out, "\\u{unit:04x}"))
            }
        })
    }
}
