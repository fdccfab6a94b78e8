//! What the table says of programs as a whole.

use hookgate_effects::{Access, Behaviour, Effect, Run, programs_that};

use super::Home;

/// Checks that `holds` is true of the first run of each command in `yes`, and of none in `no`.
#[track_caller]
fn assert_column(holds: impl Fn(&Run) -> bool, yes: &[&str], no: &[&str]) {
    let home = Home::new();
    let all = yes.iter().chain(no).copied();
    assert_eq!(Vec::from_iter(all.filter(|command| holds(&home.runs(command)[0]))), yes);
}

#[test]
fn only_programs_that_name_all_their_files_are_transparent() {
    assert_column(
        Run::may_change_unnamed_files,
        &["make", "tar xf a.tar", "git pull", "git frobnicate", "./ls", "A=1 ls"],
        &["ls", "sed -i s/a/b/ f", "git status", "git remote add a b", "rm -r a"],
    );
    assert_column(Run::runs_code, &["make", "./ls", "npm test"], &["tar xf a", "git pull", "ls"]);
}

#[test]
fn arguments_may_be_saved_or_published() {
    let saving = ["npm config set a b", "git config a b", "git remote add a b"];
    assert_column(Run::may_save_arguments, &saving, &["grep a b", "git commit -m a"]);
    let publishing = ["git commit -m a", "git notes add -m a", "gh pr create -b a"];
    assert_column(Run::publishes_arguments, &publishing, &["gh secret set a -b b", "git status"]);
}

#[test]
fn a_behaviour_may_depend_on_the_subcommand_and_an_option() {
    let does = |behaviour| move |run: &Run| run.does(behaviour);
    let showing = ["git show HEAD", "git -C a log --patch", "git stash show -p"];
    assert_column(does(Behaviour::ShowsHistory), &showing, &["git status", "git stash list"]);
    assert_column(does(Behaviour::GainsPrivileges), &["sudo ls", "podman ps"], &["docker ps"]);
    assert_column(does(Behaviour::ChecksOutFiles), &["git bisect good"], &["git fetch"]);
    let inspecting = ["lsof", "fuser", "ss", "netstat", "ping", "ping6", "traceroute"];
    assert_eq!(programs_that(Behaviour::InspectsProcesses), inspecting);
}

#[test]
fn appending_is_told_from_replacing() {
    let effects = Home::new().effects("echo >> a; echo > b; echo | tee -a c; echo | tee d");
    let appends = effects.iter().filter_map(|effect| match effect {
        Effect::File(Access::Write, target) => Some(target.only_appends),
        _ => None,
    });
    assert_eq!(Vec::from_iter(appends), [true, false, true, false]);
}
