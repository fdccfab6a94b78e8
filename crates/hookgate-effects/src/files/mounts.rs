//! Other file systems and directories that are mounted inside a tree.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use super::{Extent, Target, is_within};
use crate::gap;
use crate::syntax::unescape;

/// What a deletion of `tree` reaches through mounts. Their files belong somewhere else, so the real
/// path of each starts at `/[mounted]`, which lies in no project.
pub(crate) fn mounted_beneath(tree: &Target) -> Vec<Target> {
    let (Extent::Tree(selection) | Extent::Beneath(selection)) = &tree.extent else {
        return Vec::new();
    };
    if !tree.real.as_path().is_dir() {
        return Vec::new();
    }
    // Only Linux has this table.
    let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let table = gap::escape(OsStr::from_bytes(&table));
    let points = table.lines().filter_map(|line| line.split(' ').nth(4)).map(unescape);
    let root = tree.real.marked();
    let is_reached =
        |point: &String| is_within(point, root) && point != root && selection.enters(point, root);
    let target = |point: String| Target::new(&point, format!("/[mounted]{point}"), Extent::tree());
    points.filter(is_reached).map(target).collect()
}
