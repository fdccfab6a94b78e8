//! The integration tests of `hookgate-core`, linked as one binary.
#![cfg(test)]

mod effect;
mod policy;
mod secret;
mod trail;
