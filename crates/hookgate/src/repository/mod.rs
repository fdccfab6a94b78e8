//! Git repositories, read from their files.

pub(crate) mod layout;
