//! `init --remove` gives back the bytes that `init` found.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};

use crate::secret_project::{SETTINGS, SecretProject};
use crate::session::{hookgate, succeeds};

/// Top-level fields. Each `~` is a place for white space.
const HOOKS: [&str; 5] = [
    r#""hooks"~:~{~}"#,
    r#""hooks":{~"Stop"~:[~]~}"#,
    r#""hooks":~{~"Other":[],~"PreToolUse":~[~{"hooks":~[]}~]~}"#,
    r#""\u0068ooks":~{~"Stop":~[~{~"hooks":[{"type":"command",~"command":"a\/b"}~]}~,~{}]}"#,
    r#""model":~"opus""#,
];
const ENV: [&str; 4] = [
    r#""env":~{~}"#,
    r#""env"~:{~"A":~"\u00e9"~,~"A":"é"~}"#,
    r#""env":{~"CLAUDE_CODE_SHELL_PREFIX"~:~"\/opt\/audit -q"~}"#,
    r#""env":{~"CLAUDE_CODE_SHELL_PREFIX":~"",~"B":"1"}"#,
];
const EXCLUDES: [&str; 3] =
    [r#""claudeMdExcludes":~[~]"#, r#""claudeMdExcludes":~[~"**/.env"~,~"a.md"]"#, r#""n":[~]"#];
const SPACES: [&str; 9] = ["", "", " ", "  ", "\n", "\n  ", "\n\t", "\r\n    ", "\n\n "];

fn saved_settings() -> impl Strategy<Value = String> {
    let choices = (select(&HOOKS[..]), select(&ENV[..]), select(&EXCLUDES[..]));
    let fields = choices.prop_flat_map(|(hooks, env, excludes)| {
        subsequence(vec![hooks, env, excludes, r#""n":~1.50e0"#], 0..=4).prop_shuffle()
    });
    let spaces = prop::collection::vec(select(&SPACES[..]), 1..6);
    (select(&["", "\u{feff}"][..]), fields, spaces).prop_map(|(mark, fields, spaces)| {
        let text = format!("{mark}~{{~{}~}}~", fields.join("~,~"));
        text.split('~').zip(spaces.iter().cycle()).flat_map(|(part, space)| [part, space]).collect()
    })
}

fn assert_round_trip(saved: &str) {
    let site = SecretProject::new();
    site.write(SETTINGS, saved);
    succeeds(hookgate(&site).arg("init"));
    let (once, settings) = (site.read(SETTINGS), site.json(SETTINGS));
    assert!(settings["hooks"]["PreToolUse"].to_string().contains("hookgate hook"), "{once}");
    assert!(settings["claudeMdExcludes"].as_array().unwrap().contains(&"**/.env".into()));
    succeeds(hookgate(&site).arg("init"));
    assert_eq!(site.read(SETTINGS), once);
    succeeds(hookgate(&site).args(["init", "--remove"]));
    assert_eq!(site.read(SETTINGS), saved, "{once}");
}

#[test]
fn a_file_with_nothing_in_it_comes_back() {
    for saved in ["", "\n", "\u{feff}", " \r\n", "{}", "{}\n", "{ }", "{\r\n}\r\n"] {
        assert_round_trip(saved);
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_file_comes_back(saved in saved_settings()) {
        assert_round_trip(&saved);
    }
}
