//! The integration tests of `hookgate`, linked as one binary.
#![cfg(test)]

mod client;
mod effect;
mod hook;
mod modules;
mod policy;
mod secret;
mod trail;
