//! The one thread on which the gate and the observers work, in order.
//!
//! They wait for files and locks, which must stall neither the application's tasks nor its signals.

use std::{io, thread};

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// As much as a main thread has, where `hookgate hook` judges the same commands.
const STACK_SIZE: usize = 8 << 20;

/// The runtime that serves a session. A thread of its own ends when this is dropped.
pub(super) struct Worker {
    pub(super) runtime: Handle,
    _running: Option<oneshot::Sender<()>>,
}

impl Worker {
    /// The application's own runtime, for a session in which nothing blocks.
    pub(super) fn current() -> Self {
        Self { runtime: Handle::current(), _running: None }
    }

    pub(super) async fn start() -> io::Result<Self> {
        let ((started, handle), (running, dropped)) = (oneshot::channel(), oneshot::channel());
        let thread = thread::Builder::new().name("hookgate-worker".into()).stack_size(STACK_SIZE);
        thread.spawn(move || match Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => {
                let _ = started.send(Ok(runtime.handle().clone()));
                let _ = runtime.block_on(dropped);
            }
            Err(error) => drop(started.send(Err(error))),
        })?;
        Ok(Self { runtime: handle.await.map_err(io::Error::other)??, _running: Some(running) })
    }
}
