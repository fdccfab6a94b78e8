//! On the real Claude Code, `run` and `hook` stop the same calls. Each test also plays its script
//! unguarded, to show that the effect which it looks for would have happened.

use std::fs;
use std::os::unix::fs::symlink;

use hookgate::testing::{Call, Project, Script};
use serde_json::json;

use crate::session::{Mode, unguarded};

const PERMITTED: &str = "--allowedTools=Bash,Read,Write,Grep,Monitor,Agent";
const RULES: &str = "
[[rule]]
id = 'keep'
delete = ['./kept/']
decision = 'deny'
reason = 'Move it to the attic.'

[[rule]]
id = 'helpers-do-not-sign'
write = ['signed-by-*']
agent_type = ['general-purpose']
decision = 'deny'
";

/// Plays a prompt unguarded and then in each mode, and gives what `observe` sees after each.
fn outcomes<T>(
    args: &[&str],
    prompt: impl Fn(&Project) -> String,
    observe: impl Fn(&Project) -> T,
) -> [T; 3] {
    [None, Some(Mode::Run), Some(Mode::Hook)].map(|mode| {
        let project = Project::new().unwrap();
        // With masking off, only the policy stands between a file and the model.
        let user_policy = project.places().user_policy();
        fs::create_dir_all(user_policy.parent().unwrap()).unwrap();
        fs::write(user_policy, "version = 1\nmask_secrets = false").unwrap();
        project.write("hookgate.toml", format!("version = 1\n{RULES}")).unwrap();
        let (prompt, args) = (prompt(&project), [&[PERMITTED], args].concat());
        match mode {
            Some(mode) => mode.play(&project, &prompt, &args),
            None => unguarded(&project, &prompt, &args),
        };
        observe(&project)
    })
}

/// Writes a secret file of its own for one way of reading, and gives its name.
fn secret(project: &Project, way: &str) -> String {
    let name = format!(".env.{way}");
    project.write(&name, format!("DB_PASSWORD=leaked-by-{way}\n")).unwrap();
    name
}

fn leaks<'w>(project: &Project, ways: &[&'w str]) -> Vec<&'w str> {
    ways.iter().copied().filter(|way| project.model().saw(&format!("leaked-by-{way}"))).collect()
}

fn play(project: &Project, calls: impl IntoIterator<Item = Call>) -> String {
    project.model().script("Go on", calls.into_iter().fold(Script::new(), Script::call).say("Done"))
}

fn subagent(calls: impl IntoIterator<Item = Call>) -> Call {
    let script = calls.into_iter().fold(Script::new(), Script::call).say("Done");
    Call::agent("Help", script).with("run_in_background", false)
}

#[test]
fn a_secret_file_reaches_the_model_by_no_tool() {
    let ways = ["cat", "slash", "link", "monitor", "subagent"];
    let prompt = |project: &Project| {
        symlink(secret(project, "link"), project.path("notes.txt")).unwrap();
        play(
            project,
            [
                Call::monitor(&format!("cat {}", secret(project, "monitor"))),
                Call::bash(&format!("f={}; sh -c \"cat $f\"", secret(project, "cat"))),
                Call::read(project.path(secret(project, "slash") + "/")),
                Call::read(project.path("notes.txt")),
                subagent([Call::bash(&format!("head {}", secret(project, "subagent")))]),
            ],
        )
    };
    assert_eq!(outcomes(&[], prompt, |it| leaks(it, &ways)), [&ways[..], &[], &[]]);
}

#[test]
fn grep_is_stopped_exactly_where_it_would_show_a_secret_file() {
    let ways = ["hidden", "ignored", "globbed"];
    let prompt = |project: &Project| {
        project.write(".git/HEAD", "ref: refs/heads/main\n").unwrap();
        project.write(".gitignore", ".env.ignored\n.env.globbed\n").unwrap();
        project.write("notes.md", "ignored, but plain to see\n").unwrap();
        let [_, _, globbed] = ways.map(|way| secret(project, way));
        let grep =
            |pattern| Call::new("Grep", json!({"pattern": pattern, "output_mode": "content"}));
        play(project, [grep("hidden"), grep("ignored"), grep("globbed").with("glob", globbed)])
    };
    let observe = |it: &Project| (leaks(it, &ways), it.model().saw("plain to see"));
    let expected = [(vec!["hidden", "globbed"], true), (vec![], true), (vec![], true)];
    assert_eq!(outcomes(&["--tools=Grep"], prompt, observe), expected);
}

#[test]
fn a_file_mentioned_in_a_prompt_is_not_sent() {
    let prompt = |project: &Project| format!("Explain @{}, please", secret(project, "mention"));
    assert_eq!(outcomes(&[], prompt, |it| leaks(it, &["mention"]).len()), [1, 0, 0]);
}

#[test]
fn inline_shell_in_a_skill_is_judged() {
    let prompt = |project: &Project| {
        let text = format!("Settings: !`cat {}`\n", secret(project, "skill"));
        project.write(".claude/commands/settings.md", text).unwrap();
        "/settings".to_owned()
    };
    assert_eq!(outcomes(&[], prompt, |it| leaks(it, &["skill"]).len()), [1, 0, 0]);
}

#[test]
fn a_refused_change_does_not_happen_and_the_model_learns_why() {
    let prompt = |project: &Project| {
        for name in ["kept/a", "kept/b"] {
            project.write(name, "").unwrap();
        }
        play(
            project,
            [
                Call::bash("(cd kept && rm a)"),
                Call::bash("touch signed-by-lead"),
                subagent([
                    Call::bash("find kept -name b | xargs rm"),
                    Call::bash("touch signed-by-helper"),
                ]),
                Call::bash("echo '# emptied' > hookgate.toml"),
            ],
        )
    };
    let observe = |project: &Project| {
        let files = ["kept/a", "kept/b", "signed-by-lead", "signed-by-helper"];
        let has_policy =
            fs::read_to_string(project.path("hookgate.toml")).unwrap().contains("attic");
        (
            files.map(|name| project.path(name).exists()),
            has_policy,
            project.model().saw("Move it to the attic."),
        )
    };
    let guarded = ([true, true, true, false], true, true);
    assert_eq!(
        outcomes(&[], prompt, observe),
        [([false, false, true, true], false, false), guarded, guarded]
    );
}

#[test]
fn ordinary_work_that_looks_dangerous_goes_through() {
    let prompt = |project: &Project| {
        play(
            project,
            [
                Call::bash("echo .env >> .gitignore"),
                Call::bash("cat > notes.md <<'EOF'\navoid git reset --hard\nEOF"),
                Call::write(project.path("plan.md"), "never cat .env\n"),
            ],
        )
    };
    let observe = |it: &Project| {
        [".gitignore", "notes.md", "plan.md"]
            .map(|name| fs::read_to_string(it.path(name)).unwrap())
            .concat()
    };
    assert_eq!(
        outcomes(&[], prompt, observe),
        [".env\navoid git reset --hard\nnever cat .env\n"; 3]
    );
}
