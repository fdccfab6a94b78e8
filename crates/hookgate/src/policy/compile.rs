//! Turns the text of a policy into rules.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::command_pattern::CommandPattern;
use super::error::Fault;
use super::example::{ExampleSpec, Sample};
use super::file::{Origin, PolicyFile};
use super::node::{Fields, Node};
use super::path_pattern::{BaseDirs, Case};
use super::paths::Paths;
use super::rule::{Conditions, GUARD, Line, Rule, Subject};
use crate::{Decision, Object};

const VERSION: i64 = 1;
const MAX_PATTERN_BYTES: usize = 1024;
const DOCUMENT_KEYS: [&str; 4] = ["version", "cannot_tell", "mask_secrets", "rule"];
const RULE_KEYS: [&str; 15] = [
    "id",
    "decision",
    "reason",
    "read",
    "write",
    "delete",
    "run",
    "fetch",
    "run_download",
    "except",
    "tool",
    "input",
    "agent_type",
    "secret",
    "examples",
];
const DECISIONS: [(&str, Decision); 4] = [
    ("deny", Decision::Deny),
    ("defer", Decision::Defer),
    ("ask", Decision::Ask),
    ("allow", Decision::Allow),
];
const CANNOT_TELL: [(&str, Option<Decision>); 4] = [
    ("deny", Some(Decision::Deny)),
    ("defer", Some(Decision::Defer)),
    ("ask", Some(Decision::Ask)),
    ("pass", None),
];

pub(super) struct Settings {
    pub(super) cannot_tell: Option<Decision>,
    pub(super) masks: bool,
}

struct Compiler<'c, 'p> {
    name: Arc<str>,
    origin: Origin,
    line_ends: Vec<usize>,
    anchors: &'c mut BaseDirs<'p>,
}

/// Adds the rules of `file` to `rules`.
pub(super) fn compile(
    file: &PolicyFile,
    anchors: &mut BaseDirs<'_>,
    rules: &mut Vec<Rule>,
) -> Result<Settings, Fault> {
    let arena = toml_spanner::Arena::new();
    let root = toml_spanner::parse(&file.text, &arena)
        .map_err(|error| Fault::new(error.span().range(), error.message(&file.text)))?
        .into_item();
    let document = Node(&root).fields(&DOCUMENT_KEYS)?;
    let version = document.require("version")?;
    if version.0.as_i64() != Some(VERSION) {
        return Err(version.fault(format!("this release reads only `version = {VERSION}`")));
    }
    let line_ends = memchr::memchr_iter(b'\n', file.text.as_bytes()).collect();
    let mut compiler =
        Compiler { name: file.name().into(), origin: file.origin, line_ends, anchors };
    if let Some(list) =
        document.read("rule", |it| it.items("tables that each start with `[[rule]]`"))?
    {
        let mut ids = BTreeSet::new();
        rules.reserve(list.len());
        for node in list {
            let fields = node.fields(&RULE_KEYS)?;
            check_id(fields.require("id")?, &mut ids)?;
            rules.push(compiler.rule(fields)?);
        }
    }
    Ok(Settings {
        cannot_tell: document
            .read("cannot_tell", |it| it.choice(&CANNOT_TELL))?
            .unwrap_or(Some(Decision::Ask)),
        masks: document.read("mask_secrets", Node::flag)?.unwrap_or(true),
    })
}

fn check_id<'d>(node: Node<'d>, seen: &mut BTreeSet<&'d str>) -> Result<(), Fault> {
    let id = node.text()?;
    if id.is_empty() || id.contains(|c: char| c.is_whitespace() || c.is_control()) {
        Err(node.fault("an id is one word, such as `secret-files`"))
    } else if [GUARD, super::judgement::CANNOT_TELL].contains(&id) {
        Err(node.fault(format!("`{id}` is the id of a built-in rule")))
    } else if !seen.insert(id) {
        Err(node.fault(format!("another rule already has the id `{id}`")))
    } else {
        Ok(())
    }
}

impl Compiler<'_, '_> {
    fn line(&self, node: Node<'_>) -> Line {
        let number = self.line_ends.partition_point(|end| *end < node.start()) + 1;
        Line { file: Arc::clone(&self.name), number: u32::try_from(number).unwrap_or(u32::MAX) }
    }

    fn rule(&mut self, rule: Fields<'_>) -> Result<Rule, Fault> {
        let (id, decision) = (rule.require("id")?, rule.require("decision")?.choice(&DECISIONS)?);
        let subject = self.subject(rule, decision)?;
        let mut conditions = Conditions {
            tools: each(rule.get("tool"), glob)?,
            input: Vec::new(),
            agent_types: each(rule.get("agent_type"), glob)?,
        };
        for (key, list) in rule.read("input", Node::entries)?.unwrap_or_default() {
            conditions.input.push((key.name.into(), each(Some(Node(list)), glob)?));
        }
        if matches!(subject, Subject::Call) && conditions.is_empty() {
            return Err(id.fault(
                "this rule matches nothing: give it `read`, `write`, `delete`, `run`, `fetch`, \
                 `run_download`, `tool`, `input` or `agent_type`",
            ));
        }
        if let (Some(secret), None) = (rule.get("secret"), rule.get("read")) {
            return Err(secret.fault("`secret` needs `read` in the same rule"));
        }
        let denies_to_all = decision == Decision::Deny && conditions.is_empty();
        Ok(Rule {
            line: Some(self.line(id)),
            id: id.text()?.into(),
            decision,
            reason: rule.read("reason", Node::text)?.map(Into::into),
            counts: decision != Decision::Allow || self.origin == Origin::User,
            secret: rule.read("secret", Node::flag)?.unwrap_or(denies_to_all),
            subject,
            conditions,
            claims: rule.read("examples", |it| self.claims(it))?.unwrap_or_default(),
        })
    }

    fn claims(&self, examples: Node<'_>) -> Result<Vec<ExampleSpec>, Fault> {
        let (examples, mut claims) = (examples.fields(&["match", "pass"])?, Vec::new());
        for (key, matches) in [("match", true), ("pass", false)] {
            for node in
                examples.read(key, |it| it.items("a list of commands"))?.into_iter().flatten()
            {
                claims.push(ExampleSpec { matches, line: self.line(node), sample: sample(node)? });
            }
        }
        Ok(claims)
    }

    fn subject(&mut self, rule: Fields<'_>, decision: Decision) -> Result<Subject, Fault> {
        let [read, write, delete, run, fetch, download, except] =
            ["read", "write", "delete", "run", "fetch", "run_download", "except"]
                .map(|key| rule.get(key));
        let paths = read.or(write).or(delete);
        if let Some(second) = [paths, run, fetch, download].into_iter().flatten().nth(1) {
            return Err(second.fault(
                "a rule is about one of paths, `run`, `fetch` and `run_download`: split it",
            ));
        }
        if paths.is_some() {
            // Ignoring case may only ever tighten a rule.
            let allows = decision == Decision::Allow;
            let (case, other) =
                if allows { (Case::Exact, Case::Any) } else { (Case::Any, Case::Exact) };
            let mut paths = |list, case| {
                let mut patterns = Vec::new();
                each(list, |text| self.anchors.compile(text, case, &mut patterns))?;
                patterns.shrink_to_fit();
                Ok(patterns)
            };
            return Ok(Subject::Paths(Paths {
                read: paths(read, case)?,
                write: paths(write, case)?,
                delete: paths(delete, case)?,
                except: paths(except, other)?,
            }));
        }
        match (download, except) {
            _ if run.is_some() => Ok(Subject::Commands {
                listed: each(run, CommandPattern::new)?,
                except: each(except, CommandPattern::new)?,
            }),
            _ if fetch.is_some() => {
                Ok(Subject::Hosts { listed: each(fetch, host)?, except: each(except, host)? })
            }
            (_, Some(except)) => {
                Err(except.fault("`except` needs paths, `run` or `fetch` in the same rule"))
            }
            (Some(flag), _) if flag.flag()? => Ok(Subject::Downloads),
            (Some(flag), _) => {
                Err(flag.fault("`run_download` can only be `true`: remove the rule"))
            }
            (None, None) => Ok(Subject::Call),
        }
    }
}

fn sample(node: Node<'_>) -> Result<Sample, Fault> {
    if node.0.as_table().is_none() {
        return Ok(Sample::Command(node.text()?.into()));
    }
    let call = node.fields(&["tool", "input", "agent_type"])?;
    let input = call.read("input", |it| {
        Object::new(&it.json(0)?).map_err(|error| it.fault(error.to_string()))
    })?;
    Ok(Sample::Call {
        tool: call.require("tool")?.text()?.into(),
        input: input.unwrap_or_default(),
        agent_type: call.read("agent_type", Node::text)?.map(Into::into),
    })
}

/// Compiles each pattern of a list, which if present must not be empty.
fn each<T>(
    list: Option<Node<'_>>,
    mut compile: impl FnMut(&str) -> Result<T, String>,
) -> Result<Vec<T>, Fault> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let patterns = list.items("a list such as `[\"a\", \"b\"]`")?;
    if patterns.len() == 0 {
        return Err(list.fault("this list is empty: fill it or remove the key"));
    }
    let mut compiled = Vec::with_capacity(patterns.len());
    for pattern in patterns {
        let result = match pattern.text()? {
            "" => Err("it is empty".into()),
            text if text.trim() != text => Err("it starts or ends with a space".into()),
            text if text.len() > MAX_PATTERN_BYTES => {
                Err(format!("it is longer than {MAX_PATTERN_BYTES} bytes"))
            }
            text => compile(text),
        };
        compiled.push(result.map_err(|cause| pattern.fault(format!("bad pattern: {cause}")))?);
    }
    Ok(compiled)
}

pub(super) fn glob(text: &str) -> Result<glob::Pattern, String> {
    glob::Pattern::new(text).map_err(|error| error.msg.into())
}

fn host(text: &str) -> Result<glob::Pattern, String> {
    if text.contains('/') || text.matches(':').count() == 1 {
        return Err("write a host alone, such as `*.example.com`, with no scheme or port".into());
    }
    glob(&text.to_lowercase())
}
