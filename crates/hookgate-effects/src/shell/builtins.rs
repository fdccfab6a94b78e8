//! The commands that change the shell itself.

use std::rc::Rc;

use super::state::{Halt, Shell};
use crate::effect_list::CommandOrigin;
use crate::gap::{NAME, UNKNOWN};
use crate::programs::formatted;
use crate::{Analysis, Effect, Run, Text, gap, syntax};

/// The options of `read` and `mapfile` that take a value.
const VALUED_READ_OPTIONS: [char; 10] = ['a', 'd', 'i', 'n', 'N', 'p', 'u', 's', 'O', 'C'];

impl Analysis<'_> {
    pub(super) fn builtin_or_program(&mut self, args: &[String], mut shell: Shell) -> Vec<Shell> {
        let is_prefix = |arg: &&String| matches!(arg.as_str(), "builtin" | "command" | "-p" | "--");
        let prefixes = args.iter().take_while(is_prefix).count();
        let looks_up = args.get(prefixes).is_none_or(|arg| arg.starts_with('-'));
        let args = if looks_up || args[0].starts_with('-') { args } else { &args[prefixes..] };
        let Some((name, rest)) = args.split_first() else { return vec![shell] };
        let operands: Vec<_> =
            rest.iter().filter(|arg| !arg.starts_with('-') || *arg == "-").collect();
        let count = || operands.first().map_or(Some(1), |count| count.parse().ok());
        match name.as_str() {
            "cd" | "pushd" | "popd" => {
                return self.change_directory(name, operands.first().copied(), shell);
            }
            "eval" => return self.source(rest.join(" ").trim_start_matches("-- "), "eval", shell),
            "source" | "." => return self.source_file(rest, shell),
            "true" | ":" => shell.succeeded = Some(true),
            "false" => shell.succeeded = Some(false),
            "exit" => shell.halt = Some(Halt::Exit),
            "return" if shell.in_function => shell.halt = Some(Halt::Return),
            "continue" if shell.loops > 0 && count() == Some(1) => {
                shell.halt = Some(Halt::Continue)
            }
            "break" if shell.loops > 0 => {
                shell.halt = count().map(|it| Halt::Break(shell.loops.min(it)))
            }
            "shift" => {
                let rest =
                    count().and_then(|count| shell.positional().get(count..)).map(<[_]>::to_vec);
                self.budget
                    .spend(shell.args.iter().map(|arg| arg.len() + size_of::<String>()).sum());
                if let Some(rest) = rest {
                    shell.set_positional(&rest);
                }
            }
            "set" if rest.is_empty() => {
                let listing = self.list_variables(&shell.process);
                shell.print(&listing);
            }
            "set" => set(rest, &mut shell),
            "shopt" | "setopt" => {
                let names = rest.iter().map(|option| option.to_lowercase().replace('_', ""));
                shell.globs_hidden |=
                    names.into_iter().any(|name| name == "dotglob" || name == "globdots");
            }
            "unset" => {
                for name in operands {
                    Rc::make_mut(&mut shell.process.functions).remove(name.as_str());
                    shell.process.set_items(name, Vec::new(), false);
                }
            }
            "trap" => {
                if let Some(code) = operands.first()
                    && *code != "-"
                {
                    Rc::make_mut(&mut shell.traps).push(code.to_string());
                }
            }
            "alias" => return self.alias(&operands, shell),
            "read" | "mapfile" | "readarray" => self.read_input(name, rest, &mut shell),
            "getopts" => {
                shell.process.set("OPTARG", UNKNOWN.into());
                if let Some(name) = operands.get(1) {
                    shell.process.set(name, NAME.into());
                }
            }
            "printf" if rest.len() > 1 && rest[0] == "-v" => {
                let text = formatted(self, &rest[2..]);
                shell.process.set(&rest[1], text);
            }
            "let" | "return" | "continue" | "break" => {}
            _ => {
                let earlier_creations = self.creations.len();
                let output = self.program(args, &shell.process);
                shell.print(&output);
                if self.creations.len() > earlier_creations {
                    return self.after_creating(earlier_creations, shell);
                }
                if matches!(name.as_str(), "test" | "[") {
                    shell.succeeded = self.file_test(
                        rest.strip_suffix(&["]".to_owned()]).unwrap_or(rest),
                        &shell.process.cwd,
                    );
                }
            }
        }
        vec![shell]
    }

    /// The outcomes of a program that has tried to create the resources from index `first` on: it
    /// has made them, or it has failed because they were there already.
    fn after_creating(&mut self, first: usize, mut failed: Shell) -> Vec<Shell> {
        let mut succeeded = self.fork(&failed);
        for resource in &self.creations[first..] {
            Rc::make_mut(&mut succeeded.process.created).insert(resource.clone());
            if resource.has_scratch_name() {
                Rc::make_mut(&mut failed.process.created).insert(resource.clone());
            }
        }
        (succeeded.succeeded, failed.succeeded) = (Some(true), Some(false));
        vec![succeeded, failed]
    }

    /// The outcome of `-f PATH` or its negation, for a file that is there. One that is missing may
    /// yet be made by an earlier command.
    pub(super) fn file_test(&self, words: &[String], cwd: &str) -> Option<bool> {
        let (holds, words) =
            words.strip_prefix(&["!".to_owned()]).map_or((true, words), |rest| (false, rest));
        let [test, path] = words else { return None };
        (matches!(test.as_str(), "-f" | "-e" | "-s" | "-r") && self.disk.is_still_there(cwd, path))
            .then_some(holds)
    }

    fn change_directory(
        &mut self,
        name: &str,
        operand: Option<&String>,
        shell: Shell,
    ) -> Vec<Shell> {
        let mut moved = self.fork(&shell);
        let from = Rc::clone(&shell.process.cwd);
        let target = match (name, operand.map(String::as_str)) {
            ("popd", _) | ("pushd", None) => moved.directory_stack.pop().map(|it| it.to_string()),
            (_, None) => shell.process.variable("HOME"),
            (_, Some("-")) => shell.process.variable("OLDPWD"),
            (_, Some(path)) => Some(path.to_owned()),
        };
        let mut target = target.unwrap_or(UNKNOWN.into());
        let searched =
            shell.process.variable("CDPATH").is_some() && !target.starts_with(['/', '.']);
        if searched || (name == "pushd" && target.starts_with('+')) {
            target = UNKNOWN.into();
        }
        moved.process = shell.process.moved(&target);
        moved.process.restore("PWD".into(), None);
        let altered = moved.process.altered;
        moved.process.set("OLDPWD", from.to_string());
        (moved.process.altered, moved.succeeded) = (altered, Some(true));
        if name == "pushd" {
            moved.directory_stack.push(from);
        }
        let cwd = &moved.process.cwd;
        // If `mktemp` fails, `cd ""` stays where it is.
        let is_fresh_temp = self.effects.origin == CommandOrigin::Typed
            && operand.is_some_and(|path| path.starts_with('/') && path.ends_with(NAME));
        if !is_fresh_temp && (gap::has_gap(cwd) || self.disk.is_directory("/", cwd)) {
            return vec![moved];
        }
        self.doubtful_moves += 1;
        // Something earlier may create the directory. If not, the script goes on where it was.
        vec![moved, Shell { succeeded: Some(false), ..shell }]
    }

    fn source_file(&mut self, args: &[String], shell: Shell) -> Vec<Shell> {
        let Some(file) = args.iter().find(|arg| *arg != "--") else { return vec![shell] };
        self.effects.add(Effect::Run(Run {
            program: Text::literal("source"),
            args: args.iter().map(Text::from_marked).collect(),
            altered: true,
            cwd: Text::from_marked(&*shell.process.cwd),
            ..Run::default()
        }));
        let since = self.exposure.now();
        let script = self.input(file, &shell.process);
        let script = self.exposure.hold(since, script);
        if shell.traces {
            self.exposure.carry(&script);
        }
        self.script_on_disk(file, &shell.process, |analysis, text, process| {
            analysis.child_shell(text, args, process);
        });
        let mut outcomes = self.source(&script, "source", shell);
        outcomes.iter_mut().for_each(|shell| shell.process.altered = true);
        outcomes
    }

    /// An alias is followed as the function that would do the same.
    fn alias(&mut self, definitions: &[&String], shell: Shell) -> Vec<Shell> {
        let pairs = definitions.iter().filter_map(|definition| definition.split_once('='));
        let functions = pairs.map(|(name, text)| {
            let prefix = if text.split(' ').next() == Some(name) { "command" } else { "" };
            format!("{name}() {{ {prefix} {text} \"$@\"; }}\n")
        });
        let functions = functions.filter(|function| syntax::parse(function, 0).1.is_none());
        self.source(&functions.collect::<String>(), "alias", shell)
    }

    fn read_input(&mut self, name: &str, args: &[String], shell: &mut Shell) {
        let (mut names, mut array, mut args) = (Vec::new(), None, args.iter());
        let mut stdin = Rc::clone(&shell.process.stdin);
        let mut delimiter = Some('\n');
        while let Some(arg) = args.next() {
            let takes_value =
                arg.ends_with(VALUED_READ_OPTIONS) && !(name == "read" && arg.ends_with('s'));
            match arg.chars().next_back() {
                _ if !arg.starts_with('-') => names.push(arg.as_str()),
                Some('a') => array = args.next().map(String::as_str),
                // Lists of files are modelled a name a line, whatever separates them.
                Some('d') => delimiter = args.next().and_then(|it| it.chars().next()).or(delimiter),
                Some('u') => {
                    stdin = args.next().map(|_| UNKNOWN.to_string()).unwrap_or_default().into()
                }
                _ if takes_value => _ = args.next(),
                _ => {}
            }
        }
        self.budget.spend(stdin.len());
        let process = &mut shell.process;
        if name != "read" {
            let lines = stdin.lines().map(str::to_owned).collect();
            return process.set_items(names.first().unwrap_or(&"MAPFILE"), lines, false);
        }
        let (line, rest) = delimiter.and_then(|it| stdin.split_once(it)).unwrap_or((&stdin, ""));
        // A gap may stand for any number of lines.
        let gaps = line.chars().rfind(|c| rest.is_empty() && gap::is_open(*c));
        process.stdin = gaps.map_or(rest.into(), |gap| gap.to_string().into());
        shell.succeeded = (!gap::has_gap(line)).then_some(!stdin.is_empty());
        let separators = process.variable("IFS").unwrap_or(" \t\n".into());
        let separates = |c| separators.contains(c);
        let blank = |c: char| c.is_whitespace() && separates(c);
        if let Some(array) = array {
            let items = line.split(separates).filter(|item| !item.is_empty());
            return process.set_items(array, items.map(str::to_owned).collect(), false);
        }
        // A gap may stand for any number of fields.
        let filler = line.chars().rfind(|c| gap::is_open(*c)).map(|_| gap::derived_from(line));
        let filler = String::from_iter(filler.or(stdin.is_empty().then_some(UNKNOWN)));
        if names.is_empty() {
            names.push("REPLY");
        }
        let mut line = Some(line.trim_matches(blank)).filter(|_| !stdin.is_empty());
        for (index, name) in names.iter().enumerate() {
            let split = line
                .and_then(|line| line.split_once(separates))
                .filter(|_| index + 1 < names.len());
            process.set(name, split.map(|(field, _)| field).or(line).unwrap_or(&filler).into());
            line = split.map(|(_, rest)| rest.trim_start_matches(blank));
        }
        if names.len() > 1
            && self.exposure.hides_values(&stdin, |line| line.split(separates).next())
        {
            process.set(names[0], UNKNOWN.into());
        }
    }
}

fn set(args: &[String], shell: &mut Shell) {
    let mut rest = args;
    while let Some((option, after)) =
        rest.split_first().filter(|(it, _)| it.starts_with(['-', '+']))
    {
        let named = after.first().filter(|_| option.ends_with('o'));
        rest = &after[usize::from(named.is_some())..];
        if option == "--" {
            return shell.set_positional(rest);
        }
        let flags =
            [('e', "errexit", &mut shell.exits_on_error), ('x', "xtrace", &mut shell.traces)];
        for (letter, name, flag) in flags {
            if option.contains(letter) || named.is_some_and(|named| named == name) {
                *flag = option.starts_with('-');
            }
        }
    }
    if !rest.is_empty() {
        shell.set_positional(rest);
    }
}
