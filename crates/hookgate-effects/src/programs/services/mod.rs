//! Programs that use the network, containers, databases and processes.

mod containers;
mod databases;
mod http;
mod macos;
mod network;
mod objects;
mod operations;
mod processes;
mod sql;

pub(crate) use databases::Connection;
pub(super) use http::{LOOPBACK_OPTION, has_local_endpoint};
pub(super) use objects::{created_object, deletes_own_object};
pub(crate) use operations::deleted_by;
pub use operations::words_of_name;

use super::Handler;

pub(super) const HANDLERS: &[(&str, Handler)] = &[
    ("api", http::api),
    ("compose-config", containers::compose_config),
    ("container", containers::run),
    ("container-exec", containers::exec),
    ("create-database", databases::create),
    ("crontab", processes::crontab),
    ("curl", network::curl),
    ("database", databases::client),
    ("httpie", network::httpie),
    ("kill", processes::kill),
    ("killall", processes::killall),
    ("kill-containers", processes::kill_containers),
    ("mongo", databases::mongo),
    ("osascript", macos::osascript),
    ("pkill", processes::pkill),
    ("redis", databases::redis),
    ("ssh", network::ssh),
    ("ssh-keygen", network::ssh_keygen),
    ("wget", network::wget),
];
