//! What the name of an MCP tool or a GraphQL mutation says that it deletes.

use crate::WordList;

const SERVICES: &str = include_str!("../../data/services.txt");
static DELETING_VERBS: WordList = WordList::new(SERVICES, "deleting-verbs");
static SWEEPING_VERBS: WordList = WordList::new(SERVICES, "sweeping-verbs");
static OTHER_VERBS: WordList = WordList::new(SERVICES, "other-verbs");
static ENDS_OF_OBJECT: WordList = WordList::new(SERVICES, "ends-of-object");

/// The words of a name such as `write_file`, `write-file` or `writeFile`, in lower case.
pub fn words_of_name(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower_case) = (String::new(), false);
    for c in name.chars() {
        if !c.is_alphabetic() || (after_lower_case && c.is_uppercase()) {
            spaced.push(' ');
        }
        if c.is_alphabetic() {
            spaced.extend(c.to_lowercase());
        }
        after_lower_case = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// The kind of thing that the operation deletes, in the singular: `project` for `delete_project`
/// and for `projectsDelete`. It is `everything` for `delete_all_users`, and for `destroy` alone.
pub(crate) fn deleted_by(operation: &str) -> Option<String> {
    let words = words_of_name(operation);
    let at = words.iter().position(|word| DELETING_VERBS.contains(word))?;
    let (before, verb, after) = (&words[..at], &words[at], &words[at + 1..]);
    // `remove_user_from_team` only takes something out of a list.
    let only_detaches = verb == "remove" && after.iter().any(|word| word == "from");
    if only_detaches || before.iter().any(|word| OTHER_VERBS.contains(word)) {
        return None;
    }
    let object = after.split(|word| word == "from" || ENDS_OF_OBJECT.contains(word)).next()?;
    let is_mild = matches!(&**verb, "clear" | "remove" | "reset");
    match object.last().or(before.last()) {
        _ if !is_mild && object.first().is_some_and(|word| word == "all") => {
            Some("everything".into())
        }
        _ if object.is_empty() && SWEEPING_VERBS.contains(verb) => Some("everything".into()),
        noun => noun.map(|noun| singular(noun)),
    }
}

fn singular(noun: &str) -> String {
    if let Some(stem) = noun.strip_suffix("ies") {
        return format!("{stem}y");
    }
    let has_es = ["ches", "xes", "sses"].iter().any(|end| noun.ends_with(end)) && noun != "caches";
    noun.strip_suffix(if has_es { "es" } else { "s" }).unwrap_or(noun).into()
}

/// The names that are called in the mutations of a GraphQL request.
pub(super) fn mutations(body: &str) -> Vec<&str> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let (mut names, mut rest) = (Vec::new(), body);
    while let Some((_, after_keyword)) = rest.split_once("mutation")
        && let Some((_, selection)) = after_keyword.split_once('{')
    {
        // The calls stand directly in the outermost braces.
        let mut depth = 1_usize;
        rest = selection;
        while depth > 0
            && let Some(at) = rest.find(['{', '}', '(', ')'])
        {
            let opens = rest[at..].starts_with(['{', '(']);
            if depth == 1 {
                let name = rest[..at].trim_end().rsplit(|c| !is_name(c)).next();
                names.extend(name.filter(|name| !name.is_empty()));
            }
            depth = if opens { depth + 1 } else { depth - 1 };
            rest = &rest[at + 1..];
        }
    }
    names
}
