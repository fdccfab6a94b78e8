//! The condition `after`: that the session has made a certain call before.
//!
//! Doubt falls on the strict side. Where the condition restricts, any call that may have matched
//! counts, also if it failed. Where it excuses, a call must surely match and surely have succeeded.

use std::path::Path;

use hookgate_effects::{Access, Effect, Run};

use super::past_calls::{FilesAtStart, Pass, PastCalls};
use super::{files, may_match, success_proof};
use crate::policy::circumstances::Circumstances;
use crate::policy::pattern::{BaseDirs, Role};
use crate::policy::rule::{Rule, Subject};

/// With one of these a program succeeds without doing its work, unless the pattern asks for it.
const IDLE_OPTIONS: [&str; 7] =
    ["--help", "-h", "--version", "--dry-run", "--no-run", "--list", "--collect-only"];

#[derive(Clone, Debug)]
pub(in crate::policy) struct After {
    /// A digest of all that it says, under which the session remembers it.
    pub(in crate::policy) key: String,
    pub(in crate::policy) role: Role,
    /// A rule for each of `tool`, `run`, `read` and `fetch` that it has. Any of them may match.
    pub(in crate::policy) earlier: Vec<Rule>,
    pub(in crate::policy) needs_unchanged_files: bool,
    /// The earlier call in words, such as "a run of `cargo test`".
    pub(in crate::policy) description: String,
    /// How to make such a call, such as "Run `cargo test`".
    pub(in crate::policy) instruction: String,
}

impl After {
    /// Whether it holds for one effect of a call, or with `None` for the whole call. What the same
    /// command does before that effect counts too.
    pub(in crate::policy) fn holds(
        &self,
        circumstances: &Circumstances<'_>,
        effect: Option<&Effect>,
        dirs: &BaseDirs,
    ) -> bool {
        let effects = circumstances.effects;
        let position = effects.iter().position(|other| Some(other) == effect);
        let before = &effects[..position.unwrap_or(0)];
        if self.role == Role::Excuses {
            return self.excuses(circumstances, before, effect, dirs);
        }
        if circumstances.call.past.is_some_and(|past| past.has_tried(&self.key)) {
            return true;
        }
        // A program reads what it sends, in whichever order those effects are listed.
        let sends = matches!(effect, Some(Effect::Fetch(_) | Effect::Run(_)));
        let later = effects[before.len()..].iter();
        let reads = later.filter(|later| sends && matches!(later, Effect::File(Access::Read, _)));
        let effects = &Vec::from_iter(before.iter().chain(reads).cloned());
        let mut about_effects =
            self.earlier.iter().filter(|rule| !matches!(rule.subject, Subject::Call));
        about_effects
            .any(|rule| may_match(rule, &Circumstances { effects, ..*circumstances }, dirs))
    }

    fn excuses(
        &self,
        circumstances: &Circumstances<'_>,
        before: &[Effect],
        effect: Option<&Effect>,
        dirs: &BaseDirs,
    ) -> bool {
        let keeps_files = |effects: &[Effect]| {
            !self.needs_unchanged_files
                || !files::may_be_changed_by(&without_cause(effects, effect), circumstances)
        };
        if let Some(proof) = success_proof(circumstances) {
            let is_guard = |earlier: &Effect| {
                matches!(earlier, Effect::Run(run) if proof.guards_the_rest(run))
                    && self.surely_matches(earlier, dirs)
            };
            if before.iter().rposition(is_guard).is_some_and(|at| keeps_files(&before[at + 1..])) {
                return true;
            }
        }
        let Some(past) = circumstances.call.past.filter(|past| past.has_passed(&self.key)) else {
            return false;
        };
        if !self.needs_unchanged_files {
            return true;
        }
        keeps_files(before) && past.has_passed_on(&self.key, &files::root(circumstances, effect))
    }

    /// Whether the call may be one that this condition, which restricts, looks for.
    pub(super) fn may_be_met_by(&self, circumstances: &Circumstances<'_>, dirs: &BaseDirs) -> bool {
        let is_unknown =
            circumstances.effects.iter().any(|effect| matches!(effect, Effect::Unknown(_)));
        self.earlier.iter().any(|rule| {
            (is_unknown && !matches!(rule.subject, Subject::Call))
                || may_match(rule, circumstances, dirs)
        })
    }

    /// What the call's success would mean for this condition, which excuses. `None` if nothing.
    pub(super) fn pass(
        &self,
        circumstances: &Circumstances<'_>,
        dirs: &BaseDirs,
        past: &PastCalls,
    ) -> Option<Pass> {
        let effects = circumstances.effects;
        let is_about_tool = |rule: &Rule| {
            matches!(rule.subject, Subject::Call)
                && matches!(rule.applies(circumstances, None, dirs), Ok(true))
        };
        let (effect, later) = if self.earlier.iter().any(is_about_tool) {
            (None, &[][..])
        } else {
            let proof = success_proof(circumstances);
            let is_proved = |effect: &Effect| match (&proof, effect) {
                (Some(proof), Effect::Run(run)) => proof.covers(run),
                (Some(proof), _) => proof.covers_all(),
                (None, effect) => !matches!(effect, Effect::Run(_)),
            };
            let position = (effects.iter())
                .rposition(|effect| self.surely_matches(effect, dirs) && is_proved(effect))?;
            (Some(&effects[position]), &effects[position + 1..])
        };
        if !self.needs_unchanged_files {
            return Some(Pass { files: None });
        }
        let root = files::root(circumstances, effect);
        // What a script of the tests runs is part of the tests.
        let later = Vec::from_iter(later.iter().filter(|it| !it.is_implied()).cloned());
        let files = FilesAtStart {
            digest: past.files_in(&root)?,
            root: root.to_str()?.into(),
            is_last_to_write: !files::may_be_changed_by(&later, circumstances),
        };
        Some(Pass { files: Some(files) })
    }

    fn surely_matches(&self, effect: &Effect, dirs: &BaseDirs) -> bool {
        self.earlier.iter().any(|rule| match (&rule.subject, effect) {
            // Unlike for an allow rule, `RUST_LOG=debug cargo test` and `./gradlew test` count.
            (Subject::Commands { listed, .. }, Effect::Run(run)) => {
                !self.is_idle(run) && listed.iter().any(|pattern| pattern.surely_matches(run))
            }
            _ => rule.matches(effect, dirs),
        })
    }

    fn is_idle(&self, run: &Run) -> bool {
        let is_asked_for = |option: &str| self.description.contains(&format!(" {option}"));
        IDLE_OPTIONS.iter().any(|option| run.has_option(option) && !is_asked_for(option))
    }

    /// What the model can do to meet this condition, which excuses.
    pub(super) fn advice(&self) -> String {
        let mut advice = format!(" {} first", self.instruction);
        if self.earlier.iter().any(|rule| matches!(rule.subject, Subject::Commands { .. })) {
            advice +=
                ", in the foreground and with no pipe or `;` after it, so that its exit code shows";
        }
        advice.push('.');
        if self.needs_unchanged_files {
            advice += " Then make this call before any file changes, in a call of its own.";
        }
        advice
    }
}

/// The effects `before` one `effect`, without the programs through which that effect comes about,
/// as `git push` does through `./release.sh` or `vercel` through `npx vercel`.
fn without_cause(before: &[Effect], effect: Option<&Effect>) -> Vec<Effect> {
    let is_typed_run = |effect: &Effect| matches!(effect, Effect::Run(run) if !run.implied);
    match effect {
        Some(Effect::Run(run)) if !run.implied => {
            let names_it = |arg: &hookgate_effects::Text| {
                Path::new(arg.as_str()).ends_with(run.program.as_str())
            };
            let mut rest = before;
            while let [earlier @ .., Effect::Run(wrapper)] = rest
                && wrapper.args.ends_with(&run.args)
                && wrapper.args.iter().any(names_it)
            {
                rest = earlier;
            }
            rest.to_vec()
        }
        _ => before[..before.iter().rposition(is_typed_run).unwrap_or(before.len())].to_vec(),
    }
}
