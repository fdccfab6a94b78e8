//! `find` and `fd`. What they find is not listed, but carried along as a selection.

use std::path::Path;

use crate::effect::files::{
    FD_IGNORES, Filter, Needle, Selection, Syntax, Visibility, join, wildcard,
};
use crate::effect::gap::{self, UNKNOWN};
use crate::effect::programs::runners::wrappers::filled;
use crate::effect::programs::table::Invocation;
use crate::effect::programs::text::printers::lines;
use crate::effect::{Access, Analysis, Extent};

/// The tests that take a value and are not modelled.
const OTHER_TESTS: [&str; 19] = [
    "-user",
    "-group",
    "-uid",
    "-gid",
    "-perm",
    "-newer",
    "-anewer",
    "-cnewer",
    "-newermt",
    "-atime",
    "-amin",
    "-ctime",
    "-cmin",
    "-links",
    "-inum",
    "-samefile",
    "-lname",
    "-fstype",
    "-ipath",
];
const SETTINGS: [&str; 9] =
    ["-depth", "-d", "-xdev", "-mount", "-noleaf", "-daystart", "-true", "-quit", "-ls"];
const DAY_SECONDS: u64 = 86_400;

enum Action<'a> {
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
    actions: Vec<(Action<'a>, Selection)>,
}

pub(super) fn find(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let is_global =
        |arg: &&String| matches!(arg.as_str(), "-H" | "-L" | "-P" | "-E" | "-O2" | "-O3" | "--");
    let (globals, args) = call.args.split_at(call.args.iter().take_while(is_global).count());
    let is_root = |arg: &&String| !arg.starts_with('-') && !matches!(arg.as_str(), "(" | "!");
    let (roots, rest) = args.split_at(args.iter().take_while(is_root).count());
    let follows_links =
        globals.iter().any(|it| it == "-L") || rest.iter().any(|it| it == "-follow");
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
        expression.base.skipped.retain(|_| rest.iter().any(|it| it == "-o"));
        expression.act(Action::Print, &whole);
    }
    let roots: Vec<_> = roots.iter().map(String::as_str).collect();
    let actions = expression.actions;
    let outputs =
        actions.iter().map(|(action, selection)| analysis.act_on(call, &roots, action, selection));
    outputs.collect()
}

impl Analysis<'_> {
    fn act_on(
        &mut self,
        call: &Invocation<'_>,
        roots: &[&str],
        action: &Action<'_>,
        selection: &Selection,
    ) -> String {
        let mut output = String::new();
        for root in if roots.is_empty() { &["."] } else { roots } {
            if !self.budget.step() {
                break;
            }
            let is_file =
                selection.max_depth == Some(0) || Path::new(&join(call.cwd(), root)).is_file();
            let found =
                if is_file { (*root).to_owned() } else { self.select(root, selection.clone()) };
            match action {
                Action::Print => output += &lines([found]),
                Action::Delete => self.access(Access::Delete, call.cwd(), &found, Extent::One),
                Action::Run(command) => {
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

    fn act(&mut self, action: Action<'a>, reach: &Filter) -> Filter {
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
            "-print" | "-print0" => self.act(Action::Print, reach),
            "-printf" => {
                self.next();
                self.act(Action::Print, reach)
            }
            "-delete" => self.act(Action::Delete, reach),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let command =
                    self.rest.split(|arg| arg == ";" || arg == "+").next().unwrap_or_default();
                self.rest = self.rest.get(command.len() + 1..).unwrap_or_default();
                self.act(Action::Run(command), reach);
                Filter::Maybe
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                let file = self.next();
                self.analysis.write(self.cwd, file, &UNKNOWN.to_string());
                Filter::Always
            }
            "-prune" => {
                self.pruning.push(reach.clone());
                Filter::Always
            }
            "-empty" => Filter::Size(0, Some(1)),
            "-false" => Filter::Always.negated(),
            "-a" | "-and" | "-follow" => Filter::Always,
            name if SETTINGS.contains(&name) => Filter::Always,
            name @ ("-name" | "-iname" | "-path" | "-wholename" | "-type" | "-size" | "-mtime"
            | "-mmin" | "-maxdepth" | "-mindepth" | "-xtype" | "-regextype" | "-regex"
            | "-iregex") => test(name, self.next()).unwrap_or(Filter::Maybe),
            name => {
                OTHER_TESTS.contains(&name).then(|| self.next());
                Filter::Maybe
            }
        }
    }
}

fn test(name: &str, value: &str) -> Option<Filter> {
    if gap::has_gap(value) {
        return None;
    }
    Some(match name {
        "-name" => Filter::Name(wildcard(value)),
        "-iname" => Filter::NameInAnyCase(wildcard(value)),
        "-path" | "-wholename" => Filter::Path(wildcard(value)),
        "-regex" | "-iregex" => {
            // Whichever dialect it is in, a path that fits none is ruled out.
            let emacs = value.replace('+', "\\+").replace('?', "\\?");
            let dialects =
                [(value, Syntax::Extended), (value, Syntax::Basic), (&emacs, Syntax::Basic)];
            let holds = dialects.map(|(it, syntax)| {
                Needle::new(&[it], syntax, true).map_or(Filter::Maybe, Filter::PathHolds)
            });
            Filter::All(vec![Filter::Any(holds.into()), Filter::Maybe])
        }
        "-xtype" => {
            if value == "l" {
                Filter::Link
            } else {
                Filter::Maybe
            }
        }
        "-type" => Filter::Any(value.split(',').map(of_type).collect()),
        "-size" => {
            let units = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
            let unit = units
                .into_iter()
                .find(|(letter, _)| value.ends_with(*letter))
                .map_or(512, |it| it.1);
            // A size is rounded up to whole units.
            let (from, below) = range(value.trim_end_matches(char::is_alphabetic))?;
            let bytes = |units: u64| {
                units.checked_sub(1).map_or(0, |it| it.saturating_mul(unit).saturating_add(1))
            };
            Filter::Size(bytes(from), below.map(bytes))
        }
        "-mtime" | "-mmin" => {
            let unit = if name == "-mtime" { DAY_SECONDS } else { 60 };
            let (from, below) = range(value)?;
            Filter::Age(from.saturating_mul(unit), below.map(|it| it.saturating_mul(unit)))
        }
        _ => Filter::Always,
    })
}

fn of_type(letter: &str) -> Filter {
    match letter {
        "f" | "file" => Filter::Any(vec![Filter::Directory, Filter::Link]).negated(),
        "d" | "dir" | "directory" => Filter::Directory,
        "l" | "symlink" => Filter::Link,
        _ => Filter::Maybe,
    }
}

/// The numbers that `+n`, `-n` or `n` stands for: from, and below.
fn range(text: &str) -> Option<(u64, Option<u64>)> {
    let number: u64 = text.trim_start_matches(['+', '-']).parse().ok()?;
    Some(match text.chars().next()? {
        '+' => (number.checked_add(1)?, None),
        '-' => (0, Some(number)),
        _ => (number, number.checked_add(1)),
    })
}

pub(super) fn fd(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let (pattern, roots) =
        call.operands.split_first().map_or(("", &[][..]), |(it, roots)| (*it, roots));
    let syntax = if call.has("-F") { Syntax::Fixed } else { Syntax::Perl };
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
    command.extend((!command.iter().any(|arg| arg.contains("{}"))).then(|| "{}".into()));
    let action = if call.rest.is_empty() { Action::Print } else { Action::Run(&command) };
    let roots: Vec<_> = roots.iter().copied().chain(call.values("--search-path")).collect();
    analysis.act_on(call, &roots, &action, &selection)
}
