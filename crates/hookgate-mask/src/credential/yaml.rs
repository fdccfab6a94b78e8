//! The scalars of a YAML file, which anchors, tags and blocks hide from a reader of lines.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser};

use super::Sink;
use super::entry::Origin::SecretFile;
use super::entry::{self};
use super::name::{Secrecy, secrecy};

/// A mapping or a sequence that has begun.
struct Level {
    /// The key of the value that comes next. A sequence's items share the key above it.
    key: String,
    is_mapping: bool,
    awaits_key: bool,
}

/// Gives the values under secret names, as far as the text is valid.
pub(super) fn secrets(text: &str, sink: Sink) {
    let (mut levels, mut anchors) = (Vec::<Level>::new(), HashMap::new());
    for (event, _) in Parser::new_from_str(text).map_while(Result::ok) {
        let scalar = match event {
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                let is_mapping = matches!(event, Event::MappingStart(..));
                let key = levels.last().map(|level| level.key.clone()).unwrap_or_default();
                levels.push(Level { key, is_mapping, awaits_key: is_mapping });
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => levels.pop().and(None),
            Event::Scalar(value, _, anchor, _) => {
                anchors.insert(anchor, value.to_string());
                Some(value.into_owned())
            }
            // Taken, so that a large value with many aliases is read once.
            Event::Alias(anchor) if levels.last().is_some_and(Level::is_secret) => {
                anchors.remove(&anchor)
            }
            Event::Alias(_) => None,
            _ => continue,
        };
        let Some(level) = levels.last_mut() else { continue };
        match scalar {
            Some(key) if level.awaits_key => level.key = key,
            Some(value) if level.is_secret() => {
                entry::secrets(&level.key, &value, SecretFile, sink)
            }
            _ => {}
        }
        level.awaits_key = level.is_mapping && !level.awaits_key;
    }
}

impl Level {
    fn is_secret(&self) -> bool {
        !self.awaits_key && secrecy(&self.key) >= Secrecy::Likely
    }
}
