//! The functions that rows of the table name with `@`, for what roles cannot say.

use super::{
    Invocation, archives, copies, editors, find, git, guess, interpreters, network, printers,
    search, wrappers,
};
use crate::effect::Analysis;
use crate::effect::gap::NAME;
use crate::effect::inline::Language;

/// Records a call's effects, and gives what is known of its output.
pub(super) type Handler = fn(&mut Analysis<'_>, &Invocation<'_>) -> String;

pub(super) fn named(name: &str) -> Option<Handler> {
    Some(match name {
        "7z" => archives::seven_zip,
        "cpio" => archives::cpio,
        "tar" => archives::tar,
        "unzip" => archives::unzip,
        "zip" => archives::zip,
        "copy" => copies::copy,
        "dd" => copies::dd,
        "link" => copies::link,
        "move" => copies::rename,
        "remove" => copies::remove,
        "sync" => copies::sync,
        "awk" => editors::awk,
        "chmod" => editors::chmod,
        "cut" => editors::cut,
        "patch" => editors::patch,
        "sed" => editors::sed,
        "tr" => editors::tr,
        "converter" => guess::converter,
        "unknown" => guess::unknown,
        "fd" => find::fd,
        "find" => find::find,
        "git-alias" => git::alias,
        "git-clean" => git::clean,
        "git-clone" => git::clone,
        "git-config" => git::config,
        "git-files" => git::files,
        "git-remote" => git::remote,
        "git-restore" => git::restore,
        "git-root" => git::root,
        "git-show" => git::show,
        "git-status" => |_, _| format!("{NAME} {NAME}\n"),
        "interpreter" => |analysis, call| interpreters::run(analysis, call, None),
        "javascript" => {
            |analysis, call| interpreters::run(analysis, call, Some(Language::JavaScript))
        }
        "perl" => |analysis, call| interpreters::run(analysis, call, Some(Language::Perl)),
        "php" => |analysis, call| interpreters::run(analysis, call, Some(Language::Php)),
        "python" => |analysis, call| interpreters::run(analysis, call, Some(Language::Python)),
        "ruby" => |analysis, call| interpreters::run(analysis, call, Some(Language::Ruby)),
        "shell" => interpreters::shell,
        "shell-input" => interpreters::shell_input,
        "curl" => network::curl,
        "httpie" => network::httpie,
        "ssh" => network::ssh,
        "ssh-keygen" => network::ssh_keygen,
        "wget" => network::wget,
        "basename" => printers::basename,
        "dirname" => printers::dirname,
        "echo" => printers::echo,
        "ls" => printers::ls,
        "mktemp" => printers::mktemp,
        "printf" => |analysis, call| printers::formatted(analysis, call.args),
        "pwd" => |_, call| format!("{}\n", call.cwd()),
        "realpath" => printers::realpath,
        "which" => printers::which,
        "whoami" => |_, call| call.process.variable("USER").unwrap_or_default() + "\n",
        "grep" => search::grep,
        "ripgrep" => search::ripgrep,
        "command" => wrappers::command,
        "parallel" => wrappers::parallel,
        "sudo" => wrappers::sudo,
        "xargs" => wrappers::xargs,
        _ => return None,
    })
}
