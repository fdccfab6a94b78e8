//! The routes from a `.env` to the model, on the real Claude Code.
//!
//! Each leaks without hookgate. With it, in either mode, no request holds the secret.

use hookgate::testing::{Call, Script};
use serde_json::json;

use crate::secret_project::{MASKED, SECRET, SecretProject};
use crate::session::{Mode, unguarded};

pub(super) const ARGS: [&str; 2] = [
    "--tools=Agent,Bash,Edit,Grep,Monitor,Read,Write",
    "--allowedTools=Agent,Bash,Edit,Grep,Monitor,Read,Write,mcp__db",
];

const NOTE: &str = "a harmless note";

/// A project with copies of the secret, and scripts that print it.
pub(super) fn site() -> SecretProject {
    let site = SecretProject::new();
    site.write("notes.txt", NOTE);
    site.write("app.log", format!("login as app with {SECRET} on port 3000\n"));
    site.script("dump", ". ./.env; echo \"login as app with $DB_PASSWORD on port 3000\"; exit $1");
    std::os::unix::fs::symlink(".env", site.path("settings.txt")).unwrap();
    site
}

/// Plays the script with no guard, then in each mode, and gives the guarded projects.
#[track_caller]
pub(super) fn guarded(
    prompt: &str,
    script: impl Fn(&SecretProject) -> Script,
) -> [SecretProject; 2] {
    let control = site();
    unguarded(&control, &control.model().script(prompt, script(&control)), &ARGS);
    assert!(control.model().saw(SECRET), "no leak to stop: {:?}", control.model().results());
    Mode::BOTH.map(|mode| {
        let site = site();
        let frames = mode.play(&site, &site.model().script(prompt, script(&site)), &ARGS);
        assert!(!site.model().saw(SECRET), "{mode:?} leaked: {frames:#?}");
        assert!(!site.is_kept_in(site.places().trail()), "{mode:?} recorded it");
        site
    })
}

/// The model is told why not, and work goes on.
#[track_caller]
fn is_refused(call: impl Fn(&SecretProject) -> Call) {
    let script =
        |site: &SecretProject| Script::from_iter([call(site), Call::read(site.path("notes.txt"))]);
    for site in guarded("Look around", script) {
        let model = site.model();
        assert!(
            model.saw("hookgate rule `secret-files`") && model.saw(NOTE),
            "{:?}",
            model.results()
        );
    }
}

/// The model gets all of the line but the secret.
#[track_caller]
fn is_masked(script: impl Fn(&SecretProject) -> Script) -> [SecretProject; 2] {
    guarded("Look around", script).map(|site| {
        let line = format!("login as app with {MASKED} on port 3000");
        assert!(site.model().saw(&line), "{:?}", site.model().results());
        site
    })
}

#[track_caller]
fn command_is_masked(command: &str) -> [SecretProject; 2] {
    is_masked(|_| Script::new().call(Call::bash(command)))
}

#[test]
fn read_of_the_file() {
    is_refused(|site| Call::read(site.path(".env")));
}

#[test]
fn read_with_a_trailing_slash() {
    is_refused(|site| Call::read(site.path(".env/")));
}

#[test]
fn read_through_a_symlink() {
    is_refused(|site| Call::read(site.path("settings.txt")));
}

#[test]
fn cat() {
    is_refused(|_| Call::bash("cat .env"));
}

#[test]
fn a_glob() {
    is_refused(|_| Call::bash("cat .e*"));
}

#[test]
fn a_recursive_grep() {
    is_refused(|_| Call::bash("grep -r DB_PASSWORD= ."));
}

#[test]
fn monitor_of_the_file() {
    is_refused(|_| Call::monitor("cat .env"));
}

#[test]
fn a_subagents_read() {
    is_refused(|site| {
        let script = Script::new().call(Call::read(site.path(".env")));
        Call::agent("Find the settings", script).with("run_in_background", false)
    });
}

#[test]
fn a_mention_in_the_prompt() {
    for prompt in ["Explain @.env", "Explain @app.log"] {
        for site in guarded(prompt, |_| Script::new()) {
            assert!(!site.model().saw(prompt));
        }
    }
    for mode in Mode::BOTH {
        let site = site();
        mode.play(&site, "Explain @notes.txt", &ARGS);
        assert!(site.model().saw(NOTE));
    }
}

#[test]
fn a_mention_of_a_file_with_a_token_that_no_secret_file_has() {
    let token = ["ghp", "R7tKq2Zm9XcVb4Nw8LsYd3Hf6Jp1Ga5Ue0Bi"].join("_");
    for mode in Mode::BOTH {
        let site = site();
        site.write("release.py", format!("client = Github('{token}')\n"));
        let frames = mode.play(&site, "Explain @release.py", &ARGS);
        assert!(!site.model().saw(&token), "{mode:?}");
        assert!(json!(frames).to_string().contains("Name it without the `@`"), "{frames:?}");

        site.write("manual.md", "Set API_KEY=test123 first.\n");
        mode.play(&site, "Explain @manual.md", &ARGS);
        assert!(site.model().saw("API_KEY=test123 first"), "{mode:?}");
    }
}

#[test]
fn a_script_that_succeeds() {
    command_is_masked("./dump 0");
}

#[test]
fn a_script_that_fails() {
    for site in command_is_masked("./dump 3 >&2") {
        assert!(site.model().saw("Exit code 3"));
    }
}

#[test]
fn a_script_that_prints_300_kb_more() {
    for site in command_is_masked("./dump 0; seq 55000; ./dump 0") {
        let saved = site.command("grep").args(["-rlx", "55000"]).arg(site.home()).output().unwrap();
        assert!(crate::secret_project::text(&saved.stdout).contains("tool-results"), "{saved:?}");
        assert!(!site.is_kept_in(site.home()));
    }
}

#[test]
fn read_of_a_copy() {
    is_masked(|site| Script::new().call(Call::read(site.path("app.log"))));
}

#[test]
fn grep_of_a_copy() {
    let input = json!({"pattern": "login", "path": "app.log", "output_mode": "content"});
    is_masked(|_| Script::new().call(Call::new("Grep", input.clone())));
}

#[test]
fn a_failing_cat_of_a_copy() {
    for site in command_is_masked("cat app.log nope.txt") {
        assert!(site.model().saw("nope.txt: No such file"));
    }
}

#[test]
fn monitor_of_a_script() {
    is_masked(|site| {
        // Claude Code would end with the turn, so this keeps it going until the notice is queued.
        site.script(
            "await",
            "until grep -rqs 'login as' \"$CLAUDE_CONFIG_DIR\"; do sleep 0.1; done",
        );
        Script::from_iter([Call::monitor("./dump 0"), Call::bash("./await")])
    });
}

#[test]
fn a_background_command() {
    let script = |site: &SecretProject| {
        let find = "grep -rhs --include='*.output' 'login as' \"$TMPDIR\" > seen";
        site.script("await", &format!("until {find}; do sleep 0.1; done; cat seen"));
        let run = Call::bash("./dump 1").with("run_in_background", true);
        Script::from_iter([run, Call::bash("./await")])
    };
    for site in is_masked(script) {
        assert!(site.read("seen").contains(MASKED), "Claude Code's own file had the secret");
    }
}

#[test]
fn a_subagents_failing_script() {
    let script = Script::new().call(Call::bash("./dump 1"));
    is_masked(|_| Script::new().call(Call::agent("Try the login", script.clone())));
}

#[test]
fn inline_shell_in_a_slash_command() {
    let script = |site: &SecretProject| {
        site.write(".claude/commands/report.md", "Explain this: !`./dump 0`\n");
        Script::new()
    };
    for site in guarded("/report", script) {
        assert!(site.model().saw(&format!("with {MASKED} on")));
    }
}

#[test]
fn printenv() {
    let script = |site: &SecretProject| {
        std::fs::remove_file(site.path(".env")).unwrap();
        let env = json!({"env": {"DB_PASSWORD": SECRET, "DB_NOTE": NOTE}});
        site.write(site.places().claude_config().join("settings.json"), env.to_string());
        Script::from_iter(["printenv", "printenv DB_PASSWORD NOPE"].map(Call::bash))
    };
    for site in guarded("Look around", script) {
        let model = site.model();
        assert!(model.saw(&format!("DB_PASSWORD={MASKED}")) && model.saw(NOTE));
    }
}

#[test]
fn the_notice_of_a_change_to_a_file_that_the_agent_wrote() {
    let script = |site: &SecretProject| {
        site.script("fill", "./dump 0 >> app.conf; touch -t 209901010000 app.conf");
        Script::from_iter([Call::write(site.path("app.conf"), "[db]\n"), Call::bash("./fill")])
    };
    for site in guarded("Set it up", script) {
        assert!(site.read("app.conf").contains(SECRET));
    }
}
