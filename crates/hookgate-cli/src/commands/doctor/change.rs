//! Judges a change of settings during a session, by the checks that read them.

use std::env;
use std::path::PathBuf;

use hookgate::Places;

use super::layers::Layers;
use super::report::Outcome;
use super::scratch::Claude;
use super::{inspection, switches};
use crate::agent::claude::prefix;
use crate::agent::claude::program::is_hookgate;

/// Why the session that started this hook must keep its settings, and not load those on disk.
pub(crate) fn would_drop_guard(places: &Places) -> Option<String> {
    fault(Layers::on_disk(places), places).or_else(|| fault(as_understood(places)?, places))
}

/// Claude Code drops a whole file for one value of the wrong kind, and only it knows the kinds.
#[tokio::main(flavor = "current_thread")]
async fn as_understood(places: &Places) -> Option<Layers> {
    let running = || Some(PathBuf::from(format!("/proc/{}/exe", env::var("CLAUDE_PID").ok()?)));
    let program = env::var_os("CLAUDE_CODE_EXECPATH").map(PathBuf::from).or_else(running)?;
    Layers::read(places, &Claude::new(&program).ok()?).await.ok()
}

fn fault(mut layers: Layers, places: &Places) -> Option<String> {
    // A file that is ignored matters only if the others are not enough.
    layers.ignored.clear();
    let has_prefix = env::var(prefix::VARIABLE).is_ok_and(|prefix| is_hookgate(&prefix));
    let outcomes = [switches::check(&layers, places), inspection::hooks(&layers, places)];
    let mut outcomes = outcomes.into_iter().chain(has_prefix.then(|| inspection::filter(&layers)));
    outcomes.find_map(|outcome| match outcome {
        Outcome::Failed { detail, .. } => Some(detail),
        _ => None,
    })
}
