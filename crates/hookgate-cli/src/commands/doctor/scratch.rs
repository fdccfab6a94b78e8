//! The installed Claude Code, in a scratch project that is set up like the user's.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, ensure};
use hookgate::Places;
use hookgate::client::Message;
use hookgate::testing::{Project, Script};
use serde_json::{Value, json};

use super::inspection::{Subject, locate};
use super::layers::Layers;
use crate::agent::claude::registration::{command, program_of};

/// The longest that Claude Code is given for one check.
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

    /// Claude Code's own account of the settings in `project`. No hook runs and no prompt is sent.
    pub(super) async fn settings(&self, project: &Project) -> anyhow::Result<Value> {
        let request = json!({
            "type": "control_request", "request_id": "1", "request": {"subtype": "get_settings"},
        });
        let request = fs::File::open(project.write("../request.json", format!("{request}\n"))?)?;
        let mut command = tokio::process::Command::from(project.command(&self.0));
        command.args(["--bare", "--input-format=stream-json", "--output-format=stream-json"]);
        command.arg("--verbose").stdin(request).stdout(Stdio::piped()).kill_on_drop(true);
        let output = in_time(command.output()).await?;
        let frames = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
        let mut answers = frames.flatten().map(|frame| frame["response"]["response"].clone());
        answers.find(|answer| answer["sources"].is_array()).with_context(|| {
            let said = String::from_utf8_lossy(&output.stderr);
            format!("Claude Code cannot list its settings, and may be too old. {}", said.trim())
        })
    }
}

async fn in_time<T, E>(work: impl Future<Output = Result<T, E>>) -> anyhow::Result<T>
where
    anyhow::Error: From<E>,
{
    let done = tokio::time::timeout(PATIENCE, work).await.ok();
    Ok(done.with_context(|| format!("Claude Code did not finish within {PATIENCE:?}"))??)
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
        let project = Project::new()?;
        for policy in [Places::user_policy, Places::project_policy] {
            if policy(self.places).exists() {
                project.write(policy(project.places()), fs::read(policy(self.places))?)?;
            }
        }
        for layer in &self.layers.loaded {
            let Some(scope) = layer.scope else { continue };
            let mut settings = layer.excerpt();
            for (event, groups) in settings["hooks"].as_object_mut().into_iter().flatten() {
                for group in groups.as_array_mut().into_iter().flatten() {
                    let hook = &mut group["hooks"][0];
                    let program = locate(&program_of(hook).unwrap_or_default(), self.places);
                    hook["command"] = command(&program.to_string_lossy())?.into();
                    edit(event, hook);
                }
            }
            project.write(scope.file(project.places()), settings.to_string())?;
        }
        Ok(project)
    }
}
