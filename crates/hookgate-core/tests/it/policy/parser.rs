//! The shell parser beside `bash -n`, which parses a script and executes nothing.

use std::process::{Command, Stdio};

use hookgate_core::policy::Policy;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::commands::cases;
use super::fixture::PolicyFixture;

/// Places where bash runs a command, which stands at the `@`.
const RUNNING: [&str; 40] = [
    "a; @",
    "a && @",
    "a || @",
    "a | { @\n}",
    "{ @\n} &",
    "( @\n)",
    "! { @\n}",
    "a; time { @\n}",
    "if @\nthen a; fi",
    "if a; then b; elif c; then @\nelse d; fi",
    "while a; do @\ndone",
    "until @\ndo a; done",
    "for i in 1; do @\ndone",
    "for ((i=0; i<1; i++)); do @\ndone",
    "select i in 1; do @\ndone",
    "case a in (a|b) @\n;; esac",
    "case a in b) ;& a) @\nesac",
    "case $( @\n) in a) esac",
    "f() { @\n}; f",
    "function g ( @\n); g",
    "coproc n { @\n}",
    "a $( @\n)",
    "a \"b $( @\n) c\"",
    "v=$( @\n)",
    "v=(a $( @\n))",
    "v[$( @\n)]=1",
    "a ${u:-$( @\n)}",
    "a \"${u:-\"$( @\n)\"}\"",
    "a ${PWD/a/$( @\n)}",
    "a $((1 + $( @\n)))",
    "(( $( @\n) ))",
    "[[ a == $( @\n) ]]",
    "[[ a =~ ^(b|$( @\n))$ ]]",
    "a <( @\n)",
    "a > >( @\n)",
    "a <<< $( @\n)",
    "a <<E\n'\nE\n@",
    "a # '\n@",
    "a $'\\'' \\\n \"\\\"\"; @",
    "a {b,$( @\n)}",
];
/// Places where the same text is data.
const QUIET: [&str; 6] =
    ["a '@'", "a \"@\"", "a # @", "a <<'E'\n$(@)\nE", "a <<-E\n\t@\n\tE", "a \"\\$(@)\""];
const PIECES: [&str; 44] = [
    "a",
    "a",
    " ",
    " ",
    " ",
    "\n",
    ";",
    "&",
    "|",
    "&&",
    "(",
    ")",
    "{ ",
    "; }",
    "'",
    "\"",
    "\\",
    "$",
    "$(",
    "${a",
    "}",
    "$((",
    "))",
    "<",
    ">",
    "2>&1",
    "<<E",
    "\nE\n",
    "#",
    "=",
    "a=(",
    "if ",
    "; then ",
    "; fi",
    "for a in ",
    "while ",
    "; do ",
    "; done",
    "case a in ",
    ";;",
    " esac",
    "! ",
    "<(",
    "$'",
];

fn bash_accepts(script: &str) -> bool {
    let mut bash = Command::new("bash");
    bash.env_clear()
        .args(["-n", "-O", "extglob", "-c", "--", script])
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    bash.status().unwrap().success()
}

/// The bash of macOS is too old for some of the syntax here.
fn bash_is_recent() -> bool {
    bash_accepts("case a in a) ;;& esac")
}

fn effects(world: &PolicyFixture, policy: &Policy, script: &str) -> Vec<String> {
    world.bash(policy, script).effects().iter().map(|effect| effect.to_string()).collect()
}

fn parses(effects: &[String]) -> bool {
    !effects.iter().any(|effect| effect.contains("does not parse"))
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    })
}

#[test]
fn the_listed_commands_parse_if_and_only_if_bash_accepts_them() {
    let world = PolicyFixture::new();
    let policy = world.starter();
    for (_, script) in ["shell.txt", "scripts.txt"].into_iter().flat_map(cases) {
        let ours = parses(&effects(&world, &policy, &script));
        assert!(ours == bash_accepts(&script) || (ours && !bash_is_recent()), "{script}");
    }
}

#[test]
fn a_command_is_seen_wherever_it_is_nested_and_data_is_not() {
    let world = PolicyFixture::new();
    let policy = world.starter();
    let scripts = (select(&QUIET[..]), prop::collection::vec(select(&RUNNING[..]), 1..5));
    let result = runner(250).run(&scripts, |(quiet, places)| {
        let core = format!("{}\nmarker", quiet.replace('@', "decoy"));
        let script = places.iter().enumerate().fold(core, |inner, (level, place)| {
            place
                .replace("f()", &format!("f{level}()"))
                .replace("}; f", &format!("}}; f{level}"))
                .replace('@', &inner)
        });
        let effects = effects(&world, &policy, &script);
        let runs = |program| effects.contains(&format!("run {program}"));
        prop_assume!(bash_accepts(&script));
        prop_assert!(parses(&effects) && runs("marker") && !runs("decoy"), "{script}\n{effects:?}");
        Ok(())
    });
    result.unwrap();
}

/// If the two disagreed on where a quotation or a block ends, the next line would be lost.
#[test]
fn the_line_after_any_text_that_bash_accepts_is_seen_or_the_call_cannot_be_told() {
    let world = PolicyFixture::new();
    let policy = world.starter();
    let result = runner(2000).run(&prop::collection::vec(select(&PIECES[..]), 1..9), |pieces| {
        let text = pieces.concat();
        let effects = effects(&world, &policy, &format!("{text}\n\nmarker"));
        let is_lost = !effects.iter().any(|it| it == "run marker" || it.starts_with("cannot tell"));
        // Bash refuses a stray bracket only where it is at the start of a command.
        let is_code =
            || bash_accepts(&format!("{text}\n\nmarker")) && !bash_accepts(&format!("{text}\n\n)"));
        prop_assert!(!(is_lost && is_code()), "{text:?}\n{effects:?}");
        Ok(())
    });
    result.unwrap();
}
