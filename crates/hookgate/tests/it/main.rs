//! The integration tests of `hookgate`, linked as one binary.
#![cfg(test)]

mod client;
mod hook;
mod modules;
