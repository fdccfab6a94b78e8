//! Any text as a Bash command, which is judged and never run: no panic, no stall, and no `allow`
//! for a call that cannot be told or that another rule speaks of.
#![no_main]

use std::sync::LazyLock;

use hookgate::policy::{Call, Effect, Policy};
use hookgate::{Decision, Object, Places};
use tempfile::TempDir;

/// Programs that take the whole input as code of another language, chosen by a leading digit.
const READERS: [&str; 6] = ["python3 -c", "node -e", "perl -e", "ruby -e", "awk", "sed"];

/// The built-in rules lie beneath it.
const POLICY: &str = "version = 1
cannot_tell = 'pass'
[[rule]]
id = 'files'
read = ['./**/.env']
write = ['./src/**']
delete = ['./**/*.rs']
decision = 'deny'
[[rule]]
id = 'commands'
run = ['git push --force', 'git push +*']
except = ['git push -n']
decision = 'ask'
[[rule]]
id = 'any-program'
run = ['*']
decision = 'allow'";

static WORLD: LazyLock<(TempDir, Policy)> = LazyLock::new(|| {
    let home = TempDir::new().expect("the temp directory is writable");
    std::fs::create_dir(home.path().join("src")).expect("the home is writable");
    for (name, text) in [(".env", "A=made-up\n"), ("src/a.rs", ""), ("hookgate.toml", POLICY)] {
        std::fs::write(home.path().join(name), text).expect("the home is writable");
    }
    let variable = |name: &str| (name == "HOME").then(|| home.path().into());
    let places = Places::from_vars(home.path(), variable).expect("the home is set");
    let policy = Policy::load(&home.path().join("hookgate.toml"), &places);
    (home, policy.expect("the policy is valid"))
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let reader = text.get(..1).and_then(|digit| READERS.get(digit.parse::<usize>().ok()?));
    let command = match reader {
        Some(reader) => format!("{reader} '{}'", text[1..].replace('\'', r"'\''")),
        None => text.into(),
    };
    let (home, policy) = &*WORLD;
    let input = Object::default().with("command", command);
    let judgement = policy.judge(&Call::new("Bash", &input, home.path()));
    let only_allows = judgement.verdicts().iter().all(|verdict| verdict.rule == "any-program");
    let is_told = !judgement.effects().iter().any(|effect| matches!(effect, Effect::Unknown(_)));
    assert!(judgement.decision() != Some(Decision::Allow) || (only_allows && is_told));
    judgement.effects().iter().for_each(|effect| assert!(!effect.to_string().is_empty()));
});
