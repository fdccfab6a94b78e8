//! Typed views of an [`Object`]: a newtype with one accessor for each known field.

use std::path::Path;
use std::sync::LazyLock;

use crate::Object;

/// A type that an accessor can return. Reading never fails: a field that is absent, or of another
/// type, gives `None` or an empty value.
pub(crate) trait Field<'a> {
    fn read(object: &'a Object, key: &str) -> Self;

    /// Whether [`read`](Self::read) would have to make an empty value up.
    fn is_missing(_object: &Object, _key: &str) -> bool {
        false
    }
}

macro_rules! fields {
    ($($type:ty = |$object:ident, $key:ident| $read:expr $(, missing $missing:expr)?;)*) => {$(
        impl<'a> Field<'a> for $type {
            fn read($object: &'a Object, $key: &str) -> Self {
                $read
            }
            $(fn is_missing($object: &Object, $key: &str) -> bool {
                $missing
            })?
        }
    )*};
}

static EMPTY: LazyLock<Object> = LazyLock::new(Object::default);

fields! {
    &'a str = |o, key| o.text(key).unwrap_or_default(), missing o.text(key).is_none();
    &'a Path = |o, key| Path::new(<&str>::read(o, key)), missing o.text(key).is_none();
    &'a Object = |o, key| o.object(key).unwrap_or(&EMPTY), missing o.object(key).is_none();
    &'a [Object] = |o, key| o.objects(key);
    bool = |o, key| o.raw(key) == Some("true");
    Vec<String> = |o, key| o.get(key).unwrap_or_default();
    Option<&'a str> = |o, key| o.text(key);
    Option<&'a Path> = |o, key| o.text(key).map(Path::new);
    Option<&'a Object> = |o, key| o.object(key);
    Option<u64> = |o, key| o.get(key);
    Option<f64> = |o, key| o.get(key);
}

/// Writes accessors for a type that has `fn fields(&self) -> &Object`. A field's key is its
/// accessor's name unless `as "key"` follows.
macro_rules! accessors {
    ($($(#[$doc:meta])* $name:ident $(as $key:literal)?: $type:ty,)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> $type {
            $crate::view::Field::read(self.fields(), [$($key,)? stringify!($name)][0])
        }
    )*};
}

/// Declares newtypes over [`Object`] with their accessors.
macro_rules! views {
    ($($(#[$doc:meta])* $name:ident { $($fields:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name(pub(crate) $crate::Object);

        impl $name {
            /// Every field as it was sent, also those that have no accessor.
            pub fn fields(&self) -> &$crate::Object {
                &self.0
            }

            $crate::view::accessors! { $($fields)* }
        }
    )*};
}

/// Declares an enum of wire strings that keeps the values it does not know.
macro_rules! open_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $wire:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$about])* $variant,)*
            /// A value that has no variant. It may get one later, so compare it through `as_str`.
            Other(String),
        }

        impl $name {
            /// The value as Claude Code spells it.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $wire,)*
                    Self::Other(value) => value,
                }
            }
        }

        impl From<&str> for $name {
            fn from(value: &str) -> Self {
                match value {
                    $($wire => Self::$variant,)*
                    other => Self::Other(other.to_owned()),
                }
            }
        }

        impl $crate::view::Field<'_> for Option<$name> {
            fn read(object: &$crate::Object, key: &str) -> Self {
                object.text(key).map($name::from)
            }
        }
    };
}

pub(crate) use accessors;
pub(crate) use open_enum;
pub(crate) use views;
