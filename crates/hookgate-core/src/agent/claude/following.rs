//! Which files Claude Code follows, and what its transcripts say about them. All of it is measured.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{self, Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use hookgate_effects::{Access, Effect};
use hookgate_sdk::Object;
use hookgate_sdk::event::{Event, SubagentStart};
use memchr::memmem;

use super::Claude;
use crate::agent::{FileFollowing, Look, RestoredFile, RestoredFiles};
use crate::event::{GateEvent, History, Prompt};

/// Claude Code takes a command line of these programs, each given one file, for a read of it.
const PRINTERS: [&str; 8] = ["bat", "batcat", "cat", "egrep", "fgrep", "grep", "nl", "rg"];

/// How it begins the remark that it has read a file again after the hooks of a call.
const RELOAD_REMARK: &str = "PostToolUse hook modified ";

/// It writes its transcript every 100 ms.
const TRANSCRIPT_WAIT: Duration = Duration::from_millis(800);
const POLL: Duration = Duration::from_millis(15);

/// How much of a transcript's end is searched for that remark.
const RECENT_BYTES: u64 = 4 << 20;

impl FileFollowing for Claude {
    fn printed_files(&self, effects: &[Effect]) -> Vec<PathBuf> {
        let mut printed = Vec::new();
        for effect in effects {
            let Effect::Run(run) = effect else { continue };
            if run.may_change_unnamed_files() {
                return Vec::new();
            }
            if run.implied || !PRINTERS.contains(&run.program.as_str()) {
                continue;
            }
            let named = run.args.iter().map(|argument| run.cwd.as_path().join(argument));
            let mut files: Vec<_> = named.filter(|path| path.is_file()).take(3).collect();
            // A search's pattern may happen to be the name of a file too.
            if files.len() < 3
                && let Some(file) = files.pop()
            {
                printed.push(path::absolute(&file).unwrap_or(file));
            }
        }
        for effect in effects {
            if let Effect::File(Access::Write, target) = effect {
                printed.retain(|file| file != target.named.as_path());
            }
        }
        printed
    }

    /// It reads a lone carriage return, and UTF-16, in one way at first and in another for a notice.
    fn reads_back_unchanged(&self, content: &[u8]) -> bool {
        let is_lone = |at: usize| content.get(at + 1) != Some(&b'\n');
        !content.contains(&0) && !memchr::memchr_iter(b'\r', content).any(is_lone)
    }

    fn inherits_files(&self, event: &GateEvent<'_>) -> bool {
        event.name == SubagentStart::NAME && event.subagent_type() == Some("fork")
    }

    fn look_for(&self, prompt: Prompt<'_>) -> Look {
        if !prompt.is_users {
            Look::AfterHook
        } else if prompt.text.trim_start().starts_with('/') {
            // It is after the hook for a slash command, but this may just begin with a path.
            Look::Unknown
        } else {
            Look::BeforeHook
        }
    }

    fn reloaded_at(&self, event: &GateEvent<'_>, call_id: &str) -> Option<SystemTime> {
        let mut transcript = event.transcript?.to_owned();
        if let Some(id) = event.subagent_id() {
            transcript = transcript.with_extension("").join(format!("subagents/agent-{id}.jsonl"));
        }
        let mut file = File::open(transcript).ok()?;
        let start = file.metadata().ok()?.len().saturating_sub(RECENT_BYTES);
        file.seek(SeekFrom::Start(start)).ok()?;
        let mut reader = BufReader::new(file);
        let mut line = Vec::new();
        let deadline = Instant::now() + TRANSCRIPT_WAIT;
        loop {
            reader.read_until(b'\n', &mut line).ok()?;
            if line.ends_with(b"\n") {
                if let Some(time) = time_of_reload(std::mem::take(&mut line), call_id) {
                    return Some(time);
                }
            } else if Instant::now() < deadline {
                thread::sleep(POLL);
            } else {
                return None;
            }
        }
    }

    fn restored_files(&self, event: &GateEvent<'_>, started: SystemTime) -> RestoredFiles {
        let Some(own) = event.transcript else { return RestoredFiles::default() };
        if let Ok(files) = last_written(own, started) {
            return RestoredFiles { files, is_complete: true };
        }
        // A fork gets its transcript only with its first request, and does not name its original.
        let original = if event.history == History::Forked { latest_beside(own) } else { None };
        let files = original.and_then(|transcript| last_written(&transcript, started).ok());
        RestoredFiles { files: files.unwrap_or_default(), is_complete: false }
    }
}

fn time_of_reload(line: Vec<u8>, call_id: &str) -> Option<SystemTime> {
    memmem::find(&line, RELOAD_REMARK.as_bytes())?;
    let entry = Object::from_bytes(line).ok()?;
    let remark = entry.object("attachment")?;
    // A hook can say the same words, but only Claude Code's own are marked so.
    if remark.text("toolUseID") != Some(call_id) || remark.get("isOwnText") != Some(true) {
        return None;
    }
    // The entry's time is cut off after the milliseconds.
    Some(time_of(&entry)? + Duration::from_millis(1))
}

/// The files that were written or edited before `started`, and not read after that.
fn last_written(transcript: &Path, started: SystemTime) -> io::Result<Vec<RestoredFile>> {
    let mut files = BTreeMap::new();
    for line in BufReader::new(File::open(transcript)?).split(b'\n') {
        let line = line?;
        let has = |word: &str| memmem::find(&line, word.as_bytes()).is_some();
        if !has(r#""filePath""#) && !has(r#""compact_boundary""#) {
            continue;
        }
        // The last line may be half written.
        let Ok(entry) = Object::from_bytes(line) else { continue };
        let Some(time) = time_of(&entry) else { continue };
        if entry.text("subtype") == Some("compact_boundary") {
            files.clear();
        }
        let Some(result) = entry.object("toolUseResult") else { continue };
        if let Some(read) = result.object("file").and_then(|file| file.text("filePath")) {
            files.remove(read);
        }
        let Some(path) = result.text("filePath") else { continue };
        if time < started {
            let content = result.text("content").map(String::from);
            files.insert(path.to_owned(), RestoredFile { path: path.into(), time, content });
        } else {
            files.remove(path);
        }
    }
    Ok(files.into_values().collect())
}

fn time_of(entry: &Object) -> Option<SystemTime> {
    let time: jiff::Timestamp = entry.text("timestamp")?.parse().ok()?;
    Some(SystemTime::UNIX_EPOCH + Duration::from_millis(time.as_millisecond().try_into().ok()?))
}

/// The transcript in the same directory that was written last.
fn latest_beside(transcript: &Path) -> Option<PathBuf> {
    let entries = fs::read_dir(transcript.parent()?).ok()?.flatten();
    let transcripts = entries.filter(|entry| entry.path().extension() == transcript.extension());
    let latest = transcripts.max_by_key(|entry| entry.metadata().ok()?.modified().ok())?;
    Some(latest.path())
}
