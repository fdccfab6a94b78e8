//! Programs that copy, pack, find and search files.

pub(super) mod archives;
pub(super) mod copies;
mod criteria;
mod exclusions;
mod find;
pub(super) mod search;
mod sync;

use super::Handler;

pub(super) const HANDLERS: &[(&str, Handler)] = &[
    ("7z", archives::seven_zip),
    ("cpio", archives::cpio),
    ("tar", archives::tar),
    ("unzip", archives::unzip),
    ("zip", archives::zip),
    ("copy", copies::copy),
    ("dd", copies::dd),
    ("link", copies::link),
    ("move", copies::rename),
    ("remove", copies::remove),
    ("sync", sync::sync),
    ("fd", find::fd),
    ("find", find::find),
    ("grep", search::grep),
    ("ripgrep", search::ripgrep),
];
