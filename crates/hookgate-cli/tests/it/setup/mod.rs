//! Setting the guard up, and proving it.

mod init;
mod live;
