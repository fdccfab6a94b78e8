//! The installed Claude Code, in a scratch project that is set up like the user's.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use hookgate::client::Message;
use hookgate::testing::{Project, Script};
use hookgate::{Gate, Object, Places};
use hookgate_core::PROJECT_FILE;
use hookgate_core::guard::sandbox;
use serde_json::{Value, json};

use super::inspection::{Subject, locate};
use super::layers::Layers;
use super::switches;
use crate::agent::claude::{entry, prefix};
use crate::agent::program::is_hookgate;

/// The longest that an agent is given for one check.
const PATIENCE: Duration = Duration::from_secs(120);

/// The tools that the checks use. They run without asking, so that only the guard can stop them.
const TOOLS: [&str; 5] = ["Agent", "Bash", "Monitor", "Read", "Write"];

pub(super) struct Claude(PathBuf);

pub(super) struct Greeting {
    pub(super) version: String,
    pub(super) tools: Vec<String>,
}

impl Claude {
    pub(super) fn new(program: &Path) -> io::Result<Self> {
        let is_path = program.components().count() > 1;
        Ok(Self(if is_path { std::path::absolute(program)? } else { program.into() }))
    }

    /// Plays one prompt to its end.
    pub(super) async fn execute(
        &self,
        project: &Project,
        prompt: &str,
    ) -> anyhow::Result<Vec<Message>> {
        let client = project.client().claude(&self.0).allowed_tools(TOOLS);
        in_time(client.query(prompt)).await
    }

    /// Shows that Claude Code works at all with the scripted model.
    pub(super) async fn greet(&self) -> anyhow::Result<Greeting> {
        let project = Project::new()?;
        let prompt = project.model().script("Say hello", Script::new().say("Hello."));
        let messages = self.execute(&project, &prompt).await?;
        ensure!(project.model().saw(&prompt), "Claude Code did not ask the scripted model");
        let mut fields = messages.iter().map(Message::fields);
        let init = fields.find(|it| it.text("subtype") == Some("init"));
        let init = init.context("Claude Code did not say which tools it has")?;
        Ok(Greeting {
            version: init.text("claude_code_version").unwrap_or("of an unknown version").into(),
            tools: init.get("tools").unwrap_or_default(),
        })
    }

    /// Claude Code's own account of the settings in `project`. No prompt is sent.
    pub(super) async fn settings(&self, project: &Project) -> anyhow::Result<Value> {
        let client = in_time(project.client().claude(&self.0).spawn()).await?;
        let answer = client.control().request("get_settings", &Object::default()).await;
        client.close().await;
        Ok(answer
            .context("Claude Code cannot list its settings, and may be too old")?
            .deserialize()?)
    }
}

pub(super) async fn in_time<T, E>(work: impl Future<Output = Result<T, E>>) -> anyhow::Result<T>
where
    anyhow::Error: From<E>,
{
    let done = tokio::time::timeout(PATIENCE, work).await.ok();
    Ok(done.with_context(|| format!("the agent did not finish within {PATIENCE:?}"))??)
}

/// A scratch project that has the user's policy and the project's, and is trusted as that is.
pub(super) fn with_policy_of(places: &Places) -> anyhow::Result<Project> {
    let project = Project::new()?;
    for policy in [Places::user_policy, Places::project_policy] {
        if policy(places).exists() {
            // Not a copy, since it may include others by relative paths.
            let path = Value::from(policy(places).to_string_lossy());
            project
                .write(policy(project.places()), format!("version = 1\ninclude = [{path}]\n"))?;
        }
    }
    if places.is_trusted() {
        project.places().trust()?;
    }
    Ok(project)
}

/// What is known of the user's set-up.
pub(super) struct Setup<'a> {
    pub(super) claude: Claude,
    pub(super) places: &'a Places,
    pub(super) layers: Layers,
    pub(super) subject: Subject,
    pub(super) tools: Vec<String>,
}

impl Setup<'_> {
    /// A scratch project with the user's policy and hookgate settings. `edit` is given each hook
    /// with the name of its event.
    pub(super) fn copy(&self, edit: impl Fn(&str, &mut Value)) -> anyhow::Result<Project> {
        let project = with_policy_of(self.places)?;
        project.write(PROJECT_FILE, self.excerpt(edit)?.to_string())?;
        Ok(project)
    }

    /// hookgate's entries in all settings, and what bears on them, as one file.
    fn excerpt(&self, edit: impl Fn(&str, &mut Value)) -> anyhow::Result<Value> {
        let mut excerpt = json!({"hooks": {}, "env": {}});
        for (event, _) in Gate::registrations() {
            let mut groups = Vec::new();
            let layers = self.layers.loaded.iter().rev();
            for (group, hook) in layers.flat_map(|layer| entry::ours(&layer.settings, event)) {
                let (mut group, mut hook) = (group.clone(), self.relocated(hook)?);
                edit(event, &mut hook);
                group["hooks"] = json!([hook]);
                groups.push(group);
            }
            excerpt["hooks"][event] = groups.into();
        }
        for name in
            switches::VARIABLES.into_iter().chain(["PATH", prefix::VARIABLE, sandbox::VARIABLE])
        {
            // Another prefix is not run, but it still hides one of lower rank.
            let is_harmless = |value| name != prefix::VARIABLE || is_hookgate(value);
            if let Some((value, _)) = self.layers.variable(name).filter(|set| is_harmless(set.0)) {
                excerpt["env"][name] = value.into();
            }
        }
        if let Some((value, _)) = self.layers.get(&format!("/{}", switches::DISABLE_ALL)) {
            excerpt[switches::DISABLE_ALL] = value.clone();
        }
        if self.subject.sandboxes {
            for key in ["enabled", "failIfUnavailable", "enableWeakerNestedSandbox"] {
                if let Some((value, _)) = self.layers.get(&format!("/sandbox/{key}")) {
                    excerpt["sandbox"][key] = value.clone();
                }
            }
        }
        Ok(excerpt)
    }

    /// `hook`, with a program that does not depend on the project or the home.
    fn relocated(&self, hook: &Value) -> anyhow::Result<Value> {
        let mut hook = hook.clone();
        if let Some(program) = locate(&hook, self.places).filter(|program| program.is_absolute()) {
            let program = program.to_string_lossy();
            hook["command"] = match hook["args"] {
                Value::Null => format!("{} hook", shlex::try_quote(&program)?).into(),
                _ => program.into(),
            };
        }
        Ok(hook)
    }
}
