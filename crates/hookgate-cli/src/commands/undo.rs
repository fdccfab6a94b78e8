//! `hookgate undo`.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{bail, ensure};
use hookgate::Places;
use hookgate_core::policy::Policy;
use hookgate_core::undo::{Omission, Point, Store, Survey};

use crate::ui::terminal::plain;
use crate::ui::{clock, output, wording};

/// The most files that the list names for one point.
const MAX_LISTED: usize = 10;

/// List the undo points, or put files back as they were before a call
///
/// Before a command that may delete or overwrite, hookgate keeps the files that git could not
/// bring back. An undo first takes a point itself, and removes nothing that was made since.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  hookgate undo                   list the points, and what each would bring back
  hookgate undo toolu_01A9        put everything back as it was before that call
  hookgate undo toolu_01A9 data   only what is in `data`")]
pub(crate) struct Undo {
    /// The call's id, or enough of its start
    id: Option<String>,
    /// Only these files and directories
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Undo {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let places = Places::from_env()?;
        let store = Store::new(&places);
        match &self.id {
            None => list(&store, &places),
            Some(id) => restore(&store, &find(&store, id)?, &self.paths, &places),
        }
    }
}

fn list(store: &Store, places: &Places) -> anyhow::Result<ExitCode> {
    let (workspace, mut points) = (places.workspace(), store.points()?);
    // A root above this directory counts too, since its `.git` may be gone.
    let is_here =
        |root: &Path| workspace.root_of(root).is_some() || places.start().starts_with(root);
    points.retain(|point| point.roots().any(is_here));
    let mut text = Vec::new();
    for alike in points.chunk_by(Point::is_like) {
        for point in alike {
            let time = clock::full(point.time());
            writeln!(text, "{}  {time}  {}", plain(point.id()), plain(point.command()))?;
        }
        match store.survey(&alike[0]) {
            Ok(survey) => describe(&mut text, &survey, places)?,
            Err(error) => writeln!(text, "    {}", plain(&error.to_string()))?,
        }
    }
    if points.is_empty() {
        writeln!(text, "This workspace has no undo points.")?;
    }
    if let damaged @ 1.. = store.damaged()? {
        writeln!(
            text,
            "{} cannot be read, of any workspace.",
            wording::count(damaged, "damaged point")
        )?;
    }
    output::finding(false, |out| out.write_all(&text))
}

fn describe(out: &mut dyn Write, survey: &Survey, places: &Places) -> io::Result<()> {
    let changed = survey.changed.iter().map(|file| format!("brings back {}", name(file, places)));
    let omitted =
        survey.omitted.iter().filter(|(file, cause)| *cause != Omission::Secret || !file.exists());
    let omitted = omitted.map(|(file, cause)| format!("lacks {}: {cause}", name(file, places)));
    if survey.changed.is_empty() {
        writeln!(out, "    nothing to bring back")?;
    }
    for lines in [Vec::from_iter(changed), Vec::from_iter(omitted)] {
        lines.iter().take(MAX_LISTED).try_for_each(|line| writeln!(out, "    {line}"))?;
        if lines.len() > MAX_LISTED {
            writeln!(out, "    and {} more", lines.len() - MAX_LISTED)?;
        }
    }
    Ok(())
}

fn find(store: &Store, id: &str) -> anyhow::Result<Point> {
    if let Some(point) = store.point(id)? {
        return Ok(point);
    }
    let mut points = store.points()?;
    points.retain(|point| !id.is_empty() && point.id().starts_with(id));
    match <[Point; 1]>::try_from(points) {
        Ok([point]) => Ok(point),
        Err(points) if points.is_empty() => {
            bail!("there is no undo point `{id}`; `hookgate undo` lists those that there are")
        }
        Err(points) => bail!("{} undo points start with `{id}`; give more of the id", points.len()),
    }
}

fn restore(
    store: &Store,
    point: &Point,
    paths: &[PathBuf],
    places: &Places,
) -> anyhow::Result<ExitCode> {
    let Survey { mut changed, unchanged, mut omitted, .. } = store.survey(point)?;
    let wanted = paths.iter().map(|path| locate(path)).collect::<io::Result<Vec<_>>>()?;
    for (path, real) in paths.iter().zip(&wanted) {
        let mut known =
            changed.iter().chain(&unchanged).chain(omitted.iter().map(|(file, _)| file));
        ensure!(
            known.any(|file| file.starts_with(real)),
            "this point holds nothing at `{}`; a committed file comes back with `git restore`",
            path.display()
        );
    }
    let is_wanted =
        |file: &Path| wanted.is_empty() || wanted.iter().any(|path| file.starts_with(path));
    changed.retain(|file| is_wanted(file));
    // A file that was not kept is worth a word if it has gone, or was asked for by name.
    omitted.retain(|(file, _)| wanted.contains(file) || (is_wanted(file) && !file.exists()));

    // The command that is undone may have wrecked the policy too.
    let policy = Policy::discover(places, None).unwrap_or_else(|_| Policy::starter(places));
    let restored = store.restore(point, &changed, &policy)?;
    for (file, cause) in &restored.failures {
        output::note(&format!("cannot bring back {}: {cause}", name(file, places)));
    }
    let is_partial =
        !restored.failures.is_empty() || omitted.iter().any(|(file, _)| wanted.contains(file));
    output::finding(is_partial, |out| {
        for file in &restored.files {
            writeln!(out, "restored {}", name(file, places))?;
        }
        for (file, cause) in &omitted {
            writeln!(out, "not kept {}: {cause}", name(file, places))?;
        }
        let files = wording::count(restored.files.len(), "file");
        match &restored.point {
            _ if changed.is_empty() => {
                writeln!(out, "Nothing in this point differs from what is there now.")
            }
            None => writeln!(out, "\nBrought back {files}."),
            Some(own) => {
                writeln!(out, "\nBrought back {files}. What was replaced is in the point {own}.")
            }
        }?;
        writeln!(out, "{}", about_committed(point))
    })
}

fn about_committed(point: &Point) -> &'static str {
    match point
        .roots()
        .flat_map(Path::ancestors)
        .any(|root| root.join(".git/HEAD").exists() || root.join(".git").is_file())
    {
        true => "Files that were committed as they were come back with `git restore`.",
        false => {
            "If a repository was here, its history and unchanged files are in no point: clone it again."
        }
    }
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

fn name(file: &Path, places: &Places) -> String {
    plain(&file.strip_prefix(places.start()).unwrap_or(file).to_string_lossy()).into()
}
