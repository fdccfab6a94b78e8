//! Programs that use the network, containers, databases and processes.

mod containers;
mod databases;
mod network;
mod processes;

use super::Handler;

pub(super) const HANDLERS: &[(&str, Handler)] = &[
    ("compose-config", containers::compose_config),
    ("container", containers::run),
    ("crontab", processes::crontab),
    ("curl", network::curl),
    ("database", databases::client),
    ("httpie", network::httpie),
    ("kill", processes::kill),
    ("kill-containers", processes::kill_containers),
    ("ssh", network::ssh),
    ("ssh-keygen", network::ssh_keygen),
    ("wget", network::wget),
];
