//! The shape of the source: no top-level module of either crate is part of an import circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// Each top-level module, with the others that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn imports(source: &Path, root_file: &str) -> Imports {
    let root = code(&source.join(root_file));
    let declared = Regex::new(r"(?m)^(?:pub )?mod (\w+);").unwrap();
    let mut homes: BTreeMap<_, _> = declared
        .captures_iter(&root)
        .map(|name| (name[1].to_owned(), name[1].to_owned()))
        .collect();
    for used in Regex::new(r"(?m)^(?:pub )?use (\w+)::([^;]+);").unwrap().captures_iter(&root) {
        if homes.contains_key(&used[1]) {
            homes.extend(words(&used[2]).map(|name| (name.to_owned(), used[1].to_owned())));
        }
    }
    let path = Regex::new(r"\b(crate::|(?:super::)+)(\{[^;]*\}|\w+)").unwrap();
    let mut imports = Imports::new();
    for file in glob::glob(&format!("{}/**/*.rs", source.display())).unwrap().flatten() {
        let module = file.strip_prefix(source).unwrap().with_extension("");
        let parts = Vec::from_iter(module.iter().filter(|part| *part != "mod"));
        let Some(top) = homes.get(parts[0].to_str().unwrap()) else { continue };
        for found in path.captures_iter(&code(&file)) {
            if &found[1] == "crate::" || found[1].matches("super").count() >= parts.len() {
                let heads = found[2].split(',').filter_map(|item| words(item).next());
                let named = heads.filter_map(|head| homes.get(head)).filter(|home| *home != top);
                imports.entry(top.clone()).or_default().extend(named.cloned());
            }
        }
    }
    imports
}

/// Without comments, whose links may point anywhere, and without unit tests.
fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//"))).join("\n")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// What is left once every module that can be put in order has been taken out.
fn circles(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        imports.retain(|module, named| {
            named.retain(|other| before.contains_key(other));
            !named.is_empty() && before.values().any(|named| named.contains(module))
        });
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn the_library_has_no_import_circle() {
    let mut imports =
        imports(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../hookgate-core/src"), "lib.rs");
    assert_eq!(circles(imports.clone()), Imports::new());
    imports.entry("places".into()).or_default().insert("gate".into());
    assert!(circles(imports).contains_key("policy"), "a circle would not be seen");
}

#[test]
fn the_command_has_no_import_circle() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../hookgate-cli/src");
    let imports = imports(&source, "main.rs");
    assert!(imports["commands"].contains("ui"));
    assert_eq!(circles(imports), Imports::new());
}

/// The directories of the core that may speak Claude Code's language.
const ADAPTERS: [&str; 2] = ["agent", "claude_sdk"];

/// The names of Claude Code's events and tools in `code`. A name that is also an ordinary word,
/// such as `Read` or `Stop`, counts only at the start of a string or as one of the SDK's types.
fn claude_names(code: &str) -> Vec<String> {
    let events = hookgate_sdk::internal::kinds().map(|kind| kind.name);
    let mut found = Vec::new();
    for name in events.chain(hookgate_sdk::internal::TOOL_NAMES.split_whitespace()) {
        let is_one_word = name.chars().filter(char::is_ascii_uppercase).count() == 1;
        let pattern = match is_one_word {
            true => format!(r#""{name}["(]|hookgate_sdk::event::[^;]*\b{name}\b"#),
            false => format!(r"\b{name}(Output)?\b"),
        };
        if code.contains(name) && Regex::new(&pattern).unwrap().is_match(code) {
            found.push(name.to_owned());
        }
    }
    found
}

#[test]
fn the_core_names_no_event_or_tool_of_claude_code_outside_its_adapter() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../hookgate-core/src");
    let mut offenders = BTreeMap::new();
    let mut in_adapter = BTreeSet::new();
    for file in glob::glob(&format!("{}/**/*.rs", source.display())).unwrap().flatten() {
        let module = file.strip_prefix(&source).unwrap().to_owned();
        let names = claude_names(&code(&file));
        let is_trait = module == Path::new("agent/mod.rs");
        if ADAPTERS.iter().any(|adapter| module.starts_with(adapter)) && !is_trait {
            in_adapter.extend(names);
        } else if !names.is_empty() {
            offenders.insert(module, names);
        }
    }
    assert_eq!(offenders, BTreeMap::new());
    for name in ["PreToolUse", "Bash", "WebFetch"] {
        assert!(in_adapter.contains(name), "`{name}` would not be seen");
    }
}
