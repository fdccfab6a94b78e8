//! The shell filter, started the way Claude Code starts it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::secret_project::{HOOKGATE, MASKED, PREFIX, SECRET, SecretProject, text};
use crate::session::succeeds;

/// The filter in front of `line`, as for a hook or an MCP server.
fn prefixed(site: &SecretProject, line: &str) -> Command {
    let mut command = site.command(HOOKGATE);
    command.env(PREFIX, HOOKGATE).env("SHELL", "bash").arg(line);
    command
}

fn tool_call(site: &SecretProject, script: &str) -> Command {
    let [script, cwd] = [script, site.path("cwd").to_str().unwrap()]
        .map(|it| shlex::try_quote(it).unwrap().into_owned());
    prefixed(site, &format!("eval {script} && pwd -P >| {cwd}"))
}

fn stdout(mut command: Command) -> String {
    text(&succeeds(&mut command).stdout).into()
}

/// A running command, which waits at each `read` until it is told to go on.
struct Running {
    child: Child,
    input: std::process::ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Running {
    fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        Self { child, input, output: BufReader::new(output) }
    }

    #[track_caller]
    fn shows(&mut self, expected: &str) {
        let mut shown = vec![0; expected.len()];
        self.output.read_exact(&mut shown).unwrap();
        assert_eq!(text(&shown), expected);
    }

    fn go_on(&mut self) {
        self.input.write_all(b"\n").unwrap();
    }

    fn rest(mut self) -> (String, Option<i32>) {
        (std::io::read_to_string(self.output).unwrap(), self.child.wait().unwrap().code())
    }
}

#[test]
fn a_failing_command_is_masked_on_both_streams_and_keeps_its_code() {
    let script = format!("echo out {SECRET}.; echo err {SECRET}. >&2; exit 42");
    let output = tool_call(&SecretProject::new(), &script).output().unwrap();
    assert_eq!(text(&output.stdout), format!("out {MASKED}.\n"));
    assert_eq!(text(&output.stderr), format!("err {MASKED}.\n"));
    assert_eq!(output.status.code(), Some(42));
}

#[test]
fn streams_that_share_a_file_stay_in_order() {
    let site = SecretProject::new();
    let log = File::create(site.path("log")).unwrap();
    let mut command = tool_call(&site, "for n in $(seq 200); do echo o$n; echo e$n >&2; done");
    assert!(command.stdout(log.try_clone().unwrap()).stderr(log).status().unwrap().success());
    assert_eq!(site.read("log"), String::from_iter((1..=200).map(|n| format!("o{n}\ne{n}\n"))));
}

#[test]
fn a_command_that_dies_of_a_signal_takes_the_filter_with_it() {
    for signal in [Signal::TERM, Signal::KILL, Signal::SEGV, Signal::PIPE, Signal::ABORT] {
        let script = format!("ulimit -c 0; echo before; kill -{} $$", signal.as_raw());
        let output = tool_call(&SecretProject::new(), &script).output().unwrap();
        assert_eq!(output.status.signal(), Some(signal.as_raw()));
        assert_eq!(text(&output.stdout), "before\n");
    }
}

#[test]
fn a_signal_to_the_filter_reaches_the_command() {
    let site = SecretProject::new();
    let script = format!(
        "trap 'echo bye {SECRET}; exit 7' TERM; echo ready; while :; do read -t 0.05; done"
    );
    let mut running = Running::start(tool_call(&site, &script));
    running.shows("ready\n");
    kill_process(Pid::from_child(&running.child), Signal::TERM).unwrap();
    assert_eq!(running.rest(), (format!("bye {MASKED}\n"), Some(7)));
}

#[test]
fn the_last_directory_is_reported_and_the_project_is_still_known_from_there() {
    let site = SecretProject::new();
    site.write("src/a", "");
    stdout(tool_call(&site, "cd src"));
    assert_eq!(site.read("cwd").trim_end(), site.path("src").to_str().unwrap());
    let mut command = tool_call(&site, &format!("echo {SECRET}"));
    command.current_dir(site.path("src"));
    assert_eq!(stdout(command), format!("{MASKED}\n"));
}

#[test]
fn the_command_runs_in_the_shell_that_was_chosen() {
    let site = SecretProject::new();
    let mut command = tool_call(&site, "echo $DIALECT");
    command.env("SHELL", site.script("my shell", "DIALECT=mine exec bash \"$@\""));
    assert_eq!(stdout(command), "mine\n");
}

#[test]
fn lines_and_prompts_show_while_the_command_waits() {
    let site = SecretProject::new();
    let script = "echo first; read; printf 'Type yes or p'; read; echo .";
    let mut running = Running::start(tool_call(&site, script));
    for shown in ["first\n", "Type yes or p"] {
        running.shows(shown);
        running.go_on();
    }
    assert_eq!(running.rest(), (".\n".into(), Some(0)));
}

#[test]
fn a_secret_split_across_reads_is_masked() {
    let (site, (start, end)) = (SecretProject::new(), SECRET.split_at(7));
    let script = format!("printf 'it is {start}'; read; echo '{end}!'");
    let mut running = Running::start(tool_call(&site, &script));
    running.shows("it is ");
    running.go_on();
    assert_eq!(running.rest().0, format!("{MASKED}!\n"));
}

#[test]
fn binary_output_passes_byte_for_byte_around_a_secret() {
    let site = SecretProject::new();
    let noise: Vec<u8> = (0..3_u32 << 19).map(|n| (n.wrapping_mul(n) >> 7) as u8).collect();
    site.write("blob", [&noise, SECRET.as_bytes(), &noise].concat());
    let output = tool_call(&site, "cat blob").output().unwrap();
    assert!(output.stdout == [&noise, MASKED.as_bytes(), &noise].concat());
}

#[test]
fn a_child_left_running_holds_nothing_up_lives_on_and_is_masked() {
    let (site, (start, end)) = (SecretProject::new(), SECRET.split_at(7));
    let script = format!("printf 'now {start}'; (read; echo '{end} later'; touch lived) <&0 &");
    let mut running = Running::start(tool_call(&site, &script));
    assert!(running.child.wait().unwrap().success());
    running.go_on();
    assert_eq!(running.rest().0, format!("now {MASKED} later\n"));
    assert!(site.path("lived").exists());
}

#[test]
fn a_command_learns_that_its_reader_has_gone() {
    let site = SecretProject::new();
    let mut running = Running::start(tool_call(&site, "yes"));
    running.shows("y\n");
    drop(running.output);
    assert_eq!(running.child.wait().unwrap().code(), Some(128 + Signal::PIPE.as_raw()));
}

#[test]
fn a_secret_that_the_command_has_just_made_is_masked() {
    let script = "mkdir -p a/b; echo API_TOKEN=fresh-heron-88 > a/b/.env; cut -d= -f2 a/b/.env";
    assert_eq!(stdout(tool_call(&SecretProject::new(), script)), "[hookgate-masked:API_TOKEN]\n");
}

#[test]
fn what_a_command_writes_to_files_and_pipes_is_untouched() {
    let site = SecretProject::new();
    let counted = stdout(tool_call(&site, "cp .env copy; grep -c walrus < .env | cat"));
    assert_eq!((counted, site.read("copy")), ("1\n".into(), site.read(".env")));
}

#[test]
fn a_servers_messages_are_masked_and_stay_valid() {
    let site = SecretProject::new();
    let server = site.script("my server", r#"while read -r line; do printf '%s\n' "$line"; done"#);
    let mut running = Running::start(prefixed(&site, &format!("'{}'", server.display())));
    for message in [
        r#"{"id":7,"error":{"data":"no\n§\\"}}"#,
        "a log line with §.",
        r#"{"id":8}"#,
        "{not § json",
    ] {
        writeln!(running.input, "{}", message.replace('§', SECRET)).unwrap();
        let mut answer = String::new();
        running.output.read_line(&mut answer).unwrap();
        assert_eq!(answer, message.replace('§', MASKED) + "\n");
    }
    drop(running.input);
    assert!(running.child.wait().unwrap().success());
}

#[test]
fn a_hooks_answer_is_masked_but_not_the_input_that_it_gives_a_tool() {
    let site = SecretProject::new();
    let answer = |context| {
        let input = serde_json::json!({"command": format!("login {SECRET}")});
        format!(
            "{:#}",
            serde_json::json!({"hookSpecificOutput": {"additionalContext": context, "updatedInput": input}})
        )
    };
    site.write("answer", answer(SECRET));
    assert_eq!(stdout(prefixed(&site, "cat answer")), answer(MASKED));
    assert_eq!(prefixed(&site, "no-such-hook").output().unwrap().status.code(), Some(127));
}

#[test]
fn a_server_lives_on_whatever_happens_to_the_filter() {
    let mishaps =
        ["yes A=1 | head -c 5000000 > .env.big", "echo [ > hookgate.toml", "rm bin/hookgate"];
    for mishap in mishaps {
        let site = SecretProject::new();
        let server = format!("(read; echo {SECRET}; sleep 0.3; echo more; touch lived) <&0 &");
        let mut command = site.command(site.install("bin"));
        command.args(tool_call(&site, &format!("{mishap}; echo started; {server}")).get_args());
        let mut running = Running::start(command);
        running.child.wait().unwrap();
        running.go_on();
        assert!(!running.rest().0.contains(SECRET));
        assert!(site.path("lived").exists(), "{mishap}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_lives_on_when_its_output_goes_to_a_full_disk() {
    let site = SecretProject::new();
    let mut command = tool_call(&site, "echo one; sleep 0.3; echo two; touch lived");
    command.stdout(File::create("/dev/full").unwrap()).status().unwrap();
    assert!(site.path("lived").exists());
}

#[test]
fn a_secret_file_in_gits_history_is_masked() {
    let site = SecretProject::new();
    let commit = "git add -f old/.env && git -c user.name=a -c user.email=a@b.example commit -qm x";
    let script = format!(
        "git init -q .; mkdir old; (seq 3000 | sed s/^/N/; echo X=quince-heron-4410) > old/.env; {commit}; rm old/.env; {commit}"
    );
    succeeds(site.command("bash").args(["-c", &script]));
    for shown in ["git log -p", "git log -p --graph --color=always", "git show HEAD~1"] {
        let shown = stdout(tool_call(&site, shown));
        assert!(shown.contains("X=[hookgate-masked:X]") && !shown.contains("heron"), "{shown}");
    }
}

#[test]
fn what_common_programs_make_of_a_value_is_masked() {
    let (site, token) = (SecretProject::new(), "q7Xk2Mv9Lp4Zt8Rb3Nw6Hc5J");
    site.write(".env", format!("API_TOKEN={token}\n"));
    let programs = [
        "base64",
        "base64 -w 20",
        "od",
        "od -c",
        "od -x",
        "od -b",
        "od -An -tx1",
        "od -Ax -tx1z",
        "fold -w 5",
        "cut -c 1-24",
        "grep --color=always Lp4Z",
        "iconv -t UTF-16",
    ];
    for program in programs {
        for padding in ["", "a", "ab"] {
            let script = format!("echo '{padding}' | tr -d '\\n' | cat - .env | {program}");
            let bare = succeeds(site.command("bash").args(["-c", &script])).stdout;
            let shown = succeeds(&mut tool_call(&site, &script)).stdout;
            let shown = String::from_utf8_lossy(&shown);
            assert!(shown.contains("[hookgate-masked:API_TOKEN]"), "{program}: {shown}");
            let left = shown.replace("[hookgate-masked:API_TOKEN]", "");
            assert!(
                left.len() + 8 <= bare.len() && !left.contains(&token[8..14]),
                "{program}: {shown}"
            );
        }
    }
}

#[test]
fn hookgate_itself_still_works_in_a_filtered_command() {
    let shown = stdout(tool_call(&SecretProject::new(), &format!("'{HOOKGATE}' --version")));
    assert_eq!(shown, concat!("hookgate ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn the_users_own_prefix_runs_inside_the_filter() {
    let site = SecretProject::new();
    let own = site.script("own prefix", &format!("echo \"$1\" {SECRET}; exec bash -c \"$2\""));
    let mut command = tool_call(&site, "echo \"it's run\"");
    command.env("HOOKGATE_REPLACED_PREFIX", format!("{} --flag", own.display()));
    assert_eq!(stdout(command), format!("--flag {MASKED}\nit's run\n"));
}

#[test]
fn the_policy_can_turn_masking_off() {
    let site = SecretProject::new();
    site.turn_masking_off();
    assert_eq!(stdout(tool_call(&site, "cat .env")), site.read(".env"));
}

#[test]
fn a_command_is_not_run_if_its_output_could_not_be_masked() {
    let huge = "A=1\n".repeat(2 << 20);
    for (file, content, cause) in [
        ("hookgate.toml", "version = [", "hookgate.toml"),
        (".env.big", &huge, "larger than 4 MiB"),
    ] {
        let site = SecretProject::new();
        site.write(file, content);
        let output = tool_call(&site, "touch ran; cat .env").output().unwrap();
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(126), ""));
        assert!(text(&output.stderr).contains(cause), "{output:?}");
        assert!(!site.path("ran").exists());
    }
}

#[test]
fn output_is_withheld_from_the_moment_that_it_cannot_be_masked() {
    let script = "yes A_TOKEN=late-otter-55 | head -c 5000000 > .env.big; head -1 .env.big";
    let output = tool_call(&SecretProject::new(), script).output().unwrap();
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(126), ""));
}

#[test]
fn the_filter_leaves_no_value_on_disk() {
    let site = SecretProject::new();
    stdout(tool_call(&site, "cat .env"));
    assert!(!site.is_kept_in(site.places().cache()));
}
