//! The JSON Schema of a policy file, for editors.

use serde_json::{Map, Value, json};

use super::keys::{FILE, Shape, VERSION};

/// The JSON Schema of a policy file.
pub fn schema() -> Value {
    let fields = json!({"anyOf": [describe(&Shape::List), describe(&Shape::Fields)]});
    let bound = json!({"anyOf": [{"type": "number"}, fields]});
    let bounds = json!({"above": bound, "below": bound});
    let mut schema = describe(&Shape::Table(FILE));
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "hookgate.toml".into();
    schema["definitions"] =
        json!({"fields": {"type": "object", "properties": bounds, "additionalProperties": fields}});
    schema
}

fn describe(shape: &Shape) -> Value {
    match shape {
        Shape::Version => json!({"const": VERSION}),
        Shape::Flag => json!({"type": "boolean"}),
        Shape::True => json!({"const": true}),
        Shape::Count => json!({"type": "integer", "minimum": 0}),
        Shape::Text => json!({"type": "string"}),
        Shape::List => json!({"type": "array", "items": {"type": "string"}, "minItems": 1}),
        Shape::Choice(names) => json!({"enum": names()}),
        Shape::Map(value) => json!({"type": "object", "additionalProperties": describe(value)}),
        Shape::Fields => json!({"allOf": [{"$ref": "#/definitions/fields"}]}),
        Shape::Array(item) => json!({"type": "array", "items": describe(item)}),
        Shape::Either(one, other) => json!({"anyOf": [describe(one), describe(other)]}),
        Shape::Any => json!({}),
        Shape::Table(keys) => {
            let properties = keys.iter().map(|key| {
                let mut property = describe(&key.shape);
                property["description"] = key.about.into();
                (key.name.to_owned(), property)
            });
            let required = keys.iter().filter(|key| key.is_required).map(|key| key.name);
            json!({
                "type": "object",
                "properties": Map::from_iter(properties),
                "required": Vec::from_iter(required),
                "additionalProperties": false,
            })
        }
    }
}
