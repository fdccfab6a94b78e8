//! The trail: what is written, what is read back, and what a check finds.

mod chain;
mod completeness;
mod faults;
mod fixture;
mod live;
mod privacy;
