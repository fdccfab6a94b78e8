//! The integration tests of `hookgate`, linked as one binary.
#![cfg(test)]

mod policy;
mod secret;
mod trail;
