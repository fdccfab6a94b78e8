//! What the person and the model are told about a stopped call.
//!
//! The first line of a reason is for the person: what would happen, and why that is stopped. The
//! second has the call's id and the way past the stop. Advice for the model follows.
//!
//! A terminal shows an ask whole, but only the start of a refusal. So a refusal also comes with a
//! notice for the person, which is never cut.

use crate::event::Reply;
use crate::policy::split_reason;

/// So many characters of a refusal are still shown in a narrow terminal.
const ALWAYS_SHOWN: usize = 120;

/// The narrowest way to get a refused call to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WayPast {
    /// The user sends a prompt, and the next try asks them.
    Prompt,
    Approval,
    None,
}

/// Adds the id of the call to the reason of an ask.
pub(super) fn explain_ask(reply: &mut Reply, id: &str) {
    let (for_person, advice) = split_reason(reply.reason.as_deref().unwrap_or_default());
    let mut reason = format!("{for_person}\nCall {id}.");
    if !advice.is_empty() {
        reason += &format!("\nFor the agent: {advice}");
    }
    reply.reason = Some(reason);
}

/// Adds the id of the call and the `way` past a refusal. If it `tells_person`, also in a notice.
pub(super) fn explain_refusal(reply: &mut Reply, id: &str, way: WayPast, tells_person: bool) {
    let (for_person, advice) = split_reason(reply.reason.as_deref().unwrap_or_default());
    let (for_both, at_terminal) = match way {
        WayPast::Prompt => (
            format!("Call {id}. If the user says to go ahead, the same call will ask them."),
            format!("To allow it once, say \"go ahead\" and answer Yes. Call {id}."),
        ),
        WayPast::Approval => (
            format!("The user can allow this call once with `hookgate approve {id}`."),
            format!(
                "To allow it once, run `hookgate approve {id}` in another terminal, and have the \
                 agent try again."
            ),
        ),
        WayPast::None => {
            let no_way = format!("No approval lifts this. Call {id}.");
            (no_way.clone(), no_way)
        }
    };
    if tells_person {
        let mut notice = Vec::from_iter(reply.system_message.take());
        if for_person.chars().count() > ALWAYS_SHOWN {
            notice.push(for_person.into());
        }
        notice.push(at_terminal);
        reply.system_message = Some(notice.join("\n"));
    }
    reply.reason = Some(format!("{for_person}\n{for_both}\n{advice}").trim_end().into());
}
