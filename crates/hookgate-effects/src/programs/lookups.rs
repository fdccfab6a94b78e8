//! Where the output of a program that prints a credential ends up.
//!
//! `gh auth token` shows a credential, but `GH_TOKEN=$(gh auth token) npm run release` only uses
//! one. The analysis does not know which programs print credentials: the policy's rules do. So once
//! such a rule matches a run, the call is followed a second time, with that run's output treated
//! like a value from a secret file.

use super::table::Invocation;
use crate::gap::{self, UNKNOWN};
use crate::{Analysis, Effect, Extent, Run, Target, Text};

/// The path that stands for the watched output among the files that are revealed.
const OUTPUT: &str = "/[output]";
/// The fields of a Kubernetes secret that hold none of its data. Its annotations may.
const HARMLESS_FIELDS: [&str; 8] = [
    ".metadata.name",
    ".metadata.namespace",
    ".metadata.uid",
    ".metadata.creationTimestamp",
    ".metadata.resourceVersion",
    ".metadata.labels",
    ".type",
    ".kind",
];

/// What becomes of the output of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OutputUse {
    /// It may reach the model, or get out in another way.
    Shown,
    /// Programs are only handed it, and it is saved in no files but these of the workspace.
    Unseen(Vec<Text>),
}

/// The run whose output is followed.
#[derive(Debug)]
pub(crate) struct WatchedRun {
    run: Run,
    /// Whether the analysis has come to it. It does not for a run that another only implies.
    was_reached: bool,
}

impl Analysis<'_> {
    /// Follows the output of `run`, which an earlier analysis of the same call has found. Perform the
    /// call's actions after this, and then ask for [`into_output_use`](Self::into_output_use).
    pub fn watch_output_of(&mut self, run: &Run) {
        self.exposure.watched = Some(WatchedRun { run: run.clone(), was_reached: false });
    }

    /// What becomes of the output that is [watched](Self::watch_output_of).
    pub fn into_output_use(self) -> OutputUse {
        let was_reached = self.exposure.watched.as_ref().is_some_and(|watched| watched.was_reached);
        if !was_reached || self.exposure.is_traced {
            return OutputUse::Shown;
        }
        let mut files = Vec::new();
        for effect in self.into_stated_effects() {
            match effect {
                Effect::Reveal { source, into, .. } if source.real == OUTPUT => match into {
                    Some(file) => files.push(file),
                    None => return OutputUse::Shown,
                },
                Effect::Run(run) if prints_arguments(&run) => return OutputUse::Shown,
                _ => {}
            }
        }
        OutputUse::Unseen(files)
    }

    /// If `program` with `args` is the watched run, carries its output, and returns the gap for it.
    pub(super) fn watched_output(
        &mut self,
        program: &str,
        args: &[String],
        call: &Invocation<'_>,
    ) -> Option<String> {
        let watched = self.exposure.watched.as_mut()?;
        // The marks for gaps differ between the two analyses, but their plain forms do not.
        let same_args =
            watched.run.args.iter().map(Text::as_str).eq(args.iter().map(|it| gap::plain(it)));
        if watched.run.program.as_str() != gap::plain(program) || !same_args {
            return None;
        }
        watched.was_reached = true;
        if picks_only_metadata(args) {
            return None;
        }
        let output = Target::new(OUTPUT, OUTPUT, Extent::One);
        self.exposure.produce_value(call.since, output);
        Some(UNKNOWN.into())
    }
}

/// Whether it prints the arguments or the headers that it is given, or has the shell do so.
fn prints_arguments(run: &Run) -> bool {
    let has_letter = |letter: char| {
        let mut args = run.args.iter().map(Text::as_str);
        args.any(|arg| arg.starts_with('-') && !arg.starts_with("--") && arg.contains(letter))
    };
    let has = |start: &str| run.args.iter().any(|arg| arg.as_str().starts_with(start));
    match run.program.as_str() {
        "sh" | "bash" | "zsh" => has_letter('x') || has("xtrace"),
        "curl" => has_letter('v') || has("--verbose") || has("--trace"),
        _ => false,
    }
}

/// Whether `args` have a template of `kubectl` that names only [`HARMLESS_FIELDS`].
fn picks_only_metadata(args: &[String]) -> bool {
    let template = args.iter().find_map(|arg| {
        let (format, template) = arg
            .split_once("jsonpath=")
            .or(arg.split_once("template="))
            .or(arg.split_once("custom-columns="))?;
        if ["", "-o", "-o=", "--output=", "--"].contains(&format.trim_end_matches("go-")) {
            Some(template)
        } else {
            None
        }
    });
    let Some(template) = template.filter(|template| !gap::has_gap(template)) else { return false };
    // A loop over the list prints nothing by itself.
    let template = template.replace("range .items[*]", "").replace("range .items", "");
    let words = template.split(|c: char| "{}:,\"' ".contains(c));
    let fields: Vec<&str> = words.filter(|word| word.contains(['.', '@', '$', '[', '*'])).collect();
    let is_harmless = |field: &&str| {
        let field = field
            .strip_prefix(".items[")
            .and_then(|rest| rest.split_once(']'))
            .map_or(*field, |(_, rest)| rest);
        HARMLESS_FIELDS.contains(&field) || field.starts_with(".metadata.labels.")
    };
    !fields.is_empty() && fields.iter().all(is_harmless)
}
