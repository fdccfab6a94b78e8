//! `when` and `unless`.

use hookgate::{Object, Places};
use hookgate_core::policy::{Call, Policy};
use serde_json::json;

use super::fixture::{PolicyFixture, decider, put, rule};

const PRODUCTION: &str = "run = ['aws']\nwhen.env.AWS_PROFILE = ['prod*']";

#[test]
fn a_variable_is_as_the_command_sets_it_and_else_as_the_session_has_it() {
    let world = PolicyFixture::new();
    world.put_policy("hookgate.toml", &rule("r", PRODUCTION, "deny"));
    let in_session = |profile: &str| {
        let vars = [("HOME", world.home.to_str().unwrap()), ("AWS_PROFILE", profile)];
        Policy::discover(&Places::in_environment(&world.project, vars).unwrap(), None).unwrap()
    };
    let commands = [
        "aws s3 ls",
        "AWS_PROFILE=Production aws s3 ls",
        "export AWS_PROFILE=dev; aws s3 ls",
        "AWS_PROFILE=prod make; env -u AWS_PROFILE aws s3 ls",
        "AWS_PROFILE=$(cat profile) aws s3 ls",
    ];
    assert_eq!(
        world.deciders(&in_session("dev"), commands),
        ["pass", "r", "pass", "pass", "cannot-tell"]
    );
    assert_eq!(
        world.deciders(&in_session("prod"), commands),
        ["r", "r", "pass", "pass", "cannot-tell"]
    );
}

#[test]
fn make_gets_a_variable_from_its_command_line_too() {
    let world = PolicyFixture::new();
    let policy = world.policy(&rule("r", "run = ['make']\nwhen.env.STAGE = ['prod']", "deny"));
    let commands = ["make deploy STAGE=prod", "STAGE=prod make deploy STAGE=dev"];
    assert_eq!(world.deciders(&policy, commands), ["r", "pass"]);
}

#[test]
fn the_branch_is_the_one_that_the_program_would_work_on() {
    let world = PolicyFixture::new();
    let policy = world.policy(&rule("r", "run = ['git commit']\nwhen.branch = ['main']", "deny"));
    put(&world.home.join("code/other/.git/HEAD"), "ref: refs/heads/fix\n");
    put(&world.home.join("code/other/.git/refs/heads/main"), "");
    let commands = [
        "git commit -m x",
        "git checkout -b fix && git commit -m x",
        "git checkout src && git commit -m x",
        "git -C ../other commit -m x",
        "cd ../other && git switch main && git commit -m x",
        "git switch - && git commit -m x",
    ];
    assert_eq!(world.deciders(&policy, commands), ["r", "pass", "r", "pass", "r", "cannot-tell"]);
    let commands = [
        "git switch missing; git commit -m x",
        "git branch new && git switch new; git commit -m x",
        "cd ../other; git branch -M main && git commit -m x",
        "cd ../other; git rebase fix main && git commit -m x",
        "git worktree add ../tree main && cd ../tree && git commit -m x",
        "git worktree add -b new ../tree main && cd ../tree && git commit -m x",
    ];
    assert_eq!(world.deciders(&policy, commands), ["r", "pass", "r", "r", "r", "pass"]);
}

#[test]
fn only_a_field_that_is_there_and_fits_in_full_is_an_excuse() {
    let world = PolicyFixture::new();
    let policy =
        world.policy(&rule("r", "tool = ['mcp__*']\nunless.input.repo.owner = ['acme']", "deny"));
    let decide =
        |owner| decider(&world.judge(&policy, "mcp__a__b", &json!({ "repo": owner }))).to_owned();
    let inputs = [
        json!({"owner": "acme"}),
        json!({}),
        json!({"owner": ["acme", "b"]}),
        json!({"owner": "ACME"}),
    ];
    assert_eq!(inputs.map(decide), ["pass", "r", "r", "r"]);
}

#[test]
fn a_missing_field_lets_no_rule_allow() {
    let world = PolicyFixture::new();
    let policy =
        world.policy(&rule("r", "tool = ['mcp__*']\nunless.input.stage = ['prod']", "allow"));
    let decide = |input| decider(&world.judge(&policy, "mcp__a__b", &input)).to_owned();
    assert_eq!(
        [json!({"stage": "dev"}), json!({"stage": "PROD"}), json!({})].map(decide),
        ["r", "pass", "pass"]
    );
}

#[test]
fn the_main_agent_is_called_main() {
    let world = PolicyFixture::new();
    let policy = world.policy(&rule("r", "tool = ['Write']\nunless.agent_type = ['main']", "deny"));
    let input = Object::default().with("file_path", "a");
    let decide = |agent| {
        decider(&policy.judge(&Call::new("Write", &input, &world.project).agent_type(agent)))
            .to_owned()
    };
    assert_eq!([None, Some("Explore")].map(decide), ["pass", "r"]);
}

#[test]
fn an_example_states_its_own_circumstances() {
    let examples = "when.branch = ['main']\n\
        examples.match = [{ command = 'aws s3 ls', env = { AWS_PROFILE = 'prod' }, branch = 'main' }]\n\
        examples.pass = ['AWS_PROFILE=prod aws s3 ls', { command = 'aws s3 ls', branch = 'main' }]";
    let policy =
        PolicyFixture::new().policy(&rule("r", &format!("{PRODUCTION}\n{examples}"), "ask"));
    assert_eq!(
        Vec::from_iter(policy.check_examples().iter().map(|example| example.holds)),
        [true; 3]
    );
}

#[test]
fn a_recorded_call_is_not_judged_by_todays_environment() {
    let world = PolicyFixture::new();
    let policy = world.policy(&rule("r", PRODUCTION, "ask"));
    let judge = |command| {
        let input = Object::default().with("command", command);
        let judgement = policy.judge_recorded(&Call::new("Bash", &input, &world.project), None);
        judgement.map_or_else(|error| error.to_string(), |judgement| decider(&judgement).into())
    };
    let unrecorded = "the condition `env.AWS_PROFILE` was not recorded";
    assert_eq!(
        ["aws s3 ls", "AWS_PROFILE=prod aws s3 ls", "ls"].map(judge),
        [unrecorded, "r", "pass"]
    );
}
