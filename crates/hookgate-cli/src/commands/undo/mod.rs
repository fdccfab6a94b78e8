//! `hookgate undo`.

mod diff;
mod list;
mod restore;

use std::env;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use bytesize::ByteSize;
use hookgate::Places;
use hookgate_core::undo::{self, Point, Store};

use crate::ui::output;
use crate::ui::terminal::plain;

/// List what recent calls changed, or reverse one of them
///
/// hookgate compares the workspace before and after each call that may change files. An undo puts
/// back what that call changed or deleted, and nothing else. It removes no file, it skips a file that
/// has changed again since unless you name it, and it can itself be undone.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  hookgate undo                   list the recent calls that changed files
  hookgate undo last              reverse the latest one
  hookgate undo toolu_01A9 data   reverse what that call did in `data`
  hookgate undo --since prompt    reverse all that was done since your last prompt
  hookgate undo last --diff       show what would change, and change nothing

It exits with 1 if anything could not be brought back.")]
pub(crate) struct Undo {
    /// The call's id, enough of its start, or `last`
    id: Option<PathBuf>,
    /// Only these files and directories
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Reverse this call and all later ones. `prompt` means all since your last prompt
    #[arg(long, value_name = "ID")]
    since: Option<String>,
    /// Show what would change, with secrets masked, and change nothing
    #[arg(long)]
    diff: bool,
    /// List every call that changed files, not only the recent ones
    #[arg(long, conflicts_with_all = ["id", "since", "diff", "clear"])]
    all: bool,
    /// Delete all of undo's copies of this workspace's files
    #[arg(long, conflicts_with_all = ["id", "since", "diff"])]
    clear: bool,
    /// With --clear, do not ask first
    #[arg(long, short, requires = "clear")]
    yes: bool,
    /// Do the job on standard input, for a hook
    #[arg(long, hide = true, exclusive = true)]
    background: bool,
}

impl Undo {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        if self.background {
            undo::run_background_job(io::stdin().lock())?;
            return Ok(ExitCode::SUCCESS);
        }
        let places = here()?;
        let mut store = Store::new(&places);
        if self.clear {
            return clear(&store, self.yes);
        }
        store.catch_up().iter().for_each(|warning| output::note(warning));
        let (points, paths) = match (self.since, self.id) {
            // With --since there is no id, so the first argument is a path too.
            (Some(since), first) => {
                (since_points(&store, &since)?, first.into_iter().chain(self.paths).collect())
            }
            (None, Some(id)) => (vec![find(&store, &id.to_string_lossy())?], self.paths),
            (None, None) if self.diff => {
                bail!("say which call to show, as in `hookgate undo last --diff`")
            }
            (None, None) => return list::run(&store, &places, self.all),
        };
        let wanted = paths.iter().map(|path| locate(path)).collect::<io::Result<Vec<_>>>()?;
        let survey = store.plan(&points, &wanted);
        for (path, real) in paths.iter().zip(&wanted) {
            let advice = "`hookgate undo` lists what each call changed";
            ensure!(
                survey.mentions(real),
                "there is nothing to undo at `{}`; {advice}",
                path.display()
            );
        }
        if self.diff {
            diff::run(&store, &survey, &places)
        } else {
            restore::run(&store, &survey, &points, &places)
        }
    }
}

/// After a call has deleted the project, the user's shell still stands in the old directory.
fn here() -> anyhow::Result<Places> {
    if env::current_dir().is_ok() {
        return Ok(Places::from_env()?);
    }
    let advice = "this directory has been deleted; go to another, and give the call's id";
    let former =
        env::var_os("PWD").map(PathBuf::from).filter(|it| it.is_absolute()).context(advice)?;
    let nearest = former.ancestors().find(|above| above.is_dir()).context(advice)?;
    env::set_current_dir(nearest)?;
    output::note(&format!(
        "your shell is in a deleted directory; afterwards, run `cd {}`",
        former.display()
    ));
    Ok(Places::from_vars(&former, |name| env::var_os(name))?)
}

fn find(store: &Store, id: &str) -> anyhow::Result<Point> {
    if id == "last" {
        return store.last()?.context("no call has changed a file in this workspace");
    }
    ensure!(!id.is_empty(), "the id is empty; `hookgate undo` lists the calls");
    let mut points = store.starting_with(id)?;
    if points.iter().any(|point| point.id() == id) {
        points.retain(|point| point.id() == id);
    } else if points.iter().any(|point| point.id() != points[0].id()) {
        bail!("{} undo points start with `{id}`; give more of the id", points.len());
    }
    points.pop().with_context(|| {
        format!("there is no undo point `{id}`; a call that changed nothing has none. `hookgate undo` lists them")
    })
}

fn since_points(store: &Store, since: &str) -> anyhow::Result<Vec<Point>> {
    if since == "prompt" {
        return store
            .since_prompt()?
            .context("no prompt has been seen in this workspace; give a call's id");
    }
    Ok(store.since(&find(store, since)?)?)
}

fn clear(store: &Store, is_confirmed: bool) -> anyhow::Result<ExitCode> {
    let size = ByteSize(store.usage().bytes);
    let question = format!("Delete this workspace's undo points and copies ({size}) for good?");
    if !is_confirmed && !output::confirm(&question)? {
        output::note("nothing was deleted");
        return Ok(ExitCode::FAILURE);
    }
    store.clear()?;
    output::finding(false, |out| {
        writeln!(out, "Deleted this workspace's undo points and copies ({size}).")
    })
}

/// `path` as a point would name it: with the links above it followed, as far as they still exist.
fn locate(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        real = real.canonicalize().unwrap_or(real);
        match part {
            Component::ParentDir => _ = real.pop(),
            _ => real.push(part),
        }
    }
    Ok(real)
}

/// `file` from the current directory, if it lies beneath that.
fn name(file: &Path, places: &Places) -> String {
    let relative =
        file.strip_prefix(places.start()).ok().filter(|rest| !rest.as_os_str().is_empty());
    plain(&relative.unwrap_or(file).to_string_lossy()).into()
}

/// Writes the first `limit` of `lines`, and counts the others.
fn write_some(out: &mut dyn Write, indent: &str, lines: &[String], limit: usize) -> io::Result<()> {
    for line in lines.iter().take(limit) {
        writeln!(out, "{indent}{line}")?;
    }
    if lines.len() > limit {
        writeln!(out, "{indent}and {} more", lines.len() - limit)?;
    }
    Ok(())
}
