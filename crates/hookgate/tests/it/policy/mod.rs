//! Tests of the policy, on a home directory and a project made for each.

mod commands;
mod tools;
mod world;
