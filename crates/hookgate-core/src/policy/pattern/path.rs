//! Patterns for paths: a base directory, fixed names, then wildcards a name at a time.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use hookgate_effects::real_path;

use super::base_dirs::{Base, spellings};
use super::{ANY_NAME, BaseDirs, Case, glob};

/// What a match does to a call. Where a pattern could be read in two ways, this decides, so that
/// the doubt never loosens a rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::policy) enum Role {
    Restricts,
    Excuses,
}

impl Role {
    pub(in crate::policy) fn opposite(self) -> Self {
        if self == Self::Restricts { Self::Excuses } else { Self::Restricts }
    }

    pub(in crate::policy) fn case(self) -> Case {
        if self == Self::Restricts { Case::Any } else { Case::Exact }
    }
}

#[derive(Clone, Debug)]
pub(in crate::policy) struct PathPattern {
    base: Base,
    /// The variable whose paths it starts from, in place of `base`.
    variable: Option<String>,
    /// The names after the base that have no wildcard, each with a slash before it.
    fixed: String,
    rest: Vec<Segment>,
    /// Whether it names files in any directory, as `**/.env` does.
    floats: bool,
    /// Whether a directory that it names stands for all that lies beneath it.
    covers_directory: bool,
    role: Role,
}

#[derive(Clone, Debug)]
enum Segment {
    Name(String),
    /// What stands before and after a single `*`.
    Around(String, String),
    Wildcard(Box<glob::Pattern>),
    /// Any number of directories.
    Deep,
}

impl PathPattern {
    /// What `text` stands for, in a policy file that lies in `subdirectory` of the project.
    pub(in crate::policy) fn compile(
        text: &str,
        role: Role,
        subdirectory: &str,
    ) -> Result<Vec<Self>, String> {
        let (first, after) = text.split_once('/').unwrap_or((text, ""));
        let variable = first.strip_prefix("{env:").and_then(|rest| rest.strip_suffix('}'));
        let variable = variable.filter(|name| is_variable_name(name));
        let mut named = Base::NAMED.iter().find(|(name, _)| *name == first).map(|(_, base)| *base);
        if variable.is_some() {
            named = Some(Base::Root);
        }
        let floats =
            named.is_none() && (first == "**" || !text.trim_end_matches('/').contains('/'));
        let relative = if named.is_some() { after } else { text };
        if relative.contains(['{', '\\']) || (named.is_none() && text.starts_with(['~', '$'])) {
            return Err("a path may start with `/`, `**/`, `~/`, `{project}`, `{temp}`, \
                        `{claude}`, `{config}`, `{data}` or `{env:NAME}`, and has no other \
                        braces, variables or backslashes"
                .into());
        }
        let base =
            named.unwrap_or(if floats || first.is_empty() { Base::Root } else { Base::Project });
        let mut fixed = String::from(if base == Base::Project { subdirectory } else { "" });
        let mut rest = Vec::from_iter(floats.then_some(Segment::Deep));
        let names = relative.split('/').filter(|name| !matches!(*name, "" | "."));
        for name in names.clone().chain(text.ends_with('/').then_some("**")) {
            if rest.is_empty() && name != ".." && !has_wildcard(name) {
                fixed.extend(["/", name]);
                continue;
            }
            match Segment::new(&role.case().fold(name))? {
                Segment::Deep if matches!(rest.last(), Some(Segment::Deep)) => {}
                segment => rest.push(segment),
            }
        }
        // `dir/**` is everything beneath the directory, and not the directory.
        if matches!(rest.last(), Some(Segment::Deep)) {
            rest.push(Segment::Around(String::new(), String::new()));
        }
        rest.extend(
            (base.is_tree() && fixed.is_empty() && rest.is_empty()).then_some(Segment::Deep),
        );
        // A directory called `.env` is a virtual environment.
        let is_plain = |name: &str| !has_wildcard(name) && name != ".env" && !text.ends_with('/');
        let covers_directory =
            names.rev().take(1).any(is_plain) && (role == Role::Restricts || !floats);
        let pattern = Self {
            base,
            variable: variable.map(Into::into),
            fixed,
            rest,
            floats,
            covers_directory,
            role,
        };
        Ok(pattern.with_real_top().into_iter().chain([pattern]).collect())
    }

    /// Patterns for exactly these paths, and for all beneath them.
    pub(in crate::policy) fn trees(paths: &[impl AsRef<Path>]) -> impl Iterator<Item = Self> {
        spellings(paths).into_iter().map(|fixed| Self {
            base: Base::Root,
            variable: None,
            fixed,
            rest: vec![Segment::Deep],
            floats: false,
            covers_directory: false,
            role: Role::Restricts,
        })
    }

    /// The same with its first directory resolved, if that is a link: on macOS `/etc` is
    /// `/private/etc`.
    fn with_real_top(&self) -> Option<Self> {
        let names = self.fixed.strip_prefix('/');
        let names = names.filter(|_| self.base == Base::Root && self.variable.is_none())?;
        let (top, rest) = self.fixed.split_at(names.find('/').unwrap_or(names.len()) + 1);
        let fixed = real_path(top.as_ref()).to_string_lossy().into_owned() + rest;
        (fixed != self.fixed).then(|| Self { fixed, ..self.clone() })
    }

    pub(super) fn matches(&self, path: &str, dirs: &BaseDirs) -> bool {
        let case = self.role.case();
        let path = case.fold(path);
        let mut above = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
        // `build` does not mean all of a project that lies in `/build`.
        let stands_for_files =
            |directory| self.role == Role::Excuses || !dirs.holds_own(directory, case);
        self.names(&path, dirs)
            || (self.covers_directory
                && above
                    .any(|directory| self.names(directory, dirs) && stands_for_files(directory)))
    }

    /// Whether it matches `path`, and not only a directory above it.
    pub(super) fn matches_itself(&self, path: &str, dirs: &BaseDirs) -> bool {
        self.names(&self.role.case().fold(path), dirs)
    }

    /// Whether the pattern names the folded `path` itself.
    fn names(&self, path: &str, dirs: &BaseDirs) -> bool {
        let case = self.role.case();
        let name = || path.rsplit_once('/').map_or(path, |(_, name)| name);
        // The bases are found on the disk, so the names are tried first.
        let could_fit = match self.rest.last() {
            None => case.ends_with(path, &case.fold(&self.fixed)),
            Some(last) => last.matches(name(), case) && self.has_fixed_names(path),
        };
        match could_fit {
            false => false,
            // The directory is unknown, so only the file's name can tell.
            _ if !path.starts_with('/') => self.floats && self.rest_matches(path),
            _ => self.remainders(path, dirs).any(|rest| self.rest_matches(rest)),
        }
    }

    fn has_fixed_names(&self, path: &str) -> bool {
        let mut tails = path.match_indices('/').map(|(at, _)| &path[at..]);
        self.fixed.is_empty()
            || tails.any(|tail| self.role.case().beneath(tail, &self.fixed).is_some())
    }

    /// What is left of the folded `path` after each base and the fixed names.
    fn remainders<'p>(&self, path: &'p str, dirs: &BaseDirs) -> impl Iterator<Item = &'p str> {
        let case = self.role.case();
        let bases = self.bases(dirs);
        (0..bases.len())
            .filter_map(move |at| case.beneath(case.beneath(path, &bases[at])?, &self.fixed))
    }

    fn bases<'d>(&self, dirs: &'d BaseDirs) -> Cow<'d, [String]> {
        match &self.variable {
            Some(name) => dirs.of_variable(name).into(),
            None => dirs.of(self.base).into(),
        }
    }

    fn rest_matches(&self, path: &str) -> bool {
        let mut names = path.split('/').filter(|name| !name.is_empty());
        let (mut next, mut retry) = (0, None);
        loop {
            if let Some(Segment::Deep) = self.rest.get(next) {
                next += 1;
                retry = Some((next, names.clone()));
                continue;
            }
            let Some(name) = names.next() else { return next == self.rest.len() };
            if self.rest.get(next).is_some_and(|segment| segment.matches(name, self.role.case())) {
                next += 1;
                continue;
            }
            // The latest `**` takes one more directory.
            let Some((after_deep, resumed)) = &mut retry else { return false };
            resumed.next();
            (next, names) = (*after_deep, resumed.clone());
        }
    }

    /// Whether something beneath `directory` could match.
    pub(super) fn may_match_beneath(&self, directory: &str, dirs: &BaseDirs) -> bool {
        let case = self.role.case();
        let may_continue = |rest: &str| {
            let mut names = rest.split('/').filter(|name| !name.is_empty());
            for segment in &self.rest {
                match names.next() {
                    Some(name) if !segment.matches(name, case) => return false,
                    Some(_) if !matches!(segment, Segment::Deep) => {}
                    _ => return true,
                }
            }
            self.covers_directory
        };
        self.remainders(&case.fold(directory), dirs).any(may_continue)
            || self.starts_beneath(directory, dirs).next().is_some()
    }

    /// Whether everything beneath `directory` matches.
    pub(super) fn matches_all_beneath(&self, directory: &str, dirs: &BaseDirs) -> bool {
        self.is_tree() && self.matches(&format!("{directory}/{ANY_NAME}"), dirs)
    }

    /// Whether all that lies beneath a match matches too.
    fn is_tree(&self) -> bool {
        match &self.rest[..] {
            [.., Segment::Deep, Segment::Around(head, tail)] => head.is_empty() && tail.is_empty(),
            rest => self.covers_directory || matches!(rest.last(), Some(Segment::Deep)),
        }
    }

    /// Those of its [`starts`](Self::starts) that lie beneath `directory`.
    pub(super) fn starts_beneath(
        &self,
        directory: &str,
        dirs: &BaseDirs,
    ) -> impl Iterator<Item = String> {
        let case = self.role.case();
        self.starts(dirs).filter(move |start| {
            case.beneath(&case.fold(start), directory).is_some_and(|rest| !rest.is_empty())
        })
    }

    /// The files or directories that the pattern starts from. None if it could be any.
    pub(super) fn starts(&self, dirs: &BaseDirs) -> impl Iterator<Item = String> {
        let bases = self.bases(dirs);
        let starts =
            (0..bases.len()).map(move |at| [bases[at].trim_end_matches('/'), &self.fixed].concat());
        starts.filter(|start| !start.is_empty())
    }

    /// Those of its [`starts`](Self::starts) that a variable decides, if they are all that it names.
    pub(super) fn moved_by_variables(&self, dirs: &BaseDirs) -> Vec<String> {
        let variable = match self.base {
            _ if !self.rest.is_empty() => return Vec::new(),
            _ if self.variable.is_some() => return self.starts(dirs).collect(),
            Base::Config => "XDG_CONFIG_HOME",
            Base::Data => "XDG_DATA_HOME",
            _ => return Vec::new(),
        };
        dirs.of_variable(variable).into_iter().map(|base| base + &self.fixed).collect()
    }

    /// The name of the files that it matches in any directory, if it has no wildcard.
    pub(super) fn plain_name(&self) -> Option<&str> {
        match &self.rest[..] {
            [Segment::Deep, Segment::Name(name)] if self.floats => Some(name),
            _ => None,
        }
    }

    pub(super) fn starts_in_workspace(&self) -> bool {
        matches!(self.base, Base::Project | Base::Worktree)
    }

    /// The files that exist and match, and the directories in which everything does.
    pub(in crate::policy) fn existing(&self, dirs: &BaseDirs) -> Vec<PathBuf> {
        let mut found: Vec<PathBuf> = self.starts(dirs).map(Into::into).collect();
        for segment in self.rest.iter().take_while(|segment| !matches!(segment, Segment::Deep)) {
            let entries = found.iter().flat_map(fs::read_dir).flatten().flatten();
            let case = self.role.case();
            let fits = |entry: &fs::DirEntry| {
                segment.matches(&case.fold(&entry.file_name().to_string_lossy()), case)
            };
            found = entries
                .take(super::LISTED_ENTRIES)
                .filter(fits)
                .map(|entry| entry.path())
                .collect();
        }
        found.retain(|path| {
            if path.is_dir() {
                self.matches_all_beneath(&path.to_string_lossy(), dirs)
            } else {
                path.exists()
            }
        });
        found
    }
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn has_wildcard(name: &str) -> bool {
    name.contains(['*', '?', '['])
}

impl Segment {
    fn new(name: &str) -> Result<Self, String> {
        Ok(match name.split_once('*') {
            _ if name == "**" => Self::Deep,
            _ if name == ".." => return Err("`..` is not allowed: start from `~` or `/`".into()),
            _ if !has_wildcard(name) => Self::Name(name.into()),
            Some((head, tail)) if !has_wildcard(head) && !has_wildcard(tail) => {
                Self::Around(head.into(), tail.into())
            }
            _ => Self::Wildcard(Box::new(glob(name)?)),
        })
    }

    fn matches(&self, name: &str, case: Case) -> bool {
        match self {
            Self::Name(wanted) => case.equal(wanted, name),
            Self::Around(head, tail) => {
                case.strip(name, head).is_some_and(|rest| case.ends_with(rest, tail))
            }
            Self::Wildcard(wildcard) => case.fits(wildcard, name),
            Self::Deep => true,
        }
    }
}
