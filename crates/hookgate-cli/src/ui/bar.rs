//! The progress bar for a large trail.
//!
//! indicatif would link the maths library, and loading that adds a tenth to each hook's time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use console::Term;

/// A trail below this size is read too quickly for a bar to be of use.
const SHOWN_FROM: u64 = 16 << 20;
const WIDTH: usize = 20;

/// It shows only on a terminal, and is cleared when its last clone is dropped.
#[derive(Clone)]
pub(crate) struct Bar(Arc<Mutex<State>>);

struct State {
    /// `None` if the bar is hidden.
    terminal: Option<Term>,
    total: u64,
    done: u64,
    shown_percent: Option<u64>,
}

impl Bar {
    pub(crate) fn for_reading(bytes: u64) -> Self {
        let terminal = Some(Term::stderr()).filter(|it| bytes >= SHOWN_FROM && it.is_term());
        // Each file is read twice.
        let state = State { terminal, total: 2 * bytes, done: 0, shown_percent: None };
        Self(Arc::new(Mutex::new(state)))
    }

    pub(crate) fn advance(&self, bytes: u64) {
        let state = &mut *self.state();
        let Some(terminal) = &state.terminal else { return };
        state.done += bytes;
        let percent = (100 * state.done / state.total).min(100);
        if state.shown_percent.replace(percent) != Some(percent) {
            let filled = "█".repeat(percent as usize * WIDTH / 100);
            let _ =
                terminal.write_str(&format!("\rReading the trail {filled:░<WIDTH$} {percent:>3}%"));
        }
    }

    /// Makes room for a message. The bar comes back as it advances.
    pub(crate) fn clear(&self) {
        self.state().clear();
    }

    pub(crate) fn finish(&self) {
        self.clear();
        self.state().terminal = None;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn clear(&mut self) {
        if let (Some(terminal), Some(_)) = (&self.terminal, self.shown_percent.take()) {
            let _ = terminal.clear_line();
        }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.clear();
    }
}
