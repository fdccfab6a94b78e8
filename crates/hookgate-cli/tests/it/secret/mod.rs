//! Masking and the shell filter, through the command.

mod filter;
mod live;
