//! Where a trace's bytes go.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use trace_format::control::Stream;
use trace_format::write::TraceFile;

use super::path::first_part_path;
use super::{PROGRESS, PathPattern};
use crate::Error;
use crate::report::warn;

pub(super) enum Sink {
    File {
        file: TraceFile,
        out: PathPattern,
        /// The backend that its name was made for.
        backend: String,
    },
    Client(Stream),
}

impl Sink {
    pub(super) fn file(out: PathPattern, backend: String) -> Result<Self, Error> {
        let file = out.create(&backend)?;
        let taken = first_part_path(file.path());
        if file.part_path() != taken {
            let (taken, part) = (taken.display(), file.part_path().display());
            warn(format_args!(
                "{taken} belongs to another run, so this one writes to {part}"
            ));
        }
        Ok(Self::File { file, out, backend })
    }

    /// Renames a file that was opened before the device was known.
    pub(super) fn follow_backend(&mut self, current: String) -> io::Result<()> {
        if let Self::File { file, out, backend } = self
            && out.depends_on_backend()
            && *backend != current
        {
            file.move_to(&out.next(&current))?;
            *backend = current;
        }
        Ok(())
    }

    /// The file's final name and its name until then.
    pub(super) fn paths(&self) -> Option<(PathBuf, PathBuf)> {
        match self {
            Self::File { file, .. } => Some((file.path().into(), file.part_path().into())),
            Self::Client(_) => None,
        }
    }

    pub(super) fn finish(self) -> io::Result<()> {
        match self {
            Self::File { file, .. } => file.finish().map(drop),
            Self::Client(_) => Ok(()),
        }
    }

    fn output(&mut self) -> &mut dyn Write {
        match self {
            Self::File { file, .. } => file,
            Self::Client(stream) => stream,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        PROGRESS.fetch_add(1, Relaxed);
        self.output().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output().flush()
    }
}
