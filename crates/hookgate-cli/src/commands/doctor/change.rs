//! Judges a change of settings during a session, by the checks that read them.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use hookgate::Places;

use super::layers::Layers;
use super::report::Outcome;
use super::scratch::Claude;
use super::{inspection, switches};
use crate::agent::claude::prefix;
use crate::agent::program::{find, is_hookgate, search_path};

/// Why the session that started this hook must keep its settings, and not load those on disk.
pub(crate) fn would_drop_guard(places: &Places) -> Option<String> {
    fault(Layers::on_disk(places), places).or_else(|| fault(as_understood(places)?, places))
}

/// Claude Code drops a whole file for one value of the wrong kind, and only it knows the kinds.
#[tokio::main(flavor = "current_thread")]
async fn as_understood(places: &Places) -> Option<Layers> {
    let running = || program_of(env::var("CLAUDE_PID").ok()?.parse().ok()?);
    let program = env::var_os("CLAUDE_CODE_EXECPATH").map(PathBuf::from).or_else(running)?;
    Layers::read(places, &Claude::new(&program).ok()?).await.ok()
}

/// The file that the process `pid` runs.
fn program_of(pid: u32) -> Option<PathBuf> {
    let link = PathBuf::from(format!("/proc/{pid}/exe"));
    if link.exists() { Some(link) } else { program_by_ps(pid) }
}

/// macOS has no `/proc`. Its `ps` gives the path or the name by which a process was started.
fn program_by_ps(pid: u32) -> Option<PathBuf> {
    let ps = Command::new("/bin/ps").args(["-ww", "-o", "comm=", "-p", &pid.to_string()]).output();
    let name = String::from_utf8(ps.ok()?.stdout).ok()?;
    find(name.trim().as_ref(), &search_path())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_of_a_process_is_found_without_proc() -> std::io::Result<()> {
        let mut child = Command::new("sleep").arg("600").spawn()?;
        let found = program_by_ps(child.id());
        child.kill()?;
        child.wait()?;
        assert!(found.is_some_and(|program| program.is_file() && program.ends_with("sleep")));
        Ok(())
    }
}
