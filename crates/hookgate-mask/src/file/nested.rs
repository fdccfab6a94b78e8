//! JSON and YAML, in which nesting, anchors and blocks hide values from a reader of lines.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser};
use serde_json::Value as Json;

use super::collector::Collector;
use crate::grade::name::NameKind;

/// Takes in the values of `text` if it is a JSON object or array, and says whether it was.
pub(super) fn read_json(name: &str, text: &str, collector: &mut Collector) -> bool {
    if !text.trim_start().starts_with(['{', '[']) {
        return false;
    }
    let Ok(json) = serde_json::from_str(text) else { return false };
    walk(name, &json, collector);
    true
}

fn walk(name: &str, json: &Json, collector: &mut Collector) {
    match json {
        Json::String(text) => collector.add(name, text),
        Json::Number(number) => collector.add(name, &number.to_string()),
        Json::Array(items) => items.iter().for_each(|item| walk(name, item, collector)),
        Json::Object(fields) => {
            // A `value` is named by the `name` beside it, or else by the object that it is in.
            let label = ["name", "Name"].iter().find_map(|key| fields.get(*key)?.as_str());
            for (key, field) in fields {
                let is_value = key.eq_ignore_ascii_case("value");
                walk(if is_value { label.unwrap_or(name) } else { key }, field, collector);
            }
        }
        Json::Null | Json::Bool(_) => {}
    }
}

/// A mapping or a sequence that has begun.
struct Level {
    /// The key of the value that comes next. A sequence's items share the key above it.
    key: String,
    is_mapping: bool,
    awaits_key: bool,
}

impl Level {
    fn awaits_secret(&self) -> bool {
        !self.awaits_key && NameKind::of(&self.key) >= NameKind::Ambiguous
    }
}

/// Takes in the values under secret names, as far as `text` is valid YAML.
pub(super) fn read_yaml(text: &str, collector: &mut Collector) {
    let mut levels = Vec::<Level>::new();
    let mut anchors = HashMap::new();
    for (event, _) in Parser::new_from_str(text).map_while(Result::ok) {
        let scalar = match event {
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                let is_mapping = matches!(event, Event::MappingStart(..));
                let key = levels.last().map(|level| level.key.clone()).unwrap_or_default();
                levels.push(Level { key, is_mapping, awaits_key: is_mapping });
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                levels.pop();
                None
            }
            Event::Scalar(value, _, anchor, _) => {
                anchors.insert(anchor, value.to_string());
                Some(value.into_owned())
            }
            // It is removed, so that a large value with many aliases is read once.
            Event::Alias(anchor) if levels.last().is_some_and(Level::awaits_secret) => {
                anchors.remove(&anchor)
            }
            Event::Alias(_) => None,
            _ => continue,
        };
        let Some(level) = levels.last_mut() else { continue };
        match scalar {
            Some(key) if level.awaits_key => level.key = key,
            Some(value) if level.awaits_secret() => collector.add(&level.key, &value),
            _ => {}
        }
        level.awaits_key = level.is_mapping && !level.awaits_key;
    }
}
