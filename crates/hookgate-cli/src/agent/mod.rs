//! What is particular to each kind of agent.

pub(crate) mod claude;
