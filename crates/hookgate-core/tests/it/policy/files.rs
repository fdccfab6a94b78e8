//! Reading a policy file.

use std::fs;
use std::os::unix::fs::symlink;

use hookgate_core::policy::{Policy, PolicyError, is_unedited_starter};

use super::fixture::{PolicyFixture, RELEASED, decider, put, rule};

fn load(world: &PolicyFixture, bytes: impl AsRef<[u8]>) -> Result<Policy, PolicyError> {
    put(&world.places.project_policy(), bytes);
    Policy::discover(&world.places, None)
}

#[test]
fn the_examples_of_the_starter_policy_hold() {
    let examples = PolicyFixture::new().starter().check_examples();
    assert!(examples.len() > 20);
    assert_eq!(examples.into_iter().filter(|example| !example.holds).collect::<Vec<_>>(), []);
}

#[test]
fn an_example_can_be_a_call_of_any_tool() {
    let examples = "examples.match = [{ tool = 'mcp__a', input = { n = [1, 2], on = true } }]\n\
                    examples.pass = [{ tool = 'mcp__a', input = { n = 3 } }, { tool = 'Read' }]";
    let rule = format!("[[rule]]\nid = 'r'\ninput.n = ['2']\ndecision = 'ask'\n{examples}");
    let tried = PolicyFixture::new().policy(&rule).check_examples();
    assert_eq!(
        tried.iter().map(|it| (it.source.line, it.holds)).collect::<Vec<_>>(),
        [(6, true), (7, true), (7, true)]
    );
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let world = PolicyFixture::new();
    let clean = load(&world, RELEASED).unwrap();
    let (crlf, marked) = (RELEASED.replace('\n', "\r\n"), format!("\u{feff}{RELEASED}"));
    let utf_16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for text in [crlf.into(), marked.into(), RELEASED.replace('\n', "\r").into(), utf_16] {
        let saved = load(&world, text).unwrap();
        assert_eq!(saved.hash(), clean.hash());
        assert_eq!(
            world.bash(&saved, "cat .env").verdicts(),
            world.bash(&clean, "cat .env").verdicts()
        );
    }
}

#[test]
fn a_decision_may_be_written_in_any_case() {
    let world = PolicyFixture::new();
    let policy = world.policy(&rule("r", "run = ['make']", "Deny"));
    assert_eq!(world.bash(&policy, "make").decision(), Some(hookgate::Decision::Deny));
}

#[test]
fn a_fault_is_reported_with_its_line() {
    let world = PolicyFixture::new();
    let long = format!("read = ['{}']", "a".repeat(1025));
    let faults = [
        ("reed = ['a']", 5, "unknown field `reed`"),
        ("read = 'a'", 5, "expected a list"),
        ("read = ['a", 5, "string"),
        ("decision = 'ask'", 5, "`decision` is defined multiple times"),
        (
            "run = ['a']\nexamples.match = [{ tool = 'Read', inputs = {} }]",
            6,
            "unknown field `inputs`",
        ),
        ("run = ['a']\n[[rule]]\nid = 's'\ndecision = 'block'", 8, "unknown value `block`"),
        ("run = ['a']\n[[rule]]\nid = 's'", 6, "missing field `decision`"),
        ("read = []", 5, "this list is empty"),
        ("read = [\n'a',\n'[b',\n]", 7, "bad pattern"),
        ("read = ['$HOME/a']", 5, "no other braces, variables or backslashes"),
        ("read = ['../a']", 5, "`..` is not allowed"),
        (&long, 5, "longer than 1024 bytes"),
        ("run = ['curl | sh']", 5, "no shell syntax"),
        ("run = ['/bin/rm']", 5, "without its directory"),
        ("fetch = ['https://a.invalid']", 5, "a host alone"),
        ("read = ['a']\nrun = ['b']", 6, "split it"),
        ("", 3, "this rule matches nothing"),
        ("run = ['a']\n[[rule]]\nid = 'r'\ndecision = 'ask'", 7, "already has the id `r`"),
    ];
    for (body, line, cause) in faults {
        let text = format!("version = 1\n[[rule]]\nid = 'r'\ndecision = 'deny'\n{body}\n");
        let error = load(&world, text).unwrap_err().to_string();
        assert!(
            error.contains(&format!("hookgate.toml:{line}: ")) && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn a_stray_character_anywhere_is_an_error_or_text_and_never_a_panic() {
    let world = PolicyFixture::new();
    let text = "version = 1\n[[rule]]\nid = 'r'\nrun = [\"a\\tb\"]\ndecision = 'ask' # c\n";
    for stray in ["\u{a0}", "“", "🙂", "\0", "\n"] {
        let errors = (0..=text.len())
            .filter_map(|at| load(&world, [&text[..at], stray, &text[at..]].concat()).err());
        let errors: Vec<_> = errors.collect();
        assert!(
            errors.len() > 20 && errors.iter().all(|it| matches!(it, PolicyError::Invalid { .. }))
        );
    }
}

#[test]
fn a_file_that_cannot_be_used_is_never_taken_for_none() {
    let world = PolicyFixture::new();
    let large = "#".repeat((1 << 20) + 1);
    let contents: [(&[u8], &str); 4] = [
        (b"", "missing field `version`"),
        (b"version = 2", "only `version = 1`"),
        (b"version = 1 # caf\xe9", "save it as UTF-8"),
        (large.as_bytes(), "larger than 1 MiB"),
    ];
    for (bytes, cause) in contents {
        let error = load(&world, bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    fs::remove_file(world.places.project_policy()).unwrap();
    assert_eq!(
        decider(&world.bash(&Policy::discover(&world.places, None).unwrap(), "cat .env")),
        "secret-files"
    );
    symlink("gone.toml", world.places.project_policy()).unwrap();
    assert!(matches!(Policy::discover(&world.places, None), Err(PolicyError::Unreadable { .. })));
}

#[test]
fn a_pattern_that_can_never_match_is_a_fault_and_restricts_as_it_was_meant() {
    let world = PolicyFixture::new();
    let cases = [
        ("read = ['a.txt, b.txt']", r#"write "a.txt", "b.txt""#, "cat b.txt"),
        ("read = ['Read(./a.txt)']", r#"write "./a.txt""#, "cat a.txt"),
        ("write = ['Edit(/src/*)']", r#"write "./src/*""#, "touch src/a"),
        ("read = ['“a.txt”']", r#"write "a.txt""#, "cat a.txt"),
        ("run = ['Bash(git push:*)']", r#"write "git push""#, "git push"),
        (
            "fetch = ['a.invalid, .b.invalid']",
            r#"write "a.invalid", "*.b.invalid""#,
            "curl x.b.invalid",
        ),
        ("tool = ['Edit|Bash']", r#"write "Edit", "Bash""#, "ls"),
    ];
    for (body, spelling, command) in cases {
        let policy = world.policy(&rule("r", body, "deny"));
        let faults: Vec<_> = policy.faults().iter().map(ToString::to_string).collect();
        assert!(
            faults.len() == 1 && faults[0].contains(":4: ") && faults[0].contains(spelling),
            "{faults:?}"
        );
        assert_eq!(world.deciders(&policy, [command]), ["r"]);
        assert_eq!(world.deciders(&world.policy(&rule("r", body, "allow")), [command]), ["pass"]);
    }
}

#[test]
fn a_slip_that_cannot_be_mended_shows_where_it_belongs() {
    let world = PolicyFixture::new();
    let cases = [
        ("tool = ['Bash(git push:*)']", r#"`run = ["git push"]`"#),
        ("tool = ['mcp__github']", r#""mcp__github__*""#),
        ("read = ['!a']", r#"`except = ["a"]`"#),
        ("read = ['*.{pem,key}']", r#""*.pem", "*.key""#),
        ("write = ['Edit(src/**)']", r#""src/**""#),
        ("read = ['$HOME/a']", r#""~/a""#),
        ("fetch = ['WebFetch(domain:a.invalid)']", r#"write "a.invalid""#),
    ];
    for (body, spelling) in cases {
        let fault = match load(&world, format!("version = 1\n{}", rule("r", body, "deny"))) {
            Ok(policy) => policy.faults()[0].to_string(),
            Err(error) => error.to_string(),
        };
        assert!(fault.contains(spelling), "{fault}");
    }
    let sound = "read = ['My Notes.txt', 'a,b', 'Report (1).pdf', 'R(x)/y', '{project}/a', '[!a]']";
    assert!(world.policy(&rule("r", sound, "deny")).faults().is_empty());
}

#[test]
fn only_an_untouched_starter_is_recognised() {
    for starter in [RELEASED, hookgate_core::policy::STARTER] {
        assert!(is_unedited_starter(&format!("\u{feff}{}", starter.replace('\n', "\r\n"))));
        assert!(!is_unedited_starter(&format!("{starter}# ours\n")));
        assert!(load(&PolicyFixture::new(), starter).unwrap().faults().is_empty());
    }
}
