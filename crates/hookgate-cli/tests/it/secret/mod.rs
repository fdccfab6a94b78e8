//! Masking and the shell filter, through the command.

mod commands;
mod filter;
mod git;
mod live;
