//! Which files are secret: the policy alone says so, for refusing and for masking alike.

use std::path::{Path, PathBuf};

use hookgate::testing::Project;
use hookgate::{Decision, Places, Secrets};
use hookgate_core::policy::{Call, Policy};

use super::generated;

/// Whether showing `file` is refused, and whether the value in it is masked.
fn protection(places: &Places, file: &Path, value: &str) -> (bool, bool) {
    let policy = Policy::discover(places, None).unwrap();
    assert!(policy.faults().is_empty(), "{:?}", policy.faults());
    let input = serde_json::json!({"command": format!("cat '{}'", file.display())});
    let input = input.to_string().parse().unwrap();
    let judgement = policy.judge(&Call::new("Bash", &input, places.project()));
    let is_masked = Secrets::new(&policy, places).masker().unwrap().mask(value).count() == 1;
    (judgement.decision() == Some(Decision::Deny), is_masked)
}

fn places_with(project: &Project, vars: &[(&str, PathBuf)]) -> Places {
    let home = [("HOME", project.places().home().to_owned())];
    Places::in_environment(project.root(), home.iter().chain(vars).cloned()).unwrap()
}

#[test]
fn the_credential_files_of_other_tools_are_refused_and_masked() {
    let (json, toml, yaml) = (r#"{"a": {"access_token": "§"}}"#, "[a]\nkey = '§'", "token: §");
    let files = [
        (".codex/auth.json", json),
        (".gemini/oauth_creds.json", json),
        (".local/share/opencode/auth.json", r#"{"a": {"type": "api", "key": "§"}}"#),
        (".config/github-copilot/apps.json", json),
        (".copilot/config.json", r#"{"copilot_tokens": {"https://github.com:me": "§"}}"#),
        (".local/share/com.vercel.cli/auth.json", json),
        (".fly/config.yml", yaml),
        (".railway/config.json", json),
        (".config/.wrangler/config/default.toml", toml),
        (".supabase/access-token", "§"),
        (".config/configstore/firebase-tools.json", json),
        (".config/stripe/config.toml", toml),
        ("Library/Application Support/com.vercel.cli/auth.json", json),
        ("Library/Application Support/doctl/config.yaml", yaml),
        ("Library/Application Support/sops/age/keys.txt", "§"),
        ("Library/Preferences/.wrangler/config/default.toml", toml),
        ("Library/Preferences/netlify/config.json", json),
    ];
    for (name, text) in files {
        let project = Project::new().unwrap();
        let (places, value) = (places_with(&project, &[]), generated(24));
        let file = project.write(places.home().join(name), text.replace('§', &value)).unwrap();
        assert_eq!(protection(&places, &file, &value), (true, true), "{name}");
    }
}

#[test]
fn a_file_that_a_variable_has_moved_is_still_secret() {
    let cases = [
        ("CODEX_HOME", "../moved", "../moved/auth.json"),
        ("XDG_CONFIG_HOME", "../moved", "../moved/stripe/config.toml"),
        ("XDG_DATA_HOME", "../moved", "../moved/opencode/auth.json"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "keys/gcp.json", "keys/gcp.json"),
    ];
    for (variable, place, name) in cases {
        let project = Project::new().unwrap();
        let file = project.write(name, "token = 'herring-22'").unwrap().canonicalize().unwrap();
        assert_eq!(protection(&places_with(&project, &[]), &file, "herring-22"), (false, false));
        let moved =
            places_with(&project, &[(variable, project.path(place).canonicalize().unwrap())]);
        assert_eq!(protection(&moved, &file, "herring-22"), (true, true), "{variable}");
    }
}

#[test]
fn one_line_of_a_policy_teaches_a_secret_file() {
    let project = Project::new().unwrap();
    let places = places_with(&project, &[("SHOP_KEYS", project.path("../keys"))]);
    let rule =
        "reveal = ['{config}/shop/login', '{env:SHOP_KEYS}/*.vars']\nalso_mask = ['shop.ini']";
    let policy = format!("version = 1\n[[rule]]\nid = 'shop'\ndecision = 'deny'\n{rule}\n");
    project.write("hookgate.toml", policy).unwrap();
    let files = [
        (places.home().join(".config/shop/login"), "herring-22", true),
        (project.path("../keys/prod.vars"), "mackerel-333", true),
        (project.path("deploy/shop.ini"), "swordfish-1", false),
    ];
    for (file, value, is_refused) in files {
        project.write(&file, format!("TOKEN={value}\n")).unwrap();
        assert_eq!(protection(&places, &file, value), (is_refused, true), "{}", file.display());
    }
}
