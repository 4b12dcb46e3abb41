use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

use crate::terminal::safe;

/// Writes records that spreadsheets and dataframes read as they were meant.
pub(crate) struct Csv<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    on_terminal: bool,
}

impl<'a> Csv<'a> {
    pub(crate) fn write(
        out: &'a mut dyn Write,
        records: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut csv = Self {
            writer: csv::Writer::from_writer(out),
            on_terminal: io::stdout().is_terminal(),
        };
        records(&mut csv)?;
        csv.writer.flush()
    }

    /// A field of text. A spreadsheet would run one that starts like a formula.
    pub(crate) fn text(&mut self, text: &str) -> io::Result<()> {
        let mut text = if self.on_terminal {
            safe(text)
        } else {
            Cow::Borrowed(text)
        };
        if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
            text.to_mut().insert(0, '\'');
        }
        self.writer.write_field(&*text).map_err(io_error)
    }

    /// A field for each number, empty where there is none.
    pub(crate) fn numbers<T: ToString>(
        &mut self,
        numbers: impl IntoIterator<Item = Option<T>>,
    ) -> io::Result<()> {
        numbers.into_iter().try_for_each(|number| {
            let text = number.map(|number| number.to_string()).unwrap_or_default();
            self.writer.write_field(text).map_err(io_error)
        })
    }

    /// A record of the comma-separated names.
    pub(crate) fn header(&mut self, names: &str) -> io::Result<()> {
        self.writer.write_record(names.split(',')).map_err(io_error)
    }

    pub(crate) fn end_record(&mut self) -> io::Result<()> {
        self.writer.write_record(None::<&[u8]>).map_err(io_error)
    }
}

/// Keeps the kind of the error, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
