//! Scripts on disk. One that git has not committed in that form is judged as if it were typed.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::budget::Budget;
use super::effect_list::CommandOrigin;
use super::files::{self, Extent};
use super::process::Process;
use super::{Access, Analysis, gap, limits};
use crate::repository::{Repository, is_dependency};

#[derive(Debug, Default)]
pub(crate) struct Scripts {
    /// Their own, so that no script makes the analysis give up on the call itself.
    budget: Budget,
    count: usize,
    digests: Vec<String>,
}

impl Analysis<'_> {
    /// What stands for the text of each script that was followed.
    pub fn script_digests(&self) -> Vec<String> {
        self.scripts.digests.clone()
    }

    /// Gives the text of the script at `path` to `follow`, unless it is committed or installed.
    pub(crate) fn script_on_disk(
        &mut self,
        path: &str,
        process: &Process,
        follow: impl FnOnce(&mut Self, &str, &Process),
    ) {
        self.part_of_script(path, process, |text| Some(text.into()), follow);
    }

    /// The same for the `part` of a file that is run, such as one script of a `package.json`.
    pub(crate) fn part_of_script(
        &mut self,
        path: &str,
        process: &Process,
        part: impl Fn(&str) -> Option<String>,
        follow: impl FnOnce(&mut Self, &str, &Process),
    ) {
        let Some((real, text)) = self.uncommitted(&process.cwd, path, part) else { return };
        self.scripts.digests.push(const_hex::encode(&Sha256::digest(&text)[..16]));
        let mut process = process.clone();
        (process.script, process.may_be_zsh) = (Some(real.into()), false);
        let is_outermost = self.effects.origin != CommandOrigin::Script;
        let swap = |analysis: &mut Self| {
            if is_outermost {
                std::mem::swap(&mut analysis.budget, &mut analysis.scripts.budget);
            }
        };
        swap(self);
        self.with_origin(CommandOrigin::Script, |analysis| follow(analysis, &text, &process));
        swap(self);
    }

    fn uncommitted(
        &mut self,
        cwd: &str,
        path: &str,
        part: impl Fn(&str) -> Option<String>,
    ) -> Option<(String, String)> {
        let real = self.locate(Access::Read, cwd, path, Extent::One)?.real;
        let file = real.as_path();
        if self.scripts.count >= limits::SCRIPTS || self.is_installed(file) {
            return None;
        }
        let text =
            files::text_up_to(file, limits::SCRIPT_BYTES).filter(|text| !text.contains('\0'))?;
        // A checkout may have changed the line endings.
        let part = |text: &str| part(&text.replace("\r\n", "\n"));
        let text = part(&text)?;
        self.scripts.count += 1;
        let committed = Repository::holding(file, self.site.home)
            .and_then(|repository| repository.committed(file));
        let committed = committed.and_then(|bytes| part(&encoding_rs::UTF_8.decode(&bytes).0));
        if committed.as_ref() == Some(&text) {
            return None;
        }
        Some((real.marked().to_owned(), gap::escape(&text).into_owned()))
    }

    /// Whether a package manager or the system has put the file there, rather than the agent.
    fn is_installed(&self, file: &Path) -> bool {
        let temp = self.site.temp.iter().filter_map(|temp| temp.canonicalize().ok());
        let mut tops = self.root_of(file).map(Path::to_owned).into_iter().chain(temp);
        if let Some(top) = tops.find(|top| file.starts_with(top)) {
            return is_dependency(file, &top);
        }
        // Tools keep their own scripts in hidden directories of the home.
        let in_home = file.strip_prefix(self.site.home).ok();
        in_home.is_none_or(|relative| {
            relative.to_string_lossy().starts_with('.') || is_dependency(file, self.site.home)
        })
    }
}
