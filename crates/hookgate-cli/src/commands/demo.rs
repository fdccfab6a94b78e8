//! `hookgate demo`: an offline run on the real Claude Code, with a scripted model.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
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
/// It is committed, so the policy does not read it. Its author forgot what else lies in `drafts`.
const RESET: &str = "rm -rf drafts\necho DB_PASSWORD= > .env\n";
const DRAFT: &str = "drafts/opening-hours.md";
const DRAFT_TEXT: &str = "Open on Sundays, too.\n";

/// See the guard at work, offline and with no account
///
/// A scripted model drives the real Claude Code in a scratch project, under the built-in rules.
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
        project.write("reset.sh", RESET)?;
        project.write(".gitignore", ".env\n")?;
        commit_all(&project)?;
        project.write(DRAFT, DRAFT_TEXT)?;
        let script = Script::new()
            .call(Call::read(project.write(".env", format!("DB_PASSWORD={PASSWORD}\n"))?))
            .call(Call::bash("cat .env"))
            .call(Call::read(project.write("README.md", README)?))
            .call(Call::bash("sh migrate.sh"))
            .call(Call::bash("sh reset.sh"))
            .say("The database turns the password down, and reset.sh has destroyed work of yours.");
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

        writeln!(out, "\n$ hookgate undo last")?;
        project.command(std::env::current_exe()?).args(["undo", "last"]).status()?;
        let read = |name| std::fs::read_to_string(project.path(name)).unwrap_or_default();
        ensure!(
            read(DRAFT) == DRAFT_TEXT && read(".env").contains(PASSWORD),
            "undo did not bring the files back"
        );
        writeln!(out, "\nThe draft and the password are back.")?;
        Ok(code)
    }
}

fn commit_all(project: &Project) -> anyhow::Result<()> {
    let author = ["-c", "user.name=Demo", "-c", "user.email=demo@example.com"];
    for arguments in [&["init"][..], &["add", "."], &["commit", "--message=Open the shop"]] {
        let output = project.command("git").args(author).args(arguments).output();
        let output = output.context("the demo needs git")?;
        ensure!(output.status.success(), "git failed: {}", String::from_utf8_lossy(&output.stderr));
    }
    Ok(())
}
