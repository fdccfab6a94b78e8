//! Makes one entry of all the records about it.

use super::conclude;
use crate::agent::claude::tools;
use crate::trail::format::record::{self, CallPart, Record};
use crate::trail::{Call, Entry, Event, HookRun, Identity, Status, Text};

pub(crate) fn entry(records: Vec<Record>, session: &Identity) -> Option<Entry> {
    let first = records.first()?;
    let field =
        |of: fn(&Record) -> &Option<Text>| records.iter().find_map(|record| of(record).clone());
    let (agent_id, agent_type) =
        (field(|record| &record.agent_id), field(|record| &record.agent_type));
    let (session_id, hooks) = (first.session_id.clone(), hooks(&records));
    let time = records.iter().map(|record| record.time).min()?;

    let Some(tool_use_id) = field(|record| &record.tool_use_id) else {
        let event = hooks.first().map(|hook| &hook.event);
        let event = first.event.as_ref().map(|arrival| &arrival.name).or(event)?.clone();
        let details = first.event.as_ref().map(|event| event.details.clone()).unwrap_or_default();
        let event = Event { time, session_id, agent_id, agent_type, event, details, hooks };
        return Some(Entry::Event(event.into()));
    };
    // The end of a task that began in another session is no call of this one.
    let seen = call_part(&records).cloned().or((!hooks.is_empty()).then(CallPart::default))?;
    let ran = records.iter().rfind(|record| record.call.is_some() && conclude::shows_run(record));
    let ran = ran.and_then(|record| record.call.as_deref());
    let mut call = Call {
        time,
        session_id,
        tool_use_id,
        agent_id,
        agent_type,
        gated: records.iter().any(Record::is_at_gate),
        ran_as_judged: ran.and_then(|ran| ran_as_judged(ran, &records)),
        ran_input: ran
            .filter(|ran| ran.input.digest != seen.input.digest)
            .map(|ran| ran.input.clone().into_fields()),
        tool: seen.tool,
        altered: seen.input.altered.clone(),
        input: seen.input.into_fields(),
        cwd: seen.cwd,
        permission_mode: seen.permission_mode,
        effects: records.iter().rev().find_map(|record| record.effects.clone()),
        changes: records.iter().rev().find_map(|record| record.changes.as_deref()).cloned(),
        identity: identity(&records, session),
        hooks,
        permission: records.iter().rev().find_map(|record| record.permission.as_deref()).cloned(),
        ..Call::default()
    };
    conclude::conclude(&mut call, &records);
    Some(Entry::Call(call.into()))
}

fn identity(records: &[Record], session: &Identity) -> Identity {
    let shared = Identity { cost_usd: None, ..session.clone() };
    match records.iter().rev().find_map(|record| record.identity.as_deref()).cloned() {
        Some(own) => Identity { branch: own.branch, model: own.model.or(shared.model), ..shared },
        None => shared,
    }
}

/// Each hook's start, replaced by its end where there is one.
fn hooks(records: &[Record]) -> Vec<HookRun> {
    let mut hooks: Vec<HookRun> = Vec::new();
    for record in records {
        if let Some(arrival) = &record.event
            && let Some(started) = arrival.started.clone()
        {
            let record::Started { name, pid, matcher } = started;
            let (event, time, status) = (arrival.name.clone(), record.time, Status::Started);
            hooks.push(HookRun { event, name, pid, matcher, time, status, ..HookRun::default() });
        }
        if let Some(ended) = record.hook.as_deref().cloned() {
            let run = (&ended.event, &ended.name, ended.pid);
            match hooks.iter_mut().rfind(|hook| (&hook.event, &hook.name, hook.pid) == run) {
                Some(hook) => *hook = HookRun { time: hook.time, ..ended },
                None => hooks.push(ended),
            }
        }
    }
    hooks
}

/// The call as the gate saw it, else as it was first seen. Hooks that match only Bash are shown
/// Monitor under that name, so a record under another name comes first.
fn call_part(records: &[Record]) -> Option<&CallPart> {
    let sightings =
        records.iter().filter_map(|record| Some((record.is_at_gate(), record.call.as_deref()?)));
    sightings
        .min_by_key(|(at_gate, call)| (call.tool == tools::SHELL, !at_gate))
        .map(|(_, call)| call)
}

/// Whether each hook at the gate saw, or itself wrote, the input that ran. Where some apply a
/// policy, only those count. A later rewrite counts if the rules judged it again.
fn ran_as_judged(ran: &CallPart, records: &[Record]) -> Option<bool> {
    let judged_again =
        |record: &&Record| record.permission.as_ref().is_some_and(|asked| asked.judged_again);
    if let Some(input) =
        records.iter().rfind(judged_again).and_then(|record| record.rewritten.as_ref())
    {
        return Some(input.digest == ran.input.digest);
    }
    let at_gate = || records.iter().filter(|record| record.is_at_gate());
    let any_hook = at_gate().any(|record| record.run().is_some());
    let has_policy = |end: &&Record| end.hook.as_ref().is_some_and(|hook| hook.policy.is_some());
    let judges: Vec<_> = at_gate().filter(has_policy).map(Record::run).collect();
    let counts = |start: &&Record| {
        start.run().is_some() == any_hook && (judges.is_empty() || judges.contains(&start.run()))
    };
    let judged = at_gate().filter(counts).filter_map(|start| {
        let seen = start.call.as_ref().filter(|call| call.tool == ran.tool)?;
        let mut same_run = at_gate().filter(|end| end.run() == start.run());
        Some(same_run.find_map(|end| end.rewritten.as_deref()).unwrap_or(&seen.input))
    });
    judged.map(|input| input.digest == ran.input.digest).min()
}
