//! The keys of `hookgate.toml`, as they are written.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use crate::Decision;

pub(super) type Patterns = Option<Spanned<Vec<Spanned<String>>>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Document {
    pub(super) version: Spanned<i64>,
    #[serde(default)]
    pub(super) cannot_tell: CannotTell,
    pub(super) mask_secrets: Option<bool>,
    #[serde(default)]
    pub(super) rule: Vec<Rule>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum CannotTell {
    Pass,
    #[default]
    Ask,
    Defer,
    Deny,
}

impl CannotTell {
    pub(super) fn decision(self) -> Option<Decision> {
        match self {
            Self::Pass => None,
            Self::Ask => Some(Decision::Ask),
            Self::Defer => Some(Decision::Defer),
            Self::Deny => Some(Decision::Deny),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    pub(super) id: Spanned<String>,
    pub(super) read: Patterns,
    pub(super) write: Patterns,
    pub(super) delete: Patterns,
    pub(super) run: Patterns,
    pub(super) fetch: Patterns,
    pub(super) run_download: Option<Spanned<bool>>,
    pub(super) except: Patterns,
    pub(super) tool: Patterns,
    #[serde(default)]
    pub(super) input: BTreeMap<String, Spanned<Vec<Spanned<String>>>>,
    pub(super) agent_type: Patterns,
    pub(super) decision: Decision,
    pub(super) reason: Option<String>,
    pub(super) secret: Option<Spanned<bool>>,
    #[serde(default)]
    pub(super) examples: Examples,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Examples {
    #[serde(rename = "match")]
    pub(super) matching: Vec<Spanned<Sample>>,
    pub(super) pass: Vec<Spanned<Sample>>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a shell command, or a table with `tool` and `input`")]
pub(super) enum Sample {
    Command(String),
    Call(ToolCall),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolCall {
    pub(super) tool: String,
    #[serde(default)]
    pub(super) input: serde_json::Map<String, serde_json::Value>,
    pub(super) agent_type: Option<String>,
}
