//! Clients of databases. Each statement that one is given counts as a command, such as
//! `sql drop table`, so that rules can name it.

use crate::process::Process;
use crate::programs::table::{Invocation, Role};
use crate::{Access, Analysis, Extent};

/// The words of a statement that rules get to see.
const STATEMENT_WORDS: usize = 8;
/// The verbs of statements that write to a database's file.
const CHANGING: [&str; 8] =
    ["alter", "create", "delete", "drop", "insert", "replace", "update", "vacuum"];
/// What JavaScript for MongoDB may hold, without its spaces, and the statement that it comes to.
const MONGO_CALLS: [(&str, &str); 6] = [
    (".dropDatabase(", "drop database"),
    (".drop(", "drop table"),
    (".deleteMany({})", "delete"),
    (".deleteMany()", "delete"),
    (".remove({})", "delete"),
    (".deleteMany({},", "delete"),
];

pub(super) fn client(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let given =
        call.options.iter().filter(|given| given.role == Role::Query).map(|given| given.value);
    let operands =
        call.operands.iter().copied().filter(|operand| operand.contains(char::is_whitespace));
    // Nothing is lost in a database that ends with the command.
    let is_lasting = !call.operands.contains(&":memory:");
    for text in given.chain(operands).chain([call.input.as_str()]).filter(|_| is_lasting) {
        let commands = match &*call.name {
            "mongo" | "mongosh" => mongo_statements(text),
            "redis-cli" => text.lines().map(|line| words("redis-cli", line)).collect(),
            _ => sql_statements(text),
        };
        commands.iter().for_each(|command| analysis.imply(command, &call.process));
        let changes =
            |command: &Vec<String>| command.get(1).is_some_and(|verb| CHANGING.contains(&&**verb));
        if let Some(file) =
            call.operands.first().filter(|_| call.name == "sqlite3" && commands.iter().any(changes))
        {
            analysis.access(Access::Write, call.cwd(), file, Extent::One);
        }
    }
    analysis.unknown_output(call)
}

impl Analysis<'_> {
    /// Records the statements that a tool hands to a database by itself.
    pub(crate) fn sql(&mut self, script: &str, cwd: &str) {
        let process = Process::initial(&self.site, cwd);
        sql_statements(script).iter().for_each(|command| self.imply(command, &process));
    }
}

fn words(program: &str, statement: &str) -> Vec<String> {
    let words = statement.split(|c: char| c.is_whitespace() || "(),".contains(c));
    let words = words.filter(|word| !word.is_empty()).take(STATEMENT_WORDS).map(str::to_lowercase);
    std::iter::once(program.into()).chain(words).collect()
}

fn mongo_statements(code: &str) -> Vec<Vec<String>> {
    let code = without_quoted(code).replace(char::is_whitespace, "");
    let found = MONGO_CALLS.iter().filter(|(call, _)| code.contains(call));
    found.map(|(_, statement)| words("sql", statement)).collect()
}

/// A statement with a condition gets the option `--where`.
fn sql_statements(script: &str) -> Vec<Vec<String>> {
    let script = without_quoted(script).to_lowercase();
    let statements = script.split(';').filter(|statement| !statement.trim().is_empty());
    let statements = statements.map(|statement| {
        let mut after =
            statement.split_whitespace().skip_while(|word| word.split('(').next() != Some("where"));
        let has_condition =
            after.next().is_some() && !matches!(&*after.collect::<String>(), "1" | "1=1" | "true");
        words("sql", statement).into_iter().chain(has_condition.then(|| "--where".into())).collect()
    });
    statements.collect()
}

/// `text` without comments and a client's own commands, and with `?` for each string.
fn without_quoted(mut text: &str) -> String {
    const SKIPPED: [(&str, &str, &str); 5] = [
        ("'", "'", " ? "),
        ("\"", "\"", " ? "),
        ("--", "\n", " "),
        ("/*", "*/", " "),
        ("\\", "\n", ";"),
    ];
    let mut plain = String::new();
    while let Some(next) = text.chars().next() {
        text = match SKIPPED.iter().find(|(start, ..)| text.starts_with(start)) {
            Some((start, end, instead)) => {
                plain += instead;
                text[start.len()..].split_once(end).unwrap_or_default().1
            }
            None => {
                plain.push(next);
                &text[next.len_utf8()..]
            }
        };
    }
    plain
}
