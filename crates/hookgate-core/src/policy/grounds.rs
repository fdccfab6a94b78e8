//! What a verdict is about, as data.
//!
//! An approval is kept for what the policy had against a call. The verdict's reason says that in
//! English, which a later release may word differently, so the grounds say it in paths and words.

use std::collections::BTreeSet;

use hookgate_effects::Effect;

use super::finding::Finding;
use super::pattern::{BaseDirs, FileUse};

/// The effects that one rule objects to. Each is a word for its kind, and then its data.
pub(crate) type Grounds = BTreeSet<Vec<String>>;

/// All of `effects` that the rule of `finding` matches, although its reason names only the first.
pub(super) fn of_finding(finding: &Finding<'_>, effects: &[Effect], dirs: &BaseDirs) -> Grounds {
    let matched = effects.iter().filter(|effect| finding.rule.matches(effect, dirs));
    let mut grounds = Grounds::from_iter(matched.map(of_effect));
    if let Some(file) = &finding.file {
        grounds.insert(vec!["beneath".into(), file.as_str().into()]);
    }
    grounds
}

/// The grounds of a verdict that has only a sentence: the names that it quotes in backticks.
pub(crate) fn quoted_in(sentence: &str) -> Grounds {
    let quoted = sentence.split('`').skip(1).step_by(2);
    quoted.map(|name| vec!["name".into(), name.into()]).collect()
}

fn of_effect(effect: &Effect) -> Vec<String> {
    if let Some(file) = FileUse::of(effect) {
        return vec![file.usage.key().into(), file.target.real.as_str().into()];
    }
    match effect {
        Effect::Run(run) => {
            let words = [&run.program].into_iter().chain(&run.args).map(|word| word.as_str());
            ["run"].into_iter().chain(words).map(String::from).collect()
        }
        Effect::Fetch(host) => vec!["fetch".into(), host.as_str().into()],
        Effect::RunDownload(program) => vec!["run_download".into(), program.as_str().into()],
        Effect::LosesWork(loss) => [vec!["loses_work".into()], loss.identity()].concat(),
        // No rule matches any other effect. If one did, its words would be the strict choice.
        other => vec![other.to_string()],
    }
}
