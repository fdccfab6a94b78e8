//! The consoles of web frameworks, which run code with the application's database at hand.

use crate::Analysis;
use crate::inline::Language;
use crate::programs::table::{Invocation, Role};

/// `manage.py shell -c CODE`, `rails runner CODE` and their like. Without code, they read it from
/// their input.
pub(super) fn run(
    analysis: &mut Analysis<'_>,
    call: &Invocation<'_>,
    language: Language,
) -> String {
    let given: Vec<_> = call.with_role(Role::Code).collect();
    let code = if given.is_empty() { call.input.clone() } else { given.join("\n") };
    if !analysis.works_on_scratch(call) {
        analysis.inline(language, &code, &[], &call.process);
    }
    analysis.unknown_output(call)
}
