//! Whether a call touched a path.

use std::path::{Component, Path, PathBuf};

use hookgate_sdk::Object;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::trail::format::effects;
use crate::trail::{Call, Changes, Effect, Error, Fault, Session};
use crate::{Places, policy};

/// The fields by which the file tools name their file. They stand in where there are no effects.
const PATH_FIELDS: [&str; 2] = ["file_path", "notebook_path"];
/// Stands for the part of a recorded path that is not known.
const GAP: char = '…';
/// Where Claude Code makes worktrees, below a project's root.
const WORKTREES: &str = ".claude/worktrees";

/// Finds the calls that changed the files that a glob names, or would read, write or delete them.
///
/// The glob is written as in `.gitignore`, and a directory stands for all that it holds. A relative
/// one starts at the root of the call's own project or worktree, and at the current directory.
#[derive(Clone, Debug)]
pub struct PathQuery {
    places: Places,
    /// For paths from a project's root, unless the glob is absolute.
    relative: Option<Glob>,
    absolute: Vec<Glob>,
    /// Whether it is a name without a directory, which counts wherever it lies.
    is_name: bool,
}

#[derive(Clone, Debug)]
struct Glob {
    matcher: Gitignore,
    /// Its parts before the first wildcard.
    stem: PathBuf,
}

impl PathQuery {
    /// A query for `glob`, as it is typed in the starting directory of `places`.
    ///
    /// # Errors
    ///
    /// If `glob` is not valid.
    pub fn new(glob: &str, places: &Places) -> Result<Self, Error> {
        let path = Path::new(glob);
        let is_name = path.components().count() == 1 && path.file_name().is_some() && glob != "~";
        let (start, rest) = match path.strip_prefix("~") {
            Ok(rest) => (places.home(), rest),
            Err(_) => (places.start(), path),
        };
        // The trail has real paths, and those as the call spelt them.
        let stem = stem(rest);
        let wild = rest.strip_prefix(&stem).unwrap_or(rest);
        let stem = normal(&start.join(&stem));
        let stems = stem.canonicalize().into_iter().chain([stem]);
        let leaves = path.has_root() || rest != path || path.starts_with("..");
        let relative = Some(normal(path)).filter(|path| !leaves && path.file_name().is_some());
        let relative = relative.map(|path| {
            if is_name {
                Glob::new(Path::new(""), &Path::new("**").join(&path))
                    .map(|glob| Glob { stem: self::stem(&path), ..glob })
            } else {
                Glob::new(Path::new(""), &path)
            }
        });
        Ok(Self {
            places: places.clone(),
            relative: relative.transpose()?,
            absolute: stems.map(|stem| Glob::new(&stem, wild)).collect::<Result<_, _>>()?,
            is_name,
        })
    }

    /// Whether `call`, of `session`, names such a file or works on a whole directory above one.
    pub fn matches(&self, call: &Call, session: &Session) -> bool {
        let unjudged = self.unjudged_effects(call, session).unwrap_or_default();
        let effects = call.effects.iter().flatten().filter(|effect| effect.kind.is_on_file());
        let mut targets = effects.flat_map(|effect| {
            let paths = effect.named.iter().chain([&effect.target]);
            paths.map(|path| (Path::new(&**path), effect.recursive))
        });
        let inputs = [&call.input].into_iter().chain(&call.ran_input);
        let mut named =
            inputs.flat_map(|input| PATH_FIELDS.iter().filter_map(|&key| input.get(key)?.as_str()));
        let mut unjudged = unjudged.iter().filter(|effect| effect.kind.is_on_file());
        let mut changed = call.changes.iter().flat_map(Changes::paths);
        changed.any(|(path, is_tree)| self.covers(Path::new(&**path), is_tree, session))
            || unjudged.any(|effect| self.covers(effect.target.as_ref(), effect.recursive, session))
            || targets.any(|(path, recursive)| self.covers(path, recursive, session))
            || named.any(|path| self.covers(path.as_ref(), false, session))
    }

    /// The effects of an input that ran without being judged, by the files as they are now.
    fn unjudged_effects(&self, call: &Call, session: &Session) -> Option<Vec<Effect>> {
        call.fault().filter(|&fault| fault != Fault::RanDenied)?;
        let input = Object::new(call.ran_input.as_ref().unwrap_or(&call.input)).ok()?;
        let ran =
            policy::Call::new(&call.tool, &input, call.cwd.as_deref().unwrap_or(".").as_ref());
        let places = self.places.starting_in(session.project()?);
        Some(effects::listed(&policy::Effects::of(ran, &places)))
    }

    fn covers(&self, path: &Path, recursive: bool, session: &Session) -> bool {
        let from_top = path.strip_prefix("/").unwrap_or(path);
        if self.absolute.iter().any(|glob| glob.covers(from_top, recursive)) {
            return true;
        }
        let Some(glob) = &self.relative else { return false };
        let roots =
            session.project().into_iter().chain(session.workspace.iter().map(PathBuf::as_path));
        let inside: Vec<&Path> = roots.filter_map(|root| path.strip_prefix(root).ok()).collect();
        let in_worktree = inside.iter().filter_map(|path| {
            let mut parts = path.strip_prefix(WORKTREES).ok()?.components();
            parts.next().map(|_| parts.as_path())
        });
        let outside = (self.is_name && inside.is_empty()).then_some(from_top);
        let mut paths = inside.iter().copied().chain(in_worktree).chain(outside);
        paths.any(|path| glob.covers(path, recursive))
    }
}

impl Glob {
    /// The glob `rest` in the directory `literal`, in whose name no character is a wildcard.
    fn new(literal: &Path, rest: &Path) -> Result<Self, Error> {
        let literal = literal.strip_prefix("/").unwrap_or(literal);
        let escaped =
            |c: char| (!c.is_alphanumeric() && c != '/').then_some('\\').into_iter().chain([c]);
        let start: String = literal.to_string_lossy().chars().flat_map(escaped).collect();
        let line = Path::new("/").join(start).join(rest).components().collect::<PathBuf>();
        let invalid = |error: ignore::Error| Error::NotAPattern(error.to_string());
        let mut builder = GitignoreBuilder::new("");
        let line = if line.parent().is_some() { line.to_string_lossy() } else { "*".into() };
        builder.add_line(None, &line).map_err(invalid)?;
        Ok(Self { matcher: builder.build().map_err(invalid)?, stem: literal.join(stem(rest)) })
    }

    /// `path` is relative to where the glob starts.
    fn covers(&self, path: &Path, recursive: bool) -> bool {
        let named =
            |path: &Path| path.parent().is_some() && self.matcher.matched(path, true).is_ignore();
        (recursive && self.stem.starts_with(path))
            || path.ancestors().any(named)
            || self.may_fill_gap(path, recursive)
    }

    /// Whether `path` is only known in part, and what is known fits the start of the glob.
    fn may_fill_gap(&self, path: &Path, recursive: bool) -> bool {
        let (path, stem) = (path.to_string_lossy(), self.stem.to_string_lossy());
        let (Some((start, _)), Some((_, end))) = (path.split_once(GAP), path.rsplit_once(GAP))
        else {
            return false;
        };
        !start.is_empty() && stem.starts_with(start) && (recursive || stem.ends_with(end))
    }
}

fn stem(glob: &Path) -> PathBuf {
    let is_literal =
        |part: &Component<'_>| !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
    glob.components().take_while(is_literal).collect()
}

/// `path` without `.` and `..`.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = normal.pop(),
            part => normal.push(part),
        }
    }
    normal
}
