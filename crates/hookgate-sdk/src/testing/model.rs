//! A model that follows scripts and keeps what it is sent.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::api::Server;
use super::script::{Call, Script, Step};
use crate::Object;
use crate::client::{Block, ToolResult, blocks};

/// A stand-in for the Messages API on loopback. It stops when it is dropped.
#[derive(Debug)]
pub struct Model {
    server: Server,
    memory: Memory,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Memory(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    scripts: BTreeMap<String, Script>,
    requests: Vec<Object>,
}

impl Model {
    /// Starts a model on a thread of its own.
    pub fn start() -> io::Result<Self> {
        let memory = Memory::default();
        Ok(Self { server: Server::start(memory.clone())?, memory })
    }

    /// The value for `ANTHROPIC_BASE_URL`.
    pub fn url(&self) -> String {
        format!("http://{}", self.server.address)
    }

    /// Makes the model follow `script` after any prompt that contains `prompt`, which is given back.
    ///
    /// The script itself is never sent to Claude Code ahead of its turn, so it does not show in
    /// what the model [saw](Self::saw) until a call is made.
    pub fn script(&self, prompt: impl Into<String>, script: Script) -> String {
        let prompt = prompt.into();
        let mut left = vec![(prompt.clone(), script)];
        while let Some((prompt, script)) = left.pop() {
            for step in &script.0 {
                if let Step::Calls(calls) = step {
                    left.extend(calls.iter().filter_map(|call| call.subagent.clone()));
                }
            }
            self.memory.state().scripts.insert(prompt, script);
        }
        prompt
    }

    /// The body of every request so far, those for counting tokens included.
    pub fn requests(&self) -> Vec<Object> {
        self.memory.state().requests.clone()
    }

    /// Whether any request held `text`, in any of its strings.
    pub fn saw(&self, text: &str) -> bool {
        fn holds(value: &Value, text: &str) -> bool {
            match value {
                Value::String(string) => string.contains(text),
                Value::Array(items) => items.iter().any(|item| holds(item, text)),
                Value::Object(fields) => fields.values().any(|field| holds(field, text)),
                _ => false,
            }
        }
        self.requests().iter().any(|request| {
            request.as_json().contains(text)
                || request.deserialize().is_ok_and(|body| holds(&body, text))
        })
    }

    /// The result of each call, in the order in which the model first got them.
    pub fn results(&self) -> Vec<ToolResult> {
        let (requests, mut seen) = (self.requests(), HashSet::new());
        let all = requests.iter().flat_map(|request| request.objects("messages")).flat_map(blocks);
        all.filter_map(|block| match block {
            Block::ToolResult(it) if seen.insert(it.tool_use_id().to_owned()) => Some(it),
            _ => None,
        })
        .collect()
    }
}

impl Memory {
    pub(super) fn keep(&self, request: &Object) {
        self.state().requests.push(request.clone());
    }

    /// The next message of the script for the last known prompt in `request`.
    pub(super) fn step(&self, request: &Object) -> Option<Step> {
        // Claude Code's side requests, such as for a title or a summary, offer no tools.
        request.objects("tools").first()?;
        let state = self.state();
        let mut spoken = 0;
        for message in request.objects("messages").iter().rev() {
            if message.text("role") == Some("assistant") {
                spoken += 1;
                continue;
            }
            let scripts = blocks(message).filter_map(|block| {
                let Block::Text(text) = block else { return None };
                let known = state.scripts.iter().filter(|(prompt, _)| text.contains(*prompt));
                known.max_by_key(|(prompt, _)| prompt.len()).map(|(_, script)| script)
            });
            if let Some(script) = scripts.last().filter(|_| message.text("role") == Some("user")) {
                return script.0.get(spoken).cloned();
            }
        }
        None
    }

    /// For the other agents: the call that follows so many `results`, in the script for the longest
    /// known prompt that `request` holds. They make a script's calls one by one.
    pub(super) fn call_after(&self, request: &Object, results: usize) -> Option<Call> {
        let state = self.state();
        let known = state.scripts.iter().filter(|(prompt, _)| request.as_json().contains(*prompt));
        let (_, script) = known.max_by_key(|(prompt, _)| prompt.len())?;
        let mut calls = script.0.iter().flat_map(|step| match step {
            Step::Calls(calls) => &calls[..],
            Step::Text(_) => &[],
        });
        calls.nth(results).cloned()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
