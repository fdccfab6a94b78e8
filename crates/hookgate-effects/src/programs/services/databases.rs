//! Clients of databases. Each statement that one is given counts as a command, such as
//! `sql drop table carts`, so that rules can name it.

use std::collections::BTreeSet;

use super::http::is_local_host;
use super::sql::{self, Statement};
use crate::effect_list::address;
use crate::files::{join, on_disk};
use crate::inline::Language;
use crate::process::Process;
use crate::programs::is_url;
use crate::programs::table::{Invocation, Role};
use crate::scratch::{Resource, SCRATCH_OPTION};
use crate::{Access, Analysis, Extent, Run, WordList, gap};

const SERVICES: &str = include_str!("../../data/services.txt");
static CHANGING: WordList = WordList::new(SERVICES, "changing-statements");
static USUAL_PORTS: WordList = WordList::new(SERVICES, "usual-ports");

/// The words of a statement that rules get to see.
const STATEMENT_WORDS: usize = 8;
/// The variables that choose a server where no option does.
const SERVER_VARIABLES: [&str; 4] = ["PGHOST", "PGPORT", "PGSERVICE", "MYSQL_HOST"];
/// Programs that work on the test suite's own database while this variable is `test`.
const TEST_ENVIRONMENTS: [(&str, &str); 3] =
    [("rails", "RAILS_ENV"), ("rake", "RAILS_ENV"), ("mix", "MIX_ENV")];

/// Where statements go.
#[derive(Default)]
pub(crate) struct Connection {
    /// As in [`Resource::Database`].
    pub(crate) server: String,
    /// Whether the database holds nothing that was there before the command.
    pub(crate) is_scratch: bool,
}

pub(super) fn client(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let operands = call.operands.iter().copied().filter(|word| word.contains(char::is_whitespace));
    let texts: Vec<_> = call.with_role(Role::Query).chain(operands).chain([&*call.input]).collect();
    let script = texts.join("\n;");
    let file = call.with_role(Role::DatabaseFile).next();
    let is_scratch = analysis.works_on_scratch(call)
        || call.has("--dry-run")
        || match file {
            Some(file) => analysis.is_scratch_file(call.cwd(), file, &script),
            None => matches!(&*call.name, "sqlite3" | "duckdb"),
        };
    let connection = Connection { server: analysis.server_of(call, None), is_scratch };
    analysis.follow_sql(&script, connection, &call.process);
    if let Some(file) = file.filter(|file| *file != ":memory:")
        && sql::statements(&script).iter().any(|statement| CHANGING.contains(statement.verb()))
    {
        analysis.access(Access::Write, call.cwd(), file, Extent::One);
    }
    analysis.unknown_output(call)
}

/// `createdb NAME`, and `mysqladmin create NAME`.
pub(super) fn create(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let creates = call.name == "createdb" || call.operands.first() == Some(&"create");
    if creates && let Some(database) = analysis.database_of(call) {
        analysis.note_creation(database);
    }
    gap::NAME.into()
}

/// MongoDB's shell, which takes JavaScript.
pub(super) fn mongo(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if !analysis.works_on_scratch(call) {
        for code in call.with_role(Role::Query).chain([&*call.input]) {
            analysis.inline(Language::JavaScript, code, &[], &call.process);
        }
    }
    analysis.unknown_output(call)
}

/// Each line of its input counts as a command line of its own.
pub(super) fn redis(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if !analysis.works_on_scratch(call) {
        if deletes_every_key(analysis, call) {
            analysis.imply(&["redis-cli", "flushdb"], &call.process);
        }
        for line in call.input.to_lowercase().lines() {
            let words = line.split_whitespace().take(STATEMENT_WORDS);
            analysis.imply(&Vec::from_iter(["redis-cli"].into_iter().chain(words)), &call.process);
        }
    }
    analysis.unknown_output(call)
}

/// As in `redis-cli keys '*' | xargs redis-cli del`.
fn deletes_every_key(analysis: &Analysis<'_>, call: &Invocation<'_>) -> bool {
    let lists_all = |run: &Run| {
        let scans_all = run.has_option("--scan") && !run.has_option("--pattern");
        run.program == "redis-cli" && (scans_all || run.args.last().is_some_and(|last| last == "*"))
    };
    let [verb, keys] = call.operands[..] else { return false };
    matches!(&*verb.to_lowercase(), "del" | "unlink")
        && gap::has_gap(keys)
        && analysis.effects.last_runs().take(3).any(lists_all)
}

impl Analysis<'_> {
    /// Records each statement of `script` as a command. One with a condition gets the option
    /// `--where`, and one that can lose nothing of the user's gets [`SCRATCH_OPTION`].
    pub(crate) fn follow_sql(&mut self, script: &str, connection: Connection, process: &Process) {
        let Connection { server, mut is_scratch } = connection;
        let database =
            |name: &str| Resource::Database { server: server.clone(), name: name.into() };
        let statements = sql::statements(script);
        let rolled_back = rolled_back(&statements);
        let (mut own_databases, mut own_tables) =
            (BTreeSet::<&str>::new(), BTreeSet::<&str>::new());
        for (index, statement) in statements.iter().enumerate() {
            let subjects = statement.subjects();
            let is_own = |name: &str| {
                own_databases.contains(name) || process.created.contains(&database(name))
            };
            let loses_nothing = if statement.starts_with(&["drop", "database"]) {
                self.is_own_server(&server, process) || subjects.iter().all(|name| is_own(name))
            } else {
                is_scratch
                    || subjects
                        .iter()
                        .all(|name| own_tables.contains(name) || is_temporary_table(name))
                    || (rolled_back[index] && matches!(statement.verb(), "delete" | "update"))
            };
            if let ("use", Some(name)) = (statement.verb(), statement.words.get(1)) {
                is_scratch = is_own(name) || self.is_own_server(&server, process);
                own_tables.clear();
            } else if statement.creates_new("table") || statement.creates_new("schema") {
                own_tables.extend(subjects.iter().filter(|name| !name.contains(gap::is_open)));
            } else if let (true, [name]) = (statement.creates_new("database"), &subjects[..]) {
                own_databases.insert(*name);
                self.note_creation(database(name));
            }

            let mut command = vec!["sql"];
            command.extend(statement.words.iter().take(STATEMENT_WORDS).map(String::as_str));
            if statement.has_condition() {
                command.push("--where");
            }
            if loses_nothing && !subjects.is_empty() {
                command.push(SCRATCH_OPTION);
            }
            self.imply(&command, process);
        }
    }

    /// Whether the database that `call` works on holds nothing that was there before the command.
    pub(crate) fn works_on_scratch(&self, call: &Invocation<'_>) -> bool {
        let is_own = |database| call.process.created.contains(&database);
        if call.is_database_client {
            let url =
                call.with_role(Role::Database).find(|name| is_url(name) || gap::has_gap(name));
            return self.is_own_server(&self.server_of(call, url), &call.process)
                || self.database_of(call).is_some_and(is_own);
        }
        if let Some(url) = call.process.variable("DATABASE_URL") {
            return is_url(&url) && is_own(self.database_at(call, &url));
        }
        TEST_ENVIRONMENTS.iter().any(|(program, variable)| {
            call.program() == *program
                && (call.process.variable(variable).is_some_and(|value| value == "test")
                    || call.args.iter().any(|arg| *arg == format!("{variable}=test")))
        })
    }

    /// Whether a database's file is in memory or in a temp directory, or `script` sets it up anew.
    pub(crate) fn is_scratch_file(&self, cwd: &str, file: &str, script: &str) -> bool {
        let path = on_disk(&crate::files::normalize(&join(cwd, file))).into_owned();
        let is_here = self.disk.machine.is_none();
        let is_temporary = self.root_of(&path).is_none()
            && self.site.temp.iter().any(|temp| path.starts_with(temp));
        let is_new = !gap::has_gap(file)
            && !path.exists()
            && sql::statements(script).iter().any(|it| it.starts_with(&["create", "table"]));
        file == ":memory:" || (is_here && (is_temporary || is_new))
    }

    /// Whether `server` runs in a container that the command has started: it is the usual one in
    /// there, or a port that the container has published.
    fn is_own_server(&self, server: &str, process: &Process) -> bool {
        match &self.disk.machine {
            Some(machine) => machine.is_scratch && machine.name == server,
            None => process.created.contains(&Resource::Port(server.into())),
        }
    }

    fn database_of(&self, call: &Invocation<'_>) -> Option<Resource> {
        let named = call.with_role(Role::Database).next().map(str::to_owned);
        let name = named.or_else(|| call.process.variable("PGDATABASE"))?;
        if is_url(&name) {
            return Some(self.database_at(call, &name));
        }
        Some(Resource::Database { server: self.server_of(call, None), name: name.to_lowercase() })
    }

    fn database_at(&self, call: &Invocation<'_>, url: &str) -> Resource {
        let name = url.split('?').next().unwrap_or(url).rsplit('/').next().unwrap_or_default();
        Resource::Database { server: self.server_of(call, Some(url)), name: name.to_lowercase() }
    }

    /// The machine, host and port that `call` connects to, without those that go without saying.
    fn server_of(&self, call: &Invocation<'_>, url: Option<&str>) -> String {
        let mut parts: Vec<String> = call.with_role(Role::Server).map(str::to_owned).collect();
        parts.extend(SERVER_VARIABLES.iter().filter_map(|name| call.process.variable(name)));
        if let Some(url) = url {
            let host_and_port = address(url).rsplit('@').next().unwrap_or_default();
            parts.extend(host_and_port.split(':').map(str::to_owned));
        }
        parts
            .retain(|part| !part.is_empty() && !is_local_host(part) && !USUAL_PORTS.contains(part));
        parts.sort_unstable();
        if let Some(machine) = &self.disk.machine {
            parts.insert(0, machine.name.clone());
        }
        parts.join(" ")
    }
}

/// For each statement, whether it stands between a `begin` and a `rollback`.
fn rolled_back(statements: &[Statement]) -> Vec<bool> {
    let (mut rolled_back, mut begun_at) = (vec![false; statements.len()], None);
    for (index, statement) in statements.iter().enumerate() {
        match (statement.verb(), begun_at) {
            ("begin" | "start", _) => begun_at = Some(index),
            ("commit" | "end", _) => begun_at = None,
            ("rollback", Some(start)) if statement.words.len() == 1 => {
                rolled_back[start..index].fill(true);
                begun_at = None;
            }
            _ => {}
        }
    }
    rolled_back
}

fn is_temporary_table(name: &str) -> bool {
    // SQL Server marks one with `#`.
    ["tmp_", "temp_", "#"].iter().any(|start| name.starts_with(start))
}
