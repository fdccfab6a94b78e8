//! What a program does with the text of files that reaches it through its arguments or its input.

use super::table::{Invocation, Prints, Role, Row, TextHandling};
use super::text::line_filters::Passage;
use crate::exposure::{Fidelity, Shape};
use crate::{Analysis, gap};

/// How the options end with which a program takes a password from its input.
const PASSWORD_OPTIONS: [&str; 3] = ["-stdin", "--with-token", "--passphrase-fd"];

impl Analysis<'_> {
    /// Before the program runs: takes up the texts that it is handed.
    pub(super) fn carry_arguments(&mut self, row: &Row, call: &Invocation<'_>, args: &[String]) {
        // A wrapper hands all on to its command.
        if matches!(call.rest_role, Role::Command | Role::Words) {
            return;
        }
        match &*call.name {
            "cat" | "pv" => self.work.prints_a_file = call.operands.len() < 2,
            "tee" | "sponge" | "dd" => {}
            _ => self.work.prints_a_file = false,
        }
        if matches!(row.text_handling, TextHandling::Other | TextHandling::Sender) {
            self.exposure.outlet();
        }
        for arg in args {
            match row.text_handling {
                TextHandling::Sender => self.exposure.carry(arg),
                _ => self.exposure.carry_all_but_values(arg),
            }
        }
        let takes_password =
            |option: &String| PASSWORD_OPTIONS.iter().any(|end| option.ends_with(end));
        if row.handler == Some("database") || call.spellings.iter().any(takes_password) {
            self.exposure.carry_all_but_values(&call.process.stdin);
        } else {
            self.exposure.carry(&call.process.stdin);
        }
    }

    /// After it has run: notes what its output keeps of them.
    pub(super) fn note_what_is_shown(&mut self, row: &Row, call: &Invocation<'_>) {
        if call.rest_role != Role::Command && self.exposure.is_carrying(call.since) {
            self.note_printed_lines(row, call);
        }
        let cuts_lines = call.has_any(&["--only-matching", "--bytes", "--replace"]);
        match (row.text_handling, row.prints) {
            _ if call.rest_role == Role::Command => {}
            (TextHandling::Filter, Prints::Name | Prints::Nothing) => {
                self.exposure.conceal(call.since)
            }
            (TextHandling::Filter, Prints::Input) if !cuts_lines => {}
            (TextHandling::Picker, _) | (TextHandling::Filter, Prints::Input) => {
                self.exposure.reshape(call.since, Shape::Values)
            }
            _ => self.exposure.reshape(call.since, Shape::Recoded),
        }
    }

    fn note_printed_lines(&mut self, row: &Row, call: &Invocation<'_>) {
        // A file's text in an argument is not filtered at all.
        if call.args.iter().any(|arg| arg.chars().any(|c| gap::held_index(c).is_some())) {
            return self.exposure.pass_through(call.since, None, Fidelity::Changed);
        }
        let input = &call.process.stdin;
        if input.chars().any(|c| gap::held_index(c).is_some() && !gap::is_stored(c)) {
            self.exposure.pass_through(call.since, None, Fidelity::Changed);
        } else if input.trim_end_matches('\n').chars().count() > 1 {
            // The lines come among others, or with something before them.
            let is_all_lines = input.lines().all(gap::is_all_stored);
            let fidelity = if is_all_lines { Fidelity::Reordered } else { Fidelity::Changed };
            self.exposure.pass_through(call.since, None, fidelity);
        }
        let Passage { filter, fidelity } = Passage::of(row, call);
        self.exposure.pass_through(call.since, filter.as_ref(), fidelity);
    }
}
