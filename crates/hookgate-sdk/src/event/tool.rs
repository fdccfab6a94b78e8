//! Typed views of the common built-in tools' inputs and outputs.
//!
//! ```
//! # use hookgate_sdk as hookgate;
//! use hookgate::event::{PreToolUse, PreToolUseOutput, tool::ToolInput};
//!
//! hookgate::Hooks::new().on("WebFetch", async |call: PreToolUse, _| {
//!     Ok(match call.input() {
//!         ToolInput::WebFetch(fetch) if fetch.url().starts_with("http:") => {
//!             PreToolUseOutput::deny("use https")
//!         }
//!         _ => PreToolUseOutput::default(),
//!     })
//! });
//! ```

use std::path::Path;

use crate::Object;
use crate::view::views;

macro_rules! by_tool {
    ($(#[$doc:meta])* $name:ident { $($tool:ident($view:ident),)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("The `", stringify!($tool), "` tool's.")] $tool($view),)*
            /// Any other tool's. A tool may get a variant later, so tell these by their name.
            Other,
        }

        impl $name {
            pub(super) fn new<'a>(tool: &str, fields: impl Into<Option<&'a Object>>) -> Self {
                match (tool, fields.into()) {
                    $((stringify!($tool), Some(fields)) => Self::$tool($view(fields.clone())),)*
                    _ => Self::Other,
                }
            }
        }
    };
}

by_tool! {
    /// A tool's input.
    ToolInput {
        Bash(ShellInput),
        Monitor(ShellInput),
        Read(ReadInput),
        Write(WriteInput),
        Edit(EditInput),
        Glob(SearchInput),
        Grep(SearchInput),
        WebFetch(WebFetchInput),
        Agent(AgentInput),
    }
}

by_tool! {
    /// A tool's output.
    ToolOutput {
        Bash(BashOutput),
        Read(ReadOutput),
        Write(ChangeOutput),
        Edit(ChangeOutput),
        Glob(SearchOutput),
        Grep(SearchOutput),
        WebFetch(WebFetchOutput),
    }
}

views! {
    /// A shell command to run or to watch.
    ShellInput {
        /// The command line.
        command: &str,
        /// What the model says that it does.
        description: Option<&str>,
        /// Whether Bash leaves it running.
        run_in_background: bool,
    }

    /// A file to read.
    ReadInput {
        /// The file.
        file_path: &Path,
        /// The first line to read.
        offset: Option<u64>,
        /// How many lines to read.
        limit: Option<u64>,
    }

    /// A file to write whole.
    WriteInput {
        /// The file.
        file_path: &Path,
        /// Its new content.
        content: &str,
    }

    /// Text to replace in a file.
    EditInput {
        /// The file.
        file_path: &Path,
        /// The text to find.
        old_string: &str,
        /// The text to put in its place.
        new_string: &str,
        /// Whether every occurrence is replaced.
        replace_all: bool,
    }

    /// A search by file name or by content.
    SearchInput {
        /// Glob's file pattern, or Grep's regular expression.
        pattern: &str,
        /// Where to search, as the model wrote it.
        path: Option<&Path>,
        /// The files that Grep is limited to.
        glob: Option<&str>,
    }

    /// A page to fetch.
    WebFetchInput {
        /// Its address.
        url: &str,
        /// What to ask about it.
        prompt: &str,
    }

    /// A subagent to start.
    AgentInput {
        /// Its task.
        prompt: &str,
        /// The task in a few words.
        description: &str,
        /// Its type.
        subagent_type: Option<&str>,
    }

    /// What a command printed.
    BashOutput {
        /// Its standard output.
        stdout: &str,
        /// Its standard error.
        stderr: &str,
        /// Whether it was cut short.
        interrupted: bool,
        /// The task's id, if the command goes on in the background.
        background_task_id as "backgroundTaskId": Option<&str>,
    }

    /// What was read.
    ReadOutput {
        /// `text`, `image`, `notebook`, `pdf` or `parts`.
        kind as "type": &str,
    }

    /// A change that was made to a file.
    ChangeOutput {
        /// The file.
        file_path as "filePath": &Path,
        /// Its content before, unless it is new.
        original_file as "originalFile": Option<&str>,
        /// The change, as hunks.
        structured_patch as "structuredPatch": &[Object],
    }

    /// What a search found.
    SearchOutput {
        /// The files.
        filenames: Vec<String>,
        /// The matching lines, if Grep was asked for them.
        content: Option<&str>,
    }

    /// What was learned from a page.
    WebFetchOutput {
        /// The HTTP status.
        code: Option<u64>,
        /// The answer that a model gave after reading the page.
        result: &str,
        /// The page's address.
        url: &str,
    }
}

impl ReadOutput {
    /// The lines that were read, if the file is text.
    pub fn content(&self) -> Option<&str> {
        self.0.object("file")?.text("content")
    }
}
