//! What a trace is: the names that writers and readers agree on, the Chrome JSON writer, and the
//! little that `trace-cli` shares with a running game.
//!
//! This crate serves `profiler-core` and `trace-cli`, which pin its exact version. Its Rust API is
//! outside the compatibility promise; the files that it writes are inside it.

pub mod control;
#[cfg(feature = "read")]
mod convert;
pub mod debugger;
#[cfg(feature = "read")]
pub mod instruments;
#[cfg(feature = "read")]
mod json;
#[cfg(feature = "read")]
mod model;
pub mod names;
#[cfg(feature = "read")]
pub mod parallel;
#[cfg(feature = "read")]
mod read;
pub mod spec;
mod time;
pub mod write;

#[cfg(feature = "read")]
pub use convert::{Converted, Cut, convert, convert_to_file};
#[cfg(feature = "read")]
pub use model::{
    AsyncSlice, Category, Counter, EventId, Flow, Id, Instant, InstantScope, Lane, LaneId, Name,
    Process, Sample, Slice, SliceBuilder, SliceRef, Trace, TraceBuilder, Warning,
};
#[cfg(feature = "read")]
pub use read::{Cause, ReadError, ReadOptions, read, read_file};
pub use time::Nanos;
