//! Many rules, one verdict.

use std::time::Duration;

use hookgate::event::*;
use hookgate::{Context, Decision, Hook, Rules};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::event;

/// A rule's name, its answer (an index into the arms of [`rule`]), and its delay in milliseconds.
type Spec = (usize, (u8, u64));

fn rule((name, (answer, delay)): Spec) -> impl Hook<PreToolUse> {
    async move |_: PreToolUse, _| {
        tokio::time::sleep(Duration::from_millis(delay)).await;
        let reason = format!("rule {name} says so");
        match answer {
            0 => Ok(PreToolUseOutput::default()),
            1 => Ok(PreToolUseOutput::allow(reason)),
            2 => Ok(PreToolUseOutput::ask(reason)),
            3 => Ok(PreToolUseOutput::defer(reason)),
            4 => Ok(PreToolUseOutput::deny(reason)),
            _ => Err(reason.into()),
        }
    }
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn judge(rules: Rules<PreToolUse>, command: &str) -> Answer {
    let call = event(json!({"tool_name": "Bash", "tool_input": {"command": command}}));
    rules.call(call, Context::default()).await.unwrap().answer().clone()
}

fn verdict(specs: &[Spec]) -> Answer {
    let add = |rules: Rules<_>, spec: &Spec| rules.rule(spec.0.to_string(), rule(*spec));
    judge(specs.iter().fold(Rules::new(), add), "ls")
}

fn specs() -> impl Strategy<Value = Vec<Spec>> {
    let rules = prop::collection::vec((0..6_u8, 0..50_u64), 0..7);
    rules.prop_map(|rules| rules.into_iter().enumerate().collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_strictest_wins_in_any_order_and_every_verdict_is_kept(
        (specs, shuffled) in specs().prop_flat_map(|it| (Just(it.clone()), Just(it).prop_shuffle()))
    ) {
        use Decision::{Allow, Ask, Defer, Deny};
        let ranked = [None, Some(Allow), Some(Ask), Some(Defer), Some(Deny), Some(Deny)];
        let strictest = specs.iter().map(|(_, (answer, _))| usize::from(*answer)).max();
        let (one, other) = (verdict(&specs), verdict(&shuffled));
        prop_assert_eq!(one.decision(), ranked[strictest.unwrap_or(0)]);
        prop_assert_eq!(json!(one), json!(other));
        prop_assert_eq!(one.verdicts().len(), specs.len());
    }

    #[test]
    fn adding_a_rule_never_loosens_a_restriction(specs in specs(), added in (0..6_u8, 0..50_u64)) {
        let more = [&[(99, added)], &specs[..]].concat();
        prop_assert!(verdict(&more).decision() >= verdict(&specs).decision());
    }
}

/// Adds `word` to the command, once, after `delay` milliseconds.
fn adding(word: &'static str, delay: u64) -> impl Hook<PreToolUse> {
    async move |call: PreToolUse, _| {
        tokio::time::sleep(Duration::from_millis(delay)).await;
        let command = call.command().unwrap();
        let longer = call.tool_input().with("command", format!("{command} {word}"));
        let output = PreToolUseOutput::default();
        Ok(if command.contains(word) { output } else { output.rewrite(longer) })
    }
}

fn refusing(word: &'static str) -> impl Hook<PreToolUse> {
    async move |call: PreToolUse, _| {
        let found = call.command().unwrap().contains(word);
        Ok(if found { PreToolUseOutput::deny(word) } else { PreToolUseOutput::default() })
    }
}

#[test]
fn rewrites_apply_in_order_whichever_is_slower() {
    for (first, second) in [(1, 50), (50, 1)] {
        let rules = Rules::new().rule("a", adding("-a", first)).rule("b", adding("-b", second));
        let answer = judge(rules, "ls");
        assert_eq!(answer.updated_input().unwrap().text("command"), Some("ls -a -b"));
        assert!(answer.judged_again() && answer.decision().is_none());
    }
}

#[test]
fn the_final_input_is_judged_by_every_rule() {
    let rules = Rules::new().rule("no", refusing("-a -b"));
    let answer = judge(rules.rule("a", adding("-a", 0)).rule("b", adding("-b", 0)), "ls");
    assert_eq!((answer.decision(), answer.updated_input()), (Some(Decision::Deny), None));
}

#[test]
fn an_allow_does_not_carry_over_to_an_input_that_it_never_saw() {
    let only_ls = async |call: PreToolUse, _| {
        let known = call.command() == Some("ls");
        Ok(if known { PreToolUseOutput::allow("ls") } else { PreToolUseOutput::default() })
    };
    let rules = Rules::new().rule("ls", only_ls).rule("more", adding("; reboot", 0));
    assert_eq!(judge(rules, "ls").decision(), None);
}

async fn output_after(rules: Rules<PostToolUse>) -> String {
    let response = json!({"stdout": "one two", "stderr": "", "interrupted": false});
    let call = event(json!({"tool_name": "Bash", "tool_input": {}, "tool_response": response}));
    let output = rules.call(call, Context::default()).await.unwrap();
    output.answer().updated_output().unwrap()["stdout"].as_str().unwrap().into()
}

#[tokio::test]
async fn output_rewrites_chain_and_a_failure_withholds() {
    let hiding = |word: &'static str| {
        async move |call: PostToolUse, _| Ok(call.edit_text(|text| text.replace(word, "*"))?)
    };
    let both = Rules::new().rule("one", hiding("one")).rule("two", hiding("two"));
    assert_eq!(output_after(both.clone()).await, "* *");
    let broken = both.rule("broken", async |_: PostToolUse, _| Err("one two".into()));
    assert_eq!(output_after(broken).await, "[output withheld: `broken` failed]");
}
