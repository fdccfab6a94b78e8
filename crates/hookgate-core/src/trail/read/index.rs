//! Where the records of each entry lie, so that a session of any length is joined one entry at a
//! time. It takes about 16 bytes a record and 40 a call.

use std::collections::{HashMap, VecDeque};
use std::iter;

use hookgate_sdk::outcome::Outcome;
use sha2::{Digest, Sha256};

use crate::trail::format::record::Record;
use crate::trail::format::scrub::Text;

/// The most records that are joined into one entry. Any more begin another.
const MAX_RECORDS: u16 = 1024;
/// How many calls at the gate a PermissionRequest is compared with.
const MAX_WAITING: usize = 256;

/// The start of an id's hash. Ids are of any length, and a million of them must fit.
type Key = [u8; 12];

#[derive(Debug, Default)]
pub(crate) struct Index {
    pub(crate) slots: Vec<Slot>,
    spans: Vec<Span>,
    keys: HashMap<Key, u32>,
    /// The latest calls at the gate: agent, digest of the input, slot.
    waiting: VecDeque<(Option<Text>, Text, u32)>,
    /// Records that the transcript gives and the file lacks.
    pub(crate) learnt: HashMap<u32, Vec<Record>>,
}

/// One entry.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slot {
    last: Option<u32>,
    records: u16,
    arrived: bool,
    pub(crate) gated: bool,
    /// Claude Code's own account of its end is known.
    pub(crate) accounted: bool,
    /// Only the transcript has it, from before the trail began.
    pub(crate) earlier: bool,
    /// A record was added since this was last cleared.
    pub(crate) changed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub(crate) offset: u64,
    pub(crate) length: u32,
    /// The span before it of the same entry. The first names itself.
    previous: u32,
}

impl Index {
    /// Notes a record that lies in the file.
    pub(crate) fn add(&mut self, record: &Record, offset: u64, length: u32) {
        let Some(at) = self.place(record) else { return };
        let this = self.spans.len() as u32;
        let previous = self.slots[at as usize].last.replace(this).unwrap_or(this);
        self.spans.push(Span { offset, length, previous });
    }

    /// Keeps a record that the transcript gave.
    pub(crate) fn learn(&mut self, record: Record, earlier: bool) {
        let Some(at) = self.place(&record) else { return };
        self.slots[at as usize].earlier |= earlier;
        self.learnt.entry(at).or_insert_with(|| Vec::with_capacity(1)).push(record);
    }

    pub(crate) fn call(&self, id: &str) -> Option<&Slot> {
        self.slots.get(*self.keys.get(&key("call", id))? as usize)
    }

    /// Where the records of `slot` lie, in the file's order.
    pub(crate) fn spans(&self, slot: &Slot) -> Vec<Span> {
        let before =
            |&at: &u32| Some(self.spans[at as usize].previous).filter(|&previous| previous != at);
        let backwards = iter::successors(slot.last, before).map(|at| self.spans[at as usize]);
        let mut spans: Vec<_> = backwards.collect();
        spans.reverse();
        spans
    }

    /// Finds or makes the slot of `record`, if it is part of an entry.
    fn place(&mut self, record: &Record) -> Option<u32> {
        let is_arrival = record.event.is_some() && record.run().is_none();
        let at = match (&record.tool_use_id, &record.event_id) {
            (Some(id), _) => self.slot_for(key("call", id), |_| true),
            (None, Some(id)) => match self.asked_about(record) {
                Some(at) => *self.keys.entry(key("event", id)).insert_entry(at).get(),
                // The same event can happen twice, and arrives once each time.
                None => self.slot_for(key("event", id), |slot| !(slot.arrived && is_arrival)),
            },
            (None, None) => return None,
        };
        let slot = &mut self.slots[at as usize];
        slot.records = slot.records.saturating_add(1);
        slot.changed = true;
        slot.arrived |= is_arrival;
        slot.earlier &= record.seq == 0;
        slot.accounted |= record
            .result
            .as_ref()
            .is_some_and(|result| result.is_account() && result.outcome != Outcome::Deferred);
        if record.is_at_gate() {
            slot.gated = true;
            let seen = record.call.as_ref().map(|call| &call.input);
            if let Some(input) = record.rewritten.as_deref().or(seen) {
                self.waiting.truncate(MAX_WAITING - 1);
                self.waiting.push_front((record.agent_id.clone(), input.digest.clone(), at));
            }
        }
        Some(at)
    }

    /// The slot under `key` if it `fits` and has room, else a new one.
    fn slot_for(&mut self, key: Key, fits: impl Fn(&Slot) -> bool) -> u32 {
        let usable = |slot: &Slot| slot.records < MAX_RECORDS && fits(slot);
        if let Some(&at) = self.keys.get(&key).filter(|&&at| usable(&self.slots[at as usize])) {
            return at;
        }
        let at = self.slots.len() as u32;
        self.slots.push(Slot::default());
        self.keys.insert(key, at);
        at
    }

    /// A command hook's PermissionRequest has no id. It is about the same agent's latest call
    /// with the very same input.
    fn asked_about(&self, record: &Record) -> Option<u32> {
        let digest = &record.call.as_ref()?.input.digest;
        let same = |(agent, input, _): &&_| *agent == record.agent_id && input == digest;
        let &(.., at) = self.waiting.iter().find(same)?;
        (self.slots[at as usize].records < MAX_RECORDS).then_some(at)
    }
}

fn key(kind: &str, id: &str) -> Key {
    let hash = Sha256::new_with_prefix(kind).chain_update(id).finalize();
    std::array::from_fn(|at| hash[at])
}
