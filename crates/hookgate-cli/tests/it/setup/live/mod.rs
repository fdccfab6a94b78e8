//! Set-ups on the real Claude Code.

mod doctor;
mod organisation;
mod team;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use hookgate::testing::{Call, Script};

use crate::secret_project::{MASKED, SECRET, SecretProject, text};
use crate::session::{hookgate, json_lines, succeeds};

fn claude() -> OsString {
    env::var_os("HOOKGATE_CLAUDE").unwrap()
}

/// Plays `script` on `claude`, and gives what the user is told.
fn play(site: &SecretProject, claude: &mut Command, script: Script) -> String {
    let prompt = site.model().script("Do the work", script);
    claude.args(["--print", &prompt, "--allowedTools=Bash,Read"]).stdin(Stdio::null());
    text(&succeeds(claude).stdout).into()
}

/// Shows, with two calls, that hooks and prefix guard the `.env` in `root`.
#[track_caller]
fn assert_guarded(site: &SecretProject, claude: &mut Command, root: &Path) {
    let log = site.write(root.join("app.log"), format!("signed in with {SECRET}\n"));
    let failing = Call::bash(&format!("cat '{}'; false", log.display()));
    let said = play(site, claude, Script::new().call(Call::read(root.join(".env"))).call(failing));
    let (model, results) = (site.model(), site.model().results());
    assert!(!model.saw(SECRET), "{results:?}");
    assert!(model.saw("hookgate rule `") && model.saw(MASKED), "{said} {results:?}");
}

/// Shows that each of the two calls of [`assert_guarded`] was judged and recorded once.
#[track_caller]
fn assert_recorded_once(site: &SecretProject) {
    assert_eq!(json_lines(&succeeds(hookgate(site).args(["log", "--json"]))).len(), 2);
    let list = "find \"$0\" -name '*.jsonl' -exec cat {} +";
    let trail = succeeds(site.command("sh").args(["-c", list]).arg(site.places().trail()));
    let verdicts = text(&trail.stdout).lines().filter(|line| line.contains("\"secret-files\""));
    assert_eq!(verdicts.count(), 1, "{}", text(&trail.stdout));
    succeeds(hookgate(site).arg("verify"));
}
