//! Messages and progress, all on standard error.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::Duration;

use forge_pipeline::{Notice, Progress};
use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use crate::host::{Host, Level};

/// The bar counts this many to a step, so that it moves within one long file.
const TICKS: f64 = 1e9;

pub struct Console<'a> {
    pub host: &'a dyn Host,
    quiet: bool,
    /// Draws only on a terminal.
    bar: Mutex<ProgressBar>,
}

impl<'a> Console<'a> {
    pub fn new(quiet: bool, host: &'a dyn Host) -> Self {
        Self { host, quiet, bar: Mutex::new(ProgressBar::hidden()) }
    }

    pub fn say(&self, message: impl Display) {
        self.print(Level::Note, !self.quiet, message);
    }

    pub fn warn_about(&self, label: &str, warnings: &[String]) {
        warnings
            .iter()
            .for_each(|it| self.print(Level::Warning, !self.quiet, format_args!("{label}: {it}")));
    }

    pub fn error(&self, error: impl Display) {
        self.print(Level::Error, true, error.to_string().replace('\n', " "));
    }

    /// Prints the error, if that is what a model gave.
    pub fn unless_failed<T>(&self, result: forge_pipeline::Result<T>) -> Option<T> {
        result.inspect_err(|error| self.error(error)).ok()
    }

    /// Printed even with `--quiet`.
    pub fn fail(&self, message: impl Display) {
        self.print(Level::Failure, true, message);
    }

    fn print(&self, level: Level, is_wanted: bool, message: impl Display) {
        if self.host.is_listening() {
            return self.host.message(level, &message.to_string());
        }
        let prefix = match level {
            Level::Note | Level::Failure => "",
            Level::Warning => "warning: ",
            Level::Error => "error: ",
        };
        if is_wanted {
            let text = printable(&message.to_string());
            // With standard error gone, there is no one left to tell.
            let _ = self.bar().suspend(|| writeln!(io::stderr(), "{prefix}{text}"));
        }
    }

    fn bar(&self) -> ProgressBar {
        self.bar.lock().expect("nothing panics with the lock").clone()
    }
}

impl Progress for Console<'_> {
    fn start(&self, activity: &'static str, steps: u64) {
        if self.quiet {
            return;
        }
        let done = move |state: &ProgressState, text: &mut dyn fmt::Write| {
            let _ = write!(text, "{}/{steps}", (state.pos() as f64 / TICKS + 1e-3).floor());
        };
        let template = "{prefix} {wide_bar} {done}, {percent}%, {elapsed} so far";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new((steps as f64 * TICKS) as u64).with_prefix(activity);
        let bar = bar.with_style(style.with_key("done", done));
        if !bar.is_hidden() {
            // The clock runs even while one large mesh is in work.
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        *self.bar.lock().expect("nothing panics with the lock") = bar;
    }

    fn advance(&self, steps: f64) {
        self.bar().inc((steps * TICKS).round() as u64);
    }

    fn finish(&self) {
        self.bar().finish_and_clear();
    }

    fn notice(&self, notice: Notice) {
        match notice {
            Notice::Note(text) => self.say(text),
            Notice::Warning(text) => self.print(Level::Warning, !self.quiet, text),
            Notice::UnusedRule(text) => self.print(Level::Warning, true, text),
            Notice::Failure(text) => self.fail(text),
            Notice::Error(error) => self.error(error),
        }
    }
}

/// A name from a file must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
