//! Patterns for paths: a fixed directory, then wildcards a name at a time.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use glob::MatchOptions;

use crate::Places;
use crate::effect::{Resolver, has_gap};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Case {
    Exact,
    /// On macOS `.ENV` opens `.env`.
    Any,
}

#[derive(Clone, Debug)]
pub(super) struct PathPattern {
    /// The leading part that has no wildcard, without a slash at its end.
    base: String,
    rest: Arc<[Segment]>,
    /// Whether it names files in any directory, as `**/.env` does.
    floats: bool,
    case: Case,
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

/// The directories that a pattern may start from, each with and without its links followed.
pub(super) struct BaseDirs<'a> {
    places: &'a Places,
    resolver: Resolver,
    spellings: BTreeMap<&'static str, Vec<String>>,
}

const ANCHORS: [&str; 4] = ["~", "{project}", "{temp}", "{claude}"];

impl<'a> BaseDirs<'a> {
    pub(super) fn new(places: &'a Places) -> Self {
        Self { places, resolver: Resolver::default(), spellings: BTreeMap::new() }
    }

    /// Adds to `patterns` what `text` stands for.
    pub(super) fn compile(
        &mut self,
        text: &str,
        case: Case,
        patterns: &mut Vec<PathPattern>,
    ) -> Result<(), String> {
        let (first, after) = text.split_once('/').unwrap_or((text, ""));
        let anchor = ANCHORS.into_iter().find(|anchor| *anchor == first);
        let floats =
            anchor.is_none() && (first == "**" || !text.trim_end_matches('/').contains('/'));
        let relative = if anchor.is_some() { after } else { text };
        if relative.contains(['{', '\\']) || (anchor.is_none() && text.starts_with(['~', '$'])) {
            return Err("a path may start with `/`, `**/`, `~/`, `{project}`, `{temp}` or \
                        `{claude}`, and has no other braces, variables or backslashes"
                .into());
        }
        let names = relative.split('/').filter(|name| !matches!(*name, "" | "."));
        let (mut fixed, mut rest) = (String::new(), Vec::new());
        rest.extend(floats.then_some(Segment::Deep));
        for name in names.chain((text.ends_with('/')).then_some("**")) {
            if rest.is_empty() && name != ".." && !name.contains(['*', '?', '[']) {
                fixed.reserve(relative.len() + 1 - fixed.len());
                fixed.extend(["/", name]);
                continue;
            }
            match Segment::new(name)? {
                Segment::Deep if matches!(rest.last(), Some(Segment::Deep)) => {}
                segment => rest.push(segment),
            }
        }
        // `dir/**` is everything beneath the directory, and not the directory.
        if matches!(rest.last(), Some(Segment::Deep)) {
            rest.push(Segment::Around(String::new(), String::new()));
        }
        let rest: Arc<[_]> = if rest.is_empty() { Arc::default() } else { rest.into() };
        if floats || text.starts_with('/') {
            let real = (!fixed.is_empty()).then(|| self.real_top(&fixed)).filter(|it| *it != fixed);
            patterns.extend(real.map(|base| PathPattern {
                base,
                rest: rest.clone(),
                floats,
                case,
            }));
            patterns.push(PathPattern { base: fixed, rest, floats, case });
        } else {
            let starts = self.spellings(anchor.unwrap_or("{project}")).iter();
            let bases = starts.map(|start| [start.trim_end_matches('/'), &fixed].concat());
            patterns.extend(bases.map(|base| PathPattern {
                base,
                rest: rest.clone(),
                floats,
                case,
            }));
        }
        Ok(())
    }

    /// Patterns for exactly `path`, and for all beneath it.
    pub(super) fn exactly(&mut self, path: &Path) -> Vec<PathPattern> {
        let beneath: Arc<[_]> = [Segment::Deep].into();
        let pattern =
            |base| PathPattern { base, rest: beneath.clone(), floats: false, case: Case::Any };
        self.spell(&[path]).into_iter().map(pattern).collect()
    }

    /// `path` with its first directory resolved: on macOS `/etc` is `/private/etc`.
    fn real_top(&mut self, path: &str) -> String {
        let (top, rest) = path.split_at(path[1..].find('/').map_or(path.len(), |at| at + 1));
        self.resolver.real(top) + rest
    }

    fn spellings(&mut self, anchor: &'static str) -> &[String] {
        if !self.spellings.contains_key(anchor) {
            let places = self.places;
            let spellings = match anchor {
                "~" => self.spell(&[places.home()]),
                "{temp}" => self.spell(places.temp()),
                "{claude}" => self.spell(&[places.claude_config()]),
                _ => self.spell(&[places.project()]),
            };
            self.spellings.insert(anchor, spellings);
        }
        self.spellings.get(anchor).map_or(&[], Vec::as_slice)
    }

    fn spell(&mut self, paths: &[impl AsRef<Path>]) -> Vec<String> {
        let mut spellings = Vec::new();
        for path in paths.iter().map(|path| path.as_ref().to_string_lossy()) {
            for spelling in [self.resolver.real(&path), path.into_owned()] {
                if !spellings.contains(&spelling) {
                    spellings.push(spelling);
                }
            }
        }
        spellings
    }
}

impl Segment {
    fn new(name: &str) -> Result<Self, String> {
        Ok(match name.split_once('*') {
            _ if name == "**" => Self::Deep,
            _ if name == ".." => return Err("`..` is not allowed: start from `~` or `/`".into()),
            _ if name.contains(['?', '[']) => Self::Wildcard(Box::new(super::compile::glob(name)?)),
            None => Self::Name(name.into()),
            Some((head, tail)) if !tail.contains('*') => Self::Around(head.into(), tail.into()),
            Some(_) => Self::Wildcard(Box::new(super::compile::glob(name)?)),
        })
    }

    fn matches(&self, name: &str, case: Case) -> bool {
        match self {
            Self::Name(wanted) => case.equal(wanted, name),
            Self::Around(head, tail) => case.strip(name, head).is_some_and(|rest| {
                let end = rest.len().checked_sub(tail.len()).and_then(|at| rest.get(at..));
                end.is_some_and(|end| case.equal(end, tail))
            }),
            Self::Wildcard(pattern) => {
                let case_sensitive = case == Case::Exact;
                pattern.matches_with(name, MatchOptions { case_sensitive, ..MatchOptions::new() })
            }
            Self::Deep => true,
        }
    }
}

impl Case {
    fn equal(self, one: &str, other: &str) -> bool {
        if self == Self::Any { one.eq_ignore_ascii_case(other) } else { one == other }
    }

    fn strip<'t>(self, text: &'t str, prefix: &str) -> Option<&'t str> {
        text.split_at_checked(prefix.len())
            .filter(|(head, _)| self.equal(head, prefix))
            .map(|it| it.1)
    }

    /// The part of `path` beneath `directory`: empty, or starting with a slash.
    fn beneath<'t>(self, path: &'t str, directory: &str) -> Option<&'t str> {
        let rest = self.strip(path, directory.trim_end_matches('/'));
        rest.filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl PathPattern {
    pub(super) fn matches(&self, path: &str) -> bool {
        let name = path.rsplit_once('/').map_or(path, |(_, name)| name);
        if self.rest.last().is_some_and(|last| !last.matches(name, self.case)) {
            return false;
        }
        let rest = match self.case.beneath(path, &self.base) {
            // The directory is unknown, so only the file's name can tell.
            _ if !path.starts_with('/') => Some(path).filter(|_| self.floats && !has_gap(name)),
            rest => rest,
        };
        rest.is_some_and(|rest| self.rest_matches(rest))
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
            if self.rest.get(next).is_some_and(|segment| segment.matches(name, self.case)) {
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
    pub(super) fn may_match_beneath(&self, directory: &str) -> bool {
        let Some(rest) = self.case.beneath(directory, &self.base) else {
            return self.base_beneath(directory).is_some();
        };
        let mut names = rest.split('/').filter(|name| !name.is_empty());
        for segment in &*self.rest {
            match names.next() {
                Some(name) if !segment.matches(name, self.case) => return false,
                Some(_) if !matches!(segment, Segment::Deep) => {}
                _ => return true,
            }
        }
        false
    }

    /// Whether everything beneath `directory` matches.
    pub(super) fn matches_all_beneath(&self, directory: &str) -> bool {
        matches!(&self.rest[..], [.., Segment::Deep, Segment::Around(head, tail)]
            if head.is_empty() && tail.is_empty())
            && self.matches(&format!("{directory}/{}", crate::effect::NAME))
    }

    /// The pattern's fixed part, if that lies beneath `directory`.
    pub(super) fn base_beneath(&self, directory: &str) -> Option<&str> {
        self.case.beneath(&self.base, directory).filter(|rest| !rest.is_empty())?;
        Some(&self.base)
    }

    /// The file or directory that the pattern starts from, unless it could be any.
    pub(super) fn base(&self) -> Option<(&Path, bool)> {
        (!self.base.is_empty()).then(|| (Path::new(&self.base), self.rest.is_empty()))
    }
}
