//! The guard holds in all of the workspace.

mod live;
