//! Turns the text of one policy file into rules, overrides and settings.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use hookgate_sdk::Decision;

use super::keys::{self, CANNOT_TELL, DECISIONS, MODES, OVERRIDDEN, VERSION};
use super::lists::{Lists, Written};
use super::node::{Fields, Node};
use super::{spelling, tool_table};
use crate::policy::condition::{Condition, Conditions, Fact, Test};
use crate::policy::error::Fault;
use crate::policy::example::ExampleSpec;
use crate::policy::pattern::{Paths, Role};
use crate::policy::rule::{GUARD, Line, Provenance, Rule, Subject};
use crate::policy::settings::Settings;
use crate::policy::{Authority, judgement};

/// What a file's place among the sources says about it.
#[derive(Clone, Copy)]
pub(in crate::policy) struct Context<'a> {
    pub(in crate::policy) name: &'a str,
    pub(in crate::policy) authority: Authority,
    pub(in crate::policy) subdirectory: &'a str,
    /// Whether the file that includes it only records.
    pub(in crate::policy) observes: bool,
    /// Whether it is built in and only wanted for a verdict, so that its examples are passed over.
    pub(in crate::policy) is_proofread: bool,
}

#[derive(Default)]
pub(in crate::policy) struct Compiled {
    pub(in crate::policy) rules: Vec<Rule>,
    pub(in crate::policy) overrides: Vec<Override>,
    pub(in crate::policy) includes: Vec<Written>,
    pub(in crate::policy) settings: Settings,
    pub(in crate::policy) observes: bool,
    /// Each with the position of its rule.
    pub(in crate::policy) examples: Vec<(usize, ExampleSpec)>,
    /// The patterns that can never match.
    pub(in crate::policy) dead: Vec<Fault>,
}

/// An `[override.ID]` table.
pub(in crate::policy) struct Override {
    pub(in crate::policy) id: Written,
    pub(in crate::policy) line: Line,
    /// `Some(None)` switches the rule off.
    pub(in crate::policy) decision: Option<Option<Decision>>,
    /// Their kind is the rule's, so they are compiled once that is known.
    pub(in crate::policy) except: Vec<Written>,
    pub(in crate::policy) reason: Option<String>,
}

pub(super) struct Compiler<'a> {
    pub(super) context: Context<'a>,
    name: Arc<str>,
    line_ends: Vec<usize>,
    pub(super) lists: Lists<'a>,
}

/// The files that `text` includes, as it spells them.
pub(in crate::policy) fn includes(text: &str) -> Result<Vec<Written>, Fault> {
    parse(text, |file| Written::list(file.get("include")))
}

pub(in crate::policy) fn compile(text: &str, context: Context<'_>) -> Result<Compiled, Fault> {
    let Context { subdirectory, is_proofread, .. } = context;
    let compiler = Compiler {
        context,
        name: context.name.into(),
        line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        lists: Lists { subdirectory, is_proofread, dead: Vec::new() },
    };
    parse(text, |file| compiler.file(file))
}

fn parse<T>(text: &str, read: impl FnOnce(Fields<'_>) -> Result<T, Fault>) -> Result<T, Fault> {
    let arena = toml_spanner::Arena::new();
    let root = toml_spanner::parse(text, &arena)
        .map_err(|error| Fault::new(error.span().range(), error.message(text)))?
        .into_item();
    let file = Node(&root).fields(keys::FILE)?;
    let version = file.require("version")?;
    if version.0.as_i64() != Some(VERSION) {
        return Err(version.fault(format!("this release reads only `version = {VERSION}`")));
    }
    read(file)
}

impl Compiler<'_> {
    pub(super) fn line(&self, span: Range<usize>) -> Line {
        let number = self.line_ends.partition_point(|end| *end < span.start) + 1;
        Line { file: Arc::clone(&self.name), number: u32::try_from(number).unwrap_or(u32::MAX) }
    }

    fn file(mut self, file: Fields<'_>) -> Result<Compiled, Fault> {
        let observes = file.read("mode", |mode| mode.choice(&MODES))?.unwrap_or(false);
        let mut compiled = Compiled {
            includes: Written::list(file.get("include"))?,
            settings: self.settings(file)?,
            observes: observes || self.context.observes,
            ..Compiled::default()
        };
        let mut ids = BTreeSet::new();
        let rules =
            file.read("rule", |list| list.items("tables that each start with `[[rule]]`"))?;
        for (index, node) in rules.into_iter().flatten().enumerate() {
            let rule = node.fields(keys::RULE)?;
            let id = rule.require("id")?;
            check_id(id.text()?, &mut ids).map_err(|cause| id.fault(cause))?;
            compiled.rules.push(self.rule(rule, observes)?);
            if let Some(examples) = rule.get("examples").filter(|_| !self.context.is_proofread) {
                compiled
                    .examples
                    .extend(self.examples(examples)?.into_iter().map(|example| (index, example)));
            }
        }
        for (key, table) in file.read("override", Node::entries)?.unwrap_or_default() {
            let id = Written { text: key.name.into(), span: key.span.range() };
            check_id(key.name, &mut BTreeSet::new()).map_err(|cause| id.fault(cause))?;
            compiled.overrides.push(self.amendment(id, Node(table).fields(keys::OVERRIDE)?)?);
        }
        Ok(Compiled { dead: self.lists.dead, ..compiled })
    }

    fn settings(&mut self, file: Fields<'_>) -> Result<Settings, Fault> {
        let names = Written::list(file.get("not_secret"))?;
        self.lists.wildcards(&names, Role::Excuses, spelling::name)?;
        Ok(Settings {
            cannot_tell: file.read("cannot_tell", |value| value.choice(&CANNOT_TELL))?,
            masks: file.read("mask_secrets", Node::flag)?,
            confines: file.read("confine", Node::flag)?,
            sandboxes: file.read("sandbox", Node::flag)?,
            keeps_undo_points: file.read("undo", Node::flag)?,
            undo_budget: file.read("undo_budget", Node::size)?,
            not_secret: names.into_iter().map(|name| name.text).collect(),
            tools: file.read("tool", tool_table::read_all)?.unwrap_or_default(),
        })
    }

    fn amendment(&self, id: Written, table: Fields<'_>) -> Result<Override, Fault> {
        Ok(Override {
            line: self.line(id.span.clone()),
            decision: table.read("decision", |value| value.choice(&OVERRIDDEN))?,
            except: Written::list(table.get("except"))?,
            reason: table.read("reason", Node::text)?.map(Into::into),
            id,
        })
    }

    fn rule(&mut self, fields: Fields<'_>, file_observes: bool) -> Result<Rule, Fault> {
        let (id, decision) =
            (fields.require("id")?, fields.require("decision")?.choice(&DECISIONS)?);
        let role = if decision == Decision::Allow { Role::Excuses } else { Role::Restricts };
        let (subject, conditions) = (self.subject(fields, role)?, self.conditions(fields, role)?);
        if matches!(subject, Subject::Call) && conditions.is_empty() {
            return Err(id.fault(
                "this rule matches nothing: give it paths, `run`, `fetch`, `run_download`, \
                 `loses_work` or a condition such as `tool`",
            ));
        }
        let hides = fields.get("read").or(fields.get("reveal")).is_some();
        for key in ["secret", "except_harmless", "also_mask"] {
            if let Some(value) = fields.get(key).filter(|_| !hides) {
                return Err(
                    value.fault(format!("`{key}` needs `read` or `reveal` in the same rule"))
                );
            }
        }
        let denies_to_all = decision == Decision::Deny && conditions.is_empty();
        let observes = fields.read("mode", |mode| mode.choice(&MODES))?.unwrap_or(file_observes);
        let mut rule = Rule {
            id: id.text()?.into(),
            decision,
            reason: fields.read("reason", Node::text)?.map(Into::into),
            observes: observes || self.context.observes,
            secret: hides && fields.read("secret", Node::flag)?.unwrap_or(denies_to_all),
            subject,
            conditions,
            provenance: Provenance::new(self.context.authority, Some(self.line(id.span()))),
        };
        self.lists.except(&mut rule, &Written::list(fields.get("except"))?)?;
        Ok(rule)
    }

    fn subject(&mut self, rule: Fields<'_>, role: Role) -> Result<Subject, Fault> {
        let paths = ["read", "reveal", "write", "delete"].into_iter().find_map(|key| rule.get(key));
        let [run, fetch, download, loss] =
            ["run", "fetch", "run_download", "loses_work"].map(|key| rule.get(key));
        if let Some(second) = [paths, run, fetch, download, loss].into_iter().flatten().nth(1) {
            return Err(second.fault(
                "a rule is about one of paths, `run`, `fetch`, `run_download` and `loses_work`: split it",
            ));
        }
        if let Some(flag) = download.or(loss).filter(|flag| flag.0.as_bool() != Some(true)) {
            return Err(flag.fault("this can only be `true`: remove the rule"));
        }
        let mut listed = |key, role| self.lists.paths(&Written::list(rule.get(key))?, role);
        Ok(if paths.is_some() {
            Subject::Paths(Paths {
                read: listed("read", role)?,
                reveal: listed("reveal", role)?,
                write: listed("write", role)?,
                delete: listed("delete", role)?,
                except: Vec::new(),
                except_harmless: listed("except_harmless", Role::Excuses)?,
                also_mask: listed("also_mask", Role::Restricts)?,
            })
        } else if run.is_some() {
            Subject::Commands {
                listed: self.lists.commands(&Written::list(run)?, role)?,
                except: Vec::new(),
            }
        } else if fetch.is_some() {
            Subject::Hosts {
                listed: self.lists.hosts(&Written::list(fetch)?, role)?,
                except: Vec::new(),
            }
        } else {
            download
                .map(|_| Subject::Downloads)
                .or(loss.map(|_| Subject::LostWork))
                .unwrap_or(Subject::Call)
        })
    }

    fn conditions(&mut self, rule: Fields<'_>, role: Role) -> Result<Conditions, Fault> {
        let mut when = Vec::new();
        for (key, fact) in [("tool", Fact::Tool), ("agent_type", Fact::Subagent)] {
            when.extend(rule.read(key, |list| self.condition(fact, list, role))?);
        }
        when.extend(self.input(rule, role)?);
        when.extend(rule.read("when", |table| self.clause(table, role))?.into_iter().flatten());
        let unless = rule.read("unless", |table| self.clause(table, role.opposite()))?;
        Ok(Conditions {
            when,
            unless: unless.unwrap_or_default(),
            when_after: self.after(rule, "when", role)?.map(Box::new),
            unless_after: self.after(rule, "unless", role.opposite())?.map(Box::new),
            allowance: self.allowance(rule, role)?,
        })
    }

    /// The conditions of a `when` or an `unless`.
    fn clause(&mut self, table: Node<'_>, role: Role) -> Result<Vec<Condition>, Fault> {
        let fields = table.fields(keys::CONDITIONS)?;
        let mut conditions = self.input(fields, role)?;
        for (key, fact) in [("branch", Fact::Branch), ("agent_type", Fact::Agent)] {
            conditions.extend(fields.read(key, |list| self.condition(fact, list, role))?);
        }
        for (name, list) in fields.read("env", Node::entries)?.unwrap_or_default() {
            conditions.push(self.condition(Fact::Env(name.name.into()), Node(list), role)?);
        }
        for fact in [Fact::PushesDefaultBranch, Fact::StaysInWorkspace] {
            if let Some(flag) = fields.read(&fact.to_string(), Node::flag)? {
                conditions.push(Condition { fact, test: Test::Flag(flag), role });
            }
        }
        if conditions.is_empty() && fields.get("after").is_none() {
            return Err(table.fault("this table is empty: fill it or remove the key"));
        }
        Ok(conditions)
    }

    fn input(&mut self, table: Fields<'_>, role: Role) -> Result<Vec<Condition>, Fault> {
        let fields = table.read("input", |input| input.leaves(0))?.unwrap_or_default().into_iter();
        fields.map(|(key, value)| self.input_condition(&key, value, role)).collect()
    }

    /// A field of an input may itself be called `above`, and then has a list of patterns.
    fn input_condition(
        &mut self,
        key: &str,
        value: Node<'_>,
        role: Role,
    ) -> Result<Condition, Fault> {
        let is_list = value.0.as_array().is_some();
        let (field, test) = match key.rsplit_once('.') {
            Some((field, "above")) if !is_list => (field, Test::Above(value.number()?)),
            Some((field, "below")) if !is_list => (field, Test::Below(value.number()?)),
            _ => return self.condition(Fact::Input(key.into()), value, role),
        };
        Ok(Condition { fact: Fact::Input(field.into()), test, role })
    }

    pub(super) fn condition(
        &mut self,
        fact: Fact,
        list: Node<'_>,
        role: Role,
    ) -> Result<Condition, Fault> {
        let respell = match fact {
            Fact::Tool => spelling::tool,
            Fact::Subagent | Fact::Agent | Fact::Branch => spelling::name,
            Fact::Input(_) | Fact::Env(_) | Fact::PushesDefaultBranch | Fact::StaysInWorkspace => {
                |_: &str| None
            }
        };
        let patterns = self.lists.wildcards(&Written::list(Some(list))?, role, respell)?;
        Ok(Condition { fact, test: Test::Patterns(patterns), role })
    }
}

fn check_id<'d>(id: &'d str, seen: &mut BTreeSet<&'d str>) -> Result<(), String> {
    if id.is_empty() || id.contains(|c: char| c.is_whitespace() || c.is_control()) {
        Err("an id is one word, such as `secret-files`".into())
    } else if [GUARD, judgement::CANNOT_TELL].contains(&id) {
        Err(format!("`{id}` is the id of a built-in rule that cannot be replaced or overridden"))
    } else if !seen.insert(id) {
        Err(format!("another rule of this file already has the id `{id}`"))
    } else {
        Ok(())
    }
}
