//! The records of what a message, of the stream or of a transcript, says about calls and
//! about its session.

use super::identity::Identity;
use super::input::Input;
use super::record::{self, CallPart, Record, ResultPart};
use super::scrub::Scrubber;
use crate::agent::claude::messages::{Block, MessageReader};

impl Record {
    /// The record of one block of `message`, without its session.
    pub(crate) fn of_block(
        message: MessageReader<'_>,
        block: Block<'_>,
        scrubber: &Scrubber,
    ) -> Self {
        let about = Self {
            time: message.time().unwrap_or_else(record::now),
            tool_use_id: Some(scrubber.id(block.id())),
            agent_id: message.agent_id().map(|id| scrubber.id(id)),
            agent_type: message.agent_type().map(|name| scrubber.name(name)),
            ..Self::default()
        };
        match block {
            Block::Attempt { tool, input, .. } => {
                let call = CallPart {
                    tool: scrubber.name(tool),
                    input: Input::of(&input.cloned().unwrap_or_default(), scrubber),
                    cwd: message.cwd().map(|cwd| scrubber.prose(cwd)),
                    permission_mode: None,
                };
                Self { call: Some(call.into()), ..about }
            }
            Block::Result { result, .. } => {
                Self { result: Some(ResultPart::new(result, scrubber).into()), ..about }
            }
        }
    }
}

impl Identity {
    /// What `message` says about its session, if anything.
    pub(crate) fn of_message(message: MessageReader<'_>, scrubber: &Scrubber) -> Option<Self> {
        let identity = Self {
            model: message.model().map(|model| scrubber.name(model)),
            claude_code: message.version().map(|version| scrubber.name(version)),
            cost_usd: message.cost_usd(),
            ..Self::default()
        };
        (identity != Self::default()).then_some(identity)
    }
}
