//! The stored state: what a release has left, and what damage does.
#![cfg(target_os = "linux")]

mod damage;
mod release;
mod site;
