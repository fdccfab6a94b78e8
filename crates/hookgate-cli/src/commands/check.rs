//! `hookgate check`: is the policy valid, and what does it say of a call?

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, ensure};
use hookgate::policy::{Call, Example, Judgement, Policy};
use hookgate::{Decision, Object, Places, Verdict};
use serde_json::json;

use crate::ui::terminal::plain;

pub(super) const EXAMPLES: &str = r#"Examples:
  hookgate check
  hookgate check 'cd app && sh -c "git push -f"'
  hookgate check --tool Read '{"file_path": ".env"}'
  hookgate check - < deploy.sh

Nothing is executed. The exit code is 1 if the call would be stopped or an example fails, and 2 if
the policy is not valid."#;

/// The most that is read from standard input.
const INPUT_BYTES: u64 = 64 << 20;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A shell command, or with --tool that tool's input as JSON; `-` reads it from standard input
    command: Option<String>,
    /// Judge a call of this tool instead of a shell command
    #[arg(long, value_name = "NAME", requires = "command")]
    tool: Option<String>,
    /// Judge the call as one that this kind of subagent makes
    #[arg(long, value_name = "TYPE", requires = "command")]
    agent_type: Option<String>,
    /// Use this policy in place of the project's
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let places = Places::from_env()?;
    let policy = Policy::discover(&places, args.policy.as_deref())?;
    let mut out = anstream::stdout().lock();
    let is_clean = match &args.command {
        Some(command) => {
            let judgement = judge(&policy, command, args)?;
            if args.json {
                writeln!(out, "{}", judgement_json(&judgement))?
            } else {
                explain(&mut out, &judgement)?
            }
            judgement.decision() <= Some(Decision::Allow)
        }
        None => {
            let examples = policy.check_examples();
            if args.json {
                writeln!(out, "{}", policy_json(&policy, &examples))?
            } else {
                report(&mut out, &policy, &examples)?
            }
            examples.iter().all(|example| example.holds)
        }
    };
    Ok(if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn judge(policy: &Policy, command: &str, args: &Args) -> anyhow::Result<Judgement> {
    let text = if command == "-" { read_input()? } else { command.into() };
    let input = match &args.tool {
        Some(tool) => {
            text.parse().with_context(|| format!("the input of `{tool}` must be a JSON object"))?
        }
        None => Object::default().with("command", text),
    };
    let cwd = std::env::current_dir()?;
    let call = Call::new(args.tool.as_deref().unwrap_or("Bash"), &input, &cwd);
    Ok(policy.judge(&call.agent_type(args.agent_type.as_deref())))
}

fn read_input() -> anyhow::Result<String> {
    let text = io::read_to_string(io::stdin().take(INPUT_BYTES + 1))
        .context("cannot read standard input")?;
    ensure!(
        text.len() as u64 <= INPUT_BYTES,
        "standard input is larger than {} MiB",
        INPUT_BYTES >> 20
    );
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

fn styled(decision: Option<Decision>) -> String {
    let style = match decision {
        Some(Decision::Deny) => AnsiColor::Red.on_default(),
        Some(Decision::Ask | Decision::Defer) => AnsiColor::Yellow.on_default(),
        Some(Decision::Allow) => AnsiColor::Green.on_default(),
        None => Style::new(),
    };
    let (style, word) = (style.bold(), decision.map_or("no opinion".into(), |it| it.to_string()));
    format!("{style}{word}{style:#}")
}

fn explain(out: &mut impl Write, judgement: &Judgement) -> io::Result<()> {
    match judgement.reason() {
        Some(reason) => writeln!(out, "{}: {}", styled(judgement.decision()), plain(reason))?,
        None => writeln!(out, "{}: Claude Code's own permissions decide", styled(None))?,
    }
    for (index, Verdict { rule, decision, source, .. }) in judgement.verdicts().iter().enumerate() {
        let heading = if index == 0 { "\nRules:\n" } else { "" };
        let source = source.as_ref().map_or("built in".into(), ToString::to_string);
        writeln!(out, "{heading}  {} by {} ({})", styled(*decision), plain(rule), plain(&source))?;
    }
    for (index, effect) in judgement.effects().enumerate() {
        let heading = if index == 0 { "\nEffects:\n" } else { "" };
        writeln!(out, "{heading}  {}", plain(&effect.to_string()))?;
    }
    Ok(())
}

fn judgement_json(judgement: &Judgement) -> serde_json::Value {
    let rules = judgement.verdicts().iter().map(|verdict| {
        let source = verdict.source.as_ref();
        json!({"rule": verdict.rule, "decision": verdict.decision, "file": source.map(|it| &it.file), "line": source.map(|it| it.line)})
    });
    json!({
        "decision": judgement.decision(),
        "reason": judgement.reason(),
        "rules": rules.collect::<Vec<_>>(),
        "effects": judgement.effects().map(|effect| effect.to_string()).collect::<Vec<_>>(),
    })
}

fn report(out: &mut impl Write, policy: &Policy, examples: &[Example]) -> io::Result<()> {
    for Example { rule, source, call, should_match, .. } in examples.iter().filter(|it| !it.holds) {
        let fault =
            if *should_match { "should match, but does not" } else { "should pass, but matches" };
        writeln!(out, "{}", plain(&format!("{source}: rule `{rule}`: `{call}` {fault}")))?;
    }
    for id in policy.ignored_rule_ids() {
        writeln!(
            out,
            "rule `{}` is ignored: `allow` counts only in your own policy or with --policy",
            plain(id)
        )?;
    }
    let held = examples.iter().filter(|example| example.holds).count();
    let (files, rules) = (policy.files().join(" and "), policy.rule_ids().count());
    let noun = if rules == 1 { "rule" } else { "rules" };
    writeln!(out, "{}: {rules} {noun}, {held} of {} examples hold", plain(&files), examples.len())
}

fn policy_json(policy: &Policy, examples: &[Example]) -> serde_json::Value {
    let examples = examples.iter().map(|Example { rule, source, call, should_match, holds, .. }| {
        json!({"rule": rule, "file": source.file, "line": source.line, "call": call, "should_match": should_match, "holds": holds})
    });
    json!({
        "files": policy.files(),
        "hash": policy.hash(),
        "rules": policy.rule_ids().collect::<Vec<_>>(),
        "ignored_rules": policy.ignored_rule_ids().collect::<Vec<_>>(),
        "examples": examples.collect::<Vec<_>>(),
    })
}
