//! The lazy JSON reader agrees with serde_json, and no frame makes a typed view panic.
#![no_main]

use hookgate::Object;
use hookgate::client::{Block, Message};
use hookgate::event::{Event, PostToolUse, PreToolUse};
use libfuzzer_sys::fuzz_target;
use serde_json::{Map, Value};

fn assert_agrees(object: &Object, fields: &Map<String, Value>) {
    assert!(object.keys().all(|key| fields.contains_key(key)));
    for (key, value) in fields {
        assert_eq!(object.get::<Value>(key).as_ref(), Some(value));
        assert_eq!(object.text(key), value.as_str());
        assert_eq!(object.object(key).is_some(), value.is_object());
        if let (Some(ours), Some(theirs)) = (object.object(key), value.as_object()) {
            assert_agrees(ours, theirs);
        }
        let items = value.as_array().into_iter().flatten().filter_map(Value::as_object);
        assert_eq!(object.objects(key).len(), items.clone().count());
        object.objects(key).iter().zip(items).for_each(|(ours, it)| assert_agrees(ours, it));
    }
}

fuzz_target!(|bytes: &[u8]| {
    let strict = serde_json::from_slice::<Map<String, Value>>(bytes);
    let Ok(frame) = Object::from_bytes(bytes.to_vec()) else {
        return assert!(strict.is_err());
    };
    if let Ok(fields) = &strict {
        assert_agrees(&frame, fields);
    }
    let changed = frame.with("added", 1);
    assert!(changed.get("added") == Some(1));
    assert!(frame.keys().all(|key| key == "added" || changed.raw(key) == frame.raw(key)));

    if let Ok(call) = PreToolUse::read(frame.clone()) {
        let _ = (call.input(), call.file_path(), call.command());
    }
    if let Ok(call) = PostToolUse::read(frame.clone())
        && let Ok(output) = call.edit_text(str::to_uppercase)
    {
        serde_json::to_vec(output.answer()).unwrap();
    }
    if let Message::Assistant(speech) | Message::User(speech) = frame.into() {
        for block in speech.blocks() {
            if let Block::ToolResult(result) = block {
                result.text();
            }
        }
    }
});
