//! Finding a project's secret files, and keeping up with them.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use hookgate::Secrets;
use hookgate::secret::Masker;
use hookgate::testing::Project;
use hookgate_core::policy::Policy;

fn secrets(project: &Project) -> Secrets {
    Secrets::new(&Policy::discover(project.places(), None).unwrap(), project.places())
}

fn knows(secrets: &mut Secrets, value: &str) -> bool {
    secrets.masker().unwrap().mask(value).count() == 1
}

fn keep(project: &Project, file: impl AsRef<Path>, value: &str) {
    project.write(file, format!("A_TOKEN={value}\n")).unwrap();
}

#[test]
fn values_come_from_the_files_that_the_policy_calls_secret() {
    let project = Project::new().unwrap();
    let home = project.places().home();
    let files = [
        (project.path("apps/web/.env.local"), true),
        (home.join(".aws/credentials"), true),
        (home.join(".ssh/deploy"), true),
        (project.path(".env.example"), false),
        (project.path("settings.ini"), false),
        (project.path("node_modules/thing/.env"), false),
    ];
    for (number, (file, is_secret)) in files.into_iter().enumerate() {
        keep(&project, &file, &format!("swordfish-{number}"));
        let known = knows(&mut secrets(&project), &format!("swordfish-{number}"));
        assert_eq!(known, is_secret, "{}", file.display());
    }
}

#[test]
fn a_password_that_is_part_of_the_projects_path_does_not_break_that_path() {
    let project = Project::new().unwrap();
    let name = project.root().parent().unwrap().file_name().unwrap().to_str().unwrap();
    project.write(".env", format!("A_PASSWORD={name}\nB_PASSWORD={name}!\n")).unwrap();
    let mut secrets = secrets(&project);
    assert!(!knows(&mut secrets, name) && knows(&mut secrets, &format!("{name}!")));
}

#[test]
fn a_changed_or_linked_file_counts_at_once_and_an_old_value_stays_masked() {
    let project = Project::new().unwrap();
    let mut secrets = secrets(&project);
    for value in ["swordfish-1", "swordfish-2"] {
        keep(&project, ".env", value);
        assert!(knows(&mut secrets, value));
    }
    keep(&project, "../vault", "swordfish-3");
    fs::remove_file(project.path(".env")).unwrap();
    std::os::unix::fs::symlink("../vault", project.path(".env")).unwrap();
    assert!(knows(&mut secrets, "swordfish-3") && knows(&mut secrets, "swordfish-1"));
}

#[test]
fn a_new_file_counts_at_once_in_a_project_that_had_come_to_rest() {
    let project = Project::new().unwrap();
    project.write("app/src/main.rs", "").unwrap();
    let mut lasting = secrets(&project);
    for (number, file) in [".env", "app/src/.env", "app/new/.env"].into_iter().enumerate() {
        // A directory that has only just changed is listed again in any case.
        std::thread::sleep(Duration::from_millis(50));
        let value = format!("swordfish-{number}");
        assert!(!knows(&mut lasting, &value));
        keep(&project, file, &value);
        std::thread::sleep(Duration::from_millis(50));
        assert!(knows(&mut secrets(&project), &value) && knows(&mut lasting, &value), "{file}");
    }
}

#[test]
fn a_rotated_or_deleted_value_stays_masked_in_later_processes_and_is_not_stored() {
    let project = Project::new().unwrap();
    for value in ["swordfish-1", "herring-22"] {
        keep(&project, ".env", value);
        assert!(knows(&mut secrets(&project), value));
    }
    fs::remove_file(project.path(".env"))
        .and_then(|()| fs::remove_dir_all(project.places().cache()))
        .unwrap();
    let mut later = secrets(&project);
    assert!(knows(&mut later, "swordfish-1") && knows(&mut later, "herring-22"));
    assert!(!knows(&mut later, "swordfish-2"));

    let (mut stream, mut out) = (later.known().stream(), Vec::new());
    b"it was swordfish-1.".chunks(1).for_each(|byte| stream.push(byte, &mut out));
    stream.finish(&mut out);
    assert_eq!(out, b"it was [hookgate-masked:A_TOKEN].");
    let mut grep = project.command("grep");
    assert_eq!(
        grep.args(["-rqE", "sword|herring"]).arg(project.places().home()).status().unwrap().code(),
        Some(1)
    );
}

#[test]
fn values_come_from_linked_directories_pipes_and_the_settings() {
    let project = Project::new().unwrap();
    keep(&project, "../common/config/.env", "swordfish-1");
    std::os::unix::fs::symlink("../common", project.path("linked")).unwrap();
    std::os::unix::fs::symlink(".", project.path("circle")).unwrap();
    project.write(".claude/settings.local.json", r#"{"env": {"A_TOKEN": "herring-22"}}"#).unwrap();
    assert!(project.command("mkfifo").arg(".env").status().unwrap().success());
    // With both ends open the text waits in the pipe, however late the reader comes.
    let mut pipe = fs::File::options().read(true).write(true).open(project.path(".env")).unwrap();
    std::io::Write::write_all(&mut pipe, b"A_TOKEN=mackerel-333\n").unwrap();
    let mut secrets = secrets(&project);
    for value in ["swordfish-1", "herring-22", "mackerel-333"] {
        assert!(knows(&mut secrets, value), "{value}");
    }
}

#[test]
fn a_value_that_the_example_file_has_too_is_no_secret() {
    let project = Project::new().unwrap();
    keep(&project, ".env.example", "swordfish");
    project.write(".env", "A_TOKEN=swordfish\nB_TOKEN=herring\n").unwrap();
    assert!(
        !knows(&mut secrets(&project), "swordfish") && knows(&mut secrets(&project), "herring")
    );
}

#[test]
fn a_new_rule_counts_although_no_directory_changed() {
    let project = Project::new().unwrap();
    keep(&project, "deploy/prod.vars", "swordfish");
    let policy = |pattern| {
        let rule = format!("[[rule]]\nid = 'own'\nread = ['{pattern}']\ndecision = 'deny'");
        project.write("hookgate.toml", format!("version = 1\n{rule}\n")).unwrap();
        knows(&mut secrets(&project), "swordfish")
    };
    assert_eq!((policy("*.keys"), policy("*.vars")), (false, true));
}

#[test]
fn a_large_project_is_searched_to_its_depths_before_a_value_is_shown() {
    let project = Project::new().unwrap();
    (0..200).for_each(|n| fs::create_dir_all(project.path(format!("{}/{n}", n % 60))).unwrap());
    keep(&project, "9/189/.env", "swordfish-1");
    assert!(knows(&mut secrets(&project), "swordfish-1"));

    keep(&project, ".env", "swordfish-2");
    keep(&project, "8/188/.env", "swordfish-3");
    assert!(knows(&mut secrets(&project), "swordfish-2"));
    let masked = secrets(&project).masker_for(b"swordfish-3").unwrap().mask("swordfish-3").count();
    assert!(masked == 1 && knows(&mut secrets(&project), "swordfish-1"));
}

#[test]
fn the_cache_of_a_project_that_has_long_been_left_is_pruned() {
    let project = Project::new().unwrap();
    let [old, recent] = [("old.near", 40), ("recent.near", 1)].map(|(name, days)| {
        let file = project.write(project.places().cache().join(name), "").unwrap();
        let then = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60);
        fs::File::open(&file).unwrap().set_modified(then).unwrap();
        file
    });
    secrets(&project).masker().unwrap();
    assert!(!old.exists() && recent.exists());
}

#[test]
fn a_damaged_or_unwritable_cache_costs_no_secret() {
    let project = Project::new().unwrap();
    keep(&project, "app/.env", "swordfish");
    assert!(knows(&mut secrets(&project), "swordfish"));
    let cache = project.places().cache();
    let file = fs::read_dir(cache).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&file).unwrap();
    for length in 0..whole.len() {
        let _ = fs::remove_dir_all(project.places().state());
        fs::write(&file, &whole[..length]).unwrap();
        assert!(knows(&mut secrets(&project), "swordfish"), "cut at {length}");
    }
    fs::remove_dir_all(cache).and_then(|()| fs::write(cache, "")).unwrap();
    assert!(knows(&mut secrets(&project), "swordfish"));
}

#[test]
fn this_repositorys_source_and_build_output_are_left_alone() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let settings = "NODE_ENV=development\nDEBUG=true\nPORT=3000\nHOST=localhost\nLOG=info\n";
    let project = Project::new().unwrap();
    let mut masker = Masker::new();
    masker.add_file(project.write(".env", settings).unwrap()).unwrap();

    // Tests are left out, since they are full of made-up secrets.
    let patterns = ["crates/*/src/**/*.*", "docs/*.md", "*.md", "Cargo.*"];
    let built = std::env::current_exe().unwrap().with_file_name("hookgate*.d");
    let patterns = patterns.map(|it| root.join(it)).into_iter().chain([built]);
    let paths = patterns.map(|it| glob::glob(it.to_str().unwrap()).unwrap());
    let files: Vec<_> = paths.flatten().map(Result::unwrap).collect();
    assert!(files.len() > 100);
    for file in files {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        let masked = masker.mask(&text);
        let changed = text.lines().zip(masked.text().lines()).find(|(old, new)| old != new);
        assert_eq!(changed, None, "{}", file.display());
    }
}

#[test]
fn a_value_whose_file_is_gone_is_masked_when_cut_or_encoded() {
    let (project, value) = (Project::new().unwrap(), "q7Xk2Mv9Lp4Zt8Rb3Nw6Hc5J");
    keep(&project, ".env", value);
    assert!(knows(&mut secrets(&project), value));
    fs::remove_file(project.path(".env")).unwrap();
    let mut later = secrets(&project);
    let encoded = ["", "a", "ab"].map(|before| BASE64_STANDARD.encode(format!("{before}{value}")));
    let cut = [&value[..19], &value[5..]].map(String::from);
    for text in encoded.into_iter().chain(cut).chain([const_hex::encode(value)]) {
        let masked = later.masker().unwrap().mask(&text);
        assert!(masked.text().replace("[hookgate-masked:A_TOKEN]", "").len() < 8, "{masked:?}");
    }
}

#[test]
fn values_come_from_configuration_that_git_ignores() {
    let files = [
        ("local.properties", "sdk.dir=/opt/sdk\nMAPS_API_KEY=§"),
        ("web/wp-config.php", "define('DB_PASSWORD', '§');"),
        ("docker-compose.override.yml", "db:\n  environment:\n    POSTGRES_PASSWORD: §"),
        ("local_settings.py", "A_TOKEN = environ['A']\nMAIL_PASSWORD = '§'"),
        ("auth.json", r#"{"http-basic": {"example.com": {"password": "§"}}}"#),
    ];
    for is_ignored in [true, false] {
        let project = Project::new().unwrap();
        project.write(".git/HEAD", "").unwrap();
        let names = files.iter().filter(|_| is_ignored).map(|(name, _)| format!("{name}\n"));
        project.write(".gitignore", String::from_iter(names)).unwrap();
        for (number, (name, text)) in files.iter().enumerate() {
            let value = format!(
                "Bt6Xe9m{}",
                ["Qa3VnJ7w", "k2Pz8Rc4", "H5ty1Ws9", "d8Lq3Zn6", "-Harbor"][number]
            );
            project.write(name, text.replace('§', &value)).unwrap();
            let masked = secrets(&project).masker().unwrap().mask(&value).text().to_owned();
            assert_eq!(masked == value, !is_ignored, "{name}");
        }
        assert!(!knows(&mut secrets(&project), "/opt/sdk"));
    }
}

#[test]
fn platforms_resources_links_and_longer_numbers_are_no_secrets() {
    let project = Project::new().unwrap();
    let settings = "TARGET=x86_64-unknown-linux-gnu\nPRIVATE_A=subnet-0c55b159cbfafe1f0\n";
    let settings = &format!("{settings}# Token: https://example.com/tokens\nA_TOKEN=op://shop/a\n");
    project.write(".env", format!("{settings}PIN=471129\n")).unwrap();
    assert!(!knows(&mut secrets(&project), "took 94711290 ns"));
    assert_eq!(secrets(&project).masker().unwrap().mask(settings).text(), settings);
}

#[test]
fn hundreds_of_files_are_all_read() {
    let project = Project::new().unwrap();
    let value = |number: usize| format!("swordfish-{number:04}");
    (0..600).for_each(|number| keep(&project, format!("{number}.env"), &value(number)));
    let mut secrets = secrets(&project);
    let masker = secrets.masker().unwrap();
    for text in (0..600).map(value) {
        assert_eq!(masker.mask(&text).text(), "[hookgate-masked:A_TOKEN]");
    }
}
