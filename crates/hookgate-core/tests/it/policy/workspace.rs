//! The same rules hold in all of the workspace.

use hookgate::Places;
use hookgate_core::policy::Policy;
use serde_json::json;

use super::fixture::{PolicyFixture, put, rule};

#[test]
fn a_pattern_from_the_root_holds_in_a_worktree_that_is_made_later() {
    let world = PolicyFixture::new();
    world.put_policy(
        "hookgate.toml",
        &rule("generated", "write = ['gen/**']\nread = ['conf/keys']", "deny"),
    );
    let policy = world.discover();
    for path in ["../side", ".claude/worktrees/a"] {
        let root = world.add_worktree(path);
        put(&root.join("hookgate.toml"), "");
        let [generated, own, ordinary] =
            ["gen/n", "hookgate.toml", "n"].map(|name| format!("touch {path}/{name}"));
        let deciders = world.deciders(&policy, [&generated, &own, &ordinary]);
        assert_eq!(deciders, ["generated", "hookgate-files", "pass"]);
        assert!(policy.is_secret(&root.join("conf/keys")));
        let removal = world.bash(&policy, &format!("git worktree remove {path}"));
        assert!(removal.verdicts().iter().all(|verdict| verdict.rule != "hookgate-files"));
    }
}

#[test]
fn a_worktree_has_the_policy_of_the_main_one_and_what_lies_beside_that() {
    let world = PolicyFixture::new();
    let root = world.add_worktree(".claude/worktrees/a");
    world.put_policy("../base.toml", &rule("base", "run = ['make']", "deny"));
    world.put_policy("hookgate.toml", &rule("main", "run = ['npm']", "deny"));
    world.put_policy(root.join("hookgate.toml"), "include = ['../base.toml']");
    let policy = Policy::discover(&world.places.starting_in(&root), None).unwrap();
    assert_eq!(world.deciders(&policy, ["make", "npm test"]), ["base", "main"]);
}

#[test]
fn a_file_where_the_session_starts_adds_its_rules_from_there() {
    let world = PolicyFixture::new();
    world.put_policy("src/hookgate.toml", &rule("generated", "write = ['gen/**']", "deny"));
    let policy = Policy::discover(&world.places.starting_in("src".as_ref()), None).unwrap();
    assert_eq!(world.deciders(&policy, ["touch src/gen/n", "touch gen/n"]), ["generated", "pass"]);
}

#[test]
fn a_session_above_a_repository_cannot_change_its_policy() {
    let world = PolicyFixture::new();
    let policy = Policy::starter(&world.places.starting_in("..".as_ref()));
    let commands = ["echo >> hookgate.toml", "echo >> tests/hookgate.toml"];
    assert_eq!(world.deciders(&policy, commands), ["hookgate-files", "pass"]);
}

#[test]
fn added_and_memory_directories_are_ordinary_places_to_write() {
    let world = PolicyFixture::new();
    let settings = json!({"autoMemoryDirectory": "~/notes"});
    put(&world.places.claude_config().join("settings.json"), settings.to_string());
    let policy = Policy::starter(&world.places.clone().with_added(["../other"]));
    let commands = ["touch ../other/a ~/notes/a ~/.claude/agent-memory/x/a", "touch ~/Documents/a"];
    assert_eq!(world.deciders(&policy, commands), ["pass", "write-outside-project"]);
    assert_ne!(world.deciders(&policy, ["rm -r ../other"]), ["pass"]);
}

#[test]
fn credentials_that_a_variable_has_moved_can_be_listed() {
    let world = PolicyFixture::new();
    let (home, [kube, docker]) =
        (&world.home, ["kube/prod", "docker/config.json"].map(|name| world.home.join(name)));
    [&kube, &docker].into_iter().for_each(|file| put(file, ""));
    let list = format!("/dev/null::{}", kube.display());
    let vars = [
        ("HOME", home.clone()),
        ("KUBECONFIG", list.into()),
        ("DOCKER_CONFIG", home.join("docker")),
    ];
    let places = Places::in_environment(&world.project, vars).unwrap();
    world.put_policy("hookgate.toml", &rule("moved", "read = ['{credentials}']", "deny"));
    let policy = Policy::discover(&places, None).unwrap();
    assert_eq!(world.deciders(&policy, ["cat ~/kube/prod", "cat Cargo.toml"]), ["moved", "pass"]);
    assert!([kube, docker].iter().all(|file| policy.secret_files_outside_project().contains(file)));
}
