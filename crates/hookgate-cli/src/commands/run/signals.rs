//! Ctrl-C, and the signals by which a CI job or a closed terminal ends a program.

use std::io;
use std::time::Duration;

use hookgate::client::Control;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{sleep, timeout};

/// How long Claude Code has to acknowledge an interrupt, before it counts as frozen.
const ACKNOWLEDGEMENT: Duration = Duration::from_secs(3);
/// How long an interrupted turn has to wind down.
const WIND_DOWN: Duration = Duration::from_secs(10);

pub(super) struct Signals {
    streams: [Signal; 3],
    pub(super) received: bool,
}

impl Signals {
    pub(super) fn new() -> io::Result<Self> {
        let [interrupt, terminate, hangup] =
            [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
        Ok(Self { streams: [interrupt?, terminate?, hangup?], received: false })
    }

    pub(super) async fn next(&mut self) {
        let [interrupt, terminate, hangup] = self.streams.each_mut().map(Signal::recv);
        tokio::select! { _ = interrupt => {}, _ = terminate => {}, _ = hangup => {} }
        self.received = true;
    }

    /// Interrupts the turn at the first signal, and returns when it is time to stop waiting for that.
    pub(super) async fn interrupt(&mut self, control: Control) {
        self.next().await;
        let winding_down = async {
            if timeout(ACKNOWLEDGEMENT, control.interrupt()).await.is_ok() {
                sleep(WIND_DOWN).await;
            }
        };
        tokio::select! { () = winding_down => {}, () = self.next() => {} }
    }
}
