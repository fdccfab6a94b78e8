//! The output that the model gets in place of a tool's.

use std::sync::{Arc, OnceLock};

use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json;

/// Kept as JSON text, since an MCP result can have millions of values. Cloning is cheap.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Replacement(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    json: String,
    value: OnceLock<Value>,
    is_in_shape: bool,
}

impl Replacement {
    /// The original output, with no more than its text changed.
    pub(super) fn in_shape(json: String) -> Self {
        Self(Arc::new(Inner { json, value: OnceLock::new(), is_in_shape: true }))
    }

    /// Any output, as valid JSON.
    #[doc(hidden)]
    pub fn from_json(json: String) -> Self {
        Self(Arc::new(Inner { json, value: OnceLock::new(), is_in_shape: false }))
    }

    pub(super) fn is_in_shape(&self) -> bool {
        self.0.is_in_shape
    }

    pub(crate) fn json(&self) -> &str {
        &self.0.json
    }

    /// Null if it is nested too deeply to be a [`Value`].
    pub(super) fn value(&self) -> &Value {
        self.0.value.get_or_init(|| json::decode(self.json()).unwrap_or_default())
    }
}

impl From<Value> for Replacement {
    fn from(value: Value) -> Self {
        Self(Arc::new(Inner { json: value.to_string(), value: value.into(), is_in_shape: false }))
    }
}

impl PartialEq for Replacement {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json() || self.value() == other.value()
    }
}

impl Serialize for Replacement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // An answer is one line, and JSON has line breaks only between its tokens.
        let line = self.json().replace(['\n', '\r'], "");
        RawValue::from_string(line).map_err(S::Error::custom)?.serialize(serializer)
    }
}
