//! Programs that run other programs or code.

mod consoles;
pub(super) mod interpreters;
mod packages;
pub(super) mod wrappers;

use super::Handler;
use crate::inline::Language;

pub(super) const HANDLERS: &[(&str, Handler)] = &[
    ("interpreter", |analysis, call| interpreters::run(analysis, call, None)),
    ("javascript", |analysis, call| interpreters::run(analysis, call, Some(Language::JavaScript))),
    ("perl", |analysis, call| interpreters::run(analysis, call, Some(Language::Perl))),
    ("php", |analysis, call| interpreters::run(analysis, call, Some(Language::Php))),
    ("python", |analysis, call| interpreters::run(analysis, call, Some(Language::Python))),
    ("ruby", |analysis, call| interpreters::run(analysis, call, Some(Language::Ruby))),
    ("php-console", |analysis, call| consoles::run(analysis, call, Language::Php)),
    ("python-console", |analysis, call| consoles::run(analysis, call, Language::Python)),
    ("ruby-console", |analysis, call| consoles::run(analysis, call, Language::Ruby)),
    ("shell", interpreters::shell),
    ("shell-input", interpreters::shell_input),
    ("command", wrappers::command),
    ("env", wrappers::env),
    ("package-script", packages::script),
    ("tasks", packages::tasks),
    ("parallel", wrappers::parallel),
    ("sudo", wrappers::sudo),
    ("xargs", wrappers::xargs),
];
