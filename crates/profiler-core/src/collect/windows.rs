//! Captures of a range of frames, which stream to their outputs as they are recorded.

use std::ops::Range;
use std::sync::Arc;

use trace_format::Nanos;

use super::batch::Batch;
use super::{CLOSING_TIME, Standing};
use crate::output::Output;
use crate::promise::Outcome;

struct Window {
    frames: Range<u64>,
    output: Output,
    begun: bool,
    /// When a stopped window closes, whatever is still on its way.
    deadline: Nanos,
}

#[derive(Default)]
pub(super) struct Windows(Vec<Window>);

impl Windows {
    pub(super) fn add(&mut self, frames: Range<u64>, output: Output) {
        self.0.push(Window {
            frames,
            output,
            begun: false,
            deadline: Nanos::MAX,
        });
    }

    pub(super) fn wanted(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().map(|window| window.frames.clone())
    }

    /// Ends before frame `end` the window with this outcome, or every one that goes to a file.
    pub(super) fn stop(&mut self, which: Option<&Outcome>, end: u64, now: Nanos) {
        for window in &mut self.0 {
            let output = &window.output;
            if which.map_or(output.is_file(), |which| which.is(output.outcome())) {
                // Whatever precedes the first frame is filed under frame 0.
                window.frames.end = window.frames.end.min(end.max(1));
                window.deadline = window.deadline.min(now + CLOSING_TIME);
                output.end_before(window.frames.end);
            }
        }
    }

    /// Begins each window whose first event has come, and returns the first frame of one.
    pub(super) fn begin(&mut self, first_event: impl Fn(u64) -> Option<Nanos>) -> Option<u64> {
        let mut begun = None;
        for window in self.0.iter_mut().filter(|window| !window.begun) {
            if let Some(time) = first_event(window.frames.start) {
                window.output.begin(time);
                (window.begun, begun) = (true, Some(window.frames.start));
            }
        }
        begun
    }

    /// Passes the batches on, and closes the windows that are complete or whose output has gone.
    pub(super) fn feed(&mut self, batches: &[Arc<Batch>], standing: &Standing<'_>) {
        for window in &mut self.0 {
            let wanted = batches
                .iter()
                .filter(|batch| batch.overlaps(&window.frames));
            for batch in wanted {
                match window.begun {
                    true => window.output.offer(batch, &window.frames),
                    // Memory samples from before the first event have no place on its timeline.
                    false => window.output.count_lost(batch.losses),
                }
            }
        }
        let is_over = |window: &mut Window| {
            standing.is_due(&window.frames, window.deadline) || window.output.outcome().is_known()
        };
        for window in self.0.extract_if(.., is_over) {
            window.output.end(standing.ending(&window.frames));
        }
    }
}
