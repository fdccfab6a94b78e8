//! Git's settings as one command sees them, and the aliases among them.

use crate::effect_list::CommandOrigin;
use crate::gap::{self, UNKNOWN};
use crate::programs::table::Invocation;
use crate::repository::{GitError, Repository, means_true};
use crate::{Access, Analysis, Extent};

pub(super) fn config(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let gets = call.has_any(&["--get", "--list"]) || call.operands.first() == Some(&"get");
    if let [key, value] | ["set", key, value] = call.operands[..]
        && !gets
    {
        analysis.work.git_settings.push((key.to_lowercase(), value.to_owned()));
    }
    let file = match call.value("--file") {
        Some(file) => file.into(),
        None if call.has("--global") => match call.process.variable("GIT_CONFIG_GLOBAL") {
            Some(file) => file,
            None => call.process.variable("HOME").unwrap_or_default() + "/.gitconfig",
        },
        None if call.has("--system") => "/etc/gitconfig".into(),
        None => return UNKNOWN.into(),
    };
    let sets = call.has("--unset") || (call.operands.len() > 1 && !gets);
    let access = if sets { Access::Write } else { Access::Read };
    analysis.access(access, call.cwd(), &file, Extent::One);
    UNKNOWN.into()
}

/// A subcommand without a row may be an alias. What that stands for is followed in its place.
pub(super) fn alias(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let Some((name, args)) = call.args.split_first() else { return String::new() };
    let text = match analysis.git_setting(call, &format!("alias.{}", name.to_lowercase())) {
        Ok(Some(text)) => text,
        Ok(None) => return UNKNOWN.into(),
        Err(error) => {
            let name = gap::shown(name);
            analysis.effects.cannot_tell(format!("`git {name}` may be an alias ({error})"));
            return UNKNOWN.into();
        }
    };
    analysis.with_origin(CommandOrigin::Implied, |analysis| {
        if let Some(script) = text.strip_prefix('!') {
            // Git runs it at the top of the working tree, and adds the arguments if there are any.
            let top = analysis.repository_of(call).map(|(_, repository)| repository);
            let top = top.map_or(".".into(), |top| gap::escape(top.root()).into_owned());
            let script = if args.is_empty() { script.into() } else { format!("{script} \"$@\"") };
            return analysis.child_shell(&script, call.args, &call.process.moved(&top));
        }
        let mut command = vec!["git".to_owned()];
        // The directory of a `-C` is the process's by now.
        for given in call.globals.iter().filter(|given| given.flag.names != "-C") {
            command.extend([given.flag.names.to_owned(), given.value.to_owned()]);
        }
        command.extend(split_alias(&text));
        command.extend_from_slice(args);
        analysis.program(&command, &call.process)
    })
}

/// The words of an alias. Git knows quotes and backslashes there, and nothing else of the shell.
fn split_alias(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            _ if quote == Some(c) => quote = None,
            '\'' | '"' if quote.is_none() => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            '\\' if quote != Some('\'') => word.get_or_insert_default().extend(chars.next()),
            _ if quote.is_none() && c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

impl Analysis<'_> {
    /// The value of `key`, in small letters, for `call`: from a `-c`, from an earlier `git config` of
    /// the same command line, or from git's files.
    fn git_setting(
        &mut self,
        call: &Invocation<'_>,
        key: &str,
    ) -> Result<Option<String>, GitError> {
        for given in call.globals.iter().rev().filter(|given| given.flag.names == "-c") {
            let (name, value) = given.value.split_once('=').unwrap_or((given.value, "true"));
            if name.eq_ignore_ascii_case(key) {
                return Ok(Some(value.to_owned()));
            }
        }
        if let Some((_, value)) = self.work.git_settings.iter().rfind(|(name, _)| name == key) {
            return Ok(Some(value.clone()));
        }
        let repository = match self.repository_of(call) {
            Some((_, repository)) if repository.git_dir().exists() => repository,
            _ => self.remember(Repository::none(self.site.home)),
        };
        Ok(repository.config()?.get(key).map(|value| gap::escape(value).into_owned()))
    }

    /// Whether `call` also works on the files of submodules. If git cannot say, it may.
    pub(super) fn recurses_into_submodules(&mut self, call: &Invocation<'_>) -> bool {
        if call.spellings.contains("--no-recurse-submodules") {
            return false;
        }
        call.has("--recurse-submodules")
            || match self.git_setting(call, "submodule.recurse") {
                Ok(value) => value.is_some_and(|value| means_true(&value)),
                Err(_) => true,
            }
    }
}
