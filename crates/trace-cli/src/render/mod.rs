//! Turns typed results into text, Markdown and CSV. Nothing here computes a statistic.

mod csv;
mod diagnosis;
mod diff;
mod document;
mod header;
mod markdown;
mod per_frame;
mod stats;
mod text;

pub(crate) use csv::Csv;
pub(crate) use document::{Document, Grid, Tone};
pub(crate) use per_frame::per_frame;

/// The rows of a table that people see unless `--top` says otherwise.
pub(crate) const USUAL_ROWS: usize = 60;

/// Milliseconds in a table's cell.
pub(crate) fn cell_ms(ms: f64) -> String {
    match ms.abs() {
        1e8.. => format!("{ms:.2e}"),
        10_000.0.. => format!("{ms:.0}"),
        _ => format!("{ms:.3}"),
    }
}
