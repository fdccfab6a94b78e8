//! What a policy is asked about.

use std::path::Path;

use hookgate_effects::repository::Statuses;
use hookgate_effects::{Action, Analysis, Authorship, Effect, NoAuthorship, OutputUse, Run, Site};
use hookgate_sdk::Object;

use super::installed::installed_file;
use super::tool_tables::Description;
use super::{Contents, PastCalls};
use crate::Places;
use crate::agent::claude::{Claude, tools};
use crate::agent::{self, Agent};
use crate::event::GateEvent;

/// A tool call, or a prompt that may mention files.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    agent: &'a dyn Agent,
    request: Request<'a>,
    cwd: &'a Path,
    pub(super) agent_type: Option<&'a str>,
    pub(super) session_id: Option<&'a str>,
    made: Option<&'a dyn Authorship>,
    /// Without this, it is the first call of its session.
    pub(super) past: Option<&'a PastCalls>,
    /// Without this, every listed file counts as holding a secret.
    pub(super) contents: Option<&'a dyn Contents>,
    /// The built-in tool in whose place an application has put this one.
    stands_for: Option<&'static str>,
    /// What the policy says of the tool.
    description: Option<&'a Description<'a>>,
}

#[derive(Clone, Copy, Debug)]
enum Request<'a> {
    Tool(&'a str, &'a Object),
    Prompt(&'a str),
}

impl<'a> Call<'a> {
    /// A call of Claude Code's `tool`. Its relative paths start at `cwd`.
    pub fn new(tool: &'a str, input: &'a Object, cwd: &'a Path) -> Self {
        Self::with(Request::Tool(tool, input), cwd)
    }

    /// A prompt, which reads each file that it mentions as `@path`.
    pub fn prompt(text: &'a str, cwd: &'a Path) -> Self {
        Self::with(Request::Prompt(text), cwd)
    }

    /// A call that runs the shell command in the field `command` of `input`.
    #[doc(hidden)]
    pub fn shell(input: &'a Object, cwd: &'a Path) -> Self {
        Self::new(tools::SHELL, input, cwd)
    }

    /// The call that `agent` announces in `event`, or else its prompt.
    pub(crate) fn of_event(agent: &'a dyn Agent, event: &'a GateEvent<'a>) -> Self {
        // A relative directory starts at the project's root.
        let cwd = event.cwd.unwrap_or(".".as_ref());
        let request = match &event.call {
            Some(call) if event.prompt.is_none() => Request::Tool(call.tool, &call.input),
            // Nothing that it mentions is attached.
            _ if event.is_verbatim => Request::Prompt(""),
            _ => Request::Prompt(event.prompt.map_or("", |prompt| prompt.text)),
        };
        let stands_for = event.call.as_ref().and_then(|call| call.stands_for);
        let call = Self { agent, stands_for, ..Self::with(request, cwd) };
        call.in_session(event.session_id).agent_type(event.subagent_type())
    }

    fn with(request: Request<'a>, cwd: &'a Path) -> Self {
        Self {
            agent: &Claude,
            stands_for: None,
            description: None,
            request,
            cwd,
            agent_type: None,
            session_id: None,
            made: None,
            past: None,
            contents: None,
        }
    }

    /// Names the session, whose hooks may have set variables for the call.
    pub(crate) fn in_session(self, session_id: &'a str) -> Self {
        Self { session_id: Some(session_id), ..self }
    }

    /// The names under which a rule may know its tool.
    pub(super) fn tool_names(&self) -> Vec<String> {
        let tools = self.tool().map(|(tool, _)| tool).into_iter().chain(self.stands_for);
        tools.flat_map(|tool| self.agent.tool_names(tool)).collect()
    }

    /// The name of its tool, which for a prompt is empty.
    pub(super) fn tool_name(&self) -> &'a str {
        self.tool().map_or("", |(tool, _)| tool)
    }

    pub(super) fn described(self, description: &'a Description<'a>) -> Self {
        Self { description: Some(description), ..self }
    }

    /// Takes it for a call of the agent that the trail names, if hookgate knows that one.
    #[must_use]
    #[doc(hidden)]
    pub fn of_agent(self, name: Option<&str>) -> Self {
        Self { agent: name.and_then(agent::named).unwrap_or(self.agent), ..self }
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

    /// Tells what the secret files hold.
    pub(crate) fn knowing(self, contents: &'a dyn Contents) -> Self {
        Self { contents: Some(contents), ..self }
    }

    /// Tells what the session's earlier calls were.
    #[must_use]
    #[doc(hidden)]
    pub fn after(self, past: Option<&'a PastCalls>) -> Self {
        Self { past, ..self }
    }

    /// The shell command that it runs, if its agent says that it does nothing else.
    pub(super) fn command(&self) -> Option<&'a str> {
        let (tool, input) = self.tool()?;
        match self.agent.actions(tool, input)[..] {
            [hookgate_effects::Action::Shell(command)] => Some(command),
            _ => None,
        }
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
        let mut effects = analysis.into_effects(self.made.unwrap_or(&NoAuthorship), statuses);
        if self.is_local() == Some(false) {
            effects.retain(|effect| !is_about_local_files(effect));
        }
        effects
    }

    pub(crate) fn analysis<'p>(&self, places: &'p Places) -> Analysis<'p> {
        self.perform_in(Analysis::new(Site { installed_file, ..places.site() }), places)
    }

    /// What becomes of the output of `run`, which is one of the call's effects.
    pub(super) fn use_of_output(&self, run: &Run, places: &Places) -> OutputUse {
        let mut analysis = Analysis::new(places.site());
        analysis.watch_output_of(run);
        self.perform_in(analysis, places).into_output_use()
    }

    fn perform_in<'p>(&self, mut analysis: Analysis<'p>, places: &Places) -> Analysis<'p> {
        let cwd = places.project().join(self.cwd);
        let perform = |action| analysis.perform(&action, &cwd);
        match self.request {
            Request::Tool(name, input) => {
                self.actions(name, input, &cwd).into_iter().for_each(perform)
            }
            Request::Prompt(text) => tools::mentioned_reads(text).for_each(perform),
        }
        analysis
    }

    /// What the policy says that the tool does, and what is known or guessed of it.
    fn actions(&self, tool: &str, input: &'a Object, cwd: &Path) -> Vec<Action<'a>> {
        let mut actions = Vec::new();
        if let Some(description) = self.description {
            actions = description.actions(tool, input);
        }
        let mut guessed = self.agent.actions(tool, input);
        if self.is_local().is_none() {
            guessed.retain(|action| !tools::is_elsewhere(action, tool, input, cwd));
        }
        if let Some(built_in) = self.stands_for {
            // The model can also call a stand-in by its own name, and with its own fields.
            let as_built_in = self.agent.actions(built_in, input);
            let fits = !matches!(as_built_in[..], [Action::Unknown(_)]);
            let is_understood = |action: &Action<'_>| !matches!(action, Action::Operation(_));
            if fits || !actions.iter().chain(&guessed).any(is_understood) {
                guessed = as_built_in;
            }
        }
        for action in guessed {
            if !actions.iter().any(|stated| is_same_command(stated, &action)) {
                actions.push(action);
            }
        }
        actions
    }

    fn is_local(&self) -> Option<bool> {
        self.description?.is_local
    }
}

fn is_same_command(one: &Action<'_>, other: &Action<'_>) -> bool {
    matches!((one, other), (Action::Shell(one), Action::Shell(other)) if one == other)
}

fn is_about_local_files(effect: &Effect) -> bool {
    matches!(
        effect,
        Effect::File(..)
            | Effect::Reveal { .. }
            | Effect::LosesWork(_)
            | Effect::IntoGit(_)
            | Effect::Worktree(_)
    )
}
