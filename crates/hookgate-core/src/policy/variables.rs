//! The variables that a session's commands start with.

use hookgate_effects::{Effect, Text, small_text};
use hookgate_sdk::Object;

use super::Call;
use crate::Places;
use crate::agent::claude::environment;

/// Stands after the scripts for any program that a command then starts.
const PROGRAM: &str = "hookgate-probe";

/// The value of `name`, with gaps where a script makes it up as it runs.
pub(super) fn in_session(name: &str, session_id: Option<&str>, places: &Places) -> Option<Text> {
    let inherited = || places.var(name).map(Text::literal);
    let scripts = environment::variable_scripts(places, session_id);
    let text = String::from_iter(scripts.iter().filter_map(|it| Some(small_text(it)? + "\n")));
    if text.trim().is_empty() {
        return inherited();
    }
    let input = Object::default().with("command", text + PROGRAM);
    let effects = Call::shell(&input, places.start()).analysis(places).into_stated_effects();
    let mut values = Vec::from_iter(effects.iter().filter_map(|effect| match effect {
        Effect::Run(run) if run.program == PROGRAM => Some(run.var(name)),
        Effect::Unknown(_) => Some(Some(Some(Text::unknown()))),
        _ => None,
    }));
    values.dedup();
    match &values[..] {
        [None] => inherited(),
        [Some(value)] => value.clone(),
        _ => Some(Text::unknown()),
    }
}
