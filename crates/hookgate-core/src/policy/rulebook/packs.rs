//! The built-in rules, compiled a pack at a time.
//!
//! A hook is a new process for every call, and most packs concern few calls. So a pack is compiled
//! only if a search of its text finds the key of an effect, or the start of a program's name.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use hookgate_effects::Effect;
use memchr::memmem;

use crate::policy::Authority;
use crate::policy::builtin::PACKS;
use crate::policy::format::{self, Compiled, Context};
use crate::policy::pattern::FileUse;
use crate::policy::rule::Rule;

/// The letters of a program's name that a pattern must spell out before its first wildcard.
const STEM_LETTERS: usize = 4;

static COMPILED: [OnceLock<Vec<Rule>>; PACKS.len()] = [const { OnceLock::new() }; PACKS.len()];

#[expect(clippy::expect_used, reason = "the texts are constants, and a test compiles each")]
fn compile(index: usize, is_proofread: bool) -> Compiled {
    let name = &format!("built-in/{}", PACKS[index].name);
    let context = Context {
        name,
        authority: Authority::BuiltIn,
        subdirectory: "",
        observes: false,
        is_proofread,
    };
    format::compile(PACKS[index].text, context).expect("a built-in pack is valid")
}

/// Each pack with its examples.
pub(in crate::policy) fn in_full() -> impl Iterator<Item = Compiled> {
    (0..PACKS.len()).map(|index| {
        let compiled = compile(index, false);
        debug_assert!(compiled.dead.is_empty(), "{}: {:?}", PACKS[index].name, compiled.dead);
        compiled
    })
}

fn rules_of(is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &'static Rule> {
    let wanted = (0..PACKS.len()).filter(move |index| is_wanted(PACKS[*index].text));
    wanted.flat_map(|index| COMPILED[index].get_or_init(|| compile(index, true).rules))
}

fn holds(text: &str, part: &str) -> bool {
    memmem::find(text.as_bytes(), part.as_bytes()).is_some()
}

fn has_key(text: &str, key: &str) -> bool {
    holds(text, &format!("\n{key} = "))
}

/// The text of each `run` list, without the examples around it, which name everyday programs.
fn run_lists(text: &str) -> impl Iterator<Item = &str> {
    memmem::find_iter(text.as_bytes(), "\nrun = ").map(|at| {
        let rest = &text[at..];
        &rest[..memmem::find(rest.as_bytes(), b"]\n").unwrap_or(rest.len())]
    })
}

pub(super) fn all() -> impl Iterator<Item = &'static Rule> {
    rules_of(|_| true)
}

pub(super) fn by_id(id: &str) -> Option<&'static Rule> {
    let line = format!("\nid = \"{id}\"");
    rules_of(|text| holds(text, &line)).find(|rule| rule.id == id)
}

/// The rules whose files hold secrets.
pub(super) fn secret() -> &'static [&'static Rule] {
    static SECRET: OnceLock<Vec<&Rule>> = OnceLock::new();
    SECRET.get_or_init(|| rules_of(hides_files).filter(|rule| rule.secret).collect())
}

/// The texts that those rules come from.
pub(in crate::policy) fn secret_texts() -> impl Iterator<Item = &'static str> {
    PACKS.iter().map(|pack| pack.text).filter(|text| hides_files(text))
}

fn hides_files(text: &str) -> bool {
    has_key(text, "read") || has_key(text, "reveal")
}

/// The rules that look at a tool's input.
pub(super) fn testing_input() -> impl Iterator<Item = &'static Rule> {
    rules_of(|text| holds(text, "input."))
}

/// At least the rules that could match a call with these effects.
pub(super) fn concerning(effects: &[Effect]) -> impl Iterator<Item = &'static Rule> + use<> {
    let (mut keys, mut stems) = (BTreeSet::from(["tool"]), BTreeSet::new());
    for effect in effects {
        match effect {
            Effect::Run(run) => {
                let letters = run.program.chars().take_while(char::is_ascii_alphabetic);
                let stem = String::from_iter(['"'].into_iter().chain(letters.take(STEM_LETTERS)));
                stems.extend([stem.to_ascii_lowercase(), stem, "\"*".into()]);
            }
            Effect::Fetch(_) => keys.extend(["fetch"]),
            Effect::RunDownload(_) => keys.extend(["run_download"]),
            Effect::LosesWork(_) => keys.extend(["loses_work"]),
            _ => keys.extend(FileUse::of(effect).map(|file| file.usage.key())),
        }
    }
    rules_of(move |text| {
        keys.iter().any(|key| has_key(text, key))
            || run_lists(text).any(|list| stems.iter().any(|stem| holds(list, stem)))
    })
}
