//! The integration tests of `hookgate-cli`, linked as one binary.
#![cfg(test)]

mod agents;
mod confine;
mod guide;
mod hook;
mod manners;
mod policy;
mod relay;
mod run;
mod secret;
mod secret_project;
mod session;
mod setup;
mod state;
mod terminal;
mod trail;
mod undo;
mod workspace;
