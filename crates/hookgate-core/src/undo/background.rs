//! The copying and cleaning up that no call should wait for.
//!
//! There is no daemon. A job is started when there is work, does it, and ends. It copies without the
//! store's lock, and takes the lock only to enter what it has copied.

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::cleanup;
use super::entry::{Content, Omission};
use super::scan::{CopyError, Keeper, Opener, copy_file};
use super::settings::UndoSettings;
use super::snapshot::Scope;
use super::storage::{Chunks, RootStore};
use super::stored_path::StoredPath;
use super::watch::{NO_WAITING, Watch};
use crate::stamp::Stamp;

/// How long files are copied before they are entered in the snapshot.
const BATCH_TIME: Duration = Duration::from_secs(1);
/// A job ends after this long, whatever is left. The next call starts another.
const MAX_JOB_TIME: Duration = Duration::from_secs(10 * 60);

/// Where a background job runs.
#[derive(Clone, Debug, Default)]
pub enum Launcher {
    /// On a thread, for a program that lives as long as the session.
    #[default]
    Thread,
    /// In this `hookgate` program, which must pass its input to [`run_background_job`] when it is
    /// started as `hookgate undo --background`.
    Program(PathBuf),
}

impl Launcher {
    /// If the job cannot be started, calls copy what they can themselves and report the rest.
    pub(super) fn launch(&self, job: Job) {
        if job.roots.is_empty() {
            return;
        }
        let _ = match self {
            Self::Thread => thread::Builder::new()
                .name("hookgate-undo".into())
                .spawn(move || job.run())
                .map(drop),
            Self::Program(program) => start_process(program, &job),
        };
    }
}

fn start_process(program: &Path, job: &Job) -> io::Result<()> {
    let mut command = Command::new(program);
    command.args(["undo", "--background"]).current_dir("/").process_group(0);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    // The hook that starts it ends at once, so nobody needs to wait for it.
    child.stdin.take().map_or(Ok(()), |mut input| input.write_all(&serde_json::to_vec(job)?))
}

/// Does the job that a [`Launcher::Program`] has written to `input`.
///
/// # Errors
///
/// If `input` holds no job.
pub fn run_background_job(input: impl Read) -> io::Result<()> {
    serde_json::from_reader::<_, Job>(input)?.run();
    Ok(())
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Job {
    settings: UndoSettings,
    roots: Vec<StoredPath>,
    /// For a job that begins with a look at each root: the budget, and the secret files.
    first_look: Option<(u64, Vec<StoredPath>)>,
}

type Copied = (PathBuf, Result<(Stamp, Content), Omission>);

impl Job {
    pub(super) fn first_look(
        settings: UndoSettings,
        roots: &[PathBuf],
        budget: u64,
        secret_files: &[PathBuf],
    ) -> Self {
        let first_look = Some((budget, secret_files.iter().map(StoredPath::new).collect()));
        Self { settings, roots: roots.iter().map(StoredPath::new).collect(), first_look }
    }

    pub(super) fn catch_up(settings: UndoSettings, root: &Path) -> Self {
        Self { settings, roots: vec![StoredPath::new(root)], first_look: None }
    }

    fn run(self) {
        for root in &self.roots {
            // Nobody is there to be told. The next call meets the same failure, and reports it.
            let _ = self.work_on(&RootStore::at(&self.settings.stores, root));
        }
    }

    fn work_on(&self, store: &RootStore) -> io::Result<()> {
        let _only_job = store.try_background_lock()?;
        if let Some((budget, secret_files)) = &self.first_look {
            let secret_files: Vec<_> = secret_files.iter().map(|file| file.to_path_buf()).collect();
            let mut watch = Watch::open(store, &self.settings)?;
            watch.configure(*budget, &secret_files);
            watch.look(&Scope::Whole, NO_WAITING, None)?;
            watch.save()?;
        }
        let deadline = Instant::now() + MAX_JOB_TIME;
        // A file that keeps changing is tried once by each job.
        let mut tried = HashSet::new();
        let mut copied = Vec::new();
        while Instant::now() < deadline {
            let mut watch = Watch::open(store, &self.settings)?;
            enter(&mut watch, std::mem::take(&mut copied));
            watch.ledger.inventory = store.inventory()?;
            // First, so that the cleanup frees the copies for which there is no room any more.
            waiting_files(&mut watch)?;
            let is_due = watch.ledger.is_cleanup_due(watch.allowance()?.capacity);
            let has_more_to_clean = is_due && cleanup::clean_up(&mut watch)?;
            let mut waiting = waiting_files(&mut watch)?;
            watch.save()?;
            waiting.retain(|path| !tried.contains(path));
            if waiting.is_empty() && !has_more_to_clean {
                break;
            }
            let chunks = Chunks::open_for_writing(store)?;
            drop(watch);
            copied = at_low_priority(|| copy_batch(&store.root, waiting, chunks, deadline))?;
            tried.extend(copied.iter().map(|(path, _)| path.clone()));
        }
        cleanup::remove_abandoned_stores(&self.settings.stores);
        Ok(())
    }
}

fn waiting_files(watch: &mut Watch<'_>) -> io::Result<Vec<PathBuf>> {
    let keeper = Keeper { store: watch.store, waits: NO_WAITING };
    let waiting = keeper.waiting_files(&mut watch.snapshot, &mut watch.ledger)?;
    watch.ledger.has_waiting_files = !waiting.is_empty();
    watch.is_snapshot_modified = true;
    Ok(waiting)
}

fn copy_batch(
    root: &Path,
    waiting: Vec<PathBuf>,
    mut chunks: Chunks,
    deadline: Instant,
) -> io::Result<Vec<Copied>> {
    let (start, opener) = (Instant::now(), Opener::default());
    let mut copied = Vec::new();
    for path in waiting.into_iter().take_while(|_| start.elapsed() < BATCH_TIME) {
        match copy_file(&root.join(&path), &opener, &mut chunks, Some(deadline)) {
            Ok(copy) => copied.push((path, Ok(copy))),
            Err(CopyError::Omitted(cause)) => copied.push((path, Err(cause))),
            Err(CopyError::Store(error)) => return Err(error),
        }
    }
    chunks.flush()?;
    Ok(copied)
}

/// A copy counts only for the version that the snapshot has. That of a newer one is still better than
/// none, should the file be lost before it is copied again.
fn enter(watch: &mut Watch<'_>, copied: Vec<Copied>) {
    for (path, copy) in copied {
        let entry = watch.snapshot.top.entry_mut(&path).filter(|entry| entry.omission().is_some());
        let Some(entry) = entry else { continue };
        let is_listed = |stamp: Stamp, copy: &Content| {
            stamp == entry.stamp
                && entry.content().is_some_and(|it| it.has_journal_stamps(&copy.journals))
        };
        match copy {
            Ok((stamp, copy)) if is_listed(stamp, &copy) => entry.set_content(stamp, copy),
            Ok(copy) => {
                if let Some(content) = entry.content_mut() {
                    content.earlier = Some(Box::new(copy));
                }
            }
            Err(cause) => entry.omit(cause),
        }
    }
}

/// Only the copying is slowed down. What is done under the lock must not be, since calls wait for it.
fn at_low_priority<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    thread::scope(|threads| {
        let worker = thread::Builder::new().spawn_scoped(threads, || {
            // On Linux this is for the one thread. Elsewhere it would be for the whole process.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::setpriority_process(None, 19);
            work()
        })?;
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
