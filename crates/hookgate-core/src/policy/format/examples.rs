//! Reads the examples of a rule.

use hookgate_sdk::Object;

use super::compile::Compiler;
use super::keys;
use super::node::Node;
use crate::policy::error::Fault;
use crate::policy::example::ExampleSpec;

impl Compiler<'_> {
    pub(super) fn examples(&self, table: Node<'_>) -> Result<Vec<ExampleSpec>, Fault> {
        let (table, mut examples) = (table.fields(keys::EXAMPLES)?, Vec::new());
        for (key, should_match) in [("match", true), ("pass", false)] {
            for node in
                table.read(key, |list| list.items("a list of commands"))?.into_iter().flatten()
            {
                examples.push(self.example(node, should_match, keys::EXAMPLE)?);
            }
        }
        Ok(examples)
    }

    fn example(
        &self,
        node: Node<'_>,
        should_match: bool,
        known: &[keys::Key],
    ) -> Result<ExampleSpec, Fault> {
        let mut example = ExampleSpec::new(self.line(node.span()), should_match);
        if node.0.as_table().is_none() {
            return Ok(example.with_command(node.text()?));
        }
        let call = node.fields(known)?;
        for earlier in
            call.read("after", |list| list.items("a list of calls"))?.into_iter().flatten()
        {
            example.after.push(self.example(earlier, should_match, keys::EARLIER_CALL)?);
        }
        example.has_failed = call.read("failed", Node::flag)?.unwrap_or(false);
        for (name, value) in call.read("env", Node::entries)?.unwrap_or_default() {
            example.env.insert(name.name.into(), Node(value).text()?.into());
        }
        example.branch = call.read("branch", Node::text)?.map(Into::into);
        example.agent_type = call.read("agent_type", Node::text)?.map(Into::into);
        if let Some(command) = call.read("command", Node::text)? {
            return Ok(example.with_command(command));
        }
        let input = call.read("input", |input| {
            Object::new(&input.json(0)?).map_err(|error| input.fault(error.to_string()))
        })?;
        Ok(ExampleSpec {
            tool: call.require("tool")?.text()?.into(),
            input: input.unwrap_or_default(),
            ..example
        })
    }
}
