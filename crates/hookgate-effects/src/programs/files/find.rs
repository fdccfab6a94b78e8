//! `find` and `fd`. What they find is not listed, but carried along as a selection.

use super::criteria::{of_type, test};
use crate::files::{FD_IGNORES, Filter, Needle, RegexSyntax, Selection, Visibility, join, on_disk};
use crate::gap::UNKNOWN;
use crate::programs::runners::wrappers::filled;
use crate::programs::table::Invocation;
use crate::programs::text::printers::lines;
use crate::{Access, Analysis, Extent, WordList};

const PROGRAMS: &str = include_str!("../../data/programs.txt");
static WITH_VALUE: WordList = WordList::new(PROGRAMS, "find-with-value");
static FLAGS: WordList = WordList::new(PROGRAMS, "find-flags");
static SETTINGS: WordList = WordList::new(PROGRAMS, "find-settings");

enum FindAction<'a> {
    Print,
    Delete,
    Run(&'a [String]),
}

/// Reads an expression, and notes for each action which files reach it.
struct Expression<'a, 'e, 'p> {
    analysis: &'e mut Analysis<'p>,
    cwd: &'a str,
    rest: &'a [String],
    /// What holds for every action: the depth, and the directories pruned so far.
    base: Selection,
    pruning: Vec<Filter>,
    actions: Vec<(FindAction<'a>, Selection)>,
}

pub(super) fn find(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let (roots, rest) = roots_and_expression(call.args);
    let rest = &rest[..];
    let follows_links = call.args.iter().any(|arg| arg == "-L" || arg == "-follow");
    let max_depth =
        rest.windows(2).rfind(|it| it[0] == "-maxdepth").and_then(|it| it[1].parse().ok());
    let skips_mounts = call.args.iter().any(|arg| arg == "-xdev" || arg == "-mount");
    let base = Selection { follows_links, max_depth, skips_mounts, ..Selection::default() };
    let mut expression = Expression {
        analysis,
        cwd: call.cwd(),
        rest,
        base,
        pruning: Vec::new(),
        actions: Vec::new(),
    };
    let whole = expression.alternatives(&Filter::Always);
    if expression.actions.is_empty() {
        expression.base.skipped.retain(|_| rest.iter().any(|arg| arg == "-o" || arg == "-exclude"));
        expression.act(FindAction::Print, &whole);
    }
    let actions = expression.actions;
    let outputs =
        actions.iter().map(|(action, selection)| analysis.act_on(call, &roots, action, selection));
    outputs.collect()
}

/// Claude Code's `find` is bfs, which takes its roots and BSD's flags anywhere.
fn roots_and_expression(args: &[String]) -> (Vec<&str>, Vec<String>) {
    let (mut roots, mut expression, mut args) = (Vec::new(), Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        let name = arg.as_str();
        let values = match name {
            "-f" => {
                if let Some(root) = args.next() {
                    roots.push(root.as_str());
                }
                continue;
            }
            "-S" | "-D" => {
                args.next();
                continue;
            }
            _ if FLAGS.contains(name) || name.starts_with("-O") || name.starts_with("-j") => {
                continue;
            }
            "(" | ")" | "!" | "," => 0,
            _ if !name.starts_with('-') => {
                roots.push(name);
                continue;
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => args
                .clone()
                .position(|arg| arg == ";" || arg == "+")
                .map_or(usize::MAX, |end| end + 1),
            "-fprintf" => 2,
            _ => usize::from(takes_value(name)),
        };
        expression.extend([arg].into_iter().chain(args.by_ref().take(values)).cloned());
    }
    (roots, expression)
}

fn takes_value(name: &str) -> bool {
    name.starts_with("-newer") || WITH_VALUE.contains(name)
}

impl Analysis<'_> {
    fn act_on(
        &mut self,
        call: &Invocation<'_>,
        roots: &[&str],
        action: &FindAction<'_>,
        selection: &Selection,
    ) -> String {
        let mut output = String::new();
        for root in if roots.is_empty() { &["."] } else { roots } {
            if !self.budget.step() {
                break;
            }
            let is_file =
                selection.max_depth == Some(0) || on_disk(&join(call.cwd(), root)).is_file();
            let found =
                if is_file { (*root).to_owned() } else { self.select(root, selection.clone()) };
            match action {
                FindAction::Print => output += &lines([found]),
                FindAction::Delete => self.access(Access::Delete, call.cwd(), &found, Extent::One),
                FindAction::Run(command) => {
                    let command = filled(self, command, "{}", &found).unwrap_or_default();
                    output += &self.program(&command, &call.process);
                }
            }
        }
        output
    }
}

impl<'a> Expression<'a, '_, '_> {
    fn next(&mut self) -> &'a str {
        let Some((first, rest)) = self.rest.split_first() else { return "" };
        self.rest = rest;
        first
    }

    fn at(&self, words: &[&str]) -> bool {
        self.rest.first().is_some_and(|word| words.contains(&word.as_str()))
    }

    /// `a -o b`, for the files that pass `reach`.
    fn alternatives(&mut self, reach: &Filter) -> Filter {
        let mut choices = vec![self.conjunction(reach)];
        while self.at(&["-o", "-or", ","])
            && self
                .analysis
                .budget
                .spend(reach.weight() + choices.iter().map(Filter::weight).sum::<usize>())
        {
            let failed = if self.next() == "," {
                Filter::Always
            } else {
                Filter::Any(choices.clone()).negated()
            };
            self.base.skipped.append(&mut self.pruning);
            choices.push(self.conjunction(&Filter::All(vec![reach.clone(), failed])));
        }
        Filter::Any(choices)
    }

    fn conjunction(&mut self, reach: &Filter) -> Filter {
        let mut passed = vec![reach.clone()];
        while !self.rest.is_empty() && !self.at(&["-o", "-or", ",", ")"]) {
            let reach = Filter::All(passed.clone());
            if !self.analysis.budget.spend(reach.weight()) {
                break;
            }
            let mut negated = false;
            while self.at(&["!", "-not"]) {
                self.next();
                negated = !negated;
            }
            let filter = self.primary(&reach);
            passed.push(if negated { filter.negated() } else { filter });
        }
        Filter::All(passed.split_off(1))
    }

    fn act(&mut self, action: FindAction<'a>, reach: &Filter) -> Filter {
        let selection = Selection { filter: reach.clone(), ..self.base.clone() };
        self.analysis.budget.spend(selection.weight());
        self.actions.push((action, selection));
        Filter::Always
    }

    fn primary(&mut self, reach: &Filter) -> Filter {
        match self.next() {
            "(" if self.analysis.budget.descend() => {
                let inner = self.alternatives(reach);
                self.analysis.budget.ascend();
                self.next();
                inner
            }
            "-print" | "-print0" => self.act(FindAction::Print, reach),
            "-printf" => {
                self.next();
                self.act(FindAction::Print, reach)
            }
            "-delete" | "-rm" => self.act(FindAction::Delete, reach),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let command =
                    self.rest.split(|arg| arg == ";" || arg == "+").next().unwrap_or_default();
                self.rest = self.rest.get(command.len() + 1..).unwrap_or_default();
                self.act(FindAction::Run(command), reach);
                Filter::Maybe
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                let file = self.next();
                self.analysis.write(self.cwd, file, &UNKNOWN.to_string());
                Filter::Always
            }
            "-exclude" if self.analysis.budget.descend() => {
                let excluded = self.primary(reach);
                self.analysis.budget.ascend();
                self.base.skipped.push(excluded);
                Filter::Always
            }
            "-prune" => {
                self.pruning.push(reach.clone());
                Filter::Always
            }
            "-empty" => Filter::Size(0, Some(1)),
            "-false" => Filter::Always.negated(),
            "-a" | "-and" | "-follow" => Filter::Always,
            name if SETTINGS.contains(name) => Filter::Always,
            name @ ("-name" | "-iname" | "-path" | "-wholename" | "-type" | "-size" | "-mtime"
            | "-mmin" | "-maxdepth" | "-mindepth" | "-xtype" | "-regextype" | "-regex"
            | "-iregex") => test(name, self.next()).unwrap_or(Filter::Maybe),
            name => {
                if takes_value(name) {
                    self.next();
                }
                Filter::Maybe
            }
        }
    }
}

pub(super) fn fd(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let (pattern, roots) =
        call.operands.split_first().map_or(("", &[][..]), |(it, roots)| (*it, roots));
    let syntax = if call.has("-F") { RegexSyntax::Fixed } else { RegexSyntax::Perl };
    let by_name = match Needle::new(&[&pattern.replace('^', "(?:^|/)")], syntax, true) {
        _ if call.has("-g") => Filter::glob(pattern),
        Some(needle) if !pattern.contains("[^") => Filter::PathHolds(needle),
        _ => Filter::Maybe,
    };
    let any =
        |filters: Vec<_>| if filters.is_empty() { Filter::Always } else { Filter::Any(filters) };
    let extensions =
        call.values("-e").map(|it| Filter::glob(&format!("*.{}", it.trim_start_matches('.'))));
    let selection = Selection {
        filter: Filter::All(vec![
            by_name,
            any(extensions.collect()),
            any(call.values("-t").map(of_type).collect()),
        ]),
        skipped: call.values("-E").map(Filter::glob).collect(),
        max_depth: call.value("-d").and_then(|depth| depth.parse().ok()),
        visibility: Visibility {
            skips_hidden: !call.has_any(&["-H", "-u"]),
            ..Visibility::ignoring(if call.has_any(&["-I", "-u"]) { &[] } else { FD_IGNORES })
        },
        follows_links: call.has("-L"),
        ..Selection::default()
    };
    let mut command: Vec<_> = call.rest.iter().take_while(|arg| *arg != ";").cloned().collect();
    if !command.iter().any(|arg| arg.contains("{}")) {
        command.push("{}".into());
    }
    let action = if call.rest.is_empty() { FindAction::Print } else { FindAction::Run(&command) };
    let roots: Vec<_> = roots.iter().copied().chain(call.values("--search-path")).collect();
    analysis.act_on(call, &roots, &action, &selection)
}
