//! `hookgate check`: is the policy valid, and what does it say of a call?

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, ensure};
use hookgate::{Decision, Object, Places, Verdict};
use hookgate_core::policy::{Call, Example, Judgement, Policy, Status};
use serde_json::json;

use crate::ui::output;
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
    /// Make this directory a part of the workspace, as Claude Code's --add-dir does
    #[arg(long, value_name = "DIR")]
    add_dir: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let places = Places::from_env()?.with_added(&args.add_dir);
    let policy = Policy::discover(&places, args.policy.as_deref())?;
    if let Some(name) = miscased(&places.project_policy()) {
        output::note(&format!("`{}` is not read; name it in small letters", name.display()));
    }
    let code = match &args.command {
        Some(command) => check_call(&policy, command, args)?,
        None => {
            let examples = policy.check_examples();
            output::finding(examples.iter().any(|example| !example.holds), |out| {
                if args.json {
                    output::json(out, &policy_json(&policy, &examples))
                } else {
                    report(out, &policy, &examples)
                }
            })?
        }
    };
    ensure_sound(&policy).map(|()| code)
}

/// The name of a file that would be `wanted` but for its letter case.
fn miscased(wanted: &Path) -> Option<OsString> {
    let (directory, own) = wanted.parent().zip(wanted.file_name()).filter(|_| !wanted.exists())?;
    let mut names = directory.read_dir().ok()?.flatten().map(|entry| entry.file_name());
    names.find(|name| name.eq_ignore_ascii_case(own))
}

/// Fails on the patterns that can never match.
pub(super) fn ensure_sound(policy: &Policy) -> anyhow::Result<()> {
    let faults: Vec<_> = policy.faults().iter().map(ToString::to_string).collect();
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

fn check_call(policy: &Policy, command: &str, args: &Args) -> anyhow::Result<ExitCode> {
    let text = if command == "-" { read_input()? } else { command.into() };
    let input = match &args.tool {
        Some(tool) => {
            text.parse().with_context(|| format!("the input of `{tool}` must be a JSON object"))?
        }
        None => Object::default().with("command", text),
    };
    let cwd = std::env::current_dir()?;
    let call = Call::new(args.tool.as_deref().unwrap_or("Bash"), &input, &cwd);
    let call = call.agent_type(args.agent_type.as_deref());
    let judgement = policy.judge(&call);
    output::finding(judgement.decision() > Some(Decision::Allow), |out| {
        if args.json {
            output::json(out, &judgement_json(&judgement))
        } else {
            explain(out, &judgement)
        }
    })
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
    let (style, word) =
        (style.bold(), decision.map_or("no opinion".into(), |decision| decision.to_string()));
    format!("{style}{word}{style:#}")
}

fn explain(out: &mut dyn Write, judgement: &Judgement) -> io::Result<()> {
    match judgement.reason() {
        Some(reason) => {
            // Indented, so that a line break in a path cannot pass for a verdict.
            let lines: Vec<_> = reason.split('\n').map(plain).collect();
            writeln!(out, "{}: {}", styled(judgement.decision()), lines.join("\n  "))?;
        }
        None => writeln!(out, "{}: Claude Code's own permissions decide", styled(None))?,
    }
    for (index, Verdict { rule, decision, observed, source, .. }) in
        judgement.verdicts().iter().enumerate()
    {
        let heading = if index == 0 { "\nRules:\n" } else { "" };
        let source = source.as_ref().map_or("built in".into(), ToString::to_string);
        let decision = observed.map_or_else(|| styled(*decision), |would| format!("would {would}"));
        writeln!(out, "{heading}  {decision} by {} ({})", plain(rule), plain(&source))?;
    }
    for (index, effect) in judgement.effects().iter().enumerate() {
        let heading = if index == 0 { "\nEffects:\n" } else { "" };
        writeln!(out, "{heading}  {}", plain(&effect.to_string()))?;
    }
    Ok(())
}

fn judgement_json(judgement: &Judgement) -> serde_json::Value {
    let rules = judgement.verdicts().iter().map(|verdict| {
        let source = verdict.source.as_ref();
        json!({"rule": verdict.rule, "decision": verdict.decision, "observed": verdict.observed, "file": source.map(|at| &at.file), "line": source.map(|at| at.line)})
    });
    json!({
        "decision": judgement.decision(),
        "observed": judgement.observed(),
        "reason": judgement.reason(),
        "rules": rules.collect::<Vec<_>>(),
        "effects": judgement.effects().iter().map(|effect| effect.to_string()).collect::<Vec<_>>(),
    })
}

fn report(out: &mut dyn Write, policy: &Policy, examples: &[Example]) -> io::Result<()> {
    for Example { rule, source, call, should_match, .. } in
        examples.iter().filter(|tried| !tried.holds)
    {
        let fault =
            if *should_match { "should match, but does not" } else { "should pass, but matches" };
        writeln!(out, "{}", plain(&format!("{source}: rule `{rule}`: `{call}` {fault}")))?;
    }
    for note in policy.notes() {
        writeln!(out, "{}", plain(note))?;
    }
    for id in ids(policy, &[Status::Ignored]) {
        writeln!(
            out,
            "rule `{}` is ignored: `allow` counts only in your own policy or with --policy",
            plain(&id)
        )?;
    }
    let held = examples.iter().filter(|example| example.holds).count();
    let (files, rules) = (policy.files().join(" and "), policy.rule_ids().count());
    let noun = if rules == 1 { "rule" } else { "rules" };
    writeln!(out, "{}: {rules} {noun}, {held} of {} examples hold", plain(&files), examples.len())?;
    if rules == 0 {
        writeln!(out, "The built-in rules apply: `hookgate policy` lists them.")?;
    }
    Ok(())
}

fn ids(policy: &Policy, statuses: &[Status]) -> Vec<String> {
    let rules = policy.rules().into_iter();
    rules.filter(|rule| statuses.contains(&rule.status)).map(|rule| rule.id).collect()
}

fn policy_json(policy: &Policy, examples: &[Example]) -> serde_json::Value {
    let examples = examples.iter().map(|Example { rule, source, call, should_match, holds, .. }| {
        json!({"rule": rule, "file": source.file, "line": source.line, "call": call, "should_match": should_match, "holds": holds})
    });
    json!({
        "files": policy.files(),
        "hash": policy.hash(),
        "rules": ids(policy, &[Status::Enforced, Status::Observed]),
        "ignored_rules": ids(policy, &[Status::Ignored]),
        "notes": policy.notes(),
        "examples": examples.collect::<Vec<_>>(),
    })
}
