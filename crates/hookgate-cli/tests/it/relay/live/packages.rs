//! The wheel and the npm package, each installed into an empty environment with no Rust.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use hookgate::testing::{Call, Project};
use serde_json::json;

use super::{PASSWORD, PROMPT, installed, project};
use crate::session::{json_lines, succeeds};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const POLICY: &str =
    "version = 1\n[[rule]]\nid = 'releases'\nrun = ['make release']\ndecision = 'ask'\n";
/// The user `nobody`.
const NOBODY: u32 = 65534;

/// One test, since packing the command takes longer than all the rest.
#[test]
fn each_package_guards_an_agent_with_only_the_claude_code_of_its_sdk() {
    let dist = tempfile::tempdir().unwrap();
    let mut build = Command::new(Path::new(ROOT).join("packages/build"));
    succeeds(build.arg(env!("CARGO_BIN_EXE_hookgate")).arg(dist.path()));
    let package = |ending: &str| {
        let mut files = fs::read_dir(dist.path()).unwrap().map(|entry| entry.unwrap().path());
        files.find(|file| file.to_string_lossy().ends_with(ending)).unwrap()
    };
    the_wheel_works_from_an_environment_that_is_not_activated(&package(".whl"));
    the_npm_package_works_without_root_or_a_home_and_outlives_its_deletion(&package(".tgz"));
    let unpack = "tar -xzf \"$0\" && hookgate-*/hookgate --version";
    succeeds(
        Command::new("sh").current_dir(dist.path()).args(["-c", unpack]).arg(package(".tar.gz")),
    );
}

fn the_wheel_works_from_an_environment_that_is_not_activated(wheel: &Path) {
    let project = agent("venv/lib/*/site-packages");
    let install = r#"set -e; sdk=$(echo "$1"/lib/*/site-packages)
        "$1/bin/python" -m venv --without-pip venv && cp -R venv spare
        for place in venv spare; do
            "$1/bin/pip" --python $place/bin/python install --quiet --no-index "$0"
        done
        site=$(echo venv/lib/*/site-packages)
        cp -R "$sdk/claude_agent_sdk" "$site" && echo "$sdk" > "$site/dependencies.pth"
        mkdir -p "$site/claude_agent_sdk/_bundled" && ln -s "$2" "$site/claude_agent_sdk/_bundled/claude""#;
    succeeds(project.command("sh").args(["-c", install]).args([
        wheel,
        &installed("venv"),
        &claude(),
    ]));
    let mut python = bare(&project, project.path("venv/bin/python"));
    python.arg(Path::new(ROOT).join("sdk/python/packaged.py"));
    assert_is_guarded(&project, &mut python);
    assert_init_outlives(&project, "spare/bin", "spare");
}

fn the_npm_package_works_without_root_or_a_home_and_outlives_its_deletion(package: &Path) {
    let project = agent("node_modules");
    let install = r#"set -e
        for place in . spare; do
            mkdir -p $place && npm install --prefix $place --offline --no-audit --no-fund "$0"
        done
        scope=node_modules/@anthropic-ai
        bundle=$scope/claude-agent-sdk-$(node --print 'process.platform + "-" + process.arch')
        mkdir -p "$bundle" && cp -R "$1/$scope/claude-agent-sdk" $scope && cp "$2" "$bundle/claude"
        cp "$3/sdk/typescript/packaged.mjs" ."#;
    succeeds(project.command("sh").args(["-c", install]).args([
        package,
        &installed(""),
        &claude(),
        ROOT.as_ref(),
    ]));

    let (home, scratch) = (project.places().home(), project.root().parent().unwrap());
    let mut node = bare(&project, "node");
    node.arg("packaged.mjs").env("XDG_STATE_HOME", scratch.join("state"));
    node.env("CLAUDE_CONFIG_DIR", scratch.join("config"));
    let is_root = rustix::process::geteuid().is_root();
    if is_root {
        succeeds(Command::new("chown").arg("-R").arg(NOBODY.to_string()).arg(scratch));
        node.uid(NOBODY).gid(NOBODY);
    }
    fs::set_permissions(home, fs::Permissions::from_mode(0o555)).unwrap();
    assert_is_guarded(&project, &mut node);
    fs::set_permissions(home, fs::Permissions::from_mode(0o755)).unwrap();
    if is_root {
        succeeds(Command::new("chown").args(["-R", "0"]).arg(scratch));
    }
    assert_init_outlives(&project, "spare/node_modules/.bin", "spare");
}

/// A project whose agent deletes hookgate from among its `packages`, as `npm ci` would. It puts the
/// package back afterwards, for the application to read the trail with.
fn agent(packages: &str) -> Project {
    let delete = format!("cp -R {packages}/hookgate \"$TMPDIR\" && rm -r {packages}/hookgate");
    let go_on = format!("sh fail.sh; cp -R \"$TMPDIR/hookgate\" {packages}");
    let commands = ["cat .env", &delete, &go_on, "make release"];
    let project = project(commands.map(Call::bash), json!({}));
    project.write("ci.toml", POLICY).unwrap();
    project
}

fn assert_is_guarded(project: &Project, application: &mut Command) {
    let report = json_lines(&succeeds(application.arg(PROMPT))).remove(0);
    let verdicts = json!([
        ["deny", "secret-files", "not_executed"],
        [null, null, "succeeded"],
        [null, null, "succeeded"],
        ["defer", "releases", "deferred"],
    ]);
    assert_eq!(report["verdicts"], verdicts, "{:?}", project.model().results());
    assert_eq!(report["head"].as_str().unwrap().len(), 64);
    assert!(project.model().saw("[hookgate-masked:DB_PASSWORD]") && !project.model().saw(PASSWORD));
}

/// Runs `init` as `npx` and `uvx` do, with the package's `programs` on the `PATH` for that once.
fn assert_init_outlives(project: &Project, programs: &str, installation: &str) {
    let path = format!("{}:/usr/bin:/bin", project.path(programs).display());
    succeeds(project.command("hookgate").env("PATH", path).arg("init"));
    fs::remove_dir_all(project.path(installation)).unwrap();
    let prompt = project.model().script(
        "Try again",
        [Call::bash("cat .env"), Call::bash("touch ran")].into_iter().collect(),
    );
    succeeds(bare(project, claude()).args(["--print", &prompt, "--allowedTools=Bash"]));
    assert!(project.path("ran").exists() && !project.model().saw(PASSWORD));
}

/// `program`, with node and the system's own programs on its `PATH`, and no Claude Code named.
fn bare(project: &Project, program: impl AsRef<Path>) -> Command {
    let tools = project.root().with_file_name("tools");
    if fs::create_dir(&tools).is_ok() {
        let node = succeeds(Command::new("node").args(["--print", "process.execPath"])).stdout;
        symlink(String::from_utf8(node).unwrap().trim(), tools.join("node")).unwrap();
    }
    let mut command = project.command(program.as_ref());
    command.env("PATH", format!("{}:/usr/bin:/bin", tools.display())).env_remove("HOOKGATE_CLAUDE");
    command
}

/// The pinned Claude Code, which here takes the place of the one that an SDK bundles.
fn claude() -> PathBuf {
    fs::canonicalize(std::env::var_os("HOOKGATE_CLAUDE").unwrap()).unwrap()
}
