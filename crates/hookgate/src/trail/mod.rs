//! The record of what each call did and why.
