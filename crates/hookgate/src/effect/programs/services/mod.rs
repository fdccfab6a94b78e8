//! Git, and programs that use the network.

pub(super) mod git;
pub(super) mod network;

use super::Handler;

pub(super) const HANDLERS: &[(&str, Handler)] = &[
    ("git-alias", git::alias),
    ("git-clean", git::clean),
    ("git-clone", git::clone),
    ("git-config", git::config),
    ("git-files", git::files),
    ("git-remote", git::remote),
    ("git-restore", git::restore),
    ("git-root", git::root),
    ("git-show", git::show),
    ("git-status", git::status),
    ("curl", network::curl),
    ("httpie", network::httpie),
    ("ssh", network::ssh),
    ("ssh-keygen", network::ssh_keygen),
    ("wget", network::wget),
];
