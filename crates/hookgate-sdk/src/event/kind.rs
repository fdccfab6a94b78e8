//! What sets one event apart from another on the wire.

use super::Input;
use crate::Object;

pub trait Sealed: Sized {
    const KIND: &'static Kind;

    fn wrap(input: Input) -> Self;
    fn untyped(&self) -> &Input;
    fn missing_field(fields: &Object) -> Option<&'static str>;
}

/// What the SDK knows of one kind of event.
#[derive(Debug, PartialEq, Eq)]
pub struct Kind {
    #[doc(hidden)]
    pub name: &'static str,
    #[doc(hidden)]
    pub refusal: Refusal,
    /// Something waits on the answer, so a failure refuses unless the hook opts out.
    #[doc(hidden)]
    pub gates: bool,
    #[doc(hidden)]
    pub subject: Subject,
}

/// How an event's answer says no.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Refusal {
    /// `permissionDecision: "deny"`.
    Permission,
    /// `behavior: "deny"`.
    Behavior,
    /// `decision: "block"`.
    Block,
    /// The tool has run, but its output can be replaced.
    Withhold,
    /// It cannot: `block` does nothing, or makes the agent go on.
    Impossible,
}

/// What an event's matcher is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Subject {
    /// Nothing: the hook fires whatever its pattern.
    Ignored,
    Tool,
    OneOf(&'static [&'static str]),
    /// A name of the user's own, or a field that has not been measured.
    Open,
}

impl Kind {
    pub(super) const fn gates(refusal: Refusal, subject: Subject) -> Self {
        Self { name: "", refusal, gates: true, subject }
    }

    /// An event that gates nothing unless a hook opts in.
    pub(super) const fn follows(refusal: Refusal, subject: Subject) -> Self {
        Self { name: "", refusal, gates: false, subject }
    }

    pub(super) const fn informs(subject: Subject) -> Self {
        Self::follows(Refusal::Impossible, subject)
    }

    /// Whether a hook here stands between the model and a call or its output.
    #[doc(hidden)]
    pub fn guards(&self) -> bool {
        self.gates || self.refusal == Refusal::Withhold
    }

    pub(super) const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }
}

/// The kind of the event `E`.
#[doc(hidden)]
pub const fn kind_of<E: Sealed>() -> &'static Kind {
    E::KIND
}

/// The kind of every event.
pub fn kinds() -> impl Iterator<Item = &'static Kind> {
    use super::{calls, permission, session, turn, workspace};

    let modules = [calls::KINDS, permission::KINDS, session::KINDS, turn::KINDS, workspace::KINDS];
    modules.into_iter().flatten().copied()
}
