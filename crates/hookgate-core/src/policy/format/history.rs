//! Reads the keys that look at a session's earlier calls: `after` and `allowance`.

use hookgate_sdk::Decision;

use super::compile::Compiler;
use super::keys;
use super::lists::Written;
use super::node::{Fields, Node};
use crate::policy::condition::{Conditions, Fact};
use crate::policy::error::Fault;
use crate::policy::history::{After, Allowance};
use crate::policy::pattern::{Paths, Role};
use crate::policy::rule::{Provenance, Rule, Subject};
use crate::store::digest;

/// Each key that names an earlier call, with the words for such a call and for making one.
const EARLIER: [(&str, &str, &str); 4] = [
    ("tool", "a use of", "Use"),
    ("run", "a run of", "Run"),
    ("read", "a read of", "Open"),
    ("fetch", "a request to", "Fetch from"),
];

impl Compiler<'_> {
    /// The `after` of the table `clause` of a rule, which is `when` or `unless`.
    pub(super) fn after(
        &mut self,
        rule: Fields<'_>,
        clause: &str,
        role: Role,
    ) -> Result<Option<After>, Fault> {
        let clause = rule.read(clause, |table| table.fields(keys::CONDITIONS))?;
        let Some(table) = clause.and_then(|clause| clause.get("after")) else { return Ok(None) };
        let fields = table.fields(keys::AFTER)?;
        let (mut earlier, mut descriptions, mut instruction) = (Vec::new(), Vec::new(), None);
        for (key, noun, verb) in EARLIER {
            let Some(list) = fields.get(key) else { continue };
            if role == Role::Excuses && !earlier.is_empty() {
                return Err(list.fault(
                    "an `after` that excuses a call has only one of `tool`, `run`, `read` and `fetch`",
                ));
            }
            earlier.push(self.earlier_call(key, list, role)?);
            let patterns = Written::list(Some(list))?.into_iter();
            let patterns = Vec::from_iter(patterns.map(|it| format!("`{}`", it.text))).join(" or ");
            descriptions.push(format!("{noun} {patterns}"));
            instruction = Some(format!("{verb} {patterns}"));
        }
        let instruction = instruction.ok_or_else(|| {
            table.fault("name the earlier call with `tool`, `run`, `read` or `fetch`")
        })?;
        let needs_unchanged_files = fields.read("unchanged", Node::flag)?.unwrap_or(false);
        if needs_unchanged_files && role == Role::Restricts {
            return Err(table.fault(
                "`unchanged` belongs where the earlier call excuses this one, as in `unless.after`",
            ));
        }
        let description = descriptions.join(" or ");
        let identity = (role == Role::Excuses, needs_unchanged_files, self.context.subdirectory);
        let key = digest(format!("{identity:?} {description}"));
        Ok(Some(After { key, role, earlier, needs_unchanged_files, description, instruction }))
    }

    /// A rule that matches the calls which one list of an `after` names.
    fn earlier_call(&mut self, key: &str, list: Node<'_>, role: Role) -> Result<Rule, Fault> {
        let patterns = &Written::list(Some(list))?;
        let mut conditions = Conditions::default();
        let subject = match key {
            "run" => Subject::Commands {
                listed: self.lists.commands(patterns, role)?,
                except: Vec::new(),
            },
            "fetch" => {
                Subject::Hosts { listed: self.lists.hosts(patterns, role)?, except: Vec::new() }
            }
            "read" => Subject::Paths(Paths {
                read: self.lists.paths(patterns, role)?,
                ..Paths::default()
            }),
            _ => {
                conditions.when.push(self.condition(Fact::Tool, list, role)?);
                Subject::Call
            }
        };
        Ok(Rule {
            id: key.into(),
            // The decision tells the rule on which side a doubt falls.
            decision: if role == Role::Excuses { Decision::Allow } else { Decision::Ask },
            reason: None,
            observes: false,
            secret: false,
            subject,
            conditions,
            provenance: Provenance::new(self.context.authority, None),
        })
    }

    pub(super) fn allowance(
        &self,
        rule: Fields<'_>,
        role: Role,
    ) -> Result<Option<Allowance>, Fault> {
        let Some(number) = rule.get("allowance") else { return Ok(None) };
        if role == Role::Excuses {
            return Err(number.fault(
                "an allowance says when a rule begins to stop calls, so it does not go with `allow`",
            ));
        }
        let calls = number.0.as_i64().and_then(|calls| u64::try_from(calls).ok());
        let calls = calls.ok_or_else(|| number.fault("expected a number of calls, such as `3`"))?;
        let key = format!("{} {}", self.context.authority, rule.require("id")?.text()?);
        Ok(Some(Allowance { key, calls }))
    }
}
