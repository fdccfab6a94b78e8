//! Undo at the gate: a snapshot before a call, a comparison after it, and the notices that follow.

use std::path::{Path, PathBuf};

use hookgate_effects::{Access, Effect, abridged};
use hookgate_sdk::{Decision, Origin, Verdict};

use super::approval::objections;
use super::request::Request;
use super::session::Session;
use super::{Gate, judge};
use crate::agent::claude::guard_entries;
use crate::event::{GateEvent, Reply, Stage, ToolCall};
use crate::policy::Judgement;
use crate::undo::{Ending, Omission, PlannedCall, Recorder, Report, notice};

/// The id of the verdict on a command that destroys a file of which undo has no copy.
const CANNOT_UNDO: &str = "cannot-undo";

const HAS_COPY: &str = "`hookgate undo` has a copy, and can bring it back afterwards.";
const HAS_NO_COPY: &str = "`hookgate undo` has no copy.";

/// What undo could do for a call that is about to run.
#[derive(Debug, Default)]
pub(super) struct Protection {
    /// An ask, for a command that plainly destroys a file which has no copy.
    pub(super) objection: Option<Verdict>,
    /// Whether all the work that the call would lose can be brought back.
    is_complete: bool,
    /// Whether undo now waits for the call to end.
    is_open: bool,
}

impl Request<'_> {
    /// Brings the snapshots up to date for a call that may now run. `verdicts` are those on the call,
    /// and a yes to them would add the `new_repositories` to the workspace.
    pub(super) fn protect(
        &self,
        call: &ToolCall<'_>,
        judgement: &Judgement,
        verdicts: &[Verdict],
        new_repositories: &[PathBuf],
    ) -> Protection {
        let (enforcer, effects) = (&*self.enforcer, &judgement.effects[..]);
        let may_change_files = Recorder::may_change_files(effects);
        if !enforcer.policy.keeps_undo_points() || call.changes_nothing || !may_change_files {
            return Protection::default();
        }
        let description = describe(call, enforcer.places.project());
        let planned = PlannedCall {
            id: call.id.unwrap_or_default(),
            agent: self.event.subagent_id(),
            description: enforcer.masking.cached_masker().mask(&description).text().to_owned(),
            cwd: self.event.cwd,
            effects,
            is_loss_approved: loses_work(judgement) && objections(verdicts).next().is_some(),
            awaited_command: call.command.filter(|_| self.capabilities.has_shell_prefix),
        };
        let places = enforcer.places.clone().with_added(new_repositories);
        let recorder = self.gate.recorder(&places, self.event);
        let budget = enforcer.policy.undo_budget();
        let report = recorder.before_call(&planned, budget, &self.vital_files());
        recorder.queue(&report, |_| None);
        let destroyed = destroyed_file(effects, &report.unprotected);
        Protection {
            is_open: true,
            is_complete: destroyed.is_none() && report.covers_loss,
            objection: destroyed.filter(|_| call.command.is_some()).map(cannot_undo),
        }
    }

    /// The files that are kept whatever the budget is, though git ignores them.
    fn vital_files(&self) -> Vec<PathBuf> {
        let mut files = self.enforcer.masking.secret_files();
        let settings = guard_entries::file(&self.enforcer.places);
        if settings.starts_with(self.enforcer.places.project()) {
            files.push(settings);
        }
        files
    }

    /// Starts the first snapshot, and notes the time of a prompt that goes through.
    pub(super) fn prepare_undo(&self) {
        let enforcer = &*self.enforcer;
        if !enforcer.policy.keeps_undo_points() {
            return;
        }
        let recorder = self.gate.recorder(&enforcer.places, self.event);
        // Under a program's callbacks, the first prompt is the first sign of a session.
        let secret_files = || self.vital_files();
        recorder
            .queue(&recorder.at_session_start(enforcer.policy.undo_budget(), secret_files), |_| {
                None
            });
        if self.event.prompt.is_some_and(|prompt| prompt.is_users) {
            recorder.at_prompt();
        }
    }

    /// Adds to a question about lost work whether undo could bring that work back. A call that has
    /// been parked or refused after all is closed again.
    pub(super) fn conclude_protection(
        &self,
        protection: &Protection,
        call: &ToolCall<'_>,
        judgement: &Judgement,
        reply: &mut Reply,
    ) {
        if reply.decision >= Some(Decision::Defer) && protection.is_open {
            let recorder = self.gate.recorder(&self.enforcer.places, self.event);
            recorder.after(&[Ending::Refused { id: call.id.unwrap_or_default() }]);
        }
        if reply.decision == Some(Decision::Ask)
            && loses_work(judgement)
            && protection.objection.is_none()
        {
            judge::tell_person(reply, if protection.is_complete { HAS_COPY } else { HAS_NO_COPY });
        }
    }
}

impl Gate {
    fn recorder<'a>(&'a self, places: &'a crate::Places, event: &GateEvent<'a>) -> Recorder<'a> {
        Recorder { places, session_id: event.session_id, runtime: &self.undo }
    }

    /// Finds out what the calls that `event` ends have done. It needs no policy, since one of them
    /// may have wrecked that.
    pub(super) fn compare_files(&self, event: &GateEvent<'_>, session: &Session) -> Report {
        let id = event.call_id().unwrap_or_default();
        let agent = event.subagent_id();
        let mut endings = Vec::new();
        match (event.stage, &event.call) {
            (Stage::AfterCall | Stage::AfterFailure, Some(call)) if !call.changes_nothing => {
                endings.push(Ending::Returned { id, goes_on: call.goes_on });
            }
            (Stage::BeforeModel, _) => endings.push(Ending::Batch { agent }),
            (Stage::TurnEnds, _) => endings.push(Ending::Turn { agent }),
            (Stage::Prompt, _) if event.prompt.is_some_and(|it| it.is_users) => {
                endings.push(Ending::Unnoticed)
            }
            _ => {}
        }
        if event.all_calls_have_ended || event.stage == Stage::SessionEnds {
            endings.push(Ending::Session);
        } else if matches!(event.stage, Stage::BeforeModel | Stage::Prompt) {
            let goes_on = !session.activity.background().is_empty();
            let has_task_ended = event.prompt.is_some_and(|prompt| !prompt.is_users);
            if has_task_ended || !goes_on {
                endings.push(Ending::Background { goes_on });
            }
        }
        self.recorder(self.places(), event).after(&endings)
    }

    /// Records what the calls have changed, puts hookgate's own entries back if they have removed
    /// those, and queues the notices of damage.
    pub(super) fn publish_changes(&self, event: &GateEvent<'_>, mut report: Report) {
        let changed = report.points.iter().map(|point| (point.id(), Some(point)));
        let idle = report.idle_calls.iter().map(|id| (id.as_str(), None));
        for (id, point) in changed.chain(idle) {
            // The call has run, so there is nothing to refuse. If the failure lasts, the next one is.
            let trail = self.trail_without_scan(event.session_id);
            let _ = trail.and_then(|trail| trail.record_changes(event, id, point));
        }
        // `hookgate init --remove` always asks, so a person has agreed to what it did.
        for point in report.points.iter_mut().filter(|it| !it.command().contains("hookgate init")) {
            for (file, outcome) in point.put_back(guard_entries::is_file, guard_entries::restored) {
                let file = notice::printable(&file.to_string_lossy());
                let removed =
                    format!("call {} removed the guard from {file}", notice::printable(point.id()));
                report.warnings.push(match outcome {
                    Ok(()) => format!("{removed}, so it has been put back"),
                    Err(cause) => format!(
                        "{removed}, and it cannot be put back: {cause}. Run `hookgate init`"
                    ),
                });
            }
        }
        let project = self.places().project();
        self.recorder(self.places(), event).queue(&report, |point| notice::of(point, project));
    }

    /// Adds the notices that wait to `reply`, if both the person and the model would get them.
    pub(super) fn deliver_notices(&self, event: &GateEvent<'_>, reply: &mut Reply) {
        let is_heard = match event.stage {
            Stage::AfterCall | Stage::AfterFailure | Stage::BeforeModel => true,
            Stage::Prompt | Stage::SessionBegins => reply.decision.is_none(),
            _ => false,
        };
        if !is_heard {
            return;
        }
        let mut for_person: Vec<_> = reply.system_message.take().into_iter().collect();
        for mut notice in self.recorder(self.places(), event).take_notices() {
            self.mask_note(event.session_id, &mut notice.text);
            if notice.is_damage {
                reply.context.push(format!("{}\n{}", notice.text, notice::ADVICE));
            }
            for_person.push(notice.text);
        }
        if !for_person.is_empty() {
            reply.system_message = Some(for_person.join("\n"));
        }
    }
}

fn describe(call: &ToolCall<'_>, project: &Path) -> String {
    match (call.command, call.file) {
        (Some(command), _) => command.to_owned(),
        (_, Some((file, _))) => {
            format!("{} {}", call.tool, file.strip_prefix(project).unwrap_or(file).display())
        }
        _ => call.tool.to_owned(),
    }
}

fn loses_work(judgement: &Judgement) -> bool {
    judgement.effects.iter().any(|effect| matches!(effect, Effect::LosesWork(_)))
}

/// One of the `unprotected` files that the call says it deletes or overwrites.
fn destroyed_file<'a>(
    effects: &[Effect],
    unprotected: &'a [(PathBuf, Omission)],
) -> Option<&'a (PathBuf, Omission)> {
    let runs = |name: &str| {
        effects.iter().any(|effect| matches!(effect, Effect::Run(run) if run.program == name))
    };
    let only_moves = runs("mv") && !runs("rm");
    effects.iter().find_map(|effect| match effect {
        Effect::File(Access::Write, target) if !target.only_appends => {
            unprotected.iter().find(|(file, _)| file == target.real.as_path())
        }
        Effect::File(Access::Delete, target) if !only_moves => {
            let mut covers = target.coverage();
            unprotected.iter().find(|(file, _)| covers(file))
        }
        _ => None,
    })
}

fn cannot_undo((file, cause): &(PathBuf, Omission)) -> Verdict {
    let file = notice::printable(&abridged(&file.to_string_lossy()));
    let reason = format!(
        "hookgate rule `{CANNOT_UNDO}`: this call would delete or overwrite `{file}`, of which undo \
         has no copy: {cause}."
    );
    Verdict::new(Origin::BuiltIn, CANNOT_UNDO, Some(Decision::Ask), Some(reason))
}
