//! Where a trace's bytes go.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use trace_format::control::Stream;
use trace_format::write::TraceFile;

use super::path::first_part_path;
use super::{PROGRESS, PathPattern};
use crate::Error;
use crate::report::warn;

pub(super) enum Sink {
    File(Box<DiskFile>),
    /// Its errors end the trace: the client has gone, and needs no word of it.
    Client(Stream),
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => Ok(file.write(bytes)),
            Self::Client(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Self::File(file) = self {
            file.attempt(TraceFile::flush);
        }
        Ok(())
    }
}

/// A trace file that outlives a failed write, to count the events that it could not take.
pub(super) struct DiskFile {
    file: TraceFile,
    out: PathPattern,
    /// The backend that its name was made for.
    backend: String,
    failure: Option<Error>,
    events_lost: usize,
}

impl DiskFile {
    pub(super) fn create(out: PathPattern, backend: String) -> Result<Box<Self>, Error> {
        let file = out.create(&backend)?;
        let taken = first_part_path(file.path());
        if file.part_path() != taken {
            let (taken, part) = (taken.display(), file.part_path().display());
            warn(format_args!(
                "{taken} belongs to another run, so this one writes to {part}"
            ));
        }
        Ok(Box::new(Self {
            file,
            out,
            backend,
            failure: None,
            events_lost: 0,
        }))
    }

    /// Renames a file that was opened before the device was known.
    pub(super) fn follow_backend(&mut self, backend: String) {
        if self.out.depends_on_backend() && self.backend != backend {
            let path = self.out.next(&backend);
            self.attempt(|file| file.move_to(&path));
            self.backend = backend;
        }
    }

    pub(super) fn path(&self) -> &Path {
        self.file.path()
    }

    /// Removes the `.part` file, and leaves whatever has the final name.
    pub(super) fn discard(self) {
        let part = self.file.part_path().to_owned();
        // Windows removes only what is closed.
        drop(self);
        let _ = std::fs::remove_file(part);
    }

    /// Gives the file its name, or says what it lacks. `also_dropped` never reached this thread.
    pub(super) fn finish(self, also_dropped: u64) -> Result<PathBuf, Error> {
        let path = self.file.path().to_owned();
        let part = self.file.part_path().display().to_string();
        let Some(failure) = self.failure else {
            let renamed = self
                .file
                .finish()
                .map_err(|error| Error::write(path, error));
            return renamed
                .inspect_err(|error| warn(format_args!("{error}; the trace is in {part}")));
        };
        let dropped = self.events_lost as u64 + also_dropped;
        warn(format_args!(
            "{part} holds what could be written; events dropped: {dropped}"
        ));
        Err(failure)
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        PROGRESS.fetch_add(1, Relaxed);
        self.attempt(|file| file.write(bytes)).unwrap_or_else(|| {
            let lines = bytes.split(|&byte| byte == b'\n');
            let is_event =
                |line: &&[u8]| line.ends_with(b"},") && !line.starts_with(br#"{"ph":"M""#);
            self.events_lost += lines.filter(is_event).count();
            bytes.len()
        })
    }

    fn attempt<T>(&mut self, mut act: impl FnMut(&mut TraceFile) -> io::Result<T>) -> Option<T> {
        while self.failure.is_none() {
            match act(&mut self.file) {
                Ok(done) => return Some(done),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    let error = Error::write(self.file.part_path(), error);
                    warn(format_args!("{error}; later events are dropped"));
                    self.failure = Some(error);
                }
            }
        }
        None
    }
}
