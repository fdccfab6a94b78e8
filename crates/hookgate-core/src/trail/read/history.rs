//! One session, read and checked, from which entries are joined as they are asked for.

use std::cell::LazyCell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

use jiff::Timestamp;

use super::chain::{Chain, Later};
use super::index::{Index, Slot};
use super::transcript::Transcript;
use super::{conclude, join};
use crate::agent::claude::events;
use crate::agent::claude::messages::{Block, MessageReader};
use crate::event::Stage;
use crate::trail::format::file;
use crate::trail::format::line::{self, MAX_LINE};
use crate::trail::format::record::Record;
use crate::trail::format::tail::Tail;
use crate::trail::{Entry, Error, Head, Identity, Reader, Session};

/// Room around a longest line for what [`line::trim`] takes away.
const SLACK: usize = 16;

/// What happened in one session. It holds an index, and reads each entry from the file.
#[derive(Debug)]
pub struct History {
    pub(crate) session: Session,
    reader: Reader,
    /// How much of the file has been read.
    offset: u64,
    pub(super) chain: Chain,
    pub(super) index: Index,
    identity: Identity,
    /// The part of that which the transcript told.
    told: Identity,
    /// The time of the latest record.
    ended: Timestamp,
    /// When each prompt arrived that no hook blocked.
    prompts: Vec<Timestamp>,
    /// How many bytes of an unfinished line end the file.
    pub(crate) torn: usize,
    pub(super) transcript: Transcript,
    /// Why the transcript could not be read.
    pub(crate) no_transcript: Option<io::Error>,
}

impl History {
    /// A history of which nothing has been read yet.
    pub(super) fn new(reader: &Reader, session: Session, transcript: Transcript) -> Self {
        let (offset, chain, index, torn, no_transcript) = Default::default();
        let (identity, told, ended, prompts) = Default::default();
        let reader = reader.clone();
        Self {
            session,
            reader,
            offset,
            chain,
            index,
            identity,
            told,
            ended,
            prompts,
            torn,
            transcript,
            no_transcript,
        }
    }

    /// The session.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Who ran it, where and with what, and what it cost.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// The time of its latest record or, if none can be read, that of its file.
    pub fn ended(&self) -> Timestamp {
        self.ended.max(self.session.started)
    }

    /// The hash of the last record. Kept elsewhere, it shows any later change to what is there.
    pub fn head(&self) -> Option<Head> {
        self.chain.head
    }

    /// Whether the chain holds. If not, [`Reader::verify`] says where it breaks.
    pub fn is_intact(&self) -> bool {
        self.chain.broken.is_none()
    }

    /// The calls and the events around them, in the order in which they were first recorded.
    ///
    /// # Errors
    ///
    /// If the file can no longer be read.
    pub fn entries(&self) -> Result<impl Iterator<Item = Result<Entry, Error>>, Error> {
        self.select(|slot| !slot.earlier)
    }

    /// Reads what has been written since, and gives the entries that are new or have changed.
    ///
    /// # Errors
    ///
    /// As [`Reader::read`].
    pub fn refresh(&mut self) -> Result<Vec<Entry>, Error> {
        self.index.slots.iter_mut().for_each(|slot| slot.changed = false);
        self.advance(&mut |_, _| {})?;
        self.select(|slot| slot.changed && !slot.earlier)?.collect()
    }

    /// Reads on, telling `seen` the hash and the number of each record.
    pub(crate) fn advance(&mut self, seen: &mut dyn FnMut(Head, u64)) -> Result<(), Error> {
        self.read_file(seen)?;
        self.read_transcript();
        // In a live session the transcript may by now be ahead of what was read of the file.
        self.read_file(seen)
    }

    pub(super) fn select(
        &self,
        wanted: impl Fn(&Slot) -> bool,
    ) -> Result<impl Iterator<Item = Result<Entry, Error>>, Error> {
        let path = &self.session.path;
        let file = (self.offset > 0).then(|| file::open(path)).transpose();
        let file = file.map_err(Error::reading(path))?;
        let slots = (0..).zip(&self.index.slots).filter(move |(_, slot)| wanted(slot));
        Ok(slots.filter_map(move |(at, slot)| {
            let records = file.as_ref().map_or(Ok(Vec::new()), |file| self.records(file, slot));
            let entry = records.map(|mut records| {
                records.extend(self.index.learnt.get(&at).into_iter().flatten().cloned());
                let mut entry = join::entry(records, &self.identity)?;
                if let Entry::Call(call) = &mut entry {
                    conclude::close_deferred(call, &self.prompts);
                }
                Some(entry)
            });
            entry.map_err(Error::reading(path)).transpose()
        }))
    }

    fn records(&self, file: &File, slot: &Slot) -> io::Result<Vec<Record>> {
        let mut text = Vec::new();
        let records = self.index.spans(slot).into_iter().map(|span| {
            text.resize(span.length as usize, 0);
            file.read_exact_at(&mut text, span.offset)?;
            self.reader.advanced(span.length.into());
            Ok(serde_json::from_slice(line::trim(&text))?)
        });
        records.collect()
    }

    fn read_file(&mut self, seen: &mut dyn FnMut(Head, u64)) -> Result<(), Error> {
        let path = self.session.path.clone();
        let mut file = self.unread().map_err(Error::reading(&path))?;
        let mut text = Vec::new();
        let mut next = |text: &mut _| line::read(&mut file, MAX_LINE + SLACK, text);
        while let length @ 1.. = next(&mut text).map_err(Error::reading(&path))? {
            let offset = self.offset;
            self.offset += length;
            self.chain.lines += 1;
            self.reader.advanced(length);
            if line::trim(&text).is_empty() {
                continue;
            }
            let record = self.chain.link(line::trim(&text));
            let later = |Later(version)| Error::Version { path: path.clone(), version };
            if let Some(record) = record.map_err(later)? {
                self.index.add(&record, offset, text.len() as u32);
                self.note(&record);
            }
            self.chain.head.inspect(|&head| seen(head, self.chain.records));
        }
        Ok(())
    }

    /// Takes in what `record` says about the session as a whole.
    fn note(&mut self, record: &Record) {
        self.ended = self.ended.max(record.time);
        if let Some(identity) = record.identity.as_ref().filter(|_| record.agent_id.is_none()) {
            self.identity.complete(identity);
        }
        match (record.event_name().map(events::stage_of), record.run(), &record.hook) {
            (Some(Stage::Prompt), None, _) => self.prompts.push(record.time),
            (Some(Stage::Prompt), _, Some(hook)) if hook.decision.is_some() => {
                self.prompts.pop();
            }
            _ => {}
        }
    }

    /// The whole lines that have not been read yet.
    fn unread(&mut self) -> io::Result<BufReader<io::Take<File>>> {
        let mut file = file::open(&self.session.path)?;
        let tail = Tail::read(&file, file.metadata()?.len())?;
        self.torn = tail.torn.len();
        file.seek(SeekFrom::Start(self.offset))?;
        Ok(BufReader::with_capacity(64 * 1024, file.take(tail.end.saturating_sub(self.offset))))
    }

    /// Learns from the transcript what the file does not tell: a call that no hook heard of, and
    /// the end of one that has no account.
    pub(crate) fn read_transcript(&mut self) {
        let Self { index, session, reader, told, .. } = self;
        let scrubber = &*reader.scrubber;
        let session_id = scrubber.id(&session.id);
        let of_project = LazyCell::new(|| reader.scrubber_of(session));
        let read = self.transcript.read(|message| {
            let message = MessageReader::of_transcript(message);
            Identity::of_message(message, scrubber).inspect(|identity| told.complete(identity));
            for block in message.blocks() {
                let known = index.call(&scrubber.id(block.id())).copied();
                let record = |scrubber| Record::of_block(message, block, scrubber);
                let mut record = match (block, known) {
                    (Block::Result { .. }, Some(slot)) if !slot.accounted => record(scrubber),
                    (Block::Attempt { .. }, None) => match of_project.as_deref() {
                        Some(scrubber) => record(scrubber),
                        None => record(scrubber).withheld(),
                    },
                    _ => continue,
                };
                record.session_id = session_id.clone();
                let earlier = known.is_none() && record.time < session.started;
                index.learn(record, earlier);
            }
        });
        self.no_transcript = read.err();
        self.identity.complete(&self.told);
    }

    /// What the transcript told of the time since the trail began.
    pub(crate) fn into_learnt(mut self) -> Vec<Record> {
        let slots = (0..).zip(&self.index.slots).filter(|(_, slot)| !slot.earlier);
        let records = slots.filter_map(|(at, _)| self.index.learnt.remove(&at)).flatten();
        let told = Some(self.told).filter(|told| *told != Identity::default());
        records.chain(told.map(Record::of_identity)).collect()
    }
}
