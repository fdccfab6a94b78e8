//! Keeps a hook that blocks its thread from holding up the others.
//!
//! Tokio's idle workers sleep until there is a task for them. If the one worker that was watching
//! pipes and timers blocks in a hook, none takes over. Any new task wakes one, and it then does.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use tokio::runtime::{Handle, RuntimeFlavor};

/// The longest that other hooks wait behind one that blocks.
const INTERVAL: Duration = Duration::from_millis(250);

/// Wakes a worker of the current runtime now and then, until the result is dropped.
pub(crate) fn start() -> mpsc::Sender<()> {
    let (runtime, (guard, dropped)) = (Handle::current(), mpsc::channel());
    if runtime.runtime_flavor() == RuntimeFlavor::MultiThread {
        // Without the thread, well-behaved hooks work all the same.
        let _ = thread::Builder::new().name("hookgate-wakeup".into()).spawn(move || {
            while dropped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                runtime.spawn(async {});
            }
        });
    }
    guard
}
