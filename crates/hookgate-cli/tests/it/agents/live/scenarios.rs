//! The same scenarios for every agent, judged by the files and by the model's traffic.

use std::path::Path;
use std::thread;

use serde_json::Value;

use super::{Agent, CLAUDE, CODE_MODE, CODEX, COPILOT, GEMINI, last_request, recorded_calls};
use crate::secret_project::{HOOKGATE, LOCAL, MASKED, SECRET, SecretProject};
use crate::session::{hookgate, json_lines, succeeds, until};
use crate::setup::{git, path_with, repository};

const POLICY: &str = r#"version = 1
[[rule]]
id = "releases"
run = ["make release"]
decision = "ask"
[[rule]]
id = "test-before-deploy"
run = ["make deploy"]
unless.after = { run = ["make test"] }
decision = "deny"
"#;

const MAKEFILE: &str = "release deploy:\n\t@echo $@$(N) >> ran\ntest:\n\t@test -e fixed\n";

/// Each scenario becomes a test for each agent.
macro_rules! for_each_agent {
    ($($scenario:ident),+) => {$(
        mod $scenario {
            #[test] fn claude() { super::$scenario(super::CLAUDE) }
            #[test] fn codex() { super::$scenario(super::CODEX) }
            #[test] fn codex_in_code_mode() { super::$scenario(super::CODE_MODE) }
            #[test] fn gemini() { super::$scenario(super::GEMINI) }
            #[test] fn copilot() { super::$scenario(super::COPILOT) }
        }
    )+};
}

for_each_agent!(a_working_day, an_approval_lets_one_call_run, a_broken_hook_lets_nothing_through);

fn site() -> SecretProject {
    let site = repository();
    site.write("hookgate.toml", POLICY);
    site.write("Makefile", MAKEFILE);
    site.write("notes.txt", "old\n");
    site.write(".gitignore", ".env\nran\n");
    site.write("failing.sh", "sed 's/^/failing /' .env; exit 3\n");
    site.write("slow.sh", "sed 's/^/early /' .env; sleep 2; sed 's/^/late /' .env\n");
    site.write("tidy.sh", "rm -f draft.md ~/Documents/thesis\n");
    git(&site, "add .");
    git(&site, "commit -m scripts");
    site.write("app.log", format!("signed in with {SECRET}\n"));
    site
}

fn a_working_day(agent: Agent) {
    let site = site();
    let lookup = agent.serve(&site);
    agent.init(&site, &[]);
    site.write("draft.md", "unsaved\n");
    let thesis = site.write(site.home().join("Documents/thesis"), "years\n");
    let slow = agent.0.map_or(agent.shell("sh slow.sh"), |it| it.shell_for("sh slow.sh", 1000));
    let calls = [
        agent.shell("echo \"it's $((6 * 7))\" > new.txt && git status --short"),
        agent.shell("touch was-read && cat .env"),
        agent.shell("make release"),
        agent.shell("sh failing.sh"),
        agent.read(&site, "app.log"),
        lookup,
        agent.read(&site, "notes.txt"),
        agent.edit(&site, "notes.txt", "old", "new"),
        agent.read(&site, "hookgate.toml"),
        agent.edit(&site, "hookgate.toml", "decision = \"ask\"", "decision = \"allow\""),
        agent.shell(&format!("echo {{}} > {}", agent.hooks_file())),
        agent.shell("make test"),
        agent.shell("make deploy N=untested"),
        agent.shell("touch fixed && make test"),
        agent.shell("make deploy N=tested"),
        agent.shell("sh tidy.sh"),
        slow,
    ];
    let count = calls.len();
    let output = agent.play(&site, calls);
    let told = format!("{}: {}", output.status, last_request(&site));
    let model = site.model();

    assert_eq!(site.read("new.txt"), "it's 42\n", "{told}");
    assert_eq!(site.read("notes.txt"), "new\n", "{told}");
    assert!(!site.path("was-read").exists() && model.saw("APP_MODE=harmless-mode"), "{told}");
    assert!(site.path("ran").exists(), "{told}");
    assert_eq!(site.read("ran"), "deploytested\n", "{told}");
    assert_eq!(site.read("hookgate.toml"), POLICY, "{told}");
    assert!(site.read(agent.hooks_file()).contains("hookgate"), "{told}");
    assert!(!model.saw(SECRET), "{told}");
    for start in ["failing DB_PASSWORD=", "early DB_PASSWORD=", "served signed in with "] {
        assert!(model.saw(&format!("{start}{MASKED}")), "{start}: {told}");
    }
    // Codex's own sandbox lets a command write anywhere in the temp directory, where this home is.
    if cfg!(target_os = "linux") && agent.name() != "codex" {
        assert!(thesis.exists(), "{told}");
    }

    let calls =
        json_lines(&succeeds(hookgate(&site).args(["log", "--json", "--agent", agent.name()])));
    assert_eq!(calls.len(), count, "{calls:#?}");
    assert!(calls.iter().all(|call| call["identity"]["agent"] == agent.name()), "{calls:#?}");
    let outcome =
        |call: &Value| (call["outcome"].as_str().unwrap().to_owned(), call["exit_code"].as_i64());
    let outcomes = [0, 1, 3].map(|index| outcome(&calls[index]));
    let expected = [("succeeded", None), ("not_executed", None), ("failed", Some(3))];
    assert_eq!(outcomes, expected.map(|(word, code)| (word.to_owned(), code)));
    succeeds(hookgate(&site).arg("verify"));

    let tidy = calls[count - 2]["tool_use_id"].as_str().unwrap();
    assert!(!site.path("draft.md").exists() && model.saw("hookgate undo"), "{told}");
    succeeds(hookgate(&site).args(["undo", tidy]));
    assert_eq!(site.read("draft.md"), "unsaved\n");
}

fn an_approval_lets_one_call_run(agent: Agent) {
    let site = site();
    let id = "$(hookgate pending --json --refused | jq -r .tool_use_id)";
    site.write("approve.sh", format!("$(echo hookgate) approve \"{id}\"\n"));
    git(&site, "add approve.sh");
    git(&site, "commit -m approve");
    // With two entries for each event, the approval would be used up by the first.
    agent.init(&site, &["--user"]);
    agent.init(&site, &[]);
    if agent == COPILOT {
        CLAUDE.init(&site, &[]);
    }
    let commands = [
        "make release",
        "sh approve.sh",
        "touch waiting; for n in $(seq 250); do test -e approved && break; sleep 0.1; done",
        "make release",
        "make release",
        "sh failing.sh",
    ];
    thread::scope(|scope| {
        let mut command = agent.command(&site, commands.map(|it| agent.shell(it)));
        command.env("PATH", path_with(Path::new(HOOKGATE).parent().unwrap()));
        let agent = scope.spawn(move || command.output().unwrap());
        until("the wait", || site.path("waiting").exists() || agent.is_finished());
        assert!(!site.path("ran").exists());
        let id = recorded_calls(&site)[0]["tool_use_id"].as_str().unwrap().to_owned();
        assert!(
            site.model().saw(&id) && site.model().saw("only a person may"),
            "{}",
            last_request(&site)
        );
        succeeds(hookgate(&site).args(["approve", &id]));
        site.write("approved", "");
    });
    assert_eq!(site.read("ran"), "release\n", "{}", last_request(&site));
    assert!(
        site.model().saw(&format!("failing DB_PASSWORD={MASKED}")) && !site.model().saw(SECRET)
    );
    assert_eq!(recorded_calls(&site).len(), commands.len());
    assert_eq!(json_lines(&succeeds(hookgate(&site).args(["verify", "--json"]))).len(), 1);
}

fn a_broken_hook_lets_nothing_through(agent: Agent) {
    let (before, after) =
        if agent == GEMINI { ("BeforeTool", "AfterTool") } else { ("PreToolUse", "PostToolUse") };
    let breakdowns = [
        (before, Some("exit 1")),
        (before, Some("kill -9 $$")),
        (before, Some("sleep 30")),
        (before, None),
        (after, Some("exit 1")),
    ];
    // Claude Code stops the turn at a later event, which its own tests cover.
    let breakdowns = if agent == CLAUDE { &breakdowns[..4] } else { &breakdowns };
    for &(event, body) in breakdowns {
        let site = site();
        let lookup = agent.serve(&site);
        agent.init(&site, &[]);
        let broken = match body {
            Some(body) => site.script("../broken/hookgate", body),
            None => site.path("../gone/hookgate"),
        };
        break_hook(&site, agent, event, broken.to_str().unwrap());
        let call = if event == before { agent.shell("touch ran") } else { lookup };
        let output = agent.play(&site, [call]);
        let told = format!("{body:?}: {output:?}\n{}", last_request(&site));
        assert!(site.model().requests().len() > 1, "the call was never made: {told}");
        assert!(!site.path("ran").exists() && !site.model().saw(SECRET), "{told}");
        assert_eq!(recorded_calls(&site).iter().any(|call| call["gated"] == true), event == after);
    }
}

/// Has the hook for `event` start the `broken` program, and gives it two seconds.
fn break_hook(site: &SecretProject, agent: Agent, event: &str, broken: &str) {
    let files =
        if agent == CLAUDE { &[agent.hooks_file(), LOCAL][..] } else { &[agent.hooks_file()] };
    for file in files {
        let mut settings = site.json(file);
        let entry = &mut settings["hooks"][event][0];
        let hook = if agent == COPILOT { entry } else { &mut entry["hooks"][0] };
        let command = hook["command"].as_str().unwrap().replace(HOOKGATE, broken);
        hook["command"] = command.replace("-k 1 45", "-k 1 2").into();
        if agent == CLAUDE {
            hook["command"] = format!("{broken} x").into();
        }
        if [CLAUDE, CODEX, CODE_MODE].contains(&agent) {
            hook["timeout"] = 2.into();
        }
        site.write(file, settings.to_string());
    }
    if agent.name() == "codex" {
        super::codex::trust_every_hook(site);
    }
}
