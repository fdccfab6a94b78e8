//! What a policy is asked about.

use std::path::Path;

use hookgate_effects::repository::Statuses;
use hookgate_effects::{Analysis, Authorship, Effect, Made};
use hookgate_sdk::Object;

use crate::Places;
use crate::agent::claude::tools;

/// A tool call, or a prompt that may mention files.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    request: Request<'a>,
    cwd: &'a Path,
    pub(super) agent_type: Option<&'a str>,
    pub(super) session_id: Option<&'a str>,
    made: Option<&'a dyn Authorship>,
}

#[derive(Clone, Copy, Debug)]
enum Request<'a> {
    Tool(&'a str, &'a Object),
    Prompt(&'a str),
}

impl<'a> Call<'a> {
    /// A call of `tool`. Its relative paths start at `cwd`.
    pub fn new(tool: &'a str, input: &'a Object, cwd: &'a Path) -> Self {
        Self {
            request: Request::Tool(tool, input),
            cwd,
            agent_type: None,
            session_id: None,
            made: None,
        }
    }

    /// A prompt, which reads each file that it mentions as `@path`.
    pub fn prompt(text: &'a str, cwd: &'a Path) -> Self {
        Self { request: Request::Prompt(text), cwd, agent_type: None, session_id: None, made: None }
    }

    /// Names the kind of subagent that makes the call.
    #[must_use]
    pub fn agent_type(self, agent_type: Option<&'a str>) -> Self {
        Self { agent_type, ..self }
    }

    /// Tells what the session has made so far.
    pub(crate) fn made(self, made: &'a dyn Authorship) -> Self {
        Self { made: Some(made), ..self }
    }

    pub(super) fn cwd(&self) -> &'a Path {
        self.cwd
    }

    pub(super) fn tool(&self) -> Option<(&'a str, &'a Object)> {
        if let Request::Tool(name, input) = self.request { Some((name, input)) } else { None }
    }

    pub(super) fn effects(&self, places: &Places, statuses: &mut Statuses) -> Vec<Effect> {
        self.conclude(self.analysis(places), statuses)
    }

    pub(super) fn conclude(&self, analysis: Analysis<'_>, statuses: &mut Statuses) -> Vec<Effect> {
        analysis.into_effects(self.made.unwrap_or(&Made::default()), statuses)
    }

    pub(crate) fn analysis<'p>(&self, places: &'p Places) -> Analysis<'p> {
        let cwd = places.project().join(self.cwd);
        let mut analysis = Analysis::new(places.site());
        let perform = |action| analysis.perform(&action, &cwd);
        match self.request {
            Request::Tool(name, input) => tools::actions(name, input).into_iter().for_each(perform),
            Request::Prompt(text) => tools::mentions(text).for_each(perform),
        }
        analysis
    }
}
