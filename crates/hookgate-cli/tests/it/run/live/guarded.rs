//! The guard that `run` and a guarded builder set up for their directory and settings.

use hookgate::client::{Error, OptionError};
use hookgate::testing::Project;

use super::{PROMPT, TRUSTING, project};
use crate::session::{hookgate, succeeds};

const PASSWORD: &str = "plum-walrus-7731";
const TOKEN: &str = "quince-heron-4410";

fn leaks(project: &Project) -> bool {
    project.model().saw(PASSWORD) || project.model().saw(TOKEN)
}

#[tokio::test]
async fn one_call_on_a_builder_masks_a_failing_command_in_its_own_directory() {
    let project = project(&["cat .env", "sh fail.sh", "touch a"]);
    project.write(".env", format!("DB_PASSWORD={PASSWORD}\n")).unwrap();
    project.write("fail.sh", "cat .env; echo $SHOP_TOKEN; exit 1").unwrap();
    let builder = project.client().env("SHOP_TOKEN", TOKEN).allowed_tools(["Bash"]);

    let missing = builder.clone().hookgate(project.path("gone")).spawn().await;
    assert!(matches!(missing, Err(Error::Options(OptionError::NoPrefix(_)))), "{missing:?}");
    let bin = std::path::Path::new(env!("CARGO_BIN_EXE_hookgate")).parent().unwrap();
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
    builder.env("PATH", path).guarded().query(PROMPT).await.unwrap();
    assert!(project.path("a").exists() && project.model().saw("secret-files") && !leaks(&project));
}

#[test]
fn a_subdirectory_an_added_directory_and_the_settings_are_all_guarded() {
    let project = project(&["cat ../.env", "sh ../fail.sh", "echo text > ~/lib/new"]);
    succeeds(project.command("git").args(["init", "-q"]));
    let lib = project.places().home().join("lib");
    project.write(lib.join(".env"), format!("DB_PASSWORD={PASSWORD}\n")).unwrap();
    project.write(".env", "API_TOKEN=pear-otter-4410").unwrap();
    project.write("fail.sh", "cat ~/lib/.env; echo $SHOP_TOKEN; exit 1").unwrap();
    let inner = project.write("pkg/README", "").unwrap();
    let settings = format!(r#"{{"env":{{"SHOP_TOKEN":"{TOKEN}"}}}}"#);
    let mut run = hookgate(&project);
    run.current_dir(inner.parent().unwrap()).args(TRUSTING).arg("--add-dir").arg(&lib);
    succeeds(run.args(["--settings", &settings]));

    assert!(project.model().saw("secret-files") && lib.join("new").exists() && !leaks(&project));
    assert!(project.model().saw("masked:SHOP_TOKEN") && project.model().saw("masked:DB_PASSWORD"));
}

#[test]
fn restricted_mode_leaves_the_run_guarded() {
    let project = project(&["cat .env", "sh fail.sh", "touch a"]);
    project.write(".env", format!("DB_PASSWORD={PASSWORD}\n")).unwrap();
    project.write("fail.sh", "cat .env; exit 1").unwrap();
    succeeds(hookgate(&project).args(TRUSTING).args(["--restricted", "--tools=Bash"]));
    assert!(project.model().saw("secret-files") && project.path("a").exists() && !leaks(&project));
}
