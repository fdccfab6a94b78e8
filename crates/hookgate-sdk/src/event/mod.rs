//! The events that Claude Code sends to hooks, and the outputs that answer them.
//!
//! Each event is a typed view of the JSON that was sent. It derefs to [`Input`] for the fields
//! that all events share, and [`Input::fields`] has the rest, known or not. A text field that was
//! not sent reads as empty, except on an event that gates something, which is then refused.
//!
//! What the docs here say of Claude Code was measured on version 2.1.358.

mod answer;
mod calls;
mod input;
pub(crate) mod kind;
mod output;
mod permission;
pub(crate) mod replacement;
mod session;
pub(crate) mod shape;
pub mod tool;
pub(crate) mod tool_names;
mod turn;
mod wire;
mod workspace;

#[doc(hidden)]
pub use answer::extend_deeply;
pub use answer::{Answer, Mask};
pub use calls::*;
pub use input::Input;
pub(crate) use kind::{Kind, Refusal, Subject, kind_of};
pub use output::{AddsContext, Blocks, Output};
pub use permission::*;
pub(crate) use replacement::Replacement;
pub use session::*;
pub use turn::*;
pub use workspace::*;

use crate::Object;

/// An event that a hook can be registered for. Its answer is an [`Output<Self>`].
///
/// This trait is sealed.
pub trait Event: kind::Sealed + Clone + Send + Sync + 'static {
    /// The event's `hook_event_name`.
    const NAME: &'static str = Self::KIND.name;

    /// Reads the event from its JSON, for instance to call a hook in a unit test.
    fn read(fields: Object) -> Result<Self, EventError> {
        let input = Input::new(fields);
        if let Some(found) = input.event().filter(|found| *found != Self::NAME) {
            return Err(EventError::Other { expected: Self::NAME, found: found.to_owned() });
        }
        match Self::missing_field(input.fields()) {
            Some(field) if Self::KIND.gates => Err(EventError::Missing { field }),
            _ => Ok(Self::wrap(input)),
        }
    }
}

/// Why JSON is not the event that was expected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EventError {
    /// It is another event.
    #[error("expected the event `{expected}`, got `{found}`")]
    Other {
        /// The name of the event that was wanted.
        expected: &'static str,
        /// The name that was sent.
        found: String,
    },
    /// It lacks something without which it cannot be judged.
    #[error("the event's `{field}` is missing or of the wrong type")]
    Missing {
        /// The field's name.
        field: &'static str,
    },
}

/// Declares events. Each has a name, its output's alias, its [`Kind`], the marker traits that
/// unlock output methods, and its own fields.
macro_rules! events {
    ($(
        $(#[$doc:meta])*
        $name:ident -> $output:ident $(: $($can:ident),+)? = $kind:expr;
        { $($(#[$about:meta])* $field:ident $(as $key:literal)?: $type:ty,)* }
    )*) => {
        pub(super) const KINDS: &[&$crate::event::Kind] = &[$($crate::event::kind_of::<$name>()),*];
        $(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name($crate::event::Input);

        #[doc = concat!("A hook's answer to [`", stringify!($name), "`].")]
        pub type $output = $crate::event::Output<$name>;

        impl $name {
            $crate::view::accessors! { $($(#[$about])* $field $(as $key)?: $type,)* }
        }

        impl std::ops::Deref for $name {
            type Target = $crate::event::Input;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl $crate::event::kind::Sealed for $name {
            const KIND: &'static $crate::event::Kind = &$kind.named(stringify!($name));

            fn wrap(input: $crate::event::Input) -> Self {
                Self(input)
            }

            fn untyped(&self) -> &$crate::event::Input {
                &self.0
            }

            fn missing_field(fields: &$crate::Object) -> Option<&'static str> {
                $(let key = [$($key,)? stringify!($field)][0];
                if <$type as $crate::view::Field>::is_missing(fields, key) {
                    return Some(key);
                })*
                None
            }
        }

        impl $crate::event::Event for $name {}
        $($(impl $crate::event::$can for $name {})+)?
    )*};
}
use events;
