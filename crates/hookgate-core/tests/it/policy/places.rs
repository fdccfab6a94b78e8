//! Which directories make up the workspace.

use std::fs;
use std::path::{Path, PathBuf};

use hookgate::Places;
use serde_json::json;

use super::fixture::{PolicyFixture, put};

fn roots(places: &Places) -> Vec<PathBuf> {
    places.workspace().roots().map(Into::into).collect()
}

fn with_vars(world: &PolicyFixture, start: &Path, vars: &[(&str, &str)]) -> Places {
    let home = ("HOME", world.home.to_str().unwrap());
    Places::in_environment(start, vars.iter().copied().chain([home])).unwrap()
}

#[test]
fn the_project_is_the_repository_above_the_starting_directory() {
    let world = PolicyFixture::new();
    let src = world.project.join("src");
    let places = with_vars(&world, &world.home, &[("CLAUDE_PROJECT_DIR", src.to_str().unwrap())]);
    assert_eq!((places.start(), places.project()), (&*src, &*world.project));
}

#[test]
fn a_repository_at_the_home_directory_does_not_count() {
    let world = PolicyFixture::new();
    put(&world.home.join(".git/HEAD"), "ref: refs/heads/main\n");
    let other = world.home.join("code/other");
    assert_eq!(roots(&world.places.starting_in(&other)), [other]);
}

#[test]
fn each_worktree_has_the_same_workspace_and_the_same_trust() {
    let world = PolicyFixture::new();
    let side = world.add_worktree("../side");
    let there = world.places.starting_in(&side);
    assert_eq!(roots(&world.places), [world.project.clone(), side.clone()]);
    assert_eq!(roots(&there), [side, world.project.clone()]);
    there.trust().unwrap();
    assert!(world.places.is_trusted());
    assert!(!world.places.starting_in(&world.home.join("code/other")).is_trusted());
    world.places.distrust().unwrap();
    assert!(!there.is_trusted());
}

#[test]
fn a_directory_that_does_not_point_back_is_no_worktree() {
    let world = PolicyFixture::new();
    let claimed = world.home.join("Documents/.git");
    put(&world.project.join(".git/worktrees/x/gitdir"), claimed.to_str().unwrap());
    assert_eq!(roots(&world.places), [&*world.project]);
}

#[test]
fn a_project_adds_directories_only_once_somebody_has_vouched_for_it() {
    let world = PolicyFixture::new();
    let settings = json!({"permissions": {"additionalDirectories": ["../other", "~", "/", "src"]}});
    put(&world.project.join(".claude/settings.json"), format!("\u{feff}{settings}"));
    assert_eq!(roots(&world.places), [&*world.project]);
    let both = [world.project.clone(), world.home.join("code/other")];
    let accepted = json!({world.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}});
    put(&world.home.join(".claude.json"), json!({ "projects": accepted }).to_string());
    assert_eq!(roots(&world.places), both);
    fs::remove_file(world.home.join(".claude.json")).unwrap();
    world.places.trust().unwrap();
    assert_eq!(roots(&world.places), both);
}

#[test]
fn personal_settings_add_directories_unless_they_came_with_the_repository() {
    let world = PolicyFixture::new();
    world.git(&["init"]);
    let settings = json!({"permissions": {"additionalDirectories": ["../other"]}});
    put(&world.project.join(".claude/settings.local.json"), settings.to_string());
    assert_eq!(roots(&world.places), [world.project.clone(), world.home.join("code/other")]);
    world.git(&["add", "-f", ".claude"]);
    assert_eq!(roots(&world.places), [&*world.project]);
}

#[test]
fn relative_xdg_paths_are_ignored() {
    let world = PolicyFixture::new();
    let vars = [("XDG_CONFIG_HOME", "cfg"), ("XDG_STATE_HOME", "."), ("XDG_CACHE_HOME", "c")];
    let (places, usual) = (with_vars(&world, &world.project, &vars), &world.places);
    assert_eq!(places.user_policy(), usual.user_policy());
    assert_eq!((places.state(), places.cache()), (usual.state(), usual.cache()));
}

#[test]
fn a_repository_in_a_linked_temp_directory_does_not_make_one_project_of_it() {
    let world = PolicyFixture::new();
    let (real, link) = (world.home.join("private-tmp"), world.home.join("tmp"));
    for file in [".git/HEAD", ".git/objects/a", ".git/refs/a", "work/a"] {
        super::fixture::put(&real.join(file), "ref: refs/heads/main\n");
    }
    std::os::unix::fs::symlink(&real, &link).unwrap();
    let variables = [("HOME", &world.home), ("TMPDIR", &link)];
    let places = hookgate::Places::in_environment(&link.join("work"), variables).unwrap();
    assert_eq!(places.project(), real.join("work"));
}
