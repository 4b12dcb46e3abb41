//! Pure functions from a trace to statistics, comparisons and diagnoses.
//!
//! This crate serves `trace-cli`, which pins its exact version. Its Rust API is outside the
//! compatibility promise; the JSON that its results serialise to is inside it.

mod results;

pub use results::*;
