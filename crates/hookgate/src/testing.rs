//! Tests hooks on the real Claude Code, with no account and no network.
//!
//! A [`Project`] is a scratch directory with a [`Model`] on loopback that follows a [`Script`].
//! Claude Code is found through `HOOKGATE_CLAUDE`, else on the `PATH`. The tools do run, so keep
//! scripts harmless.
//!
//! ```
//! use hookgate::Hooks;
//! use hookgate::event::{PreToolUse, PreToolUseOutput};
//! use hookgate::testing::{Call, Project, Script};
//!
//! # #[tokio::main] async fn main() -> Result<(), hookgate::HookError> {
//! let project = Project::new()?;
//! let notes = project.write("notes.txt", "the plan")?;
//! let prompt = project.model().script("Read my notes", Script::new().call(Call::read(&notes)));
//!
//! let deny = async |_: PreToolUse, _| Ok(PreToolUseOutput::deny("not today"));
//! project.client().hooks(Hooks::new().on("Read", deny)).query(prompt).await?;
//!
//! assert!(project.model().saw("not today"));
//! assert!(!project.model().saw("the plan"));
//! # Ok(()) }
//! ```

use std::io;
use std::ops::Deref;

pub use hookgate_sdk::testing::{Call, Model, Script};

#[cfg(feature = "guard")]
use crate::Places;
use crate::client::Builder;

/// A directory for an agent to work in, with a scratch home and a scripted [`Model`].
///
/// What it starts gets none of your credentials or settings. It is all deleted on drop.
#[derive(Debug)]
pub struct Project {
    project: hookgate_sdk::testing::Project,
    #[cfg(feature = "guard")]
    places: Places,
}

impl Project {
    /// Makes the directories and starts the model.
    pub fn new() -> io::Result<Self> {
        let project = hookgate_sdk::testing::Project::new()?;
        Ok(Self {
            #[cfg(feature = "guard")]
            places: Places::from_vars(project.root(), |name| project.var(name))?,
            project,
        })
    }

    /// Its home, its trail and its other places.
    #[cfg(feature = "guard")]
    pub fn places(&self) -> &Places {
        &self.places
    }

    /// Options for a session in this project. Without hooks of its own, such a session shows what
    /// the command hooks in the project's settings do.
    pub fn client(&self) -> Builder {
        self.project.client_with()
    }
}

impl Deref for Project {
    type Target = hookgate_sdk::testing::Project;

    fn deref(&self) -> &Self::Target {
        &self.project
    }
}
