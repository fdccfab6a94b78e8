//! Policy, masking and trail, joined.

mod judge;
mod masking;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use masking::Masking;
pub use masking::{Secrets, SecretsError};

use crate::event::{self, Answer, Event, Input, Kind, Output, PostToolUse, PreToolUse, kind_of};
use crate::hook::{
    Callback, Context, DEFAULT_TIMEOUT, Ending, Function, HookError, OBSERVED, Observation,
    Observer, Observers, Run, caught,
};
use crate::policy::Policy;
use crate::trail::{self, Trail};
use crate::{FailureMode, Hooks, Matcher, Places, Rules};

/// The name under which the gate is recorded.
const NAME: &str = "hookgate";

/// A policy, secret masking and the trail, as one function of an event. Cloning is cheap.
///
/// `hookgate run` uses its [`hooks`](Self::hooks), and `hookgate hook` its
/// [`answer`](Self::answer), so the two cannot disagree.
///
/// ```no_run
/// use hookgate::{Client, Gate, Places, policy::Policy};
///
/// # async fn example() -> Result<(), hookgate::HookError> {
/// let places = Places::from_env()?;
/// let gate = Gate::new(Policy::discover(&places, None)?, &places);
/// let messages = Client::builder().hooks(gate.hooks()).query("Fix the build").await?;
/// # Ok(())
/// # }
/// ```
///
/// Hooks cannot replace the output of a failing or a background command. The `hookgate` command
/// masks those with its shell filter. Without that, a secret in such output stops the turn.
#[derive(Clone, Debug)]
pub struct Gate(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    policy: Policy,
    masking: Masking,
    places: Places,
}

/// An event that the gate does more with than record it.
struct Duty {
    kind: &'static Kind,
    on_failure: FailureMode,
    answer: fn(&Parts, &Input) -> Result<Answer, HookError>,
}

const DUTIES: [Duty; 7] = [
    Duty::closed::<PreToolUse>(Parts::before::<PreToolUse>),
    Duty::closed::<event::PreSkillShellCommand>(Parts::before::<event::PreSkillShellCommand>),
    Duty::closed::<event::UserPromptSubmit>(Parts::before::<event::UserPromptSubmit>),
    Duty::closed::<PostToolUse>(|gate, it| Ok(gate.masking.output(&read(it)?).0)),
    Duty::open::<event::PostToolUseFailure>(|gate, it| Ok(gate.masking.failure(&read(it)?).0)),
    Duty::open::<event::PostToolBatch>(|gate, it| Ok(gate.masking.batch(&read(it)?).0)),
    Duty::open::<event::PreCompact>(|gate, it| Ok(gate.masking.compaction(&read(it)?).0)),
];

impl Duty {
    const fn closed<E: Event>(answer: fn(&Parts, &Input) -> Result<Answer, HookError>) -> Self {
        Self { kind: kind_of::<E>(), on_failure: FailureMode::Closed, answer }
    }

    const fn open<E: Event>(answer: fn(&Parts, &Input) -> Result<Answer, HookError>) -> Self {
        Self { on_failure: FailureMode::Open, ..Self::closed::<E>(answer) }
    }

    fn of(input: &Input) -> Option<&'static Self> {
        DUTIES.iter().find(|duty| Some(duty.kind.name) == input.event())
    }
}

fn read<E: Event>(input: &Input) -> Result<E, event::EventError> {
    E::read(input.fields().clone())
}

impl Parts {
    fn before<E: Event>(&self, input: &Input) -> Result<Answer, HookError> {
        read::<E>(input)?;
        let judgement = judge::judgement(&self.policy, input);
        let masking = self.masking.before(input, &judgement);
        Ok(judge::answer(kind_of::<E>(), &self.policy, &judgement, masking))
    }

    /// The trail, masking the secrets that there are now.
    fn trail(&self) -> Result<Trail, trail::Error> {
        Trail::with_masker(&self.places, self.masking.masker())
    }
}

impl Gate {
    /// A gate that records in [`Places::trail`].
    pub fn new(policy: Policy, places: &Places) -> Self {
        let masking = Masking::new(&policy, places);
        Self(Arc::new(Parts { policy, masking, places: places.clone() }))
    }

    /// The events that a command hook must be registered for, each with whether Claude Code should
    /// block it if that command fails.
    pub fn events() -> impl Iterator<Item = (&'static str, bool)> {
        OBSERVED.into_iter().map(|(kind, mode)| (kind.name, mode == FailureMode::Closed))
    }

    /// Hooks that enforce the policy, mask secrets, and record every hook of their client.
    pub fn hooks(&self) -> Hooks {
        self.hooks_for(&DUTIES)
    }

    /// Like [`hooks`](Self::hooks), with rules of your own in the same callbacks.
    ///
    /// Use this for anything that rewrites: the policy then judges the final input, and masking
    /// sees the final output. A separate hook's rewrite would race with them.
    pub fn hooks_with(&self, before: Rules<PreToolUse>, after: Rules<PostToolUse>) -> Hooks {
        let composed = [kind_of::<PreToolUse>(), kind_of::<PostToolUse>()];
        self.hooks_for(DUTIES.iter().filter(|duty| !composed.contains(&duty.kind)))
            .matcher(Matcher::new("*", before.rule(NAME, self.hook())))
            .matcher(Matcher::new("*", after.rule(NAME, self.hook())))
    }

    fn hooks_for(&self, duties: impl IntoIterator<Item = &'static Duty>) -> Hooks {
        let gate = Arc::clone(&self.0);
        let hooks = Hooks::new().observer(move |it: Observation<'_>| gate.trail()?.observe(it));
        duties.into_iter().fold(hooks, |hooks, duty| {
            let gate = Arc::clone(&self.0);
            let function = move |input, _| std::future::ready((duty.answer)(&gate, &input));
            hooks.on_all(duty.kind, duty.on_failure, Function::new(function))
        })
    }

    fn hook<E: Event>(&self) -> impl crate::Hook<E> + use<E> {
        let gate = Arc::clone(&self.0);
        move |event: E, _: Context| async move {
            let duty = DUTIES.iter().find(|duty| duty.kind == kind_of::<E>());
            let answer = duty.map(|duty| (duty.answer)(&gate, event.untyped())).transpose()?;
            Ok(answer.map_or_else(Output::default, Output::new))
        }
    }

    /// Answers and records one event, as a command hook does. A failure becomes a refusal where
    /// there is something to refuse.
    pub fn answer(&self, input: &Input) -> Answer {
        let trail = caught(catch_unwind(AssertUnwindSafe(|| Ok(self.0.trail()?))));
        conduct(input, trail, |duty| {
            let answer = caught(catch_unwind(AssertUnwindSafe(|| (duty.answer)(&self.0, input))))?;
            answer.fits(input).map(|()| answer).map_err(|misfit| misfit.to_string())
        })
    }

    /// The answer when there is no gate to ask, for instance because the policy is broken: a
    /// refusal that names `cause`, where there is something to refuse. It is recorded in the trail
    /// of `places`, if that can be done.
    pub fn answer_failure(input: &Input, cause: &str, places: Option<&Places>) -> Answer {
        // Which files are secret is not known, so the starter policy's choice has to do.
        let trail = places.map(|places| Self::new(Policy::starter(places), places).0.trail());
        let trail = trail.and_then(Result::ok).ok_or_else(|| cause.to_owned());
        conduct(input, trail, |_| Err(cause.to_owned()))
    }
}

/// Takes one event through the steps that a client's dispatch would.
fn conduct(
    input: &Input,
    trail: Result<Trail, String>,
    answer: impl FnOnce(&Duty) -> Result<Answer, String>,
) -> Answer {
    let mut observers = Observers::default();
    observers.push(move |observation: Observation<'_>| {
        let trail = trail.as_ref().map_err(Clone::clone)?;
        match observation {
            Observation::Started(run) => trail.observe_only_run(run),
            _ => trail.observe(observation),
        }
    });
    let Some(duty) = Duty::of(input) else {
        let _ = observers.tell(Observation::Event(input));
        return Answer::new(kind_of::<event::Notification>());
    };
    let callback = Callback {
        id: NAME.into(),
        kind: duty.kind,
        pattern: None,
        timeout: DEFAULT_TIMEOUT,
        on_failure: duty.on_failure,
        function: None,
    };
    let run = Run::new(callback.into(), input.clone());
    match observers.begin(&run, Observation::Started(&run)) {
        Ok(()) => observers.end(&run, answer(duty).map_err(Ending::Failed)),
        Err(refusal) => *refusal,
    }
}
