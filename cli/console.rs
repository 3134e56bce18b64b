//! Messages and progress, all on standard error.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

pub struct Console {
    quiet: bool,
    /// Draws only on a terminal.
    bars: MultiProgress,
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        Self { quiet, bars: MultiProgress::new() }
    }

    pub fn say(&self, message: impl Display) {
        if !self.quiet {
            self.fail(message);
        }
    }

    pub fn warn(&self, message: impl Display) {
        self.say(format_args!("warning: {message}"));
    }

    pub fn error(&self, error: &anyhow::Error) {
        self.fail(format_args!("error: {}", format!("{error:#}").replace('\n', " ")));
    }

    /// Printed even with `--quiet`.
    pub fn fail(&self, message: impl Display) {
        let text = printable(&message.to_string());
        // With standard error gone, there is no one left to tell.
        let _ = self.bars.suspend(|| writeln!(io::stderr(), "{text}"));
    }

    pub fn progress(&self, verb: &'static str, count: u64) -> ProgressBar {
        if self.quiet {
            return ProgressBar::hidden();
        }
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len}, {eta} left");
        let bar = ProgressBar::new(count).with_style(style.expect("the template is valid"));
        self.bars.add(bar.with_prefix(verb))
    }
}

/// A name from a file must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
