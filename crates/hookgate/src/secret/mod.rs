//! Finding and masking secrets.
//!
//! A [`Masker`] knows secrets by **value**, from files and environment variables, and by
//! **pattern**: API tokens, private keys, credentials in URLs and headers. It replaces each with a
//! placeholder that names it and leaves every other byte alone.
//!
//! ```
//! use hookgate::secret::Masker;
//!
//! let mut masker = Masker::new();
//! masker.add_vars([("DB_PASSWORD", "tr0ub4dor&3"), ("PORT", "3000")]);
//!
//! let masked = masker.mask("login with tr0ub4dor&3 failed on port 3000");
//! assert_eq!(masked.text(), "login with [hookgate-masked:DB_PASSWORD] failed on port 3000");
//! assert_eq!(masked.count(), 1);
//! ```

mod digests;
mod masker;
mod message;
mod pattern;
mod prefilter;
pub(crate) mod project;
mod runs;
mod scan;
mod stream;
mod values;

pub use crate::credential::FileError;
pub use masker::{Masked, Masker};
pub(crate) use scan::Found;
pub use stream::Stream;
