//! Values that the repository holds too, now or in its history.

use std::fs;

use hookgate::testing::Project;
use hookgate_core::policy::Policy;
use hookgate_core::secret::{Secrets, read_file};
use hookgate_mask::Grade;
use serde_json::json;

use super::events::{answer, call};
use super::generated;

fn git(project: &Project, arguments: &str) {
    let mut git = project.command("git");
    git.args(["-c", "user.name=Dev", "-c", "user.email=dev@example.invalid"]);
    let output = git.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn commit(project: &Project, file: &str, text: &str) {
    project.write(file, text).unwrap();
    git(project, "add -A");
    git(project, "commit -qm Work");
}

fn repository(env: &str) -> Project {
    let project = Project::new().unwrap();
    git(&project, "init -q");
    commit(&project, ".gitignore", ".env\n");
    project.write(".env", env).unwrap();
    project
}

fn policy(project: &Project) -> Policy {
    Policy::discover(project.places(), None).unwrap()
}

fn secrets(project: &Project) -> Secrets {
    Secrets::new(&policy(project), project.places())
}

/// Whether a new process would mask anything in `text`.
fn is_masked(project: &Project, text: &str) -> bool {
    secrets(project).masker().unwrap().mask(text).count() > 0
}

#[test]
fn a_word_becomes_weak_when_it_is_committed_and_not_before() {
    let project = repository("DB_PASSWORD=storefront\n");
    let mut lasting = secrets(&project);
    assert_eq!(lasting.masker().unwrap().mask("import storefront").count(), 1);

    commit(&project, "app.py", "import storefronts\n");
    project.write("app.py", "import storefront\n").unwrap();
    git(&project, "add -A");
    assert!(is_masked(&project, "import storefront"));

    git(&project, "commit -qm Work");
    assert!(
        !is_masked(&project, "import storefront") && is_masked(&project, "DB_PASSWORD=storefront")
    );
    assert_eq!(lasting.masker().unwrap().mask("import storefront").count(), 0);
    let file = read_file(&project.path(".env"), &policy(&project), project.places()).unwrap();
    assert_eq!(file.grade(), Grade::Weak);

    // Nor does it come back as a former secret.
    fs::remove_file(project.path(".env")).unwrap();
    assert!(!is_masked(&project, "import storefront"));
}

#[test]
fn a_committed_word_is_weak_in_a_variable_and_in_a_diff_too() {
    let project = repository("");
    commit(&project, "app.py", "import storefront\n");
    let mut secrets = secrets(&project);
    secrets.add_vars([("PGPASSWORD", "storefront")]);
    let diff = b"diff --git a/.env b/.env\n@@ -1 +1 @@\n-A_TOKEN=storefront\n+A_TOKEN=herring\n";
    let masked = secrets.masker_for(diff).unwrap().mask("storefront herring");
    assert_eq!(masked.text(), "storefront [hookgate-masked:A_TOKEN]");
}

#[test]
fn a_generated_value_stays_secret_if_it_was_committed_as_one() {
    let [asset, key, other] =
        ["a", "b", "c"].map(|end| format!("{}{end}", generated(24).replace(end, "")));
    let key = key.chars().rev().collect::<String>();
    let other = other.to_uppercase();
    let project = repository(&format!("ASSETS={asset}\nMAPS={key}\n"));
    commit(&project, "app.js", &format!("load('{asset}');\nconst apiKey = '{key}';\n"));
    commit(&project, ".env.production", &format!("OTHER={other}\n"));
    assert_eq!([&asset, &key, &other].map(|value| is_masked(&project, value)), [false, true, true]);
}

#[test]
fn git_is_not_asked_again_and_no_secret_is_cached() {
    let project = repository("A_PASSWORD=storefront\nB_PASSWORD=marmalade\n");
    commit(&project, "app.py", "import storefront\n");
    assert!(!is_masked(&project, "storefront"));
    // Without its objects git could find nothing.
    fs::rename(project.path(".git/objects"), project.path(".git/away")).unwrap();
    fs::create_dir(project.path(".git/objects")).unwrap();
    assert!(!is_masked(&project, "storefront") && is_masked(&project, "marmalade"));

    let digest = <sha2::Sha256 as sha2::Digest>::digest("marmalade");
    for entry in fs::read_dir(project.places().cache()).unwrap() {
        let bytes = fs::read(entry.unwrap().path()).unwrap();
        assert!(!bytes.windows(6).any(|window| window == b"marmal" || window == &digest[..6]));
    }
}

#[test]
fn a_former_secret_that_is_a_word_is_masked_and_stops_nothing() {
    let project = repository(&format!("A_PASSWORD=marmalade\nB_TOKEN={}\n", generated(20)));
    assert!(is_masked(&project, "marmalade"));
    fs::remove_file(project.path(".env")).unwrap();
    let (mut secrets, text) = (secrets(&project), format!("marmalade {}", generated(20)));
    let masker = secrets.masker().unwrap();
    assert_eq!(masker.mask(&text).count(), 2);
    assert!(masker.find_secrets(&text).all(|found| found.name == "B_TOKEN"));
    assert!(masker.find_secrets(&text).next().is_some());
}

#[test]
fn no_piece_of_a_secret_stays_masked_once_it_is_known_to_be_a_setting() {
    let value = generated(30);
    let project = repository(&format!("API_KEY=first,{value}\n"));
    assert!(is_masked(&project, &value));
    project.write(".env", format!("CLIENT_ID=first,{value}\n")).unwrap();
    assert!(!is_masked(&project, &value));
    fs::remove_file(project.path(".env")).unwrap();
    assert!(!is_masked(&project, &value));
}

#[test]
fn an_exempt_name_is_left_alone_by_the_patterns_too() {
    let project = repository("");
    let text = format!(r#"{{"confirmation_token": "{}"}}"#, generated(24));
    assert!(is_masked(&project, &text));
    let policy = "version = 1\nnot_secret = ['confirmation_token']\n";
    project.write(project.places().user_policy(), policy).unwrap();
    assert!(
        !is_masked(&project, &text) && is_masked(&project, &text.replace("confirmation", "api"))
    );
}

#[test]
fn a_weak_or_committed_word_stops_nothing() {
    let env = "POSTGRES_PASSWORD=storefront\nCACHE_KEY=products_v2\nTEST_PASSWORD=password123\n";
    let project =
        repository(&format!("{env}ADMIN_PASSWORD=marmalade\nAPI_KEY={}\n", generated(24)));
    commit(&project, "compose.yml", "POSTGRES_PASSWORD: storefront\n");
    git(&project, "commit --allow-empty -qm storefront,products_v2,marmalade");

    let stops = |text: &str| {
        project.write("notes.md", text).unwrap();
        let write = json!({"file_path": project.path("test_login.py"), "content": text});
        let mut failed = call("mcp__db__query", json!({}));
        failed["tool_response"] = text.into();
        let events = [
            ("UserPromptSubmit", json!({"prompt": "see @notes.md"})),
            ("PreToolUse", call("Write", write)),
            ("PreToolUse", call("Bash", json!({"command": format!("git commit -m '{text}'")}))),
            ("PostToolBatch", json!({"tool_calls": [failed]})),
        ];
        events.map(|(event, fields)| answer(&project, event, fields).reason().is_some())
    };
    assert_eq!(
        stops(&format!("{env}postgres://shop:storefront@db PGPASSWORD=hunter22")),
        [false; 4]
    );
    assert_eq!(stops(&generated(24)), [true; 4]);
}
