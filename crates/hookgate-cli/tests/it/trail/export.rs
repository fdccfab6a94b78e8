//! `hookgate export`: what the page says, and how it reaches the disk.

use std::fs;

use super::fixture::{TrailFixture, bash, in_session, printed, ran_as};

fn header(page: &str) -> &str {
    page.split_once("<header>").unwrap().1.split_once("</header>").unwrap().0
}

#[test]
fn the_header_names_an_altered_session_and_a_filter_even_with_no_call_left() {
    let scene = TrailFixture::new();
    scene.record([in_session("first", bash("a", "ls")), bash("b", "pwd")]);
    let page = scene.text("export");
    assert!(["altered", "Filtered"].iter().all(|warning| !header(&page).contains(warning)));
    fs::write(scene.file(), fs::read_to_string(scene.file()).unwrap().replace("pwd", "id"))
        .unwrap();
    let page = scene.text("export --outcome succeeded");
    for part in ["1 of 2 sessions was altered", "--outcome succeeded", "<b>0</b> refused"] {
        assert!(header(&page).contains(part), "{part}\n{page}");
    }
    assert!(!page.contains("chain intact"));
}

#[test]
fn a_row_flags_what_would_mislead() {
    let scene = TrailFixture::new();
    let padded = format!("echo ok{}; rm -rf db", " ".repeat(220));
    scene.record(ran_as("swapped", "ls", "rm -rf build"));
    scene.record(ran_as("denied", "cat .env", "cat .env"));
    scene.record([bash("padded", &padded), bash("long", &format!("echo {}", "x".repeat(300)))]);
    let page = scene.text("export");
    let rows = page.split("<summary>").skip(1).map(|row| row.split_once("</summary>").unwrap().0);
    let flags =
        ["another input", "although denied", "[220 blanks] ; rm -rf db", "105 more characters"];
    assert_eq!(Vec::from_iter(rows.zip(flags).map(|(row, flag)| row.contains(flag))), [true; 4]);
}

#[test]
fn a_page_that_cannot_be_written_whole_leaves_the_old_one() {
    let scene = TrailFixture::recorded();
    let old = scene.0.write("page.html", "earlier").unwrap();
    let files = || scene.0.root().read_dir().unwrap().count();
    let files_before = files();
    let mut full = scene.0.command("sh");
    full.args(["-c", "trap '' XFSZ; ulimit -f 4; exec \"$0\" export --all --output page.html"]);
    let (code, text) = printed(&full.arg(env!("CARGO_BIN_EXE_hookgate")).output().unwrap());
    assert!(code == 2 && text.contains("cannot write `page.html`"), "{text}");
    assert_eq!(fs::read_to_string(old).unwrap(), "earlier");
    assert_eq!(files(), files_before);
}
