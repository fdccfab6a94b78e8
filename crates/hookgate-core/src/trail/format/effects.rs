//! What is kept of a call's effects.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use hookgate_effects::Behaviour;
use hookgate_sdk::outcome::{Effect, EffectKind};

use super::scrub::{Scrubber, Text, json_len};
use crate::policy;

/// The most that is kept of one call's effects, which is some hundreds of them.
const MAX_BYTES: usize = 48 * 1024;
/// What an effect is charged besides its text.
const EFFECT_COST: usize = 64;

/// The effects that the policy found, as values that an answer can carry to the trail.
pub(crate) fn listed(effects: &policy::Effects<'_>) -> Vec<Effect> {
    let on_file = |kind, file: policy::File<'_>| {
        let (path, named) = (file.path(), file.named());
        Effect {
            named: (named != path).then(|| named.to_string_lossy().into()),
            recursive: file.is_recursive() && !path.is_file(),
            ..plain(kind, path.to_string_lossy().into())
        }
    };
    let listed = effects.iter().filter_map(|effect| match effect {
        policy::Effect::Read(file) => Some(on_file(EffectKind::Read, file)),
        policy::Effect::Write(file) => Some(on_file(EffectKind::Write, file)),
        policy::Effect::Delete(file) => Some(on_file(EffectKind::Delete, file)),
        policy::Effect::Run(command) => Some(plain(EffectKind::Run, command.program().into())),
        policy::Effect::Fetch(host) => Some(plain(EffectKind::Fetch, host.into())),
        policy::Effect::Unknown(cause) => Some(plain(EffectKind::Unknown, cause.into())),
        _ => None,
    });
    let rewrites = effects.0.iter().filter_map(|effect| match effect {
        hookgate_effects::Effect::Run(run) if run.does(Behaviour::ChecksOutFiles) => {
            run.subcommand_name()
        }
        _ => None,
    });
    let rewrites = rewrites
        .map(|name| plain(EffectKind::Unknown, format!("which files `git {name}` changes")));
    let mut seen = HashSet::new();
    listed.chain(rewrites).filter(|effect| seen.insert(effect.clone())).collect()
}

/// `effects`, masked, as far as there is room.
pub(crate) fn scrubbed(effects: &[Effect], scrubber: &Scrubber) -> Vec<Effect<Text>> {
    let scrub = |effect: &Effect| Effect {
        kind: effect.kind,
        target: scrubber.prose(&effect.target),
        named: effect.named.as_deref().map(|named| scrubber.prose(named)),
        recursive: effect.recursive,
    };
    let mut used = 0;
    let fits = |effect: &Effect<Text>| {
        let texts = effect.named.iter().chain([&effect.target]);
        used += EFFECT_COST + texts.flat_map(|text| text.chars()).map(json_len).sum::<usize>();
        used <= MAX_BYTES
    };
    let mut kept: Vec<_> = effects.iter().map(scrub).take_while(fits).collect();
    kept.extend(folded(&effects[kept.len()..]).iter().map(scrub));
    kept
}

/// A few effects that cover all the files of `rest`, so that a search by path misses none.
fn folded(rest: &[Effect]) -> Vec<Effect> {
    let mut directories = BTreeMap::<EffectKind, &Path>::new();
    for effect in rest.iter().filter(|effect| effect.kind.is_on_file()) {
        let path = Path::new(&effect.target);
        let common = directories.entry(effect.kind).or_insert(path);
        *common = common.ancestors().find(|above| path.starts_with(above)).unwrap_or("/".as_ref());
    }
    let trees = directories.into_iter().map(|(kind, directory)| Effect {
        recursive: true,
        ..plain(kind, directory.to_string_lossy().into())
    });
    let remark = format!("{} more effects are not recorded one by one", rest.len());
    trees.chain((!rest.is_empty()).then(|| plain(EffectKind::Unknown, remark))).collect()
}

fn plain(kind: EffectKind, target: String) -> Effect {
    Effect { kind, target, named: None, recursive: false }
}
