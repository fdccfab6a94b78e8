//! `rsync`, `scp` and their like, where either side may be on another machine.

use std::sync::Arc;

use super::copies::{existing, inside};
use super::exclusions;
use crate::files::{Selection, base_name};
use crate::gap::FETCHED;
use crate::programs::table::Invocation;
use crate::transfer::Transfer;
use crate::{Access, Analysis, Extent};

pub(super) fn sync(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has("--dry-run") {
        return String::new();
    }
    // What follows an option that the table lacks may be its value, or an operand.
    let sure = call.sure_operands();
    let readings =
        [Some(&call.operands).filter(|all| sure.len() < 2 || all.len() > sure.len()), Some(&sure)];
    readings.into_iter().flatten().map(|operands| analysis.sync(call, operands)).collect()
}

fn is_remote(path: &str) -> bool {
    path.split_once(':').is_some_and(|(host, _)| !host.contains('/'))
}

impl Analysis<'_> {
    fn sync(&mut self, call: &Invocation<'_>, operands: &[&str]) -> String {
        let Some((target, sources)) = operands.split_last() else { return String::new() };
        let cwd = call.cwd();
        let is_directory =
            sources.len() > 1 || target.ends_with('/') || self.disk.is_directory(cwd, target);
        let selection = match &*call.name {
            "rsync" => exclusions::of_rsync(call),
            name if name.starts_with("aws/") => exclusions::of_s3(call),
            _ => exclusions::of_store(call),
        };
        let mut output = String::new();
        for source in sources {
            let is_tree = self.disk.is_directory(cwd, source);
            let spills = source.ends_with('/')
                || base_name(source) == "."
                || (is_tree && call.name.contains('/'))
                || call.name.ends_with("/sync");
            let name = source.rsplit(':').next().unwrap_or(source);
            let path = if !spills && (is_directory || is_tree) {
                inside(target, name)
            } else {
                (*target).into()
            };
            let spelled_root = if spills { String::new() } else { base_name(name).into() };
            let files = Extent::Tree(Arc::new(Selection { spelled_root, ..selection.clone() }));
            match (is_remote(source), is_remote(target)) {
                (true, true) => {}
                (true, false) => output += &self.output(cwd, &path, &FETCHED.to_string()),
                (false, true) => self.access(Access::Read, cwd, source, files.clone()),
                (false, false) => self.transfer(
                    &Transfer::Copy(files.clone()),
                    existing(call),
                    cwd,
                    source,
                    &path,
                ),
            }
            if !is_remote(target) && (call.has("--delete") || call.name == "rclone/sync") {
                self.access(Access::Delete, cwd, &path, files);
            }
            if !is_remote(source)
                && (call.has("--remove-source-files")
                    || call.name.ends_with("/mv")
                    || call.name == "rclone/move")
            {
                self.record(Access::Delete, cwd, source, Extent::tree());
            }
        }
        if matches!(&*call.name, "rsync" | "scp") {
            operands
                .iter()
                .filter(|path| is_remote(path))
                .for_each(|path| self.effects.fetch(path));
        }
        output
    }
}
