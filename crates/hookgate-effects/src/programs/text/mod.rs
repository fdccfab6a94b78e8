//! Programs that edit and print text.

pub(super) mod editors;
pub(super) mod line_filters;
pub(super) mod printers;
mod sed;

use super::Handler;

pub(super) const HANDLERS: &[(&str, Handler)] = &[
    ("awk", editors::awk),
    ("chmod", editors::chmod),
    ("cut", editors::cut),
    ("dos2unix", |analysis, call| editors::in_place(analysis, call, 0)),
    ("patch", editors::patch),
    ("sd", |analysis, call| editors::in_place(analysis, call, 2)),
    ("sed", sed::sed),
    ("tr", editors::tr),
    ("basename", printers::basename),
    ("dirname", printers::dirname),
    ("echo", printers::echo),
    ("ls", printers::ls),
    ("mktemp", printers::mktemp),
    ("printf", printers::printf),
    ("printenv", printers::printenv),
    ("pwd", |_, call| format!("{}\n", call.cwd())),
    ("realpath", printers::realpath),
    ("which", printers::which),
    ("whoami", |_, call| call.process.variable("USER").unwrap_or_default() + "\n"),
];
