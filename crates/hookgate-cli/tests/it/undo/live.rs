//! Undo after a real session.

use hookgate::testing::{Call, Script};

use super::undo;
use crate::session::{Mode, hookgate, succeeds};
use crate::setup::{git, repository};

#[test]
fn every_byte_comes_back_after_a_committed_script_wipes_the_work() {
    for mode in Mode::BOTH {
        let site = repository();
        site.write("reset.sh", "rm -rf drafts; : > pkg/README.md\n");
        git(&site, "add reset.sh");
        git(&site, "commit -m reset");
        let work = [("drafts/plan.md", "a day's work"), ("pkg/README.md", "edited")];
        work.iter().for_each(|(name, text)| drop(site.write(name, text)));
        let prompt = site.model().script("Reset", Script::new().call(Call::bash("sh reset.sh")));
        mode.play(&site, &prompt, &["--allowedTools=Bash"]);
        assert!(!site.path("drafts").exists(), "{mode:?}: {:?}", site.model().results());

        assert!(undo(&site, &[]).contains("sh reset.sh"));
        let story = succeeds(hookgate(&site).args(["why", "toolu_"])).stdout;
        assert!(String::from_utf8_lossy(&story).contains("would bring back 2 files"), "{mode:?}");
        undo(&site, &["toolu_"]);
        assert_eq!(work.map(|(name, _)| site.read(name)), work.map(|(_, text)| text), "{mode:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_the_stores_disk_full_what_is_missing_comes_back_and_nothing_is_replaced() {
    let site = repository();
    let [gone, changed] = ["gone", "changed"].map(|name| site.write(name, "old"));
    super::announce(&site, "call", "make");
    std::fs::remove_file(&gone).and_then(|()| std::fs::write(&changed, "new")).unwrap();
    let mut strace = site.command("strace");
    // The first two are of the copy and of the list of files in the point that an undo takes.
    strace.args(["-o", "/dev/null", "-e", "inject=/^rename:error=ENOSPC:when=1..2"]);
    let output = strace.args([env!("CARGO_BIN_EXE_hookgate"), "undo", "call"]).output().unwrap();
    assert_eq!([gone, changed].map(|file| site.read(file)), ["old", "new"], "{output:?}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_at_any_step_of_a_point_or_an_undo_corrupts_nothing() {
    for step in 1..=6 {
        let site = repository();
        let files = ["a", "b"].map(|name| site.write(name, "old"));
        super::announce(&site, "call", "make");
        files.iter().for_each(|file| std::fs::write(file, "new").unwrap());
        let mut strace = site.command("strace");
        strace.args(["-o", "/dev/null", "-e", &format!("inject=/^rename:signal=KILL:when={step}")]);
        let killed =
            strace.args([env!("CARGO_BIN_EXE_hookgate"), "undo", "call"]).output().unwrap();
        assert!(!killed.status.success(), "{step}");
        undo(&site, &["call"]);
        assert_eq!(files.each_ref().map(|file| site.read(file)), ["old", "old"], "{step}");
        assert_eq!(git(&site, "status --porcelain -- *undo*"), "", "{step}");
        assert!(!undo(&site, &[]).contains("damaged"), "{step}");
    }
}

#[test]
fn what_a_script_has_made_may_go_unasked_but_not_what_it_has_rewritten_or_moved() {
    for mode in Mode::BOTH {
        let site = repository();
        site.write("report.sh", "echo 1 > report.csv; sed -i s/a/b/ draft; mv plan moved\n");
        git(&site, "add report.sh");
        git(&site, "commit -m report");
        let files = ["draft", "plan"].map(|name| site.write(name, "a day's work"));
        let calls = ["sh report.sh", "rm report.csv", "rm draft", "rm moved"].map(Call::bash);
        mode.play(
            &site,
            &site.model().script("Report", Script::from_iter(calls)),
            &["--allowedTools=Bash"],
        );
        let left = ["report.csv", "draft", "moved"].map(|name| site.path(name).exists());
        assert_eq!((left, files[1].exists()), ([false, true, true], false), "{mode:?}");
    }
}
