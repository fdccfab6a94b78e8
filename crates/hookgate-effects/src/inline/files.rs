//! What the calls of inline code do to files, and the commands and code that they start.

use super::operations::join_path;
use super::value::{Value, ValueKind};
use super::{Language, Reader};
use crate::files::{Filter, Selection, base_name, join};
use crate::gap::{BETWEEN_ITEMS, FETCHED, NAME, UNKNOWN};
use crate::transfer::{Existing, Transfer};
use crate::{Access, Extent, gap};

impl Reader<'_, '_> {
    /// The paths that `value` plainly names. One whose start is computed is left out.
    pub(super) fn paths(&self, value: &Value) -> Vec<String> {
        let known = value
            .texts
            .iter()
            .filter(|path| !path.starts_with(gap::is_open) && !path.contains('\n'));
        known
            .map(|path| self.analysis.expand_home(&path.replace(gap::is_open, gap::NAME_TEXT)))
            .collect()
    }

    /// Records an access to the files that `value` names, and gives their text.
    pub(super) fn touch(&mut self, access: Access, value: &Value, recursive: bool) -> Value {
        let cwd = self.process.cwd.to_string();
        if access != Access::Read {
            let extent = if recursive { Extent::tree() } else { Extent::One };
            self.paths(value)
                .iter()
                .for_each(|path| self.analysis.access(access, &cwd, path, extent.clone()));
            return Value::unknown();
        }
        let named = value.texts.iter().filter(|path| !path.chars().all(gap::is_open));
        let texts: Vec<_> = named
            .map(|path| match self.analysis.expand_home(path) {
                url if url.contains("://") => self.analysis.download(&cwd, &url),
                path => self.analysis.input(&path.replace("php://", "/dev/"), &self.process),
            })
            .collect();
        if texts.is_empty() { Value::unknown() } else { Value::new(ValueKind::Text, texts) }
    }

    pub(super) fn open(&mut self, first: &Value, second: &Value, third: Option<&Value>) -> Value {
        if self.language != Language::Perl {
            let mode = second.first().split(':').next().unwrap_or_default();
            let writes = mode.contains(['w', 'a', 'x', '+']) || second.name.starts_with("O_W");
            if writes {
                self.touch(Access::Write, first, false);
            }
            if mode.contains('w') {
                for path in &self.paths(first) {
                    self.analysis.overwrite(&self.process.cwd, path, gap::UNKNOWN_TEXT);
                }
            }
            return if !writes || mode.contains('+') {
                self.touch(Access::Read, first, false)
            } else {
                Value::unknown()
            };
        }
        // Perl's mode stands before the path, in the same argument or its own.
        let spec = second.first().trim();
        let path = third
            .cloned()
            .unwrap_or_else(|| Value::text(spec.trim_matches(['<', '>', '+', '|', ' '])));
        if spec.contains('|') {
            return self.spawn(&path, &[], None, None);
        }
        self.touch(if spec.contains('>') { Access::Write } else { Access::Read }, &path, false)
    }

    pub(super) fn transfer(&mut self, how: &Transfer, source: &Value, target: &Value) -> Value {
        let cwd = self.process.cwd.to_string();
        let or_temp = |value| {
            Some(self.paths(value)).filter(|it| !it.is_empty()).unwrap_or_else(|| self.temp().texts)
        };
        let (sources, targets) = (or_temp(source), or_temp(target));
        for source in &sources {
            for target in &targets {
                let is_into = !self.analysis.disk.is_directory(&cwd, source)
                    && self.analysis.disk.is_directory(&cwd, target);
                let target = if is_into { join(target, base_name(source)) } else { target.clone() };
                self.analysis.transfer(how, Existing::Replaced, &cwd, source, &target);
            }
        }
        Value::unknown()
    }

    /// The files that a pattern finds. Code that lists them all goes on to choose, which is not plain.
    pub(super) fn glob(&mut self, first: &Value, second: Option<&Value>, deep: bool) -> Value {
        let path = match first.kind {
            ValueKind::Path => join_path(first.first(), second.map_or("*", Value::first)),
            _ if first.first().contains(['*', '?']) => {
                join(".", &self.analysis.expand_home(first.first()))
            }
            _ => join_path(&self.analysis.expand_home(first.first()), "*"),
        };
        let fixed = path.find(['*', '?', '[']).unwrap_or(path.len());
        let (root, pattern) = path.split_at(path[..fixed].rfind('/').map_or(0, |at| at + 1));
        let selection = Selection {
            filter: Filter::glob(pattern),
            max_depth: (!deep && !pattern.contains("**")).then(|| pattern.split('/').count()),
            ..Selection::default()
        };
        let found = match base_name(pattern) {
            _ if root.is_empty() || root.starts_with(gap::is_open) => UNKNOWN.into(),
            name if name.len() > 1 && name != "**" && !gap::has_gap(name) => {
                self.analysis.select(root, selection)
            }
            _ => format!("{root}{NAME}"),
        };
        Value::new(first.kind, [found])
    }

    pub(super) fn evaluate(&mut self, code: &Value) -> Value {
        let code = code.first();
        if (code.contains(FETCHED) || !code.chars().all(gap::is_gap))
            && self.analysis.is_readable_code(code, "eval")
        {
            let (language, args, process) = (self.language, self.args, &self.process);
            self.output.extend(
                self.analysis.nested(|analysis| analysis.inline(language, code, args, process)),
            );
        }
        Value::unknown()
    }

    /// A command as one line for a shell, as a list, or as a program followed by its arguments.
    pub(super) fn spawn(
        &mut self,
        first: &Value,
        listed: &[Value],
        cwd: Option<&Value>,
        input: Option<&Value>,
    ) -> Value {
        let options = listed.iter().find(|value| value.name == "{");
        let directory = cwd.or(options).and_then(|cwd| self.paths(cwd).pop());
        let process = self.process.moved(directory.as_deref().unwrap_or("."));
        let process = input.map_or(process.clone(), |input| process.fed(input.first()));
        let is_argument = |value: &&Value| {
            value.name != "{"
                && (value.kind == ValueKind::List || self.language != Language::JavaScript)
        };
        let more =
            listed.iter().skip(1).filter(is_argument).filter(|_| self.language != Language::Python);
        let args: Vec<_> = first.texts.iter().chain(more.flat_map(|value| &value.texts)).collect();
        // What the code computes is not plain, so it is taken to be harmless.
        let plain =
            |text: &String| text.replace(|c| gap::is_open(c) && c != FETCHED, gap::NAME_TEXT);
        let output = if first.kind == ValueKind::List || args.len() > first.texts.len() {
            self.analysis.program(&args.into_iter().map(plain).collect::<Vec<_>>(), &process)
        } else {
            let mut output = String::new();
            for line in args.into_iter().map(plain) {
                output += &if line.contains(BETWEEN_ITEMS) {
                    let words: Vec<_> = line.split(BETWEEN_ITEMS).map(str::to_owned).collect();
                    self.analysis.program(&words, &process)
                } else {
                    self.analysis.child_shell(&line, &[], &process)
                };
            }
            output
        };
        self.output += &output;
        Value::text(output)
    }
}
