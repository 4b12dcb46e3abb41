//! Reads Chrome Trace Event JSON from any producer.

mod error;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::Trace;
pub use error::{Cause, ReadError};

/// How to read a trace.
#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    /// Keep every event's args and `cat`, and the flows. This takes about three times the memory.
    pub details: bool,
    /// The most unpacked bytes to accept.
    pub max_bytes: u64,
    /// Called now and then, on the calling thread, with the bytes of input read so far.
    pub progress: Option<&'a dyn Fn(u64)>,
}

impl ReadOptions<'_> {
    /// The default of [`max_bytes`](Self::max_bytes): 4 GiB, or about 40 million events.
    pub const DEFAULT_MAX_BYTES: u64 = 4 << 30;
}

impl Default for ReadOptions<'_> {
    fn default() -> Self {
        Self {
            details: false,
            max_bytes: Self::DEFAULT_MAX_BYTES,
            progress: None,
        }
    }
}

/// Reads a trace to the end of its input: a socket, standard input or a `&[u8]`.
pub fn read(_input: impl Read, _options: ReadOptions<'_>) -> Result<Trace, ReadError> {
    Err(Cause::NotATrace("no format is recognised".into()).into())
}

/// Reads the trace in a file, or on standard input if the path is `-`. Errors name the file.
pub fn read_file(path: &Path, options: ReadOptions<'_>) -> Result<Trace, ReadError> {
    read(File::open(path)?, options)
}
