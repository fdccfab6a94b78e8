//! What a call, a member or a global name of inline code stands for.

use super::calls::{self, Operation};
use super::value::{Value, ValueKind};
use super::{Arguments, Language, Reader};
use crate::files::base_name;
use crate::gap::{FETCHED, NAME, UNKNOWN};
use crate::transfer::Transfer;
use crate::{Access, Extent, WordList, gap};

static KEEPING_TEXT: WordList = WordList::new(calls::CODE, "keeping-text");

/// The most arguments that are joined into one path. A path of more is unknown.
const JOINED_NAMES: usize = 32;
/// Bytes that looking up a call is counted as.
const CALL_COST: usize = 64;

pub(super) fn join_path(directory: &str, name: &str) -> String {
    if name.starts_with('/') { name.into() } else { format!("{directory}/{name}") }
}

/// `format` with `values` in place of its marks.
pub(super) fn fill(format: &Value, mark: &str, values: &[String]) -> Value {
    let mut values = values.iter().cloned().chain(std::iter::repeat(UNKNOWN.into()));
    let mut pieces = format.first().split(mark);
    let first = pieces.next().unwrap_or_default().to_owned();
    Value::text(pieces.fold(first, |text, piece| text + &values.next().unwrap_or_default() + piece))
}

impl<'r> Reader<'r, '_> {
    pub(super) fn global(&self, name: &str) -> Value {
        // Python and JavaScript count the program itself among the arguments.
        let own = matches!(self.language, Language::Python | Language::JavaScript | Language::Php);
        let script = self.process.script.as_deref();
        match name {
            "STDIN" | "$stdin" | "ARGF" | "stdin" | "$_" | "$0" => {
                Value::text(&*self.process.stdin)
            }
            "argv" | "ARGV" | "$ARGV" | "$argv" => Value::new(
                ValueKind::List,
                own.then(|| NAME.into()).into_iter().chain(self.args.iter().cloned()),
            ),
            "__dirname" | "__dir__" => Value::text(
                script.map_or(self.process.cwd.to_string(), |script| format!("{script}/..")),
            ),
            "__file__" | "__filename" | "__FILE__" => {
                script.map_or_else(Value::unknown, Value::text)
            }
            _ => Value::unknown(),
        }
    }

    pub(super) fn environment(&self, name: &str) -> Value {
        self.process.variable(name).map_or_else(Value::unknown, Value::text)
    }

    pub(super) fn member(&mut self, owner: &Value, name: &str) -> Value {
        let operation = calls::operation(self.language, owner_name(Some(owner)), name);
        let is_called = self.language == Language::Ruby && !self.at(&["("]);
        let value = match (name, operation) {
            ("stdin" | "argv", _) => self.global(name),
            ("name", _) if owner.first().ends_with(NAME) => owner.clone(),
            ("parent", _) => owner.map(|path| format!("{path}/..")),
            (_, None) if calls::ENVIRONMENTS.contains(&owner.name) => self.environment(name),
            (_, Some(operation))
                if is_called
                    && (owner.kind == ValueKind::Path
                        || matches!(
                            operation,
                            Operation::Home | Operation::Cwd | Operation::Temp
                        )) =>
            {
                self.perform(
                    operation,
                    &Arguments { listed: vec![owner.clone()], named: Vec::new() },
                )
            }
            _ if KEEPING_TEXT.contains(name) => owner.clone(),
            _ => Value::derived([owner]),
        };
        value.named(name)
    }

    /// Whether `callee` takes the arguments that follow it without brackets.
    pub(super) fn is_bare_call(&self, owner: Option<&Value>, callee: &Value) -> bool {
        let needs_no_brackets = matches!(self.language, Language::Perl | Language::Ruby);
        (needs_no_brackets && self.operation(owner, callee).is_some())
            || self.takes_sql(owner, callee)
    }

    fn operation(&self, owner: Option<&Value>, callee: &Value) -> Option<Operation> {
        let found = |owner| calls::operation(self.language, owner, &callee.name);
        // Perl names a function by its package or without.
        found(owner_name(owner)).or_else(|| found("").filter(|_| self.language == Language::Perl))
    }

    pub(super) fn call(&mut self, owner: Option<Value>, callee: &Value, bare: bool) -> Value {
        let operation = self.operation(owner.as_ref(), callee);
        self.analysis.budget.spend(CALL_COST);
        self.eat(if bare { &[] } else { &["("] });
        self.receiver = owner.clone().unwrap_or_else(Value::unknown);
        if operation == Some(Operation::Fetch) {
            self.receiver = Value::text(FETCHED);
        }
        let mut arguments = self.bracketed(bare);
        let is_own = owner.as_ref().is_none_or(|owner| matches!(&*owner.name, "self" | "this"));
        if is_own && let Some(result) = self.call_own(&callee.name, &arguments) {
            return result;
        }
        if matches!(operation, None | Some(Operation::Fetch | Operation::Same)) {
            self.note_service_call(owner.as_ref(), callee, &arguments);
        }
        if let Some(operation) = operation {
            arguments.listed.splice(..0, owner.filter(|owner| owner.kind == ValueKind::Path));
            return self.perform(operation, &arguments);
        }
        if calls::PRINTERS.contains(&callee.name) {
            for value in &arguments.listed {
                if calls::ENVIRONMENTS.contains(&value.name) {
                    self.analysis.list_variables(&self.process);
                }
                value.texts.iter().for_each(|text| self.analysis.exposure.carry(text));
            }
        }
        if calls::sounds_like_reading(&callee.name) {
            let values = arguments.listed.iter().take(1).chain(
                arguments
                    .named
                    .iter()
                    .filter(|it| it.0.contains("path") || it.0.contains("file"))
                    .map(|it| &it.1),
            );
            let paths = values
                .flat_map(|value| &value.texts)
                .filter(|it| it.contains(['.', '/']) && !it.contains(['\n', ':']));
            self.touch(Access::Read, &Value::new(ValueKind::Text, paths.cloned()), false);
        }
        let Some(owner) = owner else { return Value::derived(&arguments.listed) };
        let first = arguments.listed.first();
        let texts =
            || arguments.listed.iter().map(|value| value.first().to_owned()).collect::<Vec<_>>();
        match (callee.name.as_str(), first) {
            ("then", Some(callback)) if callback.name == "eval" => self.evaluate(&owner),
            ("split", _) if owner.name == "shlex" => words(first.unwrap_or(&owner)),
            ("split", _) => words(&owner),
            ("format", _) => fill(&owner, "{}", &texts()),
            ("join", Some(list)) if list.kind == ValueKind::List => {
                Value::text(list.texts.join(base_name(owner.first()).get(..1).unwrap_or("/")))
            }
            (name, _) if KEEPING_TEXT.contains(name) => owner.named(""),
            _ => Value::derived(arguments.listed.iter().chain([&owner])),
        }
    }

    fn perform(&mut self, operation: Operation, arguments: &Arguments<'r>) -> Value {
        let unknown = Value::unknown();
        let named = |keys: &[&str]| {
            arguments.named.iter().find(|(key, _)| keys.contains(key)).map(|it| &it.1)
        };
        let listed = &arguments.listed[..];
        let first = listed
            .first()
            .or(named(&["file", "path", "args", "url", "src", "dotenv_path"]))
            .unwrap_or(&unknown);
        let second = listed.get(1).or(named(&["mode", "dst"])).unwrap_or(&unknown);
        let cwd = self.process.cwd.to_string();
        let joined = || {
            if listed.len() > JOINED_NAMES {
                return Value::derived(listed);
            }
            listed.iter().skip(1).fold(first.clone(), |path, name| path.combine(name, join_path))
        };
        match operation {
            Operation::Open => self.open(first, second, listed.get(2)),
            Operation::Read if first.name == "0" => self.global("stdin"),
            Operation::Read => self.touch(Access::Read, first, false),
            Operation::Load => {
                for path in self.paths(first) {
                    let value = self.analysis.load(&cwd, &path);
                    self.process.load(value);
                }
                unknown
            }
            Operation::Write | Operation::Replace => {
                for path in self.paths(first) {
                    if operation == Operation::Replace {
                        self.analysis.overwrite(&cwd, &path, second.first());
                    }
                    self.analysis.write(&cwd, &path, second.first());
                }
                unknown
            }
            Operation::Delete | Operation::DeleteTree => {
                self.deletes_computed |=
                    first.texts.iter().any(|path| path.starts_with(gap::is_open));
                let count = if self.language == Language::Perl { listed.len() } else { 1 };
                let targets = std::iter::once(first).chain(listed.iter().take(count).skip(1));
                targets.for_each(|path| {
                    _ = self.touch(Access::Delete, path, operation == Operation::DeleteTree)
                });
                unknown
            }
            Operation::Mkdir => {
                self.paths(first)
                    .iter()
                    .for_each(|path| self.analysis.create_directory(&cwd, path));
                unknown
            }
            Operation::Copy => self.transfer(&Transfer::Copy(Extent::One), first, second),
            Operation::CopyTree => self.transfer(&Transfer::Copy(Extent::tree()), first, second),
            Operation::Move => self.transfer(&Transfer::Move, first, second),
            Operation::Symlink => self.transfer(&Transfer::Symlink, first, second),
            Operation::Chdir => {
                // Where the code goes is a detail that is not plain, so it is taken to be harmless.
                let directory =
                    self.paths(first).pop().unwrap_or_else(|| self.temp().first().into());
                self.process = self.process.moved(&directory);
                unknown
            }
            Operation::Spawn => self.spawn(first, listed, named(&["cwd"]), named(&["input"])),
            Operation::Eval => self.evaluate(first),
            Operation::Fetch | Operation::Save
                if !first.first().starts_with(gap::is_open) && !first.first().contains("://") =>
            {
                unknown
            }
            Operation::Fetch => {
                let text = self.analysis.download(&cwd, first.first());
                self.output += &text;
                Value::text(text)
            }
            Operation::Save => {
                let text = self.analysis.download(&cwd, first.first());
                self.paths(second).iter().for_each(|path| self.analysis.write(&cwd, path, &text));
                unknown
            }
            Operation::Join => joined().named(""),
            Operation::Path if listed.is_empty() => Value::text(".").of_kind(ValueKind::Path),
            Operation::Path => joined().of_kind(ValueKind::Path).named(""),
            Operation::Same => {
                first.map(|path| self.analysis.expand_home(&path.replacen("$HOME", "~", 1)))
            }
            Operation::Parent => first.map(|path| format!("{path}/..")),
            Operation::Home => self.environment("HOME").of_kind(self.path_kind()),
            Operation::Cwd => Value::text(cwd).of_kind(self.path_kind()),
            Operation::Temp => self.temp(),
            Operation::Variable => {
                self.process.variable(first.first()).map_or_else(|| second.clone(), Value::text)
            }
            Operation::Glob | Operation::DeepGlob => {
                self.glob(first, listed.get(1), operation == Operation::DeepGlob)
            }
            Operation::Module => {
                Value::unknown().named(base_name(first.first().trim_start_matches("node:")))
            }
        }
    }

    fn path_kind(&self) -> ValueKind {
        if self.language == Language::Python { ValueKind::Path } else { ValueKind::Text }
    }

    pub(super) fn temp(&self) -> Value {
        self.environment("TMPDIR").map(|temp| format!("{temp}/{NAME}"))
    }
}

fn owner_name(owner: Option<&Value>) -> &str {
    match owner {
        Some(owner) if owner.kind == ValueKind::Path => "Path",
        Some(owner) if owner.name.is_empty() => "value",
        Some(owner) => &owner.name,
        None => "",
    }
}

/// Each text as the list of its words.
fn words(texts: &Value) -> Value {
    let lists = texts
        .texts
        .iter()
        .map(|it| Value::new(ValueKind::List, it.split_whitespace().map(Into::into)));
    let words = Value::list(lists.collect());
    if texts.texts.len() > 1 { words.item() } else { words }
}
