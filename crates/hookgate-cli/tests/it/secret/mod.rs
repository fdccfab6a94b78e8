//! Masking, the shell filter, `init` and `doctor`, through the command.

mod filter;
mod init;
mod site;
