//! Everything that reaches stdout and stderr. `println!` would panic on a closed pipe.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use trace_analysis::Warning;

/// Writes a command's result to stdout. A reader that has gone, as `head` does, is no error.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Whether stdout takes colours, going by `NO_COLOR`, `CLICOLOR_FORCE` and what it is.
pub(crate) fn stdout_has_colour() -> bool {
    // Making the stream also turns on escape sequences in a Windows console.
    anstream::stdout().current_choice() == anstream::ColorChoice::AlwaysAnsi
}

/// Writes each warning to stderr.
pub(crate) fn warn(warnings: &[Warning]) {
    for warning in warnings {
        labelled("warning", AnsiColor::Yellow, &safe(&warning.message));
    }
}

/// Writes one line of progress or advice to stderr.
pub(crate) fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", safe(&text.to_string()));
}

/// Writes an error and its causes to stderr.
pub(crate) fn error(error: &anyhow::Error) {
    let text = format!("{error:#}");
    let lines: Vec<_> = text.lines().map(safe).collect();
    labelled("error", AnsiColor::Red, &lines.join("\n  "));
}

fn labelled(label: &str, colour: AnsiColor, text: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {text}");
}

/// Spells out the characters that would move the cursor, restyle or reorder a line.
pub(crate) fn safe(text: &str) -> Cow<'_, str> {
    let acts =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) {
        return Cow::Borrowed(text);
    }
    let mut spelled = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if acts(c) {
            spelled.extend(c.escape_default());
        } else {
            spelled.push(c);
        }
    }
    Cow::Owned(spelled)
}

/// A line on stderr that shows work going on, until it is dropped. It is drawn on terminals only.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub(crate) fn new(message: impl Display) -> Self {
        let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let progress = Self(ProgressBar::new_spinner().with_style(style));
        progress.set(message);
        if !progress.0.is_hidden() {
            progress.0.enable_steady_tick(Duration::from_millis(120));
        }
        progress
    }

    pub(crate) fn set(&self, message: impl Display) {
        self.0.set_message(safe(&message.to_string()).into_owned());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use super::safe;

    #[test]
    fn control_and_direction_characters_are_spelled_out() {
        assert_eq!(safe("a\u{1b}[2J\n\u{202e}"), r"a\u{1b}[2J\n\u{202e}");
        assert_eq!(safe("größe \"影\" \\"), "größe \"影\" \\");
    }
}
