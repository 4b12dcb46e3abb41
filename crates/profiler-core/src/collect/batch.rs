//! Finished events on the OS clock. The ring and every trace being written share the same batches.

use std::ops::Range;
use std::sync::Arc;

use trace_format::Nanos;

use super::devices::Device;
use crate::budget::{self, Charge};
use crate::device::{GpuFrame, GpuSpan};
use crate::record::Site;
use crate::record::payload::Fields;

/// Stands for the frame of an event that comes before the first one.
pub(crate) const NO_FRAME: u64 = u64::MAX;
/// Small enough that the allocator serves a batch from memory it already has.
const EVENTS_IN_A_BATCH: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Event {
    pub(crate) site: &'static Site,
    pub(crate) start: Nanos,
    pub(crate) end: Nanos,
    pub(crate) frame: u64,
    /// An index into [`Batch::lanes`].
    pub(crate) lane: u16,
    /// It had not ended, or a panic ended it.
    pub(crate) unfinished: bool,
    /// It outlived the span around it, so it cannot nest on its thread's lane.
    pub(crate) displaced: bool,
    /// Its payload's length; the payloads lie in the events' order.
    pub(crate) payload_length: u16,
}

impl Event {
    pub(crate) fn new(site: &'static Site, start: Nanos, frame: u64, lane: u16) -> Self {
        Self {
            site,
            start,
            end: start,
            frame,
            lane,
            unfinished: false,
            displaced: false,
            payload_length: 0,
        }
    }

    /// The frame that decides which traces hold it. What precedes frame 0 goes with that frame.
    #[inline]
    pub(crate) fn filed_under(&self) -> u64 {
        if self.frame == NO_FRAME {
            0
        } else {
            self.frame
        }
    }
}

pub(crate) enum GpuData {
    Frame(GpuFrame),
    Memory { frame: u64, time: Nanos, bytes: u64 },
}

impl GpuData {
    pub(crate) fn frame(&self) -> u64 {
        match self {
            Self::Frame(GpuFrame { frame, .. }) | Self::Memory { frame, .. } => *frame,
        }
    }
}

/// What was dropped for want of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Losses {
    pub(crate) events: u64,
    pub(crate) gpu_frames: u64,
}

impl std::ops::AddAssign for Losses {
    fn add_assign(&mut self, other: Self) {
        self.events += other.events;
        self.gpu_frames += other.gpu_frames;
    }
}

#[derive(Default)]
pub(crate) struct Batch {
    events: Vec<Event>,
    payloads: Vec<u8>,
    pub(crate) gpu: Vec<(Arc<Device>, GpuData)>,
    pub(crate) lanes: Arc<Vec<String>>,
    pub(crate) losses: Losses,
    /// Covers its events and its losses.
    pub(crate) frames: Range<u64>,
    /// How wrong its CPU times may be.
    pub(crate) clock_error: Nanos,
    charge: Charge,
}

impl Batch {
    #[inline]
    pub(crate) fn push(&mut self, mut event: Event, payload: &[u8]) {
        if !payload.is_empty() {
            event.payload_length = payload.len() as u16;
            self.payloads.extend_from_slice(payload);
        }
        self.cover(event.filed_under()..event.filed_under() + 1);
        self.events.push(event);
    }

    pub(crate) fn events(&self) -> impl Iterator<Item = (&Event, Fields<'_>)> {
        self.events.iter().scan(&self.payloads[..], |rest, event| {
            let payload;
            (payload, *rest) = rest.split_at_checked(event.payload_length.into())?;
            Some((event, Fields(payload)))
        })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.charge.bytes()
    }

    pub(crate) fn overlaps(&self, frames: &Range<u64>) -> bool {
        self.frames.start < frames.end && frames.start < self.frames.end
    }

    /// What losing this batch would cost a trace of `frames`.
    pub(crate) fn worth(&self, frames: &Range<u64>) -> Losses {
        let wanted = |event: &&Event| frames.contains(&event.filed_under());
        let gpu_frames = self.gpu.iter().filter(|(_, data)| {
            matches!(data, GpuData::Frame(_)) && frames.contains(&data.frame())
        });
        Losses {
            events: self.losses.events + self.events.iter().filter(wanted).count() as u64,
            gpu_frames: self.losses.gpu_frames + gpu_frames.count() as u64,
        }
    }

    #[inline]
    fn cover(&mut self, frames: Range<u64>) {
        if self.frames.is_empty() {
            self.frames = frames;
        } else if !frames.is_empty() {
            self.frames.start = self.frames.start.min(frames.start);
            self.frames.end = self.frames.end.max(frames.end);
        }
    }

    fn size(&self) -> usize {
        let gpu = self.gpu.iter().map(|(_, data)| match data {
            GpuData::Frame(frame) => frame.spans.capacity() * size_of::<GpuSpan>(),
            GpuData::Memory { .. } => 0,
        });
        size_of::<Self>()
            + self.events.capacity() * size_of::<Event>()
            + self.payloads.capacity()
            + self.gpu.capacity() * size_of::<(Arc<Device>, GpuData)>()
            + gpu.sum::<usize>()
    }
}

/// Gathers one pass's events into batches, within the budget.
#[derive(Default)]
pub(super) struct Gatherer {
    /// Events of other frames are of no use to anyone.
    pub(super) wanted: Range<u64>,
    filling: Batch,
    full: Vec<Batch>,
}

impl Gatherer {
    #[inline]
    pub(super) fn push(&mut self, event: Event, payload: &[u8]) {
        if !self.wanted.contains(&event.filed_under()) {
            return;
        }
        self.filling.push(event, payload);
        let batch = &self.filling;
        if batch.events.len() == EVENTS_IN_A_BATCH || batch.payloads.len() >= 32 << 10 {
            self.seal();
            self.filling.events.reserve_exact(EVENTS_IN_A_BATCH);
        }
    }

    pub(super) fn push_gpu(&mut self, device: &Arc<Device>, data: GpuData) {
        if self.wanted.contains(&data.frame()) {
            self.filling.cover(data.frame()..data.frame() + 1);
            self.filling.gpu.push((device.clone(), data));
        }
    }

    /// Counts events that were dropped somewhere in `frames`.
    pub(super) fn count_dropped(&mut self, events: u64, frames: Range<u64>) {
        if events > 0 {
            self.filling.losses.events += events;
            self.filling.cover(frames);
        }
    }

    /// The pass's batches.
    pub(super) fn take(&mut self, lanes: &Arc<Vec<String>>, clock_error: Nanos) -> Vec<Arc<Batch>> {
        self.seal();
        let complete = |mut batch: Batch| {
            batch.lanes = lanes.clone();
            batch.clock_error = clock_error;
            Arc::new(batch)
        };
        self.full.drain(..).map(complete).collect()
    }

    /// An empty batch with the losses that no batch has had room to report yet.
    pub(super) fn unreported(&self, lanes: &Arc<Vec<String>>) -> Batch {
        Batch {
            lanes: lanes.clone(),
            losses: self.filling.losses,
            frames: self.filling.frames.clone(),
            ..Batch::default()
        }
    }

    fn seal(&mut self) {
        if self.filling.frames.is_empty() {
            return;
        }
        let mut batch = std::mem::take(&mut self.filling);
        batch.events.shrink_to_fit();
        batch.payloads.shrink_to_fit();
        if budget::has_room(batch.size(), 100) {
            batch.charge = Charge::new(batch.size());
            self.full.push(batch);
        } else {
            self.filling.losses = batch.worth(&batch.frames);
            self.filling.frames = batch.frames;
        }
    }
}
