//! Reads a `[tool."NAME"]` table.

use super::keys;
use super::lists::Written;
use super::node::Node;
use crate::agent::claude::tools;
use crate::policy::error::Fault;
use crate::policy::pattern;
use crate::policy::tool_tables::{FieldUse, ToolTable};

const USES: [(&str, FieldUse); 5] = [
    ("command", FieldUse::Command),
    ("read", FieldUse::Read),
    ("write", FieldUse::Write),
    ("delete", FieldUse::Delete),
    ("fetch", FieldUse::Fetch),
];

/// The tables under the key `tool`.
pub(super) fn read_all(tables: Node<'_>) -> Result<Vec<ToolTable>, Fault> {
    let mut read = Vec::new();
    for (key, table) in tables.entries()? {
        let name = Written { text: key.name.into(), span: key.span.range() };
        read.push(read_one(&name, Node(table))?);
    }
    Ok(read)
}

fn read_one(name: &Written, table: Node<'_>) -> Result<ToolTable, Fault> {
    if tools::known(&name.text).is_some() {
        return Err(name.fault("hookgate knows what this built-in tool does: write a rule instead"));
    }
    let table = table.fields(keys::TOOL)?;
    let mut fields = Vec::new();
    for (key, usage) in USES {
        match table.get(key) {
            Some(list) if list.0.as_array().is_some() => {
                fields.extend(Written::list(Some(list))?.into_iter().map(|key| (usage, key.text)));
            }
            Some(one) => fields.push((usage, one.text()?.into())),
            None => {}
        }
    }
    let bad_pattern = |cause| name.fault(format!("bad pattern: {cause}"));
    Ok(ToolTable {
        name: pattern::glob(&name.text).map_err(bad_pattern)?,
        fields,
        is_local: table.read("local", Node::flag)?,
        masks: table.read("mask", Node::flag)?,
    })
}
