//! The integration tests of `hookgate-cli`, linked as one binary.
#![cfg(test)]

mod policy;
mod secret;
mod session;
mod trail;
