//! Follows the README and the guides on the real Claude Code.

use hookgate::testing::{Call, Script};

use super::{Section, follow, steady_words};
use crate::secret_project::{SECRET, SecretProject, text};
use crate::session::{Mode, hookgate, json_lines, succeeds, unguarded};
use crate::setup::{git, on_path, repository};

const GUIDE: &str = include_str!("../../../../../docs/troubleshooting.md");

/// Has the agent run `command` in a project that has had `init`, and returns the call's id.
fn agent_runs(site: &SecretProject, command: &str) -> String {
    let prompt = site.model().script("Tidy up", Script::new().call(Call::bash(command)));
    let frames = Mode::Hook.play(site, &prompt, &["--allowedTools=Bash"]);
    let blocks = frames.iter().filter_map(|frame| frame["message"]["content"].as_array()).flatten();
    let mut ids = blocks.filter_map(|block| block["tool_use_id"].as_str());
    ids.next().unwrap().into()
}

#[test]
fn a_refused_call_runs_once_it_is_approved() {
    let site = repository();
    site.write("db/migrations/1.sql", "create table shop();\n");
    site.write(
        "hookgate.toml",
        "version = 1
         [[rule]]
         id = 'applied-migrations'
         delete = ['db/migrations/**']
         decision = 'deny'
         reason = 'Add a new migration instead.'",
    );
    git(&site, "add .");
    git(&site, "commit -m migration");
    let command = "rm db/migrations/1.sql";
    let call_id = agent_runs(&site, command);
    assert!(site.path("db/migrations/1.sql").exists());

    let pending = json_lines(&succeeds(hookgate(&site).args(["pending", "--json", "--refused"])));
    let session = pending[0]["session_id"].as_str().unwrap();
    follow(Section::of(GUIDE, "hookgate stopped me").blocks("console")[0], &site, &call_id);

    let again = site.model().script("Try again", Script::new().call(Call::bash(command)));
    unguarded(&site, &again, &["--allowedTools=Bash", "--resume", session]);
    assert!(!site.path("db/migrations/1.sql").exists(), "{:?}", site.model().results());
}

#[test]
fn lost_files_come_back() {
    let site = repository();
    site.write(".env.example", "DB_PASSWORD=\n");
    site.write("reset.sh", "rm -r drafts; cp .env.example .env\n");
    git(&site, "add .");
    git(&site, "commit -m reset");
    site.write("drafts/plan.md", "Open on Sundays.\n");
    let call_id = agent_runs(&site, "sh reset.sh");
    assert!(!site.path("drafts").exists());

    follow(Section::of(GUIDE, "I lost a file").blocks("console")[0], &site, &call_id);
    assert_eq!(site.read("drafts/plan.md"), "Open on Sundays.\n");
    assert!(site.read(".env").contains(SECRET));
}

#[test]
fn a_value_that_is_listed_as_no_secret_reaches_the_model() {
    let site = repository();
    site.write(".env", "SHARE_TOKEN=spring-preview\n");
    site.write("banner.sh", ". ./.env; echo \"Open the shop with $SHARE_TOKEN\"\n");
    git(&site, "add .");
    git(&site, "commit -m banner");
    succeeds(hookgate(&site).arg("init"));
    let section = Section::of(GUIDE, "This value should not be masked");
    let [before, after] = section.blocks("console")[..] else { panic!("not two blocks") };

    follow(before, &site, "");
    site.write("hookgate.toml", section.blocks("toml")[0]);
    follow(after, &site, "");
    agent_runs(&site, "sh banner.sh");
    assert!(site.model().saw("with spring-preview"), "{:?}", site.model().results());
}

#[test]
fn the_readme_shows_what_the_demo_prints() {
    let readme = include_str!("../../../../../README.md");
    let output = succeeds(hookgate(&SecretProject::new()).arg("demo"));
    let printed = steady_words(text(&output.stdout)).join(" ");
    for line in Section(readme).blocks("text")[0].lines() {
        assert!(printed.contains(&steady_words(line).join(" ")), "`{line}` is not in:\n{printed}");
    }
}

#[test]
fn the_steps_for_setting_up_leave_claude_code_guarded() {
    let guide = include_str!("../../../../../docs/setup.md");
    for heading in ["For yourself", "For a team"] {
        let site = repository();
        let steps = Section::of(guide, heading).blocks("sh")[0];
        succeeds(on_path(&site, "sh").args(["-ec", steps]));
        let prompt = site.model().script("Look", Script::new().call(Call::bash("cat .env")));
        let mut claude = on_path(&site, site.var("HOOKGATE_CLAUDE").unwrap());
        succeeds(claude.args(["-p", &prompt, "--allowedTools=Bash"]));
        assert!(site.model().saw("secret-files") && !site.model().saw(SECRET), "{heading}");
    }
}

#[test]
fn each_example_of_run_sends_its_prompt() {
    let site = repository();
    site.write("ci.toml", "version = 1\n");
    site.write("pkg/README.md", "A changed package.\n");
    let guide = include_str!("../../../../../docs/run.md");
    for example in Section::of(guide, "`hookgate run`").blocks("sh")[0].lines() {
        succeeds(on_path(&site, "sh").args(["-ec", example]));
        assert!(site.model().saw(example.split('"').nth(1).unwrap()), "{example}");
    }
    assert!(site.model().saw("+A changed package."));
}
