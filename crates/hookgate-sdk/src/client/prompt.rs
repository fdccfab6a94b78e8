//! What is asked of the agent.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

/// Text, with any images. Every string converts into one.
///
/// ```
/// # use hookgate_sdk as hookgate;
/// # let bytes = Vec::new();
/// let prompt = hookgate::client::Prompt::from("What is wrong here?").image("image/png", &bytes);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Prompt {
    text: String,
    images: Vec<Value>,
}

impl Prompt {
    /// Adds an image, whose `media_type` is `image/png`, `image/jpeg`, `image/gif` or `image/webp`.
    pub fn image(mut self, media_type: &str, bytes: &[u8]) -> Self {
        let data = BASE64_STANDARD.encode(bytes);
        let source = json!({"type": "base64", "media_type": media_type, "data": data});
        self.images.push(json!({"type": "image", "source": source}));
        self
    }

    pub(super) fn into_content(self) -> Value {
        if self.images.is_empty() {
            return self.text.into();
        }
        // Claude Code takes the last block for the prompt, which is what hooks are shown.
        self.images.into_iter().chain([json!({"type": "text", "text": self.text})]).collect()
    }
}

impl<T: Into<String>> From<T> for Prompt {
    fn from(text: T) -> Self {
        Self { text: text.into(), images: Vec::new() }
    }
}
