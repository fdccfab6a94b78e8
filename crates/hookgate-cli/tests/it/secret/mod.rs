//! Masking, the shell filter, `init` and `doctor`, through the command.

mod doctor;
mod filter;
mod init;
mod routes;
mod sessions;
mod site;
