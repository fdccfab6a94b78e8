//! Reads one policy file strictly, and turns what it says into rules.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use toml::Spanned;

use super::command_pattern::CommandPattern;
use super::error::{Fault, PolicyError};
use super::example::Claim;
use super::path_pattern::{Anchors, Case};
use super::paths::Paths;
use super::rule::{Conditions, Rule, Subject};
use super::schema::{self, Patterns};
use crate::{Decision, Source};

const VERSION: i64 = 1;
const MAX_BYTES: u64 = 1 << 20;
const MAX_PATTERN_BYTES: usize = 1024;

/// Who vouches for a file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    User,
    /// It came with a repository, so its `allow` rules do not count.
    Project,
}

pub(super) struct PolicyFile {
    pub(super) path: Option<PathBuf>,
    /// The text, with plain line feeds and no byte-order mark.
    pub(super) text: Cow<'static, str>,
    origin: Origin,
}

pub(super) struct Parsed {
    pub(super) rules: Vec<Rule>,
    pub(super) cannot_tell: Option<Decision>,
    pub(super) masks: bool,
}

impl PolicyFile {
    pub(super) fn starter() -> Self {
        Self { path: None, text: super::STARTER.into(), origin: Origin::User }
    }

    pub(super) fn read(path: &Path, origin: Origin) -> Result<Self, PolicyError> {
        let unreadable = |cause| PolicyError::Unreadable { path: path.into(), cause };
        let text = read_text(path).map_err(unreadable)?;
        let path = std::path::absolute(path).map_err(unreadable)?;
        Ok(Self { path: Some(path), text: text.into(), origin })
    }

    /// A link that leads nowhere is present: somebody meant there to be a policy.
    pub(super) fn read_if_present(
        path: &Path,
        origin: Origin,
    ) -> Result<Option<Self>, PolicyError> {
        match fs::symlink_metadata(path).map_err(|error| error.kind()) {
            Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            _ => Self::read(path, origin).map(Some),
        }
    }

    pub(super) fn name(&self) -> String {
        self.path.as_ref().map_or("starter policy".into(), |path| path.display().to_string())
    }

    pub(super) fn parse(&self, anchors: &mut Anchors<'_>) -> Result<Parsed, PolicyError> {
        self.compile(anchors).map_err(|fault| fault.locate(self.name(), &self.text))
    }

    fn compile(&self, anchors: &mut Anchors<'_>) -> Result<Parsed, Fault> {
        let document: schema::Document = toml::from_str(&self.text)
            .map_err(|error| Fault::new(error.span().unwrap_or_default(), error.message()))?;
        if *document.version.get_ref() != VERSION {
            let message = format!("this release reads only `version = {VERSION}`");
            return Err(Fault::new(document.version.span(), message));
        }
        let line_ends: Vec<_> = memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();
        let name = self.name();
        let source = |at: usize| {
            let line = line_ends.partition_point(|end| *end < at) + 1;
            Source { file: name.clone(), line: u32::try_from(line).unwrap_or(u32::MAX) }
        };
        check_ids(&document.rule)?;
        let rules = document.rule.into_iter().map(|rule| self.rule(rule, &source, anchors));
        Ok(Parsed {
            rules: rules.collect::<Result<_, _>>()?,
            cannot_tell: document.cannot_tell.decision(),
            masks: document.mask_secrets.unwrap_or(true),
        })
    }

    fn rule(
        &self,
        rule: schema::Rule,
        source: &impl Fn(usize) -> Source,
        anchors: &mut Anchors<'_>,
    ) -> Result<Rule, Fault> {
        let subject = subject(&rule, anchors)?;
        let input = rule.input.iter().map(|(key, list)| Ok((key.clone(), each(Some(list), glob)?)));
        let conditions = Conditions {
            tools: each(rule.tool.as_ref(), glob)?,
            input: input.collect::<Result<_, Fault>>()?,
            agent_types: each(rule.agent_type.as_ref(), glob)?,
        };
        if matches!(subject, Subject::Call) && conditions.is_empty() {
            let message = "this rule matches nothing: give it `read`, `write`, `delete`, `run`, \
                           `fetch`, `run_download`, `tool`, `input` or `agent_type`";
            return Err(Fault::new(rule.id.span(), message));
        }
        if let (Some(secret), None) = (&rule.secret, &rule.read) {
            return Err(Fault::new(secret.span(), "`secret` needs `read` in the same rule"));
        }
        let denies_to_all = rule.decision == Decision::Deny && conditions.is_empty();
        let schema::Examples { matching, pass } = rule.examples;
        let claims = (matching.into_iter().map(|sample| (true, sample)))
            .chain(pass.into_iter().map(|sample| (false, sample)))
            .map(|(matches, it)| Claim {
                matches,
                at: source(it.span().start),
                sample: it.into_inner(),
            });
        Ok(Rule {
            source: Some(source(rule.id.span().start)),
            id: rule.id.into_inner(),
            decision: rule.decision,
            reason: rule.reason,
            counts: rule.decision != Decision::Allow || self.origin == Origin::User,
            secret: rule.secret.map_or(denies_to_all, Spanned::into_inner),
            subject,
            conditions,
            claims: claims.collect(),
        })
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    let text = String::from_utf8(fs::read(path)?).map_err(|error| match error.as_bytes() {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => io::Error::other("it is UTF-16; save it as UTF-8"),
        _ => io::Error::other("it is not UTF-8; save it as UTF-8"),
    })?;
    if !text.starts_with('\u{feff}') && !text.contains('\r') {
        return Ok(text);
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

fn check_ids(rules: &[schema::Rule]) -> Result<(), Fault> {
    let mut seen = BTreeSet::new();
    for rule in rules {
        let id = rule.id.get_ref().as_str();
        let message = if id.is_empty() || id.contains(|c: char| c.is_whitespace() || c.is_control())
        {
            "an id is one word, such as `secret-files`".into()
        } else if [super::rule::GUARD, super::judgement::CANNOT_TELL].contains(&id) {
            format!("`{id}` is the id of a built-in rule")
        } else if !seen.insert(id) {
            format!("another rule already has the id `{id}`")
        } else {
            continue;
        };
        return Err(Fault::new(rule.id.span(), message));
    }
    Ok(())
}

fn subject(rule: &schema::Rule, anchors: &mut Anchors<'_>) -> Result<Subject, Fault> {
    let span = |list: &Patterns| list.as_ref().map(Spanned::span);
    let on_paths = span(&rule.read).or(span(&rule.write)).or(span(&rule.delete));
    let on_downloads = rule.run_download.as_ref().map(Spanned::span);
    let kinds = [on_paths.clone(), span(&rule.run), span(&rule.fetch), on_downloads];
    if let Some(second) = kinds.into_iter().flatten().nth(1) {
        let message = "a rule is about one of paths, `run`, `fetch` and `run_download`: split it";
        return Err(Fault::new(second, message));
    }
    let except = rule.except.as_ref();
    if on_paths.is_some() {
        // Ignoring case may only ever tighten a rule.
        let allows = rule.decision == Decision::Allow;
        let (case, other) =
            if allows { (Case::Exact, Case::Any) } else { (Case::Any, Case::Exact) };
        let mut paths = |list: &Patterns, case| {
            let mut patterns = Vec::new();
            each(list.as_ref(), |text| anchors.compile(text, case, &mut patterns)).map(|_| patterns)
        };
        return Ok(Subject::Paths(Paths {
            read: paths(&rule.read, case)?,
            write: paths(&rule.write, case)?,
            delete: paths(&rule.delete, case)?,
            except: paths(&rule.except, other)?,
        }));
    }
    match (rule.run.as_ref(), rule.fetch.as_ref(), &rule.run_download, except) {
        (run @ Some(_), ..) => Ok(Subject::Commands {
            listed: each(run, CommandPattern::new)?,
            except: each(except, CommandPattern::new)?,
        }),
        (_, fetch @ Some(_), ..) => {
            Ok(Subject::Hosts { listed: each(fetch, host)?, except: each(except, host)? })
        }
        (.., Some(except)) => Err(Fault::new(
            except.span(),
            "`except` needs paths, `run` or `fetch` in the same rule",
        )),
        (_, _, Some(flag), _) if !flag.get_ref() => {
            Err(Fault::new(flag.span(), "`run_download` can only be `true`: remove the rule"))
        }
        (_, _, Some(_), _) => Ok(Subject::Downloads),
        _ => Ok(Subject::Call),
    }
}

/// Compiles each pattern of a list, which if present must not be empty.
fn each<T>(
    list: Option<&Spanned<Vec<Spanned<String>>>>,
    mut compile: impl FnMut(&str) -> Result<T, String>,
) -> Result<Vec<T>, Fault> {
    let Some(list) = list else { return Ok(Vec::new()) };
    if list.get_ref().is_empty() {
        return Err(Fault::new(list.span(), "this list is empty: fill it or remove the key"));
    }
    let compiled = list.get_ref().iter().map(|pattern| {
        let result = match pattern.get_ref().as_str() {
            "" => Err("it is empty".into()),
            text if text.trim() != text => Err("it starts or ends with a space".into()),
            text if text.len() > MAX_PATTERN_BYTES => {
                Err(format!("it is longer than {MAX_PATTERN_BYTES} bytes"))
            }
            text => compile(text),
        };
        result.map_err(|cause| Fault::new(pattern.span(), format!("bad pattern: {cause}")))
    });
    compiled.collect()
}

pub(super) fn glob(text: &str) -> Result<glob::Pattern, String> {
    glob::Pattern::new(text).map_err(|error| error.msg.into())
}

fn host(text: &str) -> Result<glob::Pattern, String> {
    if text.contains('/') || text.matches(':').count() == 1 {
        return Err("write a host alone, such as `*.example.com`, with no scheme or port".into());
    }
    glob(&text.to_lowercase())
}
