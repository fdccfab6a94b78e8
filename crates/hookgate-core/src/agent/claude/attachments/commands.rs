//! Where Claude Code finds a slash command or a skill, and what it puts into one.

use std::path::{Path, PathBuf};

use glob::Pattern;

use super::imports::matching;
use crate::agent::claude::environment;
use crate::{Places, text_file};

/// A use of a command or a skill.
pub(super) struct CommandUse<'a> {
    pub(super) name: &'a str,
    pub(super) arguments: &'a str,
    pub(super) places: &'a Places,
    /// The directories that the session was given with `--plugin-dir`.
    pub(super) plugins: &'a [PathBuf],
}

impl CommandUse<'_> {
    /// Each file that it may stand for, with its text as the model would get it.
    pub(super) fn texts(&self) -> impl Iterator<Item = (PathBuf, String)> {
        let name = self.name.rsplit(':').next().unwrap_or_default().trim_start_matches('/');
        let commands = format!("commands/**/{}.md", Pattern::escape(name));
        let files = self.roots().into_iter().flat_map(move |root| {
            [&commands, "skills/*/SKILL.md", "SKILL.md"].map(|pattern| matching(&root, pattern))
        });
        files.flatten().filter_map(move |file| {
            let text = text_file::read(&file).filter(|text| is_called(name, &file, text))?;
            let text = self.filled_in(&file, text);
            Some((file, text))
        })
    }

    fn roots(&self) -> Vec<PathBuf> {
        let (config, workspace) = (self.places.claude_config(), self.places.workspace());
        let projects = self.places.start().ancestors().chain(workspace.roots());
        let plugins = environment::plugin_directories(self.places).into_iter();
        let mut roots = Vec::from_iter(projects.map(|directory| directory.join(".claude")));
        roots.extend(plugins.chain(self.plugins.iter().cloned()).chain([config.into()]));
        roots.extend(matching(config, "plugins/cache/*/*/*"));
        roots
    }

    fn filled_in(&self, file: &Path, text: String) -> String {
        let words = Vec::from_iter(self.arguments.split_whitespace());
        let directory = |path: Option<&Path>| path.unwrap_or(file).to_string_lossy().into_owned();
        let plugin = file.ancestors().find(|above| above.join(".claude-plugin").is_dir());
        let mut variables = vec![
            ("${CLAUDE_PROJECT_DIR}".to_owned(), directory(Some(self.places.start()))),
            ("${CLAUDE_SKILL_DIR}".into(), directory(file.parent())),
            ("${CLAUDE_PLUGIN_ROOT}".into(), directory(plugin)),
        ];
        for (index, word) in words.iter().enumerate().rev() {
            let names = [format!("$ARGUMENTS[{index}]"), format!("${index}")];
            variables.extend(names.map(|name| (name, (*word).to_owned())));
        }
        variables.push(("$ARGUMENTS".into(), self.arguments.into()));
        let text = variables.iter().fold(text, |text, (name, value)| text.replace(name, value));
        // An argument that has a name could be any of them.
        let named = words.iter().filter(|_| text.contains("@$")).map(|word| format!(" @{word}"));
        let named = String::from_iter(named);
        text + &named
    }
}

/// A skill answers to the name of its directory, and to the one in its front matter.
fn is_called(name: &str, file: &Path, text: &str) -> bool {
    let stated = text.lines().find_map(|line| line.strip_prefix("name:"));
    !file.ends_with("SKILL.md")
        || file.parent().is_some_and(|directory| directory.ends_with(name))
        || stated.is_some_and(|stated| stated.trim().trim_matches(['"', '\'']) == name)
}
