//! What every command owes its user: help, plain output on request, and a quiet end to a pipe.

use hookgate::testing::Project;

use crate::session::{hookgate, succeeds};

const COMMANDS: [&str; 14] = [
    "demo",
    "init",
    "doctor",
    "check",
    "secrets",
    "mask",
    "run",
    "hook",
    "log",
    "why",
    "verify",
    "replay",
    "export",
    "completions",
];

fn printed(project: &Project, args: &[&str]) -> String {
    String::from_utf8(succeeds(hookgate(project).args(args)).stdout).unwrap()
}

#[test]
fn each_command_has_help_with_an_example_and_is_completed() {
    let project = Project::new().unwrap();
    let scripts = ["bash", "zsh", "fish"].map(|shell| printed(&project, &["completions", shell]));
    for command in COMMANDS {
        assert!(printed(&project, &[command, "--help"]).contains("Example"), "{command}");
        assert!(scripts.iter().all(|script| script.contains(command)), "{command}");
    }
}

#[test]
fn no_color_outranks_forced_colour() {
    let project = Project::new().unwrap();
    let coloured = |no_color| {
        let mut check = hookgate(&project);
        check.args(["check", "git push -f"]).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        check.output().unwrap().stdout.contains(&0x1b)
    };
    assert_eq!([coloured(""), coloured("1")], [true, false]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let project = Project::new().unwrap();
    for args in [&["completions", "bash"][..], &["check", "ls"], &["init"], &["--help"]] {
        let (_, closed) = std::io::pipe().unwrap();
        let output = hookgate(&project).args(args).stdout(closed).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{args:?}: {output:?}");
    }
}
