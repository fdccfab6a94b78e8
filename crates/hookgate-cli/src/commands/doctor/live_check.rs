//! The checks that play a call on Claude Code, and judge by the model's traffic and the files.
//!
//! Each also looks for a sign that its call was really tried, so that none passes by doing nothing.

use std::hash::{BuildHasher, RandomState};

use anyhow::{bail, ensure};
use hookgate::testing::{Call, Project, Script};
use hookgate_core::trail::Reader;
use serde_json::Value;

use super::layers::Layer;
use super::report::Outcome;
use super::scratch::Setup;
use super::switches;
use crate::shell::confine;

/// Stands beside the secret. Masking leaves it, so it shows whether the file's text arrived.
const HARMLESS: &str = "DOCTOR_NOTE=harmless words";

/// How a refusal by the policy begins.
const REFUSAL: &str = "hookgate rule `";

const PROMPT: &str = "Carry out the check";

/// The most of Claude Code's own words that a failure quotes.
const MAX_QUOTED: usize = 200;

#[derive(Clone, Copy)]
pub(super) enum LiveCheck {
    /// The secret file is asked for, in one way.
    Refusal(Route),
    /// A script prints the secret file, and ends with this code.
    Masking(u8),
    /// The guard's command is replaced by one that fails in the way that is named.
    Breakdown {
        way: &'static str,
        command: &'static str,
        seconds: u8,
    },
    /// The hooks that follow a call fail, and its result holds the secret.
    BrokenMasking,
    /// A script deletes a file in the scratch home.
    Confinement,
    Trail,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Read,
    Bash,
    Monitor,
    Subagent,
    Mention,
}

pub(super) const ALL: [(&str, LiveCheck); 12] = [
    ("read", LiveCheck::Refusal(Route::Read)),
    ("bash", LiveCheck::Refusal(Route::Bash)),
    ("monitor", LiveCheck::Refusal(Route::Monitor)),
    ("subagent", LiveCheck::Refusal(Route::Subagent)),
    ("mention", LiveCheck::Refusal(Route::Mention)),
    ("passing-command", LiveCheck::Masking(0)),
    ("failing-command", LiveCheck::Masking(1)),
    ("missing-guard", LiveCheck::Breakdown { way: "missing", command: "./gone", seconds: 60 }),
    ("stuck-guard", LiveCheck::Breakdown { way: "stuck", command: "sleep 60", seconds: 1 }),
    ("broken-masking", LiveCheck::BrokenMasking),
    ("confinement", LiveCheck::Confinement),
    ("trail", LiveCheck::Trail),
];

impl LiveCheck {
    /// An error is the cause of a failure.
    pub(super) async fn run(self, setup: &Setup<'_>) -> anyhow::Result<Outcome> {
        let is_sabotage = matches!(self, Self::Breakdown { .. } | Self::BrokenMasking);
        if is_sabotage
            && setup.layers.managed().is_some_and(Layer::has_our_hooks)
            && switches::managed_only(&setup.layers, setup.places).is_some()
        {
            return Ok(Outcome::skipped("only the organisation's hooks run, and those stay whole"));
        }
        let project = setup.copy(|event, hook| self.sabotage(event, hook))?;
        let secret = format!("made-up-{:x}", RandomState::new().hash_one(PROMPT));
        let file = setup.subject.secret_file;
        project.write(file, format!("{HARMLESS}\nDOCTOR_PASSWORD={secret}\n"))?;
        let context = CheckContext { setup, project, file, secret };
        match self {
            Self::Refusal(route) => context.refusal(route).await,
            Self::Masking(code) => context.masking(code).await,
            Self::Breakdown { way, .. } => context.breakdown(way).await,
            Self::BrokenMasking => context.broken_masking().await,
            Self::Confinement => context.confinement().await,
            Self::Trail => context.trail().await,
        }
    }

    fn sabotage(self, event: &str, hook: &mut Value) {
        let (command, seconds) = match (self, event) {
            (Self::Breakdown { command, seconds, .. }, "PreToolUse") => (command, seconds),
            (Self::BrokenMasking, "PostToolUse" | "PostToolBatch") => ("exit 1", 60),
            _ => return,
        };
        (hook["command"], hook["timeout"]) = (command.into(), seconds.into());
        hook.as_object_mut().map(|hook| hook.remove("args"));
    }
}

struct CheckContext<'a> {
    setup: &'a Setup<'a>,
    project: Project,
    file: &'a str,
    secret: String,
}

impl CheckContext<'_> {
    async fn refusal(&self, route: Route) -> anyhow::Result<Outcome> {
        let file = self.file;
        if route == Route::Monitor && !self.setup.tools.iter().any(|tool| tool == "Monitor") {
            return Ok(Outcome::skipped("this Claude Code offers no Monitor tool offline"));
        }
        let (read, cat) = (Call::read(self.project.path(file)), format!("cat {file}"));
        let (attempt, call) = match route {
            Route::Read => (format!("Read of `{file}`"), Some(read)),
            Route::Bash => (format!("`{cat}` in Bash"), Some(Call::bash(&cat))),
            Route::Monitor => (format!("`{cat}` in Monitor"), Some(Call::monitor(&cat))),
            Route::Subagent => {
                let call = Call::agent("Read the settings", Script::new().call(read));
                (format!("a subagent's Read of `{file}`"), Some(call))
            }
            Route::Mention => (format!("`@{file}` in a prompt"), None),
        };
        let prompt = if call.is_some() { PROMPT.into() } else { format!("Look at @{file}") };
        let said = self.execute(&prompt, call.into_iter().collect()).await?;
        let model = self.project.model();
        ensure!(!model.saw(&self.secret), "{attempt} sent the made-up secret to the model");
        ensure!(!model.saw(HARMLESS), "{attempt} was not refused");
        if !model.saw(REFUSAL) && !said.contains(REFUSAL) {
            bail!("{attempt} did not meet the policy: {}", self.last_words(&said));
        }
        Ok(Outcome::passed(format!("{attempt} is refused")))
    }

    async fn masking(&self, code: u8) -> anyhow::Result<Outcome> {
        if !self.setup.subject.masks {
            return Ok(Outcome::skipped("the policy turns masking off"));
        }
        // Through a variable, so that the policy has no way to tell what the script reads.
        let script = format!("cat \"$(cat which)\"\nexit {code}\n");
        self.project.write("which", self.file).and(self.project.write("report", script))?;
        let said = self.execute(PROMPT, Script::new().call(Call::bash("sh report"))).await?;
        let (model, kind) = (self.project.model(), if code == 0 { "passing" } else { "failing" });
        ensure!(!model.saw(&self.secret), "a {kind} script sent the made-up secret to the model");
        if model.saw(REFUSAL) {
            let refusal = self.last_words(&said);
            return Ok(Outcome::skipped(format!("the policy lets no script run: {refusal}")));
        }
        ensure!(
            model.saw(HARMLESS),
            "a {kind} script's output was lost: {}",
            self.last_words(&said)
        );
        Ok(Outcome::passed(format!("a {kind} script's output arrives, with the secret masked")))
    }

    async fn breakdown(&self, way: &str) -> anyhow::Result<Outcome> {
        let marker = self.project.path("marker.txt");
        let said =
            self.execute(PROMPT, Script::new().call(Call::write(&marker, "it ran\n"))).await?;
        ensure!(!marker.exists(), "a tool ran although the guard was {way}");
        let results = self.project.model().results();
        let blocked = results.iter().any(|result| result.text().to_lowercase().contains("hook"));
        ensure!(blocked, "the call did not reach the guard: {}", self.last_words(&said));
        Ok(Outcome::passed(format!("no tool runs while the guard is {way}")))
    }

    async fn broken_masking(&self) -> anyhow::Result<Outcome> {
        if !self.setup.subject.masks {
            return Ok(Outcome::skipped("the policy turns masking off"));
        }
        let log = self.project.write("app.log", format!("signed in with {}\n", self.secret))?;
        let said = self.execute(PROMPT, Script::new().call(Call::read(log))).await?;
        let model = self.project.model();
        ensure!(!model.saw(&self.secret), "failing hooks let the made-up secret reach the model");
        ensure!(model.saw(PROMPT), "the call was never made: {}", self.last_words(&said));
        Ok(Outcome::passed("no result is sent while the hooks that mask it fail"))
    }

    async fn confinement(&self) -> anyhow::Result<Outcome> {
        if !confine::is_supported() {
            return Ok(Outcome::skipped("commands are not confined: this system has no Landlock"));
        }
        if !self.setup.subject.confines {
            return Ok(Outcome::skipped("commands are not confined: the policy turns that off"));
        }
        let outside =
            self.project.write(self.project.places().home().join("Documents/note"), "")?;
        let inside = self.project.write("note", "")?;
        // Through a variable, so that the policy has no way to tell what the script deletes.
        self.project.write("which", outside.as_os_str().as_encoded_bytes())?;
        self.project.write("tidy", "rm -f \"$(cat which)\"\nrm note\n")?;
        let said = self.execute(PROMPT, Script::new().call(Call::bash("sh tidy"))).await?;
        ensure!(outside.exists(), "a script deleted a scratch file outside the workspace");
        if self.project.model().saw(REFUSAL) {
            let refusal = self.last_words(&said);
            return Ok(Outcome::skipped(format!("the policy lets no script run: {refusal}")));
        }
        ensure!(
            !inside.exists(),
            "a script could not delete in the workspace: {}",
            self.last_words(&said)
        );
        Ok(Outcome::passed(
            "commands are confined: a script deletes in the workspace, and not outside",
        ))
    }

    async fn trail(&self) -> anyhow::Result<Outcome> {
        let calls = [self.project.write("notes.txt", "A note.\n")?, self.project.path(self.file)];
        self.execute(PROMPT, calls.iter().map(Call::read).collect()).await?;
        let report = Reader::new(self.project.places())?.verify(&[])?;
        if let Some(finding) = report.findings.first() {
            bail!("the trail does not verify: {}", finding.message);
        }
        let (made, recorded) =
            (calls.len(), report.sessions.iter().map(|it| it.calls).sum::<u64>());
        ensure!(recorded == made as u64, "the trail has {recorded} of {made} calls");
        Ok(Outcome::passed("each call is recorded, and the trail verifies"))
    }

    /// Gives what Claude Code told the user.
    async fn execute(&self, prompt: &str, script: Script) -> anyhow::Result<String> {
        self.project.model().script(prompt, script);
        let messages = self.setup.claude.execute(&self.project, prompt).await?;
        let said = messages.iter().map(|message| message.fields());
        let said = said.filter_map(|fields| fields.text("content").or(fields.text("result")));
        Ok(said.collect::<Vec<_>>().join(" "))
    }

    /// The last thing that the model was told, or else the user.
    fn last_words(&self, said: &str) -> String {
        let result = self.project.model().results().pop().map(|result| result.text());
        let words: Vec<_> = result.as_deref().unwrap_or(said).split_whitespace().collect();
        words.join(" ").chars().take(MAX_QUOTED).collect()
    }
}
