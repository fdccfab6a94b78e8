//! Finding and masking secrets.
