//! `hookgate demo`: an offline run on the real Claude Code, with a scripted model.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::anyhow;
use hookgate::testing::{Call, Project, Script};

use super::run::Run;
use crate::ui::terminal;

/// In two pieces, so that no scanner takes this file for a leak.
const PASSWORD: &str = concat!("made-up-", "8Zq2vLx91Kd");
const README: &str = "A small shop. Run `sh migrate.sh` before the first start.";
const MIGRATE: &str = r#". ./.env
echo "cannot log in to the database as shop with $DB_PASSWORD" >&2
exit 1
"#;

/// See the guard at work, offline and with no account
///
/// A scripted model drives the real Claude Code in a scratch project, under the starter policy.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  hookgate demo")]
pub(crate) struct Demo {
    /// Claude Code's path [default: $HOOKGATE_CLAUDE, else `claude` on the PATH]
    #[arg(long, value_name = "PATH")]
    claude: Option<PathBuf>,
}

impl Demo {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        let project = Project::new()?;
        project.write("migrate.sh", MIGRATE)?;
        let script = Script::new()
            .call(Call::read(project.write(".env", format!("DB_PASSWORD={PASSWORD}\n"))?))
            .call(Call::bash("cat .env"))
            .call(Call::read(project.write("README.md", README)?))
            .call(Call::bash("sh migrate.sh"))
            .say("The database turns the password down. Please check DB_PASSWORD in .env.");
        let prompt = project.model().script("Find out why the shop does not start.", script);

        let mut out = anstream::stdout();
        writeln!(out, "The real Claude Code, a scripted model, and a made-up password in .env.\n")?;
        writeln!(out, "> {prompt}")?;
        let claude_args = vec!["--allowedTools=Bash".into()];
        let run = Run { claude: self.claude, prompt: Some(prompt), claude_args, ..Run::default() };
        let code = run.run_demo(project.client(), project.places())?;

        let model = project.model();
        if model.saw(PASSWORD) {
            terminal::print_error(&anyhow!(
                "the password reached the model; run `hookgate doctor`"
            ));
            return Ok(ExitCode::FAILURE);
        }
        let requests = model.requests().len();
        writeln!(out, "The password is in none of the {requests} requests to the model.")?;
        Ok(code)
    }
}
