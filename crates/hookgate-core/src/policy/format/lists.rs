//! Compiles lists of patterns, and notes the patterns that can never match.

use std::ops::Range;

use super::node::Node;
use super::spelling;
use crate::policy::command_pattern::{self, CommandPattern};
use crate::policy::error::Fault;
use crate::policy::pattern::{self, PathPattern, Role};
use crate::policy::rule::{Rule, Subject};

const MAX_PATTERN_BYTES: usize = 1024;

/// A pattern as it stands in a file.
#[derive(Clone, Debug)]
pub(in crate::policy) struct Written {
    pub(in crate::policy) text: String,
    pub(in crate::policy) span: Range<usize>,
}

impl Written {
    /// The items of a list, which if present must not be empty.
    pub(super) fn list(list: Option<Node<'_>>) -> Result<Vec<Self>, Fault> {
        let Some(list) = list else { return Ok(Vec::new()) };
        let items = list.items("a list such as `[\"a\", \"b\"]`")?;
        if items.len() == 0 {
            return Err(list.fault("this list is empty: fill it or remove the key"));
        }
        items.map(|item| Ok(Self { text: item.text()?.into(), span: item.span() })).collect()
    }

    pub(in crate::policy) fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.span.clone(), message)
    }
}

/// What a pattern that can never match was meant to be: see [`spelling`].
pub(super) type Respell = fn(&str) -> Option<Vec<String>>;

/// The compiler of one file's lists.
#[derive(Default)]
pub(in crate::policy) struct Lists<'a> {
    /// Where the file lies in the project, with a slash before each name.
    pub(in crate::policy) subdirectory: &'a str,
    /// Whether the patterns are taken as they are, which spares a hook the search for slips in
    /// the built-in rules.
    pub(in crate::policy) is_proofread: bool,
    /// The patterns that can never match.
    pub(in crate::policy) dead: Vec<Fault>,
}

impl Lists<'_> {
    /// Adds to what `rule` leaves alone.
    pub(in crate::policy) fn except(
        &mut self,
        rule: &mut Rule,
        list: &[Written],
    ) -> Result<(), Fault> {
        let role = rule.role().opposite();
        match (&mut rule.subject, list.first()) {
            (_, None) => {}
            (Subject::Paths(paths), _) => paths.except.extend(self.paths(list, role)?),
            (Subject::Commands { except, .. }, _) => except.extend(self.commands(list, role)?),
            (Subject::Hosts { except, .. }, _) => except.extend(self.hosts(list, role)?),
            (_, Some(first)) => {
                return Err(first.fault("`except` needs a rule about paths, `run` or `fetch`"));
            }
        }
        Ok(())
    }

    pub(super) fn paths(
        &mut self,
        list: &[Written],
        role: Role,
    ) -> Result<Vec<PathPattern>, Fault> {
        let subdirectory = self.subdirectory;
        let compile = |text: &str| PathPattern::compile(text, role, subdirectory);
        Ok(self.each(list, role, spelling::path, compile)?.into_iter().flatten().collect())
    }

    pub(super) fn commands(
        &mut self,
        list: &[Written],
        role: Role,
    ) -> Result<Vec<CommandPattern>, Fault> {
        self.each(list, role, command_pattern::meant, CommandPattern::new)
    }

    pub(super) fn hosts(
        &mut self,
        list: &[Written],
        role: Role,
    ) -> Result<Vec<glob::Pattern>, Fault> {
        self.each(list, role, spelling::host, pattern::host)
    }

    pub(super) fn wildcards(
        &mut self,
        list: &[Written],
        role: Role,
        respell: Respell,
    ) -> Result<Vec<glob::Pattern>, Fault> {
        self.each(list, role, respell, |text| pattern::glob(&role.case().fold(text)))
    }

    /// A pattern that compiles and can never match is no reason to refuse every call, since a
    /// stored policy may have one. Where it restricts, what was meant is enforced beside it.
    fn each<T>(
        &mut self,
        list: &[Written],
        role: Role,
        respell: Respell,
        compile: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Vec<T>, Fault> {
        let mut compiled = Vec::with_capacity(list.len());
        for written in list {
            let text = written.text.as_str();
            let bad = |cause: &str| written.fault(format!("bad pattern: {cause}"));
            check_shape(text).map_err(|cause| bad(&cause))?;
            let meant = if self.is_proofread { None } else { respell(text) };
            let Some(meant) = meant else {
                compiled.push(compile(text).map_err(|cause| bad(&cause))?);
                continue;
            };
            let respelt = meant.iter().map(|text| compile(text)).collect::<Result<Vec<_>, _>>();
            let respelt = respelt.unwrap_or_default();
            let advice = if respelt.is_empty() {
                spelling::advice(text)
            } else {
                format!(
                    "write {}",
                    Vec::from_iter(meant.iter().map(|text| format!("{text:?}"))).join(", ")
                )
            };
            compiled.push(compile(text).map_err(|cause| {
                if respelt.is_empty() { bad(&cause) } else { bad(&format!("{cause}; {advice}")) }
            })?);
            self.dead.push(bad(&format!("it can never match; {advice}")));
            compiled.extend(respelt.into_iter().filter(|_| role == Role::Restricts));
        }
        Ok(compiled)
    }
}

fn check_shape(text: &str) -> Result<(), String> {
    match text {
        "" => Err("it is empty".into()),
        _ if text.trim() != text => Err("it starts or ends with a space".into()),
        _ if text.len() > MAX_PATTERN_BYTES => {
            Err(format!("it is longer than {MAX_PATTERN_BYTES} bytes"))
        }
        _ => Ok(()),
    }
}
