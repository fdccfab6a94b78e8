//! What a program does with the text of files that reaches it through its arguments or its input.

use super::table::{Invocation, Kind, Prints, Role, Usage};
use crate::Analysis;
use crate::exposure::Shape;

/// How the options end with which a program takes a password from its input.
const PASSWORD_OPTIONS: [&str; 3] = ["-stdin", "--with-token", "--passphrase-fd"];

impl Analysis<'_> {
    /// Before the program runs: takes up the texts that it is handed.
    pub(super) fn expose(&mut self, usage: &Usage, call: &Invocation<'_>, args: &[String]) {
        // A wrapper hands all on to its command.
        if matches!(call.rest_role, Role::Command | Role::Words) {
            return;
        }
        match &*call.name {
            "cat" | "pv" => self.work.prints_a_file = call.operands.len() < 2,
            "tee" | "sponge" | "dd" => {}
            _ => self.work.prints_a_file = false,
        }
        if matches!(usage.kind, Kind::Other | Kind::Sender) {
            self.exposure.outlet();
        }
        for arg in args {
            match usage.kind {
                Kind::Sender => self.exposure.carry(arg),
                _ => self.exposure.carry_all_but_values(arg),
            }
        }
        let takes_password =
            |option: &String| PASSWORD_OPTIONS.iter().any(|end| option.ends_with(end));
        if usage.handler == Some("database") || call.spellings.iter().any(takes_password) {
            self.exposure.carry_all_but_values(&call.process.stdin);
        } else {
            self.exposure.carry(&call.process.stdin);
        }
    }

    /// After it has run: notes what its output keeps of them.
    pub(super) fn settle(&mut self, usage: &Usage, call: &Invocation<'_>) {
        let cuts_lines = call.has_any(&["--only-matching", "--bytes", "--replace"]);
        match (usage.kind, usage.prints) {
            _ if call.rest_role == Role::Command => {}
            (Kind::Filter, Prints::Name | Prints::Nothing) => self.exposure.conceal(call.since),
            (Kind::Filter, Prints::Input) if !cuts_lines => {}
            (Kind::Picker, _) | (Kind::Filter, Prints::Input) => {
                self.exposure.reshape(call.since, Shape::Values)
            }
            _ => self.exposure.reshape(call.since, Shape::Recoded),
        }
    }
}
