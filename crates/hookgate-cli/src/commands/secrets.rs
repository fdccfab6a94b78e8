//! `hookgate secrets`: which values are masked, and why.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::ExitCode;

use hookgate::{Places, Secrets};
use hookgate_core::policy::Policy;
use hookgate_core::secret::MaskedName;
use serde_json::json;

use super::check::ensure_sound;
use crate::ui::wording::count;
use crate::ui::{columns, output};

/// How many files the line at the end of `init` names.
const MAX_NAMED_FILES: usize = 3;

const MASKING_IS_OFF: &str = "Masking is off, since the policy says `mask_secrets = false`.";

const LEGEND: &str = "\
A secret is masked everywhere. A weak value is masked only beside its name or in a URL.
If one of them is no secret, put `not_secret = [\"NAME\"]` in hookgate.toml.";

/// List the names of the values that are hidden from the model, and why. No value is shown
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  hookgate secrets
  hookgate secrets --json | jq -r '.secrets[].name'")]
pub(crate) struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, places: &Places) -> anyhow::Result<ExitCode> {
    let policy = Policy::discover(places, None)?;
    ensure_sound(&policy)?;
    let names = Secrets::new(&policy, places).masked_names()?;
    output::finding(false, |out| {
        if args.json {
            output::json(out, &json!({"mask_secrets": policy.masks(), "secrets": names}))
        } else {
            list(out, &names, &policy)
        }
    })
}

fn list(out: &mut dyn Write, names: &[MaskedName], policy: &Policy) -> io::Result<()> {
    if names.is_empty() {
        writeln!(out, "No secret was found. Tokens and keys are still masked by their form.")?;
    } else {
        let row = |it: &MaskedName| {
            [&*it.name, &it.file, &it.grade.to_string(), &it.why].map(String::from)
        };
        columns::write(out, ["NAME", "FILE", "GRADE", "WHY"], names.iter().map(row))?;
        writeln!(out, "\n{LEGEND}")?;
    }
    if !policy.masks() {
        writeln!(out, "\n{MASKING_IS_OFF}")?;
    }
    Ok(())
}

/// One line on what is masked here, with which `init` ends.
pub(super) fn summary(policy: &Policy, places: &Places) -> String {
    if !policy.masks() {
        return MASKING_IS_OFF.into();
    }
    let names = match Secrets::new(policy, places).masked_names() {
        Ok(names) => names,
        Err(error) => return format!("Secrets cannot be masked yet: {error}."),
    };
    // The project's own files come first, and `environment` among them.
    let files: BTreeSet<_> =
        names.iter().map(|it| (it.file.starts_with(['/', '~']), &it.file)).collect();
    let mut named: Vec<_> = files.iter().map(|(_, file)| (*file).clone()).collect();
    if named.len() > MAX_NAMED_FILES {
        let others = named.drain(MAX_NAMED_FILES..).count();
        named.push(format!("{others} more"));
    }
    if names.is_empty() {
        return "No secret was found yet. `hookgate secrets` lists what is masked.".into();
    }
    let values = count(names.len(), "value");
    format!("Masking {values} ({}). `hookgate secrets` shows which, and why.", named.join(", "))
}
