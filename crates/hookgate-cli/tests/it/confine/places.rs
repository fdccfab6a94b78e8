//! Which places a script can delete in, and which tools go on working.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use super::{KEPT, in_home, prefix, run_committed};
use crate::secret_project::{SecretProject, text};
use crate::session::{succeeds, until};
use crate::setup::{git, repository};

/// The shell prefix with `command`, which finds the programs in `../bin`. The policy reads none of them.
fn with_tools(site: &SecretProject, command: &str) -> Command {
    let mut line = prefix(site, command);
    line.env(
        "PATH",
        format!("{}:{}", site.path("../bin").display(), std::env::var("PATH").unwrap()),
    );
    line
}

#[test]
fn mail_profiles_keyrings_and_source_stay_while_the_caches_beside_them_go() {
    let site = repository();
    let kept = [
        ".mozilla/firefox/a.default/logins.json",
        ".thunderbird/a.default/Mail/Inbox",
        ".local/share/keyrings/login.keyring",
        ".claude/projects/-shop/chat.jsonl",
        ".config/google-chrome/Default/Bookmarks",
        "go/src/app/main.go",
    ];
    let free =
        [".cache/pip/a", ".local/share/uv/a", ".config/gh/a", "go/pkg/mod/a", ".claude/todos/a"];
    let (kept_files, free_files) =
        (kept.map(|it| in_home(&site, it)), free.map(|it| in_home(&site, it)));
    let setting = in_home(&site, ".config/starship.toml");
    let script = format!(
        "cd; echo new > .config/starship.toml; rm -f {} {}",
        kept.join(" "),
        free.join(" ")
    );
    run_committed(&site, "", &script);
    assert_eq!(kept_files.map(|file| site.read(file)), [KEPT; 6]);
    assert_eq!(free_files.map(|file| file.exists()), [false; 5]);
    assert_eq!(site.read(setting), "new\n");
}

#[test]
fn a_tools_first_run_works_beside_a_browsers_profile() {
    let site = repository();
    in_home(&site, ".config/chromium/Default/Bookmarks");
    site.script(
        "../bin/newtool",
        "mkdir -p ~/.config/newtool && cd ~/.config/newtool && touch a && mv a b",
    );
    succeeds(&mut with_tools(&site, "newtool"));
    assert!(site.home().join(".config/newtool/b").exists());
}

#[test]
fn a_session_that_starts_in_the_home_still_cannot_delete_documents_keys_or_hookgates_records() {
    let site = SecretProject::new();
    let kept = ["Documents/thesis", ".ssh/config", ".local/state/hookgate/state/undo/x"];
    let files = kept.map(|name| in_home(&site, name));
    let output = in_home(&site, "code/app/out.o");
    site.write(
        site.home().join("Makefile"),
        format!("clean:\n\trm -f {} code/app/out.o\n", kept.join(" ")),
    );
    prefix(&site, "make clean").current_dir(site.home()).output().unwrap();
    assert_eq!(files.map(|file| site.read(file)), [KEPT; 3]);
    assert!(!output.exists());
}

/// The directories of the system are replaced in a mount namespace of the test's own.
#[test]
fn projects_in_the_systems_directories_stay_while_installed_programs_can_change() {
    let site = repository();
    let files = "/var/www/blog/index.php /usr/src/other/main.c /opt/shop/Makefile /opt/tool/lib.so";
    site.write("task.sh", format!("rm -f {files}"));
    git(&site, "add task.sh");
    git(&site, "commit -m task");
    let script = format!(
        "for d in /var /usr/src /opt; do mount -t tmpfs none $d || exit; done
        for f in {files}; do mkdir -p $(dirname $f); touch $f; done
        \"$@\"; ls {files}"
    );
    let guarded = prefix(&site, "sh task.sh");
    let mut line = site.command("unshare");
    line.args(["--mount", "--map-root-user", "sh", "-c", &script, "sh"]).arg(guarded.get_program());
    let output = line.args(guarded.get_args()).env("SHELL", "bash").output().unwrap();
    let left = "/opt/shop/Makefile\n/usr/src/other/main.c\n/var/www/blog/index.php\n";
    assert_eq!(text(&output.stdout), left, "{output:?}");
}

#[test]
fn a_stray_privileged_word_frees_no_script() {
    let site = repository();
    let file = in_home(&site, "Documents/thesis");
    for before in [
        "mount | wc -l; ",
        "false && sudo true; ",
        "false && podman ps; ",
        "false && unshare sh -v; ",
    ] {
        run_committed(&site, before, "rm ~/Documents/thesis");
        assert!(file.exists(), "{before}");
    }
}

#[test]
fn a_virtual_environment_outside_the_project_can_be_changed_through_its_own_programs() {
    let site = repository();
    let thesis = in_home(&site, "venvs/notes");
    in_home(&site, "venvs/ml/pyvenv.cfg");
    site.script("../home/venvs/ml/bin/pip", "rm ~/venvs/ml/lib/x.py ~/venvs/notes");
    site.write(site.home().join("venvs/ml/bin/activate"), "PATH=~/venvs/ml/bin:$PATH");
    for line in
        ["~/venvs/ml/bin/pip uninstall x", ". \"$HOME/venvs/ml/bin/activate\" && pip uninstall x"]
    {
        let package = in_home(&site, "venvs/ml/lib/x.py");
        prefix(&site, line).output().unwrap();
        assert!(!package.exists() && thesis.exists(), "{line}");
    }
}

#[test]
fn a_script_removes_a_worktree() {
    let site = repository();
    git(&site, "worktree add ../home/fix");
    let output = run_committed(&site, "", "git worktree remove ~/fix");
    assert!(output.status.success() && !site.home().join("fix").exists(), "{output:?}");
}

#[test]
fn mercurial_commits_from_a_subdirectory_and_in_a_shared_working_copy() {
    let site = SecretProject::new();
    let hg = |directory: &str, arguments: &str| {
        let line = format!("hg --config ui.username=Test --config extensions.share= {arguments}");
        succeeds(prefix(&site, &line).current_dir(site.home().join(directory)))
    };
    in_home(&site, "code/app/src/a");
    succeeds(site.command("hg").arg("init").arg(site.home().join("code/app")));
    hg("code/app/src", "commit -A -m one");
    let mut share = site.command("hg");
    succeeds(
        share
            .args(["--config", "extensions.share=", "share", "app", "second"])
            .current_dir(site.home().join("code")),
    );
    in_home(&site, "code/second/b");
    hg("code/second", "commit -A -m two");
    assert_eq!(text(&hg("code/app", "log -T {desc}").stdout), "twoone");
}

#[test]
fn a_jujutsu_workspace_can_change_the_repository_that_it_shares() {
    let site = SecretProject::new();
    let lock = in_home(&site, "code/main/.jj/repo/op_heads/lock");
    site.write(site.home().join("code/main/.jj/repo/store/git_target"), "../../../.git");
    let head = in_home(&site, "code/main/.git/HEAD");
    let source = in_home(&site, "code/main/a.py");
    site.write(site.home().join("code/second/.jj/repo"), "../../main/.jj/repo");
    site.script("../bin/jj", "cd ../main; rm .jj/repo/op_heads/lock .git/HEAD a.py");
    with_tools(&site, "jj commit").current_dir(site.home().join("code/second")).output().unwrap();
    assert_eq!([lock, head, source].map(|file| file.exists()), [false, false, true]);
}

#[test]
fn a_hard_link_from_outside_the_workspace_is_explained() {
    let site = repository();
    let file = in_home(&site, "Documents/thesis");
    let output = prefix(&site, "ln ~/Documents/thesis .").output().unwrap();
    assert_eq!(fs::metadata(file).unwrap().nlink(), 1);
    assert!(text(&output.stderr).contains("cannot hard-link"), "{output:?}");
}

#[test]
fn a_tmux_server_that_the_agent_started_does_not_confine_the_users_window() {
    let site = repository();
    let [users, agents] = ["code/other/old", "Documents/thesis"].map(|name| in_home(&site, name));
    let sockets = site.write("../tmp/t/README", "").with_file_name("");
    let with_sockets =
        |mut command: Command| command.env("TMUX_TMPDIR", &sockets).output().unwrap();
    let started = with_sockets(prefix(&site, "tmux new -d -s dev 'sleep 60'"));
    assert!(text(&started.stderr).contains("tmux attach"), "{started:?}");

    let mut window = site.command("tmux");
    window.args(["new", "-d", "rm ~/code/other/old; touch users-done"]);
    with_sockets(window);
    site.write("task.sh", "rm ~/Documents/thesis; touch agents-done");
    with_sockets(prefix(&site, "tmux new-window -t dev 'sh task.sh'"));
    until("both windows have run", || {
        site.path("users-done").exists() && site.path("agents-done").exists()
    });
    with_sockets(prefix(&site, "tmux kill-server"));
    assert_eq!([users, agents].map(|file| file.exists()), [false, true]);
}

#[test]
fn tracing_a_process_of_another_command_is_explained() {
    let site = repository();
    let mut server = Command::new("sleep").arg("60").spawn().unwrap();
    let output = prefix(&site, &format!("strace -p {}", server.id())).output().unwrap();
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(text(&output.stderr).contains("cannot attach to a process"), "{output:?}");
}

/// A real `ping` needs its file's capabilities, which no confined process gets.
#[test]
fn ping_may_gain_its_privileges_beside_a_script_that_stays_confined() {
    let site = repository();
    let file = in_home(&site, "Documents/thesis");
    site.script("../bin/ping", "grep NoNewPrivs /proc/self/status");
    run_committed(&site, "", "rm ~/Documents/thesis");
    let output = with_tools(&site, "ping -c 1 127.0.0.1; sh task.sh").output().unwrap();
    assert_eq!(text(&output.stdout), "NoNewPrivs:\t0\n");
    assert!(file.exists());
}
