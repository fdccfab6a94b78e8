//! Undo on a disk that is small or full.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use crate::undo::agent::{Agent, SCRIPT, assert_says};

/// A file system in memory, in a mount namespace of its own. It goes with the process that holds it.
struct SmallDisk {
    holder: Child,
    path: PathBuf,
}

impl SmallDisk {
    /// Moves hookgate's state to a new disk of this `size`.
    fn for_state(agent: &mut Agent, size: &str) -> Self {
        let place = agent.home().join("disk");
        let script = format!(
            "mkdir \"$0\" && mount -t tmpfs -o size={size} none \"$0\" && echo mounted && read line"
        );
        let mut command = agent.command("unshare");
        command.args(["--mount", "--map-root-user", "sh", "-c", &script]).arg(&place);
        let mut holder = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut said = String::new();
        BufReader::new(holder.stdout.take().unwrap()).read_line(&mut said).unwrap();
        assert_eq!(said, "mounted\n");
        let path = PathBuf::from(format!("/proc/{}/root{}", holder.id(), place.display()));
        agent.state_home = Some(path.clone());
        Self { holder, path }
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        self.holder.kill().unwrap();
        self.holder.wait().unwrap();
    }
}

#[test]
fn old_versions_are_evicted_before_the_last_copy_of_a_file_that_is_gone() {
    let mut agent =
        Agent::after("echo '*.bin' >> .git/info/exclude; head -c 200000 /dev/urandom > only.bin");
    let _disk = SmallDisk::for_state(&mut agent, "80M");
    let deletion = agent.script("rm only.bin");
    // A tenth of the disk has room for three of these.
    for _ in 0..6 {
        agent.run("head -c 2500000 /dev/urandom > changing.bin");
        agent.wait_for_background();
    }
    assert!(agent.stored_bytes() < 8_500_000);
    assert_says(&agent.try_undo(&["call-03", "changing.bin"]).1, "dropped to make room");
    agent.undo(&[&deletion.id]);
    assert_eq!(agent.shell("wc -c < only.bin"), "200000\n");
}

#[test]
fn a_nearly_full_disk_is_left_usable_and_a_full_one_still_gives_back_what_is_missing() {
    let mut agent = Agent::after(
        "echo data/ >> .git/info/exclude; mkdir data; head -c 3000000 /dev/urandom > data/big; echo plan > notes.md; echo one > a.py",
    );
    let disk = SmallDisk::for_state(&mut agent, "2M");
    agent.prompt("Begin");
    assert!(agent.stored_bytes() < 100_000);

    agent.begin("filling", SCRIPT);
    agent.shell(&format!(
        "rm notes.md; echo two >> a.py; cat /dev/zero > '{}/filler' || true",
        disk.path.display()
    ));
    assert_says(&agent.end("filling", SCRIPT), "deleted notes.md");
    assert_says(&agent.try_undo(&["filling"]).1, "cannot bring back a.py");
    assert_eq!(agent.shell("cat notes.md a.py"), "plan\none\ntwo\n");
    agent.undo(&["--clear", "--yes"]);
    assert_eq!(agent.stored_bytes(), 0);
}

#[test]
fn the_copies_of_ignored_files_are_given_up_when_something_else_fills_the_disk() {
    let mut agent =
        Agent::after("echo '*.bin' >> .git/info/exclude; head -c 3000000 /dev/urandom > a.bin");
    let disk = SmallDisk::for_state(&mut agent, "80M");
    agent.prompt("Begin");
    assert!(agent.stored_bytes() > 3_000_000);
    agent.script(&format!("head -c 79000000 /dev/zero > '{}/filler'", disk.path.display()));
    assert!(agent.stored_bytes() < 100_000);
}
