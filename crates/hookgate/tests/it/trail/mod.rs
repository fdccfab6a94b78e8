//! The trail: what is written, what is read back, and what a check finds.

mod chain;
mod completeness;
mod desk;
mod faults;
mod live;
mod privacy;
