//! Tests of the policy, on a home directory and a project made for each.

mod commands;
mod conditions;
mod files;
mod fixture;
mod host_limits;
mod limits;
mod parser;
mod places;
mod properties;
mod rules;
mod sources;
mod tool_tables;
mod tools;
mod workspace;
