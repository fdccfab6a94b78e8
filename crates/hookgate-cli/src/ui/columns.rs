//! A short table, with its columns lined up.

use std::io::{self, Write};

use console::{Alignment, measure_text_width, pad_str};

use super::terminal::plain;

/// Writes `rows` under `headings`. No cell can steer the terminal.
pub(crate) fn write<const COLUMNS: usize>(
    out: &mut dyn Write,
    headings: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> io::Result<()> {
    let mut table = vec![headings.map(String::from)];
    table.extend(rows.map(|row| row.map(|cell| plain(&cell).into_owned())));
    let width = |column: usize| table.iter().map(|row| measure_text_width(&row[column])).max();
    let widths: Vec<usize> = (0..COLUMNS).filter_map(width).collect();
    for row in &table {
        let pad = |(cell, &width): (&String, &usize)| {
            pad_str(cell, width, Alignment::Left, None).into_owned()
        };
        let cells: Vec<String> = row.iter().zip(&widths).map(pad).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
