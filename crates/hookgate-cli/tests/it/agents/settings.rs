//! `hookgate init --agent`, judged by the files that it leaves.

use std::process::Command;

use crate::secret_project::{SecretProject, text};
use crate::session::{hookgate, succeeds};

/// Each agent, with the file for a project's hooks and that for a user's.
const FILES: [(&str, &str, &str); 3] = [
    ("codex", ".codex/hooks.json", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json", ".gemini/settings.json"),
    ("copilot", ".github/hooks/hookgate.json", ".copilot/hooks/hookgate.json"),
];

const OWN: &str = "{\n\t\"theme\": \"dark\",\n\t\"hooks\": {\n\t\t\"SessionStart\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"true\"}]}],\n\t\t\"Stop\": []\n\t}\n}\n";

fn files_in(site: &SecretProject) -> String {
    site.run(
        "find . ~ -type f -not -path '*/hookgate/*' -not -path './.git/*' | sort | xargs cksum",
    )
}

/// hookgate, on a machine with none of the other agents.
fn alone(site: &SecretProject) -> Command {
    let mut command = hookgate(site);
    command.env("PATH", "/usr/bin:/bin");
    command
}

#[test]
fn removing_gives_back_each_file_as_its_owner_saved_it() {
    let saved = [
        None,
        Some(String::new()),
        Some("{}".into()),
        Some("{\"hooks\": {}}".into()),
        Some(OWN.into()),
        Some(format!("\u{feff}{}", OWN.replace('\n', "\r\n"))),
        Some(format!("// Mine.\n{}", OWN.replace("\"dark\",", "\"dark\", // at night"))),
    ];
    for (agent, of_project, of_user) in FILES {
        // Copilot's file is hookgate's own.
        for own in if agent == "copilot" { &saved[..1] } else { &saved } {
            for scope in [None, Some("--user")] {
                let site = SecretProject::new();
                let file =
                    if scope.is_some() { site.home().join(of_user) } else { site.path(of_project) };
                if let Some(own) = own {
                    site.write(&file, own);
                }
                site.write(
                    site.home().join(".codex/config.toml"),
                    "\u{feff}# Mine.\r\nmodel  = 'x'",
                );
                let before = files_in(&site);
                let init = |more: &[&str]| {
                    succeeds(alone(&site).args(["init", "--agent", agent]).args(scope).args(more))
                };
                assert!(text(&init(&[]).stdout).contains("What hookgate cannot do with"));
                assert!(site.read(&file).contains(&format!("hook --agent {agent}")));
                let once = files_in(&site);
                init(&[]);
                assert_eq!(files_in(&site), once, "{agent} {own:?}");
                init(&["--remove"]);
                assert_eq!(files_in(&site), before, "{agent} {own:?} {scope:?}");
            }
        }
    }
}

#[test]
fn a_broken_file_or_a_distrusted_project_is_named_and_nothing_changes() {
    let site = SecretProject::new();
    site.write(".gemini/settings.json", "{\"hooks\": []}");
    let distrust = format!("[projects.{:?}]\ntrust_level = \"untrusted\"\n", site.root());
    site.write(site.home().join(".codex/config.toml"), distrust);
    let before = files_in(&site);
    for (agent, cause) in [("gemini", "`hooks` is not an object"), ("codex", "not to trust")] {
        let output = alone(&site).args(["init", "--agent", agent]).output().unwrap();
        assert!(!output.status.success() && text(&output.stderr).contains(cause), "{output:?}");
    }
    assert_eq!(files_in(&site), before);
}

#[test]
fn the_policy_stays_until_the_last_agent_is_removed() {
    let site = SecretProject::new();
    for agent in ["claude", "gemini"] {
        succeeds(alone(&site).args(["init", "--agent", agent]));
    }
    succeeds(alone(&site).args(["init", "--remove"]));
    assert!(site.path("hookgate.toml").exists() && site.places().is_trusted());
    succeeds(alone(&site).args(["init", "--remove", "--agent", "gemini"]));
    assert!(!site.path("hookgate.toml").exists() && !site.places().is_trusted());
}

#[test]
fn plain_init_names_the_other_agents_that_are_installed_and_unguarded() {
    let site = SecretProject::new();
    succeeds(alone(&site).args(["init", "--agent", "copilot"]));
    let gemini = site.script("bin/gemini", "exit 1");
    site.script("bin/copilot", "exit 1");
    let output = succeeds(hookgate(&site).env("PATH", gemini.with_file_name("")).arg("init"));
    let named =
        Vec::from_iter(text(&output.stdout).lines().filter(|line| line.contains("installed too")));
    assert_eq!(
        named,
        ["Gemini CLI is installed too. Guard it with `hookgate init --agent gemini`."]
    );
}
