//! What an MCP tool does to a database or a hosted service, as far as its name and fields say.

use hookgate_effects::{Action, WordList, words_of_name};
use hookgate_sdk::Object;

use super::WORDS;
use super::other::{folded, own_name, texts};

static SQL_FIELDS: WordList = WordList::new(WORDS, "sql-fields");
static QUERY_FIELDS: WordList = WordList::new(WORDS, "query-fields");
static DATABASE_NAMES: WordList = WordList::new(WORDS, "database-names");
static INSPECTING_VERBS: WordList = WordList::new(WORDS, "inspecting-verbs");
static KIND_FIELDS: WordList = WordList::new(WORDS, "kind-fields");
static VERB_FIELDS: WordList = WordList::new(WORDS, "verb-fields");
static BODY_FIELDS: WordList = WordList::new(WORDS, "body-fields");

/// Some servers wrap all of a tool's arguments in this field.
const WRAPPER: &str = "params";
/// The field in which AWS's server takes a command line, which it runs on this machine.
const COMMAND_LINE: &str = "cli_command";

/// Whether [`actions`] looks at this field. A request's body is left out, since it may be anything.
pub(super) fn uses_field(tool: &str, field: &str) -> bool {
    let name = folded(field);
    let decides = matches!(&*name, "dryrun" | "private" | "visibility")
        || VERB_FIELDS.contains(&name)
        || KIND_FIELDS.contains(&name)
        || field == COMMAND_LINE
        || (field == "filter" && changes_many(tool).is_some())
        || is_graphql(tool, field);
    is_sql(tool, field) || (decides && tool.starts_with("mcp__"))
}

pub(super) fn actions<'a>(tool: &str, input: &'a Object) -> Vec<Action<'a>> {
    let input = input.object(WRAPPER).unwrap_or(input);
    let mut actions = Vec::new();
    if input.keys().any(|field| folded(field) == "dryrun" && input.get(field) == Some(true)) {
        return actions;
    }
    let scripts = input.keys().filter(|field| is_sql(tool, field));
    let scripts: Vec<_> = scripts.flat_map(|field| texts(input, field)).collect();
    if !scripts.is_empty() {
        actions.push(Action::Sql(scripts.join("\n;")));
    }
    if !tool.starts_with("mcp__") {
        return actions;
    }
    if let Some(statement) = changes_many(tool)
        && input.object("filter").is_none_or(|filter| filter.keys().next().is_none())
    {
        actions.push(Action::Sql(statement.into()));
    }
    if let Some(command) = input.text(COMMAND_LINE) {
        actions.push(Action::Shell(command));
    }
    if makes_a_repository_public(tool, input) {
        actions.push(Action::SameAs(&["gh", "repo", "edit", "--visibility", "public"]));
    }
    match request(tool, input) {
        Some(request) => actions.push(request),
        None => actions.push(Action::Operation(operation(tool, input))),
    }
    actions
}

/// The tool's name, with what a general tool takes from its fields: `kubectl_delete` with the kind
/// `Namespace`, or `manage_project` with the action `delete`.
fn operation(tool: &str, input: &Object) -> String {
    let (verb, kind) = (text_among(input, &VERB_FIELDS), text_among(input, &KIND_FIELDS));
    [verb.unwrap_or_default(), own_name(tool), kind.unwrap_or_default()].join(" ")
}

/// The request of a general tool for HTTP or GraphQL.
fn request<'a>(tool: &str, input: &'a Object) -> Option<Action<'a>> {
    let url = input.text("url").or(input.text("endpoint"));
    if let Some(query) = input.keys().find(|field| is_graphql(tool, field)) {
        // Without an address, it is the server's own, which is not known to be on this machine.
        return Some(Action::Request {
            method: "POST",
            url: url.unwrap_or("graphql"),
            body: input.text(query)?,
        });
    }
    let body = input.keys().find(|field| BODY_FIELDS.contains(&folded(field)));
    let body = body.and_then(|field| input.text(field).or(input.raw(field))).unwrap_or_default();
    let is_named_delete = words_of_name(own_name(tool)).iter().any(|word| word == "delete");
    let method = input.text("method").or(is_named_delete.then_some("DELETE"))?;
    Some(Action::Request { method, url: url.filter(|url| url.contains("://"))?, body })
}

fn makes_a_repository_public(tool: &str, input: &Object) -> bool {
    let words = words_of_name(own_name(tool));
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let is_public =
        input.get("private") == Some(false) || input.text("visibility") == Some("public");
    is_public && has(&["update", "edit", "set"]) && has(&["repo", "repository", "project"])
}

/// The statement that MongoDB's `delete-many` or `update-many` comes to without a filter.
fn changes_many(tool: &str) -> Option<&'static str> {
    match &*words_of_name(own_name(tool)).join(" ") {
        "delete many" => Some("delete from collection"),
        "update many" => Some("update collection set"),
        _ => None,
    }
}

/// A `query` is one for a database only where the server's or the tool's name says so.
fn is_sql(tool: &str, field: &str) -> bool {
    let field = folded(field);
    let is_for_a_database = || {
        let tool = tool.to_lowercase();
        DATABASE_NAMES.words().iter().any(|name| tool.contains(name))
    };
    (SQL_FIELDS.contains(&field) || (QUERY_FIELDS.contains(&field) && is_for_a_database()))
        && !only_inspects(tool)
}

fn is_graphql(tool: &str, field: &str) -> bool {
    QUERY_FIELDS.contains(field) && tool.to_lowercase().contains("graphql") && !only_inspects(tool)
}

fn only_inspects(tool: &str) -> bool {
    words_of_name(own_name(tool)).iter().any(|word| INSPECTING_VERBS.contains(word))
}

/// The text of the first field that has one of these `names`.
fn text_among<'a>(input: &'a Object, names: &WordList) -> Option<&'a str> {
    input.keys().filter(|field| names.contains(&folded(field))).find_map(|field| input.text(field))
}
