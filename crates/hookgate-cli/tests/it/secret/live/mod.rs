//! What reaches the model through the real Claude Code.

mod changed_files;
mod credentials;
mod day;
mod grades;
mod hard_coded;
mod reads;
mod routes;
mod sessions;
mod sideways;
mod terminal;
