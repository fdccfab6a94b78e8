//! A call that cannot be recorded is denied, with the cause.

use std::fs;
use std::os::unix::fs::symlink;

use hookgate::Decision;

use super::fixture::GateFixture;

fn assert_denied(desk: &GateFixture, cause: &str) {
    let answer = desk.read("unrecorded");
    assert_eq!(answer.decision(), Some(Decision::Deny));
    let reason = answer.reason().unwrap();
    assert!(reason.contains("cannot write the trail") && reason.contains(cause), "{reason}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_only_trail_denies_until_it_can_be_written_again() {
    use std::os::unix::fs::PermissionsExt;

    use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

    // Root may write to any file, so this thread gives that up.
    let mut held = capabilities(None).unwrap();
    held.effective.remove(CapabilitySet::DAC_OVERRIDE);
    set_capabilities(None, held).unwrap();

    let desk = GateFixture::with_reads(1);
    fs::set_permissions(desk.file(), fs::Permissions::from_mode(0o400)).unwrap();
    assert_denied(&desk, "Permission denied");
    fs::set_permissions(desk.file(), fs::Permissions::from_mode(0o600)).unwrap();
    assert_eq!((desk.read("next").decision(), desk.faults()), (None, vec![]));
}

#[test]
fn a_link_in_the_place_of_a_session_is_not_written_through() {
    let desk = GateFixture::with_reads(1);
    let target = desk.project.write("precious", "as it was\n").unwrap();
    fs::remove_file(desk.file()).unwrap();
    symlink(&target, desk.file()).unwrap();
    assert_denied(&desk, "symbolic links");
    assert_eq!(fs::read_to_string(target).unwrap(), "as it was\n");
}

#[test]
fn a_pipe_in_the_place_of_a_session_denies_and_holds_up_no_reader() {
    let desk = GateFixture::with_reads(1);
    fs::remove_file(desk.file()).unwrap();
    assert!(desk.project.command("mkfifo").arg(desk.file()).status().unwrap().success());
    assert_denied(&desk, "not a regular file");
    assert_eq!(desk.calls(), []);
}
