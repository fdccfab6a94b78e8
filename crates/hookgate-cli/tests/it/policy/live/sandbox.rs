//! `sandbox = true`, judged by which of two servers on this machine is reached.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, thread};

use hookgate::testing::Call;
use serde_json::json;

use crate::relay::live::typescript;
use crate::secret_project::{LOCAL, MASKED, SECRET, SETTINGS, SecretProject, text};
use crate::session::{Mode, hookgate, json_lines, succeeds, unguarded};
use crate::setup::{git, repository};

const POLICY: &str = r#"version = 1
sandbox = true
[[rule]]
id = "known-hosts"
fetch = ["*"]
except = ["127.0.0.2"]
decision = "deny"
"#;

/// A web server that notes whether it was reached.
struct Server {
    url: String,
    was_reached: Arc<AtomicBool>,
}

impl Server {
    fn on(address: &str) -> Self {
        let listener = TcpListener::bind((address, 0)).unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let was_reached = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&was_reached);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                flag.store(true, Ordering::SeqCst);
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                stream.write_all(b"HTTP/1.0 200 OK\r\n\r\n").unwrap();
            }
        });
        Self { url, was_reached }
    }

    fn was_reached(&self) -> bool {
        self.was_reached.load(Ordering::SeqCst)
    }
}

/// A project whose `make fetch` asks an allowed server and another.
fn site(policy: &str) -> (SecretProject, [Server; 2]) {
    let (site, servers) = (repository(), ["127.0.0.2", "127.0.0.3"].map(Server::on));
    site.write("hookgate.toml", policy);
    site.write("addresses", format!("{}\n{}\n", servers[0].url, servers[1].url));
    site.write(
        "Makefile",
        "fetch:\n\t@xargs -n 1 curl -s -m 20 < addresses\n\
         build:\n\t@mkdir -p ~/.cache/shop && echo built > ~/.cache/shop/log; cat .env; rm draft\n",
    );
    git(&site, "add .");
    git(&site, "commit -m build");
    (site, servers)
}

fn script(site: &SecretProject, commands: &[&str]) -> String {
    site.model().script("Work", commands.iter().map(|command| Call::bash(command)).collect())
}

#[test]
fn a_makefile_reaches_only_the_allowed_server_and_ordinary_work_goes_on() {
    for mode in [Some(Mode::Run), Some(Mode::Hook), None] {
        let (site, [allowed, other]) = site(POLICY);
        site.run("git init -q --bare ../remote.git && git remote add origin ../remote.git");
        site.write(site.home().join(".config/git/ignore"), "*.mine\n");
        site.write("notes.mine", "");
        let commands = [
            "make fetch",
            "echo new > new.txt && git add -A && git commit -qm new",
            "git config shop.colour blue",
            "git push -u origin HEAD",
            "echo unsaved > draft",
            "make build",
        ];
        let prompt = script(&site, &commands);
        match mode {
            Some(mode) => drop(mode.play(&site, &prompt, &["--allowedTools=Bash"])),
            None => {
                let options = json!({"allowedTools": ["Bash"]}).to_string();
                drop(typescript(&site, "application", &[&prompt, &options]));
            }
        }
        let results = site.model().results();
        assert!(allowed.was_reached() && !other.was_reached(), "{mode:?}: {results:#?}");
        let committed = git(&site, "show --name-only --format= @{upstream}");
        let committed = Vec::from_iter(committed.lines().filter(|file| *file != SETTINGS));
        assert_eq!(committed, ["new.txt"], "{mode:?}: {results:#?}");
        assert_eq!(git(&site, "config shop.colour"), "blue\n");
        assert_eq!(site.read(site.home().join(".cache/shop/log")), "built\n");
        assert!(site.model().saw(MASKED) && !site.model().saw(SECRET), "{mode:?}");
        assert!(!site.path("draft").exists());
        succeeds(hookgate(&site).args(["undo", "last"]));
        assert_eq!(site.read("draft"), "unsaved\n");
    }
}

#[test]
fn without_the_key_a_script_reaches_both_and_a_denied_host_needs_no_list_of_allowed_ones() {
    let denial = POLICY.replace("[\"*\"]\nexcept = [\"127.0.0.2\"]", "[\"127.0.0.3\"]");
    for (policy, is_reached) in [(POLICY.replace("true", "false"), true), (denial, false)] {
        let (site, [allowed, other]) = site(&policy);
        Mode::Run.play(&site, &script(&site, &["make fetch"]), &["--allowedTools=Bash"]);
        assert_eq!((allowed.was_reached(), other.was_reached()), (true, is_reached));
    }
}

#[test]
fn a_project_widens_nothing_and_no_prompt_is_skipped() {
    let (site, [allowed, other]) = site(&POLICY.replace("127.0.0.2", "127.0.0.2\", \"127.0.0.3"));
    site.write(site.places().user_policy(), POLICY.replace("known-hosts", "mine"));
    let open = json!({"network": {"allowedDomains": ["*"]}, "excludedCommands": ["make *"]});
    site.write(SETTINGS, json!({"sandbox": open}).to_string());
    let prompt = script(&site, &["make fetch", "touch unasked"]);
    Mode::Run.play(&site, &prompt, &["--allowedTools=Bash(make *)"]);
    assert!(allowed.was_reached() && !other.was_reached(), "{:#?}", site.model().results());
    assert!(!site.path("unasked").exists());
}

#[test]
fn no_command_runs_in_a_sandbox_that_is_stale_open_or_missing() {
    let (site, [_, other]) = site(POLICY);
    let prompt = script(&site, &["touch ran; make fetch"]);
    succeeds(hookgate(&site).arg("init"));
    // Root may bypass permissions only where it says that it is in a sandbox.
    let mut claude = site.command(site.var("HOOKGATE_CLAUDE").unwrap());
    claude.env("IS_SANDBOX", "1").args(["-p", &prompt, "--permission-mode=bypassPermissions"]);
    claude.output().unwrap();
    assert!(site.model().saw("with permissions bypassed"));

    site.write("hookgate.toml", POLICY.replace("127.0.0.2", "127.0.0.4"));
    unguarded(&site, &prompt, &["--allowedTools=Bash"]);
    assert!(site.model().saw("run `hookgate init`"));

    let programs = site.write("../bin/README", "").with_file_name("");
    for directory in env::split_paths(&env::var_os("PATH").unwrap()) {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            if entry.file_name() != "bwrap" {
                // The first program of each name counts, as on the `PATH`.
                let _ = std::os::unix::fs::symlink(entry.path(), programs.join(entry.file_name()));
            }
        }
    }
    let mut run = hookgate(&site);
    let output = run
        .env("PATH", programs)
        .args(["run", &prompt, "--", "--allowedTools=Bash"])
        .output()
        .unwrap();
    assert!(!output.status.success() && text(&output.stderr).contains("sandbox"), "{output:?}");
    assert!(!site.path("ran").exists() && !other.was_reached());
}

#[test]
fn doctor_proves_it_and_fails_once_the_settings_differ_from_the_policy() {
    let conditional = "[[rule]]\nid = \"on-main\"\nfetch = [\"a.test\"]\nwhen.branch = [\"main\"]\n\
                       decision = \"deny\"\n";
    let (site, _) = site(&format!("{POLICY}{conditional}"));
    let own = "{\r\n  \"sandbox\": {\"network\": {\"allowedDomains\": [\"b.test\"]}}\r\n}\r\n";
    site.write(LOCAL, own);
    let said = succeeds(hookgate(&site).arg("init")).stdout;
    assert!(text(&said).contains("the rule `on-main` does not hold inside scripts"));
    assert_eq!(site.json(LOCAL)["sandbox"]["network"]["deniedDomains"], json!(["b.test"]));
    let written = site.read(LOCAL);
    succeeds(hookgate(&site).arg("init"));
    assert_eq!(site.read(LOCAL), written);

    let status = |name: &str, checks: &[serde_json::Value]| {
        checks.iter().find(|check| check["check"] == name).unwrap()["status"].clone()
    };
    let checks = json_lines(&succeeds(hookgate(&site).args(["doctor", "--json"])));
    assert_eq!(["sandbox-settings", "sandbox"].map(|name| status(name, &checks)), ["passed"; 2]);

    site.write(LOCAL, written.replacen("\"127.0.0.2\"", "\"127.0.0.2\", \"c.test\"", 1));
    let checks = json_lines(&site.hookgate(&["doctor", "--json"]));
    assert_eq!(status("sandbox-settings", &checks), "failed");

    site.write(LOCAL, written);
    succeeds(hookgate(&site).args(["init", "--remove"]));
    assert_eq!(site.read(LOCAL), own);
}
