//! Below each limit a call is followed to its end. Past it, the answer is "cannot tell" and why.

use std::fs;
use std::os::unix::fs::symlink;

use super::fixture::{PolicyFixture, decider, put};

#[track_caller]
fn assert_followed(world: &PolicyFixture, command: &str) {
    let judgement = world.bash(&world.starter(), &format!("{command}\ncat .env"));
    let rules: Vec<_> = judgement.verdicts().iter().map(|verdict| &verdict.rule).collect();
    assert_eq!(rules, ["secret-files"], "{:?}", judgement.verdicts());
}

#[track_caller]
fn assert_refused(world: &PolicyFixture, command: &str, cause: &str) {
    let judgement = world.bash(&world.starter(), command);
    assert_eq!(decider(&judgement), "cannot-tell");
    assert!(judgement.reason().unwrap().contains(cause), "{:?}", judgement.reason());
}

#[test]
fn a_command_may_be_four_mebibytes_long() {
    let world = PolicyFixture::new();
    let document =
        |bytes: usize| format!("cat > a <<'E'\n{}E", "some text here.\n".repeat(bytes / 16));
    assert_followed(&world, &document((4 << 20) - 64));
    assert_refused(&world, &document(4 << 20), "longer than 4 MiB");
}

#[test]
fn the_words_of_a_script_are_bounded() {
    let world = PolicyFixture::new();
    assert_followed(&world, &format!("echo{}", " a".repeat(90_000)));
    assert_refused(&world, &format!("echo{}", " a".repeat(2_000_000)), "more than 100000 words");
    let code = format!("python3 -c '{}'", "a ".repeat(500_001));
    assert_refused(&world, &code, "more than 500000 tokens");
}

#[test]
fn nesting_of_every_kind_is_bounded() {
    let world = PolicyFixture::new();
    let shapes = [
        ("", "( ", "a", " )", ""),
        ("", "{ ", "a", "; }", ""),
        ("", "a $(", "a", ")", ""),
        ("", "if a; then ", "a", "; fi", ""),
        ("a ", "${u:-", "a", "}", ""),
        ("a ", "$((1+", "1", "))", ""),
        ("", "a <(", "a", ")", ""),
        ("", "nice ", "a", "", ""),
        ("", "eval ", "a", "", ""),
        ("find . ", "\\( ", "-name a", " \\)", ""),
        ("python3 -c '", "f(", "a", ")", "'"),
        ("", "while a; do ", "b", "; done", ""),
    ];
    for (start, open, core, close, end) in shapes {
        let nested = |depth| [start, &open.repeat(depth), core, &close.repeat(depth), end].concat();
        assert_followed(&world, &nested(20));
        assert_refused(&world, &nested(70), "more than 64 levels");
        assert_refused(&world, &nested(3000), "cannot tell");
    }
    assert_refused(&world, "f() { f; f; }; f", "more than 64 levels");
}

#[test]
fn the_rounds_of_loops_are_bounded() {
    let world = PolicyFixture::new();
    let nested =
        |depth| format!("{}:{}", "for i in {1..20}; do ".repeat(depth), "; done".repeat(depth));
    assert_followed(&world, &nested(3));
    assert_refused(&world, &nested(9), "more than 200000 steps");
}

#[test]
fn text_that_doubles_is_bounded() {
    let world = PolicyFixture::new();
    let doubling = |times| format!("a=0123456789; {}", "a=$a$a; ".repeat(times));
    assert_followed(&world, &doubling(12));
    assert_refused(&world, &doubling(60), "over 64 MiB");
}

#[test]
fn braces_are_bounded() {
    let world = PolicyFixture::new();
    assert_followed(&world, &format!("echo {} {{1..10000}}", "{a,b}".repeat(13)));
    assert_refused(&world, "touch f{1..10001}", "more than 10000 words");
    assert_refused(&world, &format!("echo {}", "{a,b}".repeat(14)), "more than 10000 words");
}

#[test]
fn a_list_in_inline_code_is_followed_to_its_last_item_or_refused() {
    let world = PolicyFixture::new();
    let list = |count| format!("[{}'.env']", "'a', ".repeat(count));
    let reading = |count| format!("python3 -c \"for name in {}: open(name)\"", list(count));
    assert_eq!(decider(&world.bash(&world.starter(), &reading(9_999))), "secret-files");
    assert_refused(&world, &reading(10_001), "more than 10000 items");
}

#[test]
fn globs_are_bounded() {
    let world = PolicyFixture::new();
    for index in 0..100 {
        fs::create_dir_all(world.project.join(format!("many/{index}"))).unwrap();
    }
    assert_followed(&world, "echo many/*/../*");
    assert_refused(&world, "echo many/*/../*/../*", "more than 200000 files");
}

#[test]
fn walks_are_bounded() {
    let world = PolicyFixture::new();
    for index in 0..100 {
        put(&world.project.join(format!("many/.env.{index}")), "");
    }
    let searches =
        |count| (0..count).map(|it| format!("grep -r word{it} many\n")).collect::<String>();
    assert_followed(&world, &searches(5));
    assert_refused(&world, &searches(101), "more than 2000000 files");
}

#[test]
fn a_secret_file_too_large_to_search_counts_as_a_match() {
    let world = PolicyFixture::new();
    for (bytes, rule) in [(4 << 20, "pass"), ((4 << 20) + 1, "secret-files")] {
        put(&world.project.join("src/.env"), "x".repeat(bytes));
        assert_eq!(decider(&world.bash(&world.starter(), "grep -r absent src")), rule);
    }
}

#[test]
fn many_branches_are_merged_and_what_differs_becomes_unknown() {
    let world = PolicyFixture::new();
    let arms = |count| (0..count).map(|it| format!("{it}) d=build/{it};; ")).collect::<String>();
    let script = |count| format!("d=build; case $1 in {} esac; rm -rf $d", arms(count));
    assert_followed(&world, &script(15));
    assert_refused(&world, &script(16), "only known once it runs");
    let flags: String = (0..200).map(|it| format!("if a; then v{it}=1; fi\n")).collect();
    assert_followed(&world, &format!("d=build\n{flags}rm -rf $d"));
}

#[test]
fn a_path_too_long_for_the_system_and_a_loop_of_links_end_quickly() {
    let world = PolicyFixture::new();
    symlink("loop", world.project.join("loop")).unwrap();
    assert_followed(&world, "cat loop/a");
    assert_refused(&world, &format!("touch {}", "a/".repeat(2100)), "only known once it runs");
}

#[test]
fn branches_whose_output_is_kept_do_not_multiply() {
    let checks = "test -f a && echo present || echo missing\n".repeat(300);
    assert_followed(&PolicyFixture::new(), &format!("{{\n{checks}}} | tee build/report"));
}

#[test]
fn a_long_script_of_ordinary_commands_is_followed() {
    let lines = (0..3000)
        .map(|it| format!("v{}=build/{it}; mkdir -p $v{0} && echo {it} | tee $v{0}/a\n", it % 50));
    assert_followed(&PolicyFixture::new(), &lines.collect::<String>());
}
