//! Keeps secrets out of the notice with which an agent tells its model that a file has changed.
//!
//! Once Claude Code has written, edited or printed a file, it *follows* that file. Before each
//! request it looks at the file's modification time. If that is later than the one it knows, it
//! reads the file, sends the lines around each difference, and stops following. No hook can mask
//! that notice. But a hook runs just before the look, and can set the time that the agent will see.
//!
//! For a followed file that holds a secret, the gate does one of two things at that moment.
//!
//! - If the agent has the file's present text, the time is set *ahead* a little. The agent reads
//!   the file, finds no difference to send, and stops following it. This is the usual case, and
//!   after it nothing more can go wrong.
//! - If the file has changed already, the time is *held back*, so that the agent sees no change.
//!   The model is asked to read the file, which is masked as any output is, and ends the following.
//!
//! Either way the real time is given back at the next event, so builds never see the other one.
//! Before a user's prompt the agent looks first and runs the hook later. If a notice with a secret
//! is waiting then, the prompt is refused. That drops the notice, and the prompt can be sent again.
//!
//! For instance, the model edits `gh.js`, which holds a token. Before the result is sent, `gh.js`
//! is set 2 ms ahead. The model then runs a formatter: the time is given back, the formatter
//! rewrites the file, and no notice follows.

mod check;
mod notes;
mod prompt;
mod restore;
mod times;

use std::path::Path;

use check::Finding;
use hookgate_mask::Masker;
use hookgate_sdk::{HookError, Object};
pub(in crate::gate) use notes::Launch;
use notes::{Note, Notes};
use times::{Holder, Times};

use crate::agent::claude::Claude;
use crate::agent::{Agent, FileFollowing};
use crate::event::{FileUse, GateEvent, Stage, Subagent};
use crate::policy::{Judgement, Policy};
use crate::store::{SessionState, StateError};
use crate::{Places, Secrets};

/// The files that one agent or subagent follows, at one of its events.
pub(in crate::gate) struct FollowedFiles<'a> {
    following: &'a dyn FileFollowing,
    event: &'a GateEvent<'a>,
    state: SessionState,
    times: Times,
}

/// What has to be said before results are sent to the model.
#[derive(Default)]
pub(super) struct Precautions {
    /// Tells the model of the changes that it is not shown.
    pub(super) context: Vec<String>,
    /// Why the turn must stop, if a notice with a secret could not be prevented.
    pub(super) stop: Option<String>,
}

/// Gives back every time that is held back, because a command is about to run.
pub(in crate::gate) fn give_times_back(places: &Places) -> Result<(), StateError> {
    Times::open(places).give_back_all(None)
}

/// Hides the changes that would show a secret from the look that follows a command of the user's.
pub(in crate::gate) fn after_users_command(
    session_id: &str,
    policy: &Policy,
    places: &Places,
) -> Result<(), HookError> {
    let fields = Object::default();
    let event = GateEvent { session_id, ..GateEvent::new(Stage::Other, "", &fields) };
    // No other agent starts its commands through the shell prefix.
    let Some(followed) = FollowedFiles::of(&Claude, places, &event) else { return Ok(()) };
    Ok(followed.hold_changes_back(Secrets::new(policy, places).masker()?)?)
}

/// Does the same once another of the agent's hooks has ended. If it ran beside the gate's last
/// check, it may have rewritten a file whose time the gate had already set.
pub(in crate::gate) fn after_other_hook(
    session_id: &str,
    policy: &Policy,
    places: &Places,
) -> Result<(), HookError> {
    let fields = Object::default();
    for id in Times::open(places).agents_about_to_look(session_id)? {
        let mut event = GateEvent { session_id, ..GateEvent::new(Stage::Other, "", &fields) };
        if !id.is_empty() {
            event.subagent = Some(Subagent { id: &id, agent_type: None });
        }
        if let Some(followed) = FollowedFiles::of(&Claude, places, &event) {
            followed.hold_changes_back(Secrets::new(policy, places).masker()?)?;
        }
    }
    Ok(())
}

impl<'a> FollowedFiles<'a> {
    /// `None` for an agent that follows no files.
    pub(in crate::gate) fn of(
        agent: &'a dyn Agent,
        places: &Places,
        event: &'a GateEvent<'a>,
    ) -> Option<Self> {
        Some(Self {
            following: agent.file_following()?,
            event,
            state: SessionState::open(places, event.session_id),
            times: Times::open(places),
        })
    }

    /// Gives back the times that have done their job, and forgets what is no longer followed.
    /// This comes first at every event, and needs no policy. `launch` is known under callbacks.
    pub(in crate::gate) fn catch_up(&self, launch: Option<Launch>) -> Result<(), StateError> {
        let event = self.event;
        match event.stage {
            Stage::BeforeCall | Stage::BeforeSkillCommand | Stage::TurnEnds => {
                self.times.give_back_all(Some(&self.holder()))?;
            }
            Stage::SessionBegins => self.times.give_back_all(None)?,
            Stage::SessionEnds => return self.times.give_back_of_session(event.session_id),
            // A prompt that was typed during a turn comes just before the agent's look.
            Stage::Prompt => {}
            Stage::Other if self.following.inherits_files(event) => {
                return self.state.update(|notes: &mut Notes| notes.inherit(event));
            }
            _ => return Ok(()),
        }
        // Most events change nothing here, and so need no lock.
        let stored = self.state.get::<Notes>()?.unwrap_or_default();
        let mut next = stored.clone();
        next.catch_up(event, launch);
        if next != stored {
            self.state.update(|notes: &mut Notes| notes.catch_up(event, launch))?;
        }
        Ok(())
    }

    /// Takes note of the files that a command is about to print.
    pub(super) fn before_call(&self, judgement: &Judgement) -> Result<(), StateError> {
        for file in self.following.printed_files(&judgement.effects) {
            if let Some(note) = self.note_as_it_is(&file)? {
                // Printing a file that is followed already does not renew what the agent has of it.
                self.state.update(|notes: &mut Notes| notes.add_if_new(self.event, file, note))?;
            }
        }
        Ok(())
    }

    /// Takes note of a call that has read or written a file.
    pub(super) fn after_call(&self) -> Result<(), StateError> {
        let Some(call) = &self.event.call else { return Ok(()) };
        let Some((file, file_use)) = call.file else { return Ok(()) };
        if file_use == FileUse::Read {
            return self.forget(file);
        }
        let Some(mut note) = self.note_as_it_is(file)? else { return Ok(()) };
        note.written_by = call.id.map(Into::into);
        self.state.update(|notes: &mut Notes| notes.add(self.event, file.into(), note))
    }

    /// Sets the times of files so that the agent's next look sends no secret.
    pub(super) fn before_model(
        &self,
        masker: &Masker,
        policy: &Policy,
    ) -> Result<Precautions, StateError> {
        let mut precautions = Precautions::default();
        let mut checked = self.check_all(masker)?;
        for (file, note, finding) in &mut checked {
            match finding {
                Finding::Harmless => {
                    // The user is likely to fill in a secret file that the agent has left blank.
                    if let Some(time) = note.harmless_at
                        && policy.is_secret(file)
                    {
                        let time = time.max(note.time);
                        note.is_ending = self.times.set_ahead(file, time, &self.holder())?;
                    }
                }
                Finding::Known { time } => {
                    let time = (*time).max(note.time);
                    note.is_ending = self.times.set_ahead(file, time, &self.holder())?;
                }
                Finding::Exposed(exposure) => {
                    note.is_ending = false;
                    if self.times.hold_back(file, note.time, &self.holder())? {
                        if note.reported != Some(exposure.time) {
                            note.reported = Some(exposure.time);
                            precautions.context.push(read_again(file));
                        }
                    } else if let Some(secret) = &exposure.secret
                        && !note.has_cost_a_prompt
                    {
                        precautions.stop = Some(format!(
                            "{}. Its time cannot be set, as when it belongs to another user. Your \
                             next prompt is refused once to drop that notice.",
                            would_send(file, secret)
                        ));
                    }
                }
            }
        }
        self.save(checked)?;
        Ok(precautions)
    }

    /// Hides the changes that would show a secret, before a look that no hook precedes.
    pub(super) fn hold_changes_back(&self, masker: &Masker) -> Result<(), StateError> {
        let mut exposed = self.check_all(masker)?;
        exposed.retain(|(_, _, finding)| matches!(finding, Finding::Exposed(_)));
        for (file, note, _) in &mut exposed {
            note.is_ending = false;
            self.times.hold_back(file, note.time, &self.holder())?;
        }
        self.save(exposed)
    }

    /// A note of an agent that has just taken `file` in. `None` if it is no regular file.
    fn note_as_it_is(&self, file: &Path) -> Result<Option<Note>, StateError> {
        let Some(times) = self.times.of(file)? else { return Ok(None) };
        Ok(Some(Note::new(times.shown, check::read(file).as_deref())))
    }

    fn forget(&self, file: &Path) -> Result<(), StateError> {
        let notes = self.state.get::<Notes>()?.unwrap_or_default();
        if notes.of_agent(self.event).any(|(followed, _)| followed == file) {
            self.state.update(|notes: &mut Notes| notes.remove(self.event, file))?;
        }
        Ok(())
    }

    fn holder(&self) -> Holder {
        Holder::of(self.event)
    }
}

fn would_send(file: &Path, secret: &str) -> String {
    format!(
        "`{}` has changed, and the agent's notice of that could show the model {secret}",
        file.display()
    )
}

fn read_again(file: &Path) -> String {
    format!(
        "hookgate: `{}` has changed on disk. It holds a secret, so you are not shown the change. \
         Use the Read tool on it now, before you go on or end your turn; a few lines are enough.",
        file.display()
    )
}
