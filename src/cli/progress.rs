//! A line on standard error that says how far a long command has come.

use std::cell::Cell;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

const ERASE_LINE: &str = "\r\x1b[K";
/// How long a command runs before it says anything, and how long it then waits between two lines.
const ON_A_TERMINAL: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(100)];
const IN_A_LOG: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(10)];

/// On a terminal, each line takes the place of the last, and the last goes when this is dropped.
pub struct Progress {
    is_terminal: bool,
    pause: Duration,
    next_line: Cell<Instant>,
    is_shown: Cell<bool>,
}

impl Progress {
    pub fn start() -> Self {
        let is_terminal = std::io::stderr().is_terminal();
        let [delay, pause] = if is_terminal { ON_A_TERMINAL } else { IN_A_LOG };
        Self { is_terminal, pause, next_line: Cell::new(Instant::now() + delay), is_shown: Cell::new(false) }
    }

    pub fn say(&self, line: std::fmt::Arguments) {
        if Instant::now() < self.next_line.get() {
            return;
        }
        self.next_line.set(Instant::now() + self.pause);
        if self.is_terminal {
            self.is_shown.set(true);
            eprint!("{ERASE_LINE}{line}");
        } else {
            eprintln!("{line}");
        }
    }

    /// Makes room for other output.
    pub fn clear(&self) {
        if self.is_shown.take() {
            eprint!("{ERASE_LINE}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
