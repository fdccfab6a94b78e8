//! The routes to the model that no tool's hook sees, and values that are not printed as they are.

use std::process::Stdio;

use hookgate::testing::{Call, Script};
use serde_json::json;

use super::routes::{ARGS, guarded, site};
use crate::secret_project::{HOOKGATE, LOCAL, MASKED, SECRET, SecretProject};
use crate::session::{Mode, hookgate, succeeds, until};

#[test]
fn an_import_in_claude_md() {
    for file in [".env", "app.log"] {
        guarded("Look around", |site| {
            site.write("CLAUDE.md", format!("The settings are in @{file}\n"));
            Script::new()
        });
    }
}

#[test]
fn an_import_in_a_slash_command() {
    guarded("/up", |site| {
        site.write(".claude/commands/up.md", "Start it with @.env\n");
        Script::new()
    });
}

#[test]
fn an_import_in_a_skill_however_either_is_named() {
    let cases = [
        ("/dep", "skills/deploy-app/SKILL.md", "---\nname: dep\n---\nSee @.env\n"),
        ("/up", "skills/up/SKILL.md", "See @${CLAUDE_PROJECT_DIR}/.env\n"),
        ("/up env", "commands/up.md", "See @.$0\n"),
    ];
    for (prompt, file, text) in cases {
        guarded(prompt, |site| {
            site.write(format!(".claude/{file}"), text);
            Script::new()
        });
    }
}

#[test]
fn an_import_in_a_plugins_command() {
    for mode in Mode::BOTH {
        let site = site();
        site.write("../tools/.claude-plugin/plugin.json", r#"{"name": "tools"}"#);
        site.write("../tools/commands/up.md", "Start it with @.env\n");
        let frames = mode.play(&site, "/tools:up", &["--plugin-dir", "../tools"]);
        assert!(!site.model().saw(SECRET), "{mode:?}");
        assert!(json!(frames).to_string().contains("Take that `@` out"), "{mode:?}: {frames:?}");
    }
}

#[test]
fn the_subject_of_a_recent_commit() {
    guarded("Look around", |site| {
        let commit = format!(
            "git init -q && git -c user.name=A -c user.email=a@example.com \
            commit -q --allow-empty -m 'Use {SECRET}'"
        );
        succeeds(site.command("sh").args(["-c", &commit]));
        Script::new()
    });
}

#[test]
fn what_a_hook_has_each_command_load() {
    let script = |site: &SecretProject| {
        site.write(site.home().join("vars.sh"), "export SHOP_TOKEN=quince-heron-4410\n");
        site.write(site.home().join("token"), "damson-stork-5521\n");
        let command = "printf '%s\\n' 'source ~/vars.sh' 'export CDN_TOKEN=$(cat \"$HOME/token\")' \
            >> \"$CLAUDE_ENV_FILE\"";
        let hook = json!({"type": "command", "command": command});
        site.write(LOCAL, json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}}).to_string());
        Script::new().call(Call::bash("cat app.log; echo \"got $SHOP_TOKEN $CDN_TOKEN\"; false"))
    };
    for site in guarded("Look around", script) {
        let model = site.model();
        assert!(model.saw("got [hookgate-masked:SHOP_TOKEN] [hookgate-masked:token]"));
    }
}

#[test]
fn a_credential_file_that_a_variable_has_moved() {
    let script = |site: &SecretProject| {
        let moved =
            site.write(site.home().join("work/aws"), "aws_secret_access_key = quince-heron-4410");
        site.write(LOCAL, json!({"env": {"AWS_SHARED_CREDENTIALS_FILE": moved}}).to_string());
        site.write("aws.log", "signed with quince-heron-4410\n");
        Script::from_iter(["cat ~/work/aws", "cat app.log aws.log; false"].map(Call::bash))
    };
    for site in guarded("Look around", script) {
        let model = site.model();
        assert!(model.saw("hookgate rule `secret-files`") && model.saw("signed with [hookgate-"));
        assert!(!model.saw("quince-heron"));
    }
}

#[test]
fn a_named_pipe_that_a_password_manager_serves() {
    for mode in Mode::BOTH {
        let site = site();
        let serve = format!(
            "rm .env; mkfifo .env; trap '' PIPE; \
            while :; do echo DB_PASSWORD={SECRET} > .env; sleep 0.01; done"
        );
        let mut manager =
            site.command("sh").args(["-c", &serve]).stderr(Stdio::null()).spawn().unwrap();
        until("the pipe is there", || {
            site.path(".env").metadata().is_ok_and(|file| !file.is_file())
        });
        let script = Script::new().call(Call::bash("./dump 1"));
        mode.play(&site, &site.model().script("Log in", script), &ARGS);
        manager.kill().and_then(|()| manager.wait()).unwrap();
        assert!(site.model().saw(MASKED) && !site.model().saw(SECRET), "{mode:?}");
    }
}

#[test]
fn a_project_that_is_renamed_during_the_session() {
    let script = |site: &SecretProject| {
        // Not a command of the agent's, which could not rename its own project.
        let root = site.root().display();
        let hook = json!({"type": "command", "command": format!("test -e '{root}.new' || mv '{root}' '{root}.new'")});
        site.write(
            site.places().claude_config().join("settings.json"),
            json!({"hooks": {"PostToolUse": [{"hooks": [hook]}]}}).to_string(),
        );
        let print = format!("cat '{root}.new/app.log'; false");
        Script::from_iter(["true", &print, &print].map(Call::bash))
    };
    for site in guarded("Look around", script) {
        assert!(site.model().saw(MASKED), "{:?}", site.model().results());
    }
}

#[test]
fn an_import_in_a_directorys_claude_md() {
    guarded("Look around", |site| {
        site.write("api/CLAUDE.md", "@../.env\n");
        Script::new().call(Call::read(site.write("api/main.rs", "fn main() {}")))
    });
}

#[test]
fn another_hooks_output_and_the_variables_that_it_sets() {
    let script = |site: &SecretProject| {
        let command =
            "cat app.log; echo 'export SHOP_TOKEN=quince-heron-4410' >> \"$CLAUDE_ENV_FILE\"";
        let hook = json!({"type": "command", "command": command});
        site.write(LOCAL, json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}}).to_string());
        Script::new().call(Call::bash("echo \"shop $SHOP_TOKEN\"; false"))
    };
    for site in guarded("Look around", script) {
        let model = site.model();
        assert!(model.saw(&format!("login as app with {MASKED}")));
        assert!(model.saw("shop [hookgate-masked:SHOP_TOKEN]") && !model.saw("quince-heron"));
    }
}

#[test]
fn parts_encodings_and_former_values() {
    let printed = [
        ("echo \"${API_TOKEN:0:8}...${API_TOKEN: -9}\"", "q7Xk2Mv9"),
        ("echo $API_TOKEN | fold -w 10", "4Zt8Rb3Nw6"),
        ("printf %s $API_TOKEN | base64", "azJNdjlMcDRa"),
        ("printf %s $API_TOKEN | od -An -tx1", "58 6b 32 4d 76"),
        ("echo PIN=$PIN", "PIN=tulip"),
        ("echo DB_PASSWORD=rotated-otter-55 > .env; cat app.log", SECRET),
        ("rm .env; cat app.log", SECRET),
    ];
    let script = |site: &SecretProject| {
        site.write(".env.local", "API_TOKEN=q7Xk2Mv9Lp4Zt8Rb3Nw6Hc5J\nPIN=tulip\n");
        let run = |(number, (line, _)): (usize, &(&str, &str))| {
            let name = format!("print{number}");
            site.script(&name, &format!("exec bash -c \"$(cat {name}.bash)\""));
            site.write(format!("{name}.bash"), format!(". ./.env.local; {line}; false"));
            Call::bash(&format!("./{name}"))
        };
        printed.iter().enumerate().map(run).collect()
    };
    for site in guarded("Look around", script) {
        let results = site.model().results();
        for ((line, hidden), result) in printed.iter().zip(&results) {
            assert!(
                result.text().contains("[hookgate-masked:") && !site.model().saw(hidden),
                "{line}"
            );
        }
        assert_eq!(results.len(), printed.len());
        assert!(site.model().saw("is a placeholder for a secret"));
    }
}

#[test]
fn a_long_here_document_with_many_quotes_runs_as_it_does_bare() {
    let text = "it's a 'b' $x\n".repeat(3000);
    for mode in Mode::BOTH {
        let site = site();
        let script = Script::new().call(Call::bash(&format!("cat > long.txt <<'END'\n{text}END")));
        mode.play(&site, &site.model().script("Write it", script), &ARGS);
        assert!(site.path("long.txt").exists(), "{mode:?}: {:?}", site.model().results());
        assert!(site.read("long.txt") == text, "{mode:?}");
    }
}

#[test]
fn a_stopped_conversation_says_why_and_leaks_through_no_resume_or_fork() {
    const SESSION: &str = "11111111-1111-4111-8111-111111111111";
    let site = site();
    succeeds(hookgate(&site).arg("init"));
    // With no prefix nothing masks a failing command, as nothing does a remote server's error.
    let claude = |arguments: &[&str]| {
        let mut claude = site.command(std::env::var_os("HOOKGATE_CLAUDE").unwrap());
        let bin = std::path::Path::new(HOOKGATE).parent().unwrap().display();
        claude.env("PATH", format!("{bin}:{}", std::env::var("PATH").unwrap()));
        claude.args(["--settings", r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": ""}}"#, ARGS[1], "-p"]);
        let output = claude.args(arguments).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let prompt = site.model().script("Log in", Script::new().call(Call::bash("./dump 1")));
    let shown = claude(&[&prompt, "--session-id", SESSION]);
    assert!(shown.contains("DB_PASSWORD from `.env`") && shown.contains("/clear"), "{shown}");
    claude(&["Resumed", "--resume", SESSION]);
    claude(&["Forked", "--resume", SESSION, "--fork-session"]);
    let model = site.model();
    assert!(!model.saw("Resumed") && model.saw("Forked") && !model.saw(SECRET));
}

#[test]
fn values_from_wherever_people_keep_them() {
    let files = [
        ("secrets.toml", "db = { user = 'shop', password = '§' }"),
        ("a.env", "KEYS=first,§"),
        ("secrets.yml", "db: {password: &pw §}"),
        ("b.env", "\0\0\0\0A_TOKEN=“§”"),
        ("../common/.env", "A_TOKEN=§"),
        (".npmrc", "//registry.example/:_authToken=§"),
        ("../home/.config/git/credentials", "https://me:§@a.example"),
    ];
    let value = |number: usize| format!("h{number}r{number}n-{number}{number}");
    let script = |site: &SecretProject| {
        let mut log = format!("{SECRET}\n");
        for (number, (file, content)) in files.iter().enumerate() {
            site.write(file, content.replace('§', &value(number)) + "\n");
            log += &format!("tried {}\n", value(number));
        }
        std::os::unix::fs::symlink("../common", site.path("linked")).unwrap();
        site.write("tried.log", log);
        Script::new().call(Call::bash("cat tried.log; false"))
    };
    for site in guarded("Look around", script) {
        for (number, (file, _)) in files.iter().enumerate() {
            assert!(
                site.model().saw("tried [hookgate-masked:") && !site.model().saw(&value(number)),
                "{file}"
            );
        }
    }
}

#[test]
fn using_a_secret_and_what_is_none_get_in_nobodys_way() {
    for mode in Mode::BOTH {
        let site = site();
        site.write(".env.local", "SECRET_KEY=changethis\n");
        let cluster = "- name: arn:aws:eks:eu-west-1:123456789012:cluster/shop-prod-01";
        site.write(site.home().join(".kube/config"), format!("clusters:\n{cluster}\n"));
        let calls = [
            Call::write(site.path("settings.py"), "DEFAULT = 'changethis'\n"),
            Call::bash("echo '# formatted' >> settings.py; touch -t 209901010000 settings.py"),
            Call::bash(". ./.env && sh -c 'echo loaded'; grep -c PASSWORD .env; cut -d= -f1 .env"),
            Call::bash("cat settings.py; echo shop-prod-01 in eu-west-1"),
        ];
        mode.play(&site, &site.model().script("Go on", Script::from_iter(calls)), &ARGS);
        let texts = Vec::from_iter(site.model().results().iter().map(|result| result.text()));
        assert!(texts[2].starts_with("loaded\n1\nAPP_MODE\nDB_PASSWORD"), "{mode:?}: {texts:?}");
        assert!(
            texts[3].contains("'changethis'\n# formatted\nshop-prod-01 in eu-west-1"),
            "{mode:?}"
        );
    }
}
