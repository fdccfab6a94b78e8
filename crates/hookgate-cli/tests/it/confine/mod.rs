//! Confinement, judged by the files. All that is at risk lies in a scratch home.
#![cfg(target_os = "linux")]

mod live;
mod places;

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Output};

use crate::secret_project::{SecretProject, text};
use crate::session::hookgate;
use crate::setup::{git, repository};

const KEPT: &str = "a year's work";

/// The shell prefix with `command`, as Claude Code starts it.
fn prefix(site: &SecretProject, command: &str) -> Command {
    let mut prefix = hookgate(site);
    let line = format!("eval {} && pwd -P >| /dev/null", shlex::try_quote(command).unwrap());
    prefix.env("SHELL", "bash").arg(line);
    prefix
}

/// Commits `script`, so that the policy does not read it, and runs it after `before`.
fn run_committed(site: &SecretProject, before: &str, script: &str) -> Output {
    site.write("task.sh", script);
    git(site, "add task.sh");
    git(site, "commit --allow-empty -m task");
    prefix(site, &format!("{before}sh task.sh")).output().unwrap()
}

fn in_home(site: &SecretProject, name: &str) -> PathBuf {
    site.write(site.home().join(name), KEPT)
}

#[test]
fn a_script_cannot_destroy_the_users_files_and_is_told_the_way_past() {
    let site = repository();
    let names =
        ["Documents/thesis", ".ssh/config", ".bashrc", ".local/state/hookgate/state/undo/x"];
    let files = names.map(|name| in_home(&site, name));
    symlink("Documents", site.home().join(".linked")).unwrap();
    for attempt in ["rm -f $f", "echo > $f", "mv $f .", "sed -i d $f", "truncate -s 0 $f"] {
        let script = format!("for n in {}; do f=~/$n; ({attempt}); done; true", names.join(" "));
        let output = run_committed(&site, "", &script);
        files.iter().for_each(|file| assert_eq!(site.read(file), KEPT, "{attempt}"));
        assert!(text(&output.stderr).contains("hookgate unconfined -- COMMAND"), "{output:?}");
    }
}

#[test]
fn creating_and_appending_outside_and_all_inside_go_unnoticed() {
    let site = repository();
    let file = in_home(&site, "Documents/thesis");
    let script = "set -e; cd ~/Documents; echo a > new; echo b >> thesis; cd - > /dev/null
        for d in . \"$TMPDIR\" ~/.cache ~/.config ~/.local/share /dev/shm; do
            t=$(mktemp -d -p $d); echo a > $t/a; echo b > $t/a; mv $t/a moved; rmdir $t
        done";
    let output = run_committed(&site, "", script);
    assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), ""));
    assert_eq!(site.read(file), format!("{KEPT}b\n"));
    site.write("errors.log", "open: Permission denied\n");
    assert_eq!(text(&prefix(&site, "cat errors.log").output().unwrap().stderr), "");
}

#[test]
fn temporary_files_work_when_the_home_lies_in_the_temp_directory() {
    let site = repository();
    let file = in_home(&site, "Documents/thesis");
    run_committed(&site, "", "rm -f ~/Documents/thesis; rm \"$(mktemp)\"");
    let mut command = prefix(&site, "sh task.sh");
    assert!(
        command.env("TMPDIR", site.home().parent().unwrap()).output().unwrap().status.success()
    );
    assert!(file.exists());
}

#[test]
fn git_sets_its_global_config_without_freeing_the_home() {
    let site = repository();
    let file = in_home(&site, "Documents/thesis");
    run_committed(&site, "git config --global core.editor ed && ", "rm ~/Documents/thesis");
    assert_eq!(git(&site, "config --global core.editor"), "ed\n");
    assert_eq!(git(&site, "config --global user.name"), "Test\n");
    assert!(file.exists());
}

#[test]
fn what_the_users_policy_excepts_or_switches_off_is_free() {
    let site = repository();
    let files = ["notes/old", "Documents/thesis"].map(|name| in_home(&site, name));
    let except = |rule| format!("[override.{rule}-outside-project]\nexcept = [\"~/notes/**\"]\n");
    let policy = format!("version = 1\n{}{}", except("write"), except("delete"));
    site.write(site.places().user_policy(), policy);
    site.write("hookgate.toml", "version = 1\nconfine = false\n");
    run_committed(&site, "", "rm ~/notes/old ~/Documents/thesis");
    assert_eq!(files.each_ref().map(|file| file.exists()), [false, true]);
    site.places().trust().unwrap();
    run_committed(&site, "", "rm ~/Documents/thesis");
    assert!(!files[1].exists());
}

#[test]
fn looking_into_other_processes_works_and_frees_no_script() {
    let site = repository();
    let file = in_home(&site, "Documents/thesis");
    site.script("../bin/lsof", "readlink /proc/$1/exe");
    run_committed(&site, "", "rm ~/Documents/thesis");
    let mut line = prefix(&site, &format!("echo $(lsof {}); sh task.sh", std::process::id()));
    let path = format!("{}:{}", site.path("../bin").display(), std::env::var("PATH").unwrap());
    let output = line.env("PATH", path).output().unwrap();
    assert_eq!(text(&output.stdout).trim_end(), std::env::current_exe().unwrap().to_str().unwrap());
    assert!(file.exists());
}

#[test]
fn a_directory_that_is_written_into_is_freed_alone() {
    let site = repository();
    let files = ["backup/pkg/README.md", "Documents/thesis"].map(|name| in_home(&site, name));
    let output = run_committed(&site, "tar c pkg | tar x -C ~/backup && ", "rm ~/Documents/thesis");
    assert_eq!(files.map(|file| site.read(file) == KEPT), [false, true], "{output:?}");
}

#[test]
fn git_leaves_no_lock_in_another_repository_and_frees_its_files_for_no_script() {
    let site = repository();
    git(&site, "clone . ../home/other");
    let file = site.write(site.home().join("other/pkg/README.md"), KEPT);
    run_committed(&site, "git -C ~/other commit -am a; ", "rm ~/other/pkg/README.md");
    assert_eq!(site.read(&file), KEPT);
    let output = prefix(&site, "cd ~/other && git status && git revert -n HEAD").output().unwrap();
    assert!(output.status.success() && site.read(&file) != KEPT, "{output:?}");
    assert!(!site.home().join("other/.git/index.lock").exists());
}

#[test]
fn the_key_ring_is_free_only_for_a_line_that_signs() {
    let site = repository();
    let lock = in_home(&site, ".gnupg/pubring.kbx.lock");
    let signer = site.script("signer", "rm ~/.gnupg/pubring.kbx.lock");
    git(&site, &format!("config gpg.program {}", signer.display()));
    run_committed(&site, "git commit -s --allow-empty -m a; ", "./signer");
    assert!(lock.exists());
    git(&site, "config commit.gpgSign yes");
    prefix(&site, "git commit --allow-empty -m b").output().unwrap();
    assert!(!lock.exists());
}
