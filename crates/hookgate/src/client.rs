//! Starts Claude Code, answers its hooks and streams its messages.

#[cfg(feature = "guard")]
use hookgate_core::Gate as Guard;
#[cfg(not(feature = "guard"))]
use hookgate_sdk::client::Unguarded as Guard;
pub use hookgate_sdk::client::{
    Agent, Block, BuilderWith, ChatMessage, ClientWith, Control, Effort, Error, McpServer, Message,
    OptionError, Prompt, Response, SettingSource, SystemMessage, Thinking, ToolResult, ToolUse,
    TurnResult,
};

/// A session with Claude Code. [`ClientWith`] has its methods.
pub type Client = ClientWith<Guard>;

/// The options of a session. [`BuilderWith`] has its methods.
///
/// With the `guard` feature, `guarded` adds the policy, masking, undo and the trail:
///
/// ```no_run
/// # async fn example() -> Result<(), hookgate::HookError> {
/// let messages = hookgate::Client::builder().guarded().query("Fix the build").await?;
/// # Ok(())
/// # }
/// ```
pub type Builder = BuilderWith<Guard>;
