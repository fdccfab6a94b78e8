//! Which built-in pack has rules on what, known without compiling any.
//!
//! `builtin/index.txt` has a line for each pack: its name, a checksum of its text, and a word for
//! each thing that its compiled rules speak of.
//!
//! ```text
//! git 5d1c07a4e0b2f391 id:destructive-git id:unsaved-work loses-work run:gh run:git
//! ```
//!
//! A test writes that file from the compiled rules, and fails while it is out of date. A pack whose
//! text no longer has the checksum is compiled for every call. So editing a pack can make a hook
//! slower until the index is renewed, but it cannot switch a rule off.

use std::sync::LazyLock;

use hookgate_effects::Effect;

use crate::policy::builtin::PACKS;
use crate::policy::pattern::FileUse;

const INDEX: &str = include_str!("../builtin/index.txt");

/// The checksum of each pack's text, worked out by the compiler.
const CHECKSUMS: [u64; PACKS.len()] = {
    let mut checksums = [0; PACKS.len()];
    let mut position = 0;
    while position < PACKS.len() {
        checksums[position] = checksum(PACKS[position].text);
        position += 1;
    }
    checksums
};

/// The words of each pack, or `None` where the index is out of date.
static WORDS: LazyLock<[Option<&str>; PACKS.len()]> = LazyLock::new(|| {
    std::array::from_fn(|position| words_in(INDEX, PACKS[position].name, CHECKSUMS[position]))
});

/// The rules that a caller is looking for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need<'a> {
    /// The rule with this id.
    Id(&'a str),
    /// Rules on running this program.
    Program(&'a str),
    /// Rules that list files under this key, such as `write`.
    Files(&'static str),
    Hosts,
    Downloads,
    LostWork,
    /// Rules on a call as a whole, whatever its effects.
    WholeCall,
    SecretFiles,
    InputConditions,
}

impl<'a> Need<'a> {
    /// The rules that could match `effect`, if any could.
    pub(super) fn of_effect(effect: &'a Effect) -> Option<Self> {
        match effect {
            Effect::Run(run) => Some(Self::Program(run.program.as_str())),
            Effect::Fetch(_) => Some(Self::Hosts),
            Effect::RunDownload(_) => Some(Self::Downloads),
            Effect::LosesWork(_) => Some(Self::LostWork),
            _ => FileUse::of(effect).map(|file| Self::Files(file.usage.key())),
        }
    }

    /// How the index spells it: a word, or the two parts of one.
    fn spelling(self) -> (&'static str, &'a str) {
        match self {
            Self::Id(id) => ("id:", id),
            Self::Program(program) => ("run:", program),
            Self::Files(key) => ("files:", key),
            Self::Hosts => ("hosts", ""),
            Self::Downloads => ("downloads", ""),
            Self::LostWork => ("loses-work", ""),
            Self::WholeCall => ("whole-call", ""),
            Self::SecretFiles => ("secret-files", ""),
            Self::InputConditions => ("input-conditions", ""),
        }
    }

    fn is_met_by(self, word: &str) -> bool {
        let (kind, wanted) = self.spelling();
        match (self, word.strip_prefix(kind)) {
            (_, None) => false,
            (Self::Program(_), Some(listed)) => could_be_program(listed, wanted),
            (_, Some(listed)) => listed == wanted,
        }
    }
}

/// Whether the pack at `position` may have a rule that meets one of `needs`.
pub(super) fn may_meet(position: usize, needs: &[Need<'_>]) -> bool {
    let Some(words) = WORDS[position] else { return true };
    words.split(' ').any(|word| needs.iter().any(|need| need.is_met_by(word)))
}

fn words_in<'i>(index: &'i str, pack: &str, checksum: u64) -> Option<&'i str> {
    let heading = format!("{pack} {checksum:016x} ");
    index.lines().find_map(|line| line.strip_prefix(&heading))
}

/// `listed` is a program's name, or its start and a `*`. As in a rule, letter case and the
/// `@version` that `npx` takes do not count.
fn could_be_program(listed: &str, program: &str) -> bool {
    match listed.strip_suffix('*') {
        Some(start) => {
            program.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
        }
        None => {
            let unversioned = program.split('@').next().unwrap_or(program);
            listed == program || listed.eq_ignore_ascii_case(unversioned)
        }
    }
}

/// FNV-1a, which a constant can be made with. A checkout's line endings do not count.
const fn checksum(text: &str) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        if *byte != b'\r' {
            hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
        }
        rest = after;
    }
    hash
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::policy::builtin::Pack;
    use crate::policy::condition::Fact;
    use crate::policy::pattern::Usage;
    use crate::policy::rule::{Rule, Subject};
    use crate::policy::rulebook::packs::compile;

    fn words_of(rule: &Rule) -> Vec<String> {
        let programs: Vec<String>;
        let mut needs = vec![Need::Id(&rule.id)];
        match &rule.subject {
            Subject::Paths(paths) => {
                let usages = [Usage::Read, Usage::Reveal, Usage::Write, Usage::Delete];
                let listed = usages.into_iter().filter(|usage| !paths.listed(*usage).is_empty());
                needs.extend(listed.map(|usage| Need::Files(usage.key())));
                if rule.secret {
                    needs.push(Need::SecretFiles);
                }
            }
            Subject::Commands { listed, .. } => {
                programs = listed.iter().map(|pattern| literal_start(pattern.program())).collect();
                needs.extend(programs.iter().map(|program| Need::Program(program)));
            }
            Subject::Hosts { .. } => needs.push(Need::Hosts),
            Subject::Downloads => needs.push(Need::Downloads),
            Subject::LostWork => needs.push(Need::LostWork),
            Subject::Call => needs.push(Need::WholeCall),
        }
        let mut conditions = rule.conditions.when.iter().chain(&rule.conditions.unless);
        if conditions.any(|condition| matches!(condition.fact, Fact::Input(_))) {
            needs.push(Need::InputConditions);
        }
        let spellings = needs.into_iter().map(Need::spelling);
        spellings.map(|(kind, name)| format!("{kind}{name}")).collect()
    }

    /// `pattern` up to its first wildcard, which becomes a `*`.
    fn literal_start(pattern: &str) -> String {
        match pattern.split_once(['*', '?', '[']) {
            Some((start, _)) => format!("{start}*"),
            None => pattern.into(),
        }
    }

    fn line_of(pack: &Pack) -> String {
        let words = BTreeSet::from_iter(compile(pack, true).rules.iter().flat_map(words_of));
        let words = Vec::from_iter(words).join(" ");
        format!("{} {:016x} {words}\n", pack.name, checksum(pack.text))
    }

    #[test]
    fn the_index_is_that_of_the_compiled_rules() {
        let heading = "# Made from the packs beside it, by a test in `rulebook/index.rs`.\n";
        let expected = heading.to_owned() + &String::from_iter(PACKS.iter().map(line_of));
        if std::env::var_os("RENEW_INDEX").is_some() {
            let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/policy/builtin/index.txt");
            return std::fs::write(path, expected).unwrap();
        }
        let advice = "run `RENEW_INDEX=1 cargo test -p hookgate-core --lib index`";
        assert!(INDEX.lines().eq(expected.lines()), "a built-in pack has changed; {advice}");
    }

    #[test]
    fn the_layout_of_a_pack_does_not_count_and_an_edited_pack_is_not_looked_up() {
        let text =
            "version=1\n[[rule]]\n  id='x'\n  run=[\n'mk?s.*',\n 'Wipe all']\n  decision='ask'";
        let index = line_of(&Pack { name: "odd", text });
        let words = words_in(&index, "odd", checksum(text)).unwrap();
        let has = |need: Need<'_>| words.split(' ').any(|word| need.is_met_by(word));
        assert!(
            [Need::Id("x"), Need::Program("mkfs.ext4"), Need::Program("wipe@2")].map(has)
                == [true; 3]
        );
        assert!(![Need::Id("xy"), Need::Program("wiper"), Need::Hosts].into_iter().any(has));
        assert_eq!(words_in(&index, "odd", checksum(&text.replace("Wipe", "wipe"))), None);
    }
}
