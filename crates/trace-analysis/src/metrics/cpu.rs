use trace_format::Nanos;

use super::{PerFrame, Series, SeriesBuilder};
use crate::SliceKind;
use crate::cover::{Cover, Union};
use crate::layout::Layout;

/// What the selected threads did in each frame.
pub(crate) struct CpuMetrics {
    /// `CPU work`, for each frame that a selected thread took part in.
    pub(crate) work: Vec<Option<Work>>,
    pub(crate) spans: Vec<Series>,
}

/// The work of a frame's busiest thread.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub(crate) time: Nanos,
    pub(crate) thread: usize,
}

impl CpuMetrics {
    pub(crate) fn new(layout: &Layout, series: &mut SeriesBuilder) -> Self {
        let mut work: Vec<Option<Work>> = vec![None; layout.frames.len()];
        let mut covered = PerFrame::new(layout.frames.len());
        for (thread, track) in layout
            .selected_threads()
            .filter(|_| !layout.frames.is_empty())
        {
            // A wait is no work, whichever frame it waits for.
            let waits = Cover::of(layout.waits(track));
            for slice in track.slices() {
                let Some(frame) = layout.frames.counting(slice) else {
                    continue;
                };
                covered.entry(frame, Union::EMPTY).add(slice, &waits);
                match layout.cpu_kind(slice) {
                    SliceKind::Frame => {}
                    kind => series.add_slice(thread, frame, slice, kind),
                }
            }
            for (frame, Union { length: time, .. }) in covered.drain() {
                if work[frame].is_none_or(|busiest| time > busiest.time) {
                    work[frame] = Some(Work { time, thread });
                }
            }
        }
        Self {
            work,
            spans: series.take(),
        }
    }
}
