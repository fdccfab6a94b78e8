//! Other file systems and directories that are mounted inside a tree.

use std::fs;

use super::{Extent, Target, is_within};
use crate::syntax::unescape;

/// What a deletion of `tree` reaches through mounts. Their files belong somewhere else, so the real
/// path of each starts at `/[mounted]`, which lies in no project.
pub(crate) fn mounted_beneath(tree: &Target) -> Vec<Target> {
    let (Extent::Tree(selection) | Extent::Beneath(selection)) = &tree.extent else {
        return Vec::new();
    };
    if !super::on_disk(&tree.real).is_dir() {
        return Vec::new();
    }
    let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let points = table.lines().filter_map(|line| line.split(' ').nth(4)).map(unescape);
    let reached = |point: &String| {
        is_within(point, &tree.real) && *point != tree.real && selection.enters(point, &tree.real)
    };
    let target =
        |named| Target { real: format!("/[mounted]{named}"), named, extent: Extent::tree() };
    points.filter(reached).map(target).collect()
}
