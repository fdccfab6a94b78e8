//! Tests of the policy, on a home directory and a project made for each.

mod commands;
mod files;
mod fixture;
mod limits;
mod parser;
mod places;
mod rules;
mod tools;
