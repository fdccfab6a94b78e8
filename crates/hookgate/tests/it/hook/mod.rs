//! Events, outputs, matchers and composition, with no Claude Code.

mod encoding;
mod matchers;
mod rules;

use hookgate::Object;
use hookgate::event::Event;
use serde_json::Value;

fn event<E: Event>(fields: Value) -> E {
    E::read(Object::new(&fields).unwrap()).unwrap()
}
