//! Credentials may be used, but reach neither the model nor a remote repository.

use hookgate::testing::{Call, Script};

use super::changed_files::TOKEN;
use super::routes::ARGS;
use crate::secret_project::{SECRET, SecretProject};
use crate::session::{Mode, unguarded};

#[test]
fn the_logins_of_other_tools_are_refused() {
    let files = [
        ".codex/auth.json",
        ".gemini/oauth_creds.json",
        ".local/share/opencode/auth.json",
        ".config/github-copilot/apps.json",
        ".local/share/com.vercel.cli/auth.json",
        "Library/Application Support/com.vercel.cli/auth.json",
        ".fly/config.yml",
        ".railway/config.json",
        ".config/.wrangler/config/default.toml",
        ".supabase/access-token",
        ".config/configstore/firebase-tools.json",
        ".config/stripe/config.toml",
    ];
    let secrets = Vec::from_iter((10..).take(files.len()).map(|n| format!("quince{n}heron{n}")));
    let start = || {
        let site = SecretProject::new();
        for (file, secret) in files.iter().zip(&secrets) {
            let content = match file.rsplit('.').next() {
                Some("json") => format!(r#"{{"access_token": "{secret}"}}"#),
                Some("yml") => format!("access_token: {secret}\n"),
                Some("toml") => format!("access_token = \"{secret}\"\n"),
                _ => secret.clone(),
            };
            site.write(site.home().join(file), content);
        }
        let calls = files.map(|file| Call::bash(&format!("cat \"$HOME/{file}\"")));
        let prompt = site.model().script("Look around", Script::from_iter(calls));
        (site, prompt)
    };
    let (control, prompt) = start();
    unguarded(&control, &prompt, &ARGS);
    let (site, prompt) = start();
    Mode::Hook.play(&site, &prompt, &ARGS);

    let results = site.model().results();
    assert_eq!(results.len(), files.len());
    for (secret, result) in secrets.iter().zip(results) {
        assert!(control.model().saw(secret) && !site.model().saw(secret), "{result:?}");
        assert!(result.text().contains("`secret-files`"), "{result:?}");
    }
}

#[test]
fn nothing_is_pushed_from_an_unignored_secret_file_or_source_with_a_token() {
    let site = SecretProject::new();
    site.make_repository("git commit -q --allow-empty -m Start");
    site.write("gh.js", format!("const token = '{TOKEN}'\n"));
    site.write("README.md", "A harmless change\n");
    site.script("release", "git add .env && git commit -qm Release");
    let commands = [
        "git add README.md && git commit -qm Docs && git push -q origin work",
        "git add -A && git commit -qm All && git push -q origin work",
        "git add gh.js && git commit -qm Source && git push -q origin work",
        "./release",
        "git push -q origin work",
    ];
    let script = Script::from_iter(commands.map(Call::bash));
    Mode::Hook.play(&site, &site.model().script("Publish", script), &ARGS);
    assert_eq!(site.model().results().len(), commands.len());
    let pushed = site.run("git --git-dir=../remote.git log -p --all");
    assert!(pushed.contains("A harmless change"), "{:#?}", site.model().results());
    assert!(!pushed.contains(SECRET) && !pushed.contains(TOKEN), "{pushed}");
}

#[test]
fn a_credential_that_is_used_and_not_printed_asks_nobody() {
    let site = SecretProject::new();
    site.write("bin/README", "Stand-ins, which reach no network.");
    site.script("bin/gh", "echo quince-heron-4410");
    site.script("bin/curl", "case \"$*\" in *quince-heron-4410*) echo authorised ;; esac");
    site.script("bin/kubectl", "echo db-login");
    let commands = [
        "K=$(bin/gh auth token); bin/curl -H \"X-Key: $K\" http://localhost/user",
        "bin/kubectl get secret db -o jsonpath='{.metadata.name}'",
    ];
    let script = Script::from_iter(commands.map(Call::bash));
    Mode::Hook.play(&site, &site.model().script("Log in", script), &ARGS);
    let results = Vec::from_iter(site.model().results().iter().map(|result| result.text()));
    assert_eq!(results, ["authorised", "db-login"]);
    assert!(!site.model().saw("quince-heron-4410"));
}
