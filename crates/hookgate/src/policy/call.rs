//! What a policy is asked about.

use std::path::Path;

use crate::effect::{Analysis, Effect};
use crate::{Object, Places};

/// A tool call, or a prompt that may mention files.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    action: Action<'a>,
    cwd: &'a Path,
    pub(super) agent_type: Option<&'a str>,
}

#[derive(Clone, Copy, Debug)]
enum Action<'a> {
    Tool(&'a str, &'a Object),
    Prompt(&'a str),
}

impl<'a> Call<'a> {
    /// A call of `tool`. Its relative paths start at `cwd`.
    pub fn new(tool: &'a str, input: &'a Object, cwd: &'a Path) -> Self {
        Self { action: Action::Tool(tool, input), cwd, agent_type: None }
    }

    /// A prompt, which reads each file that it mentions as `@path`.
    pub fn prompt(text: &'a str, cwd: &'a Path) -> Self {
        Self { action: Action::Prompt(text), cwd, agent_type: None }
    }

    /// Names the kind of subagent that makes the call.
    #[must_use]
    pub fn agent_type(self, agent_type: Option<&'a str>) -> Self {
        Self { agent_type, ..self }
    }

    pub(super) fn tool(&self) -> Option<(&'a str, &'a Object)> {
        if let Action::Tool(name, input) = self.action { Some((name, input)) } else { None }
    }

    pub(super) fn effects(&self, places: &Places) -> Vec<Effect> {
        let cwd = places.project().join(self.cwd);
        let mut analysis = Analysis::new(places);
        match self.action {
            Action::Tool(name, input) => analysis.tool(name, input, &cwd.to_string_lossy()),
            Action::Prompt(text) => analysis.prompt(text, &cwd.to_string_lossy()),
        }
        analysis.into_effects()
    }
}
