//! Finds secrets in text, and masks them in strings and streams.
//!
//! hookgate uses this crate to keep an application's secrets from a language model, while the model
//! goes on reading the application's output. A miss leaks a secret, but a false alarm does harm too:
//! it hides what the model needs, and interrupts the user. So every value gets one of three
//! [grades](Grade), and all that happens to it follows from that.
//!
//! | Grade | Which values | Where they are masked |
//! |---|---|---|
//! | Secret | A service's token, a private key, a generated value, and any other value of a secret name in a secret file | Everywhere, in parts and encodings too |
//! | Weak | A common test value, or a word that the repository holds | Beside their name, or in a URL |
//! | Setting | The rest | Nowhere |
//!
//! # Design
//!
//! A [`Masker`] knows secrets in three ways:
//!
//! - By **value**. [`SecretFile`] and [`values_in_variable`] read [`Value`]s and grade them. The
//!   masker then finds each one also where it is escaped, cut short, wrapped, or in Base64 or hex.
//! - By **pattern**: tokens, private keys, logins, and generated values under a secret name.
//! - By [`Digest`], for a value whose file is gone.
//!
//! Grades are decided in one module, `grade`, from the word lists in `data/`. The crate knows no
//! policy, git or stored state: its caller says which files are secret, and
//! [which values the repository holds](Value::mark_committed).
//!
//! A hook is a new process for every tool call, so nothing here compiles a regular expression or an
//! automaton. A scan skips text with a small bit set, and each pattern reads a bounded way on. That
//! keeps it linear, and lets a [`Stream`] hold back only what could be the start of a secret.
//!
//! # Example
//!
//! ```
//! use hookgate_mask::{Grade, Masker, SecretFile};
//!
//! let text = "DB_PASSWORD=marmalade\nCACHE_PASSWORD=storefront\nPORT=3000\n";
//! let mut file = SecretFile::parse(".env".as_ref(), text.as_bytes());
//!
//! // The project's own code has the word `storefront`.
//! file.values_mut()[1].mark_committed();
//! let grades: Vec<Grade> = file.values().iter().map(|value| value.grade()).collect();
//! assert_eq!(grades, [Grade::Secret, Grade::Weak, Grade::Setting]);
//!
//! let mut masker = Masker::new();
//! for value in file.values() {
//!     masker.add_value(".env", value);
//! }
//! let masked = masker.mask("storefront: login with marmalade failed on port 3000");
//! assert_eq!(
//!     masked.text(),
//!     "storefront: login with [hookgate-masked:DB_PASSWORD] failed on port 3000"
//! );
//! ```

mod digests;
mod file;
mod grade;
mod known;
mod masker;
mod pattern;
pub mod placeholder;
mod prefilter;
mod runs;
mod scan;
mod stream;
mod value;
mod words;

pub use digests::Digest;
pub use file::{
    FileError, MAX_FILE, SecretFile, read_regular_file, values_in_code, values_in_configuration,
    values_in_variable,
};
pub use grade::name::{is_secret_name, may_be_secret_name};
pub use grade::{Grade, Reason};
pub use masker::{ENVIRONMENT, Masked, Masker};
pub use runs::without_colours;
pub use scan::Found;
pub use stream::Stream;
pub use value::Value;
