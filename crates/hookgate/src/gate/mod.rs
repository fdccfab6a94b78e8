//! Policy, masking and trail, joined.

#[expect(dead_code, reason = "the gate will call it")]
mod masking;

pub use masking::{Secrets, SecretsError};
