//! Finding and masking secrets.
//!
//! A [`Masker`] knows secrets by **value**, from files and environment variables, and by
//! **pattern**: API tokens, private keys, credentials in URLs and headers. It replaces each with a
//! placeholder that names it and leaves every other byte alone.
//!
//! ```
//! use hookgate_mask::Masker;
//!
//! let mut masker = Masker::new();
//! masker.add_vars([("DB_PASSWORD", "tr0ub4dor&3"), ("PORT", "3000")]);
//!
//! let masked = masker.mask("login with tr0ub4dor&3 failed on port 3000");
//! assert_eq!(masked.text(), "login with [hookgate-masked:DB_PASSWORD] failed on port 3000");
//! assert_eq!(masked.count(), 1);
//! ```
#![expect(missing_docs, missing_debug_implementations, reason = "the interface is being cut down")]

pub mod credential;
pub mod digests;
pub mod masker;
mod pattern;
mod prefilter;
pub mod runs;
mod scan;
mod stream;
pub mod values;

pub use masker::{Masked, Masker};
pub use scan::Found;
pub use stream::Stream;

pub use crate::credential::FileError;
