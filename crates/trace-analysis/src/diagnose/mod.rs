//! What limits the frame rate, and what caused each hitch.

mod blame;
mod bound;
mod gpu_only;
mod gpu_use;
mod hitches;
mod load;
mod overruns;
mod refresh;
mod sentences;
mod waits;

use std::collections::HashMap;

use crate::cover::Cover;
use crate::{Analysis, Diagnosis, SCHEMA, order};

/// For each thread that marks frames, the time that its spans and waits cover.
type SpanCovers = HashMap<usize, Cover>;

impl Analysis<'_> {
    /// Explains the frame rate and the hitches, in sentences and in figures.
    pub fn diagnose(&self) -> Diagnosis {
        let device = self.busiest_device();
        let spans = self.span_covers();
        let bound = match device.filter(|_| !self.layout.is_cpu_timed) {
            Some(device) => gpu_only::bound(self, device),
            None => load::Load::new(self, device, &spans).map(|load| load.bound()),
        };
        let bound = match (bound, self.require_frames()) {
            (Some(bound), _) => bound,
            (None, Err(no_frames)) => bound::without_figures(&no_frames.to_string()),
            (None, Ok(())) => {
                bound::without_figures("there are no two frames in a row; record more")
            }
        };
        let hitches = hitches::find(self, &spans);
        Diagnosis {
            schema: SCHEMA,
            frames: self.layout.frames.len(),
            bound,
            hitch_count: hitches.len(),
            hitches,
            short_passes: gpu_use::short_passes(self, device),
            gpu_idle: device.and_then(|device| gpu_use::idle(self, device)),
            pacing: self.pacing(),
            memory: self.memory(),
            warnings: self.warnings.clone(),
        }
    }

    /// The device with the most work, among those with any complete frame.
    fn busiest_device(&self) -> Option<usize> {
        let work = |device: usize| {
            let frames = &self.gpu[device].frames;
            let median = order::median_ms(frames.iter().map(|frame| frame.active))?;
            Some((device, median * frames.len() as f64))
        };
        let devices = (0..self.gpu.len()).filter_map(work);
        devices.max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
    }

    fn span_covers(&self) -> SpanCovers {
        let layout = &self.layout;
        let mut covers = HashMap::new();
        for thread in layout.frames.iter().map(|frame| frame.thread) {
            covers.entry(thread).or_insert_with(|| {
                let slices = layout.threads[thread].slices();
                Cover::of(slices.filter(|slice| layout.within_frame(thread, slice).is_some()))
            });
        }
        covers
    }
}
