//! Starts Codex, Gemini CLI or Copilot CLI in a scratch project, with the scripted model.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use serde_json::{Value, json};

use super::{Call, Project};

/// An agent other than Claude Code. This is for hookgate's own checks, and is not stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherAgent {
    /// Codex, with a model that calls its tools directly.
    Codex,
    /// Codex, with a model that calls its tools from JavaScript.
    CodexInCodeMode,
    /// Gemini CLI.
    Gemini,
    /// Copilot CLI.
    Copilot,
}

impl OtherAgent {
    /// The agents whose command is called `name`.
    pub fn named(name: &str) -> &'static [Self] {
        match name {
            "codex" => &[Self::Codex, Self::CodexInCodeMode],
            "gemini" => &[Self::Gemini],
            "copilot" => &[Self::Copilot],
            _ => &[],
        }
    }

    /// The call by which its model runs `command`.
    pub fn shell(self, command: &str) -> Call {
        self.shell_for(command, 30_000)
    }

    /// The same, where Codex is to send what there is after so many `milliseconds`.
    pub fn shell_for(self, command: &str, milliseconds: u32) -> Call {
        let for_codex = json!({"cmd": command, "yield_time_ms": milliseconds});
        match self {
            Self::Codex => Call::new("exec_command", for_codex),
            Self::CodexInCodeMode => {
                Call::new("exec", format!("text(await tools.exec_command({for_codex}))").into())
            }
            Self::Gemini => Call::new("run_shell_command", json!({"command": command})),
            Self::Copilot => {
                Call::new("bash", json!({"command": command, "description": "Run it"}))
            }
        }
    }

    /// The command that has `program` play `prompt` in `project`, and approve every call itself.
    ///
    /// # Errors
    ///
    /// If the project cannot be written to.
    pub fn command(self, project: &Project, program: &Path, prompt: &str) -> io::Result<Command> {
        let (mut command, url) = (project.command(program), project.model().url());
        command.stdin(Stdio::null());
        match self {
            Self::Codex | Self::CodexInCodeMode => {
                let provider =
                    format!("{{name='scripted',base_url='{url}/v1',wire_api='responses'}}");
                command.args(["exec", "--skip-git-repo-check"]);
                command.args(["-c", &format!("model_providers.scripted={provider}")]);
                for setting in [
                    "model_provider='scripted'",
                    "sandbox_mode='workspace-write'",
                    // Otherwise Codex makes `/tmp/.git` and more, to mount them read-only.
                    "sandbox_workspace_write.exclude_slash_tmp=true",
                    "check_for_update_on_startup=false",
                    "analytics.enabled=false",
                    "features.plugins=false",
                ] {
                    command.args(["-c", setting]);
                }
                if self == Self::Codex {
                    command.arg("--model=gpt-5.5");
                }
            }
            Self::Gemini => {
                // It takes these from no option or variable.
                let file = Path::new(&project.var("HOME").unwrap_or_default())
                    .join(".gemini/settings.json");
                let mut settings: Value =
                    serde_json::from_slice(&fs::read(&file).unwrap_or("{}".into()))?;
                settings["security"]["auth"]["selectedType"] = "gemini-api-key".into();
                settings["privacy"]["usageStatisticsEnabled"] = false.into();
                settings["general"]["enableAutoUpdate"] = false.into();
                settings["general"]["enableAutoUpdateNotification"] = false.into();
                project.write(file, settings.to_string())?;
                command.envs([
                    ("GEMINI_API_KEY", "scripted"),
                    ("GOOGLE_GEMINI_BASE_URL", &url),
                    ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
                    ("GEMINI_CLI_NO_RELAUNCH", "true"),
                ]);
                command.args(["--model=gemini-2.5-pro", "--approval-mode=yolo", "--prompt"]);
            }
            Self::Copilot => {
                command.envs([
                    ("COPILOT_OFFLINE", "true"),
                    ("COPILOT_PROVIDER_BASE_URL", &format!("{url}/v1")),
                    ("COPILOT_MODEL", "scripted"),
                ]);
                command.args(["--no-auto-update", "--allow-all", "--prompt"]);
            }
        }
        command.arg(prompt);
        Ok(command)
    }
}
