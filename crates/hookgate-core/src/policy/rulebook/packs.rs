//! The built-in rules, compiled a pack at a time.
//!
//! A hook is a new process for every call, and most packs concern few calls. So a pack is compiled
//! only when the [index](super::index) says that one of its rules may be needed.

use std::sync::OnceLock;

use hookgate_effects::Effect;

use super::index::{self, Need};
use crate::policy::Authority;
use crate::policy::builtin::{PACKS, Pack};
use crate::policy::format::{self, Compiled, Context};
use crate::policy::rule::Rule;

static COMPILED: [OnceLock<Vec<Rule>>; PACKS.len()] = [const { OnceLock::new() }; PACKS.len()];

/// A pack that `is_proofread` is compiled without its examples, and its spelling is not checked.
#[expect(clippy::expect_used, reason = "the texts are constants, and a test compiles each")]
pub(super) fn compile(pack: &Pack, is_proofread: bool) -> Compiled {
    let name = &format!("built-in/{}", pack.name);
    let context = Context {
        name,
        authority: Authority::BuiltIn,
        subdirectory: "",
        observes: false,
        is_proofread,
    };
    format::compile(pack.text, context).expect("a built-in pack is valid")
}

/// Each pack with its examples.
pub(in crate::policy) fn in_full() -> impl Iterator<Item = Compiled> {
    PACKS.iter().map(|pack| {
        let compiled = compile(pack, false);
        debug_assert!(compiled.dead.is_empty(), "{}: {:?}", pack.name, compiled.dead);
        compiled
    })
}

fn rules_of(position: usize) -> &'static [Rule] {
    COMPILED[position].get_or_init(|| compile(&PACKS[position], true).rules)
}

/// The rules of each pack that may meet one of `needs`.
fn rules_for(needs: &[Need<'_>]) -> impl Iterator<Item = &'static Rule> + use<> {
    let positions = (0..PACKS.len()).filter(|&position| index::may_meet(position, needs));
    Vec::from_iter(positions).into_iter().flat_map(rules_of)
}

pub(super) fn all() -> impl Iterator<Item = &'static Rule> {
    (0..PACKS.len()).flat_map(rules_of)
}

pub(super) fn by_id(id: &str) -> Option<&'static Rule> {
    rules_for(&[Need::Id(id)]).find(|rule| rule.id == id)
}

/// The rules whose files hold secrets.
pub(in crate::policy) fn secret() -> &'static [&'static Rule] {
    static SECRET: OnceLock<Vec<&Rule>> = OnceLock::new();
    SECRET.get_or_init(|| rules_for(&[Need::SecretFiles]).filter(|rule| rule.secret).collect())
}

/// The texts that those rules come from.
pub(in crate::policy) fn secret_texts() -> impl Iterator<Item = &'static str> {
    let has_secret_files = |position: &usize| index::may_meet(*position, &[Need::SecretFiles]);
    (0..PACKS.len()).filter(has_secret_files).map(|position| PACKS[position].text)
}

/// At least the rules that look at a tool's input.
pub(super) fn testing_input() -> impl Iterator<Item = &'static Rule> {
    rules_for(&[Need::InputConditions])
}

/// At least the rules that could match a call with these effects.
pub(super) fn concerning(effects: &[Effect]) -> impl Iterator<Item = &'static Rule> + use<> {
    let mut needs = Vec::from_iter(effects.iter().filter_map(Need::of_effect));
    needs.push(Need::WholeCall);
    needs.sort_unstable();
    needs.dedup();
    rules_for(&needs)
}
