//! What a trail's files hold. Writing and reading both build on this, and it on neither.

pub(super) mod changes;
pub(super) mod effects;
pub(super) mod file;
pub(super) mod head;
pub(super) mod identity;
pub(super) mod input;
pub(super) mod key;
pub(super) mod line;
pub(super) mod locator;
pub(super) mod message;
pub(super) mod parts;
pub(super) mod record;
pub(super) mod scrub;
pub(super) mod tail;
