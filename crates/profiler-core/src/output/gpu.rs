//! Writes each device's frames, passes and scopes, and keeps its totals.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use trace_format::Nanos;
use trace_format::names::{arg, category, event, pid};
use trace_format::write::{Lanes, Track};

use super::cpu::Submits;
use super::tracks::{Canvas, LaneGroup};
use crate::collect::batch::GpuData;
use crate::collect::devices::{self, Device};
use crate::device::{DeviceInfo, GpuFrame, GpuSpan, GpuSpanKind};

/// `otherData.backend` without a device.
pub(super) const NO_BACKEND: &str = "CPU";

/// What one trace holds of one device.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub(super) missing: u64,
    pub(super) dropped: u64,
    pub(super) invalid: u64,
    /// Frames whose passes are not on the CPU's clock.
    pub(super) uncalibrated: u64,
    /// The worst of the others.
    pub(super) uncertainty: Option<Nanos>,
}

struct DeviceEvents {
    device: Arc<Device>,
    pid: u32,
    frames: LaneGroup,
    passes: LaneGroup,
    scopes: LaneGroup,
    totals: Totals,
}

#[derive(Default)]
pub(super) struct GpuEvents {
    /// The devices with events, in the order of their pids.
    active: Vec<DeviceEvents>,
    /// The others that existed while the trace was written.
    silent: Vec<Arc<Device>>,
    pending: u64,
}

impl GpuEvents {
    /// Every device of the trace, in the order of their pids.
    pub(super) fn devices(&mut self) -> Vec<(DeviceInfo, Totals)> {
        for device in devices::all() {
            if !self.silent.iter().any(|known| Arc::ptr_eq(known, &device)) {
                self.silent.push(device);
            }
        }
        let is_active = |device: &_| self.active.iter().any(|it| Arc::ptr_eq(&it.device, device));
        self.silent.retain(|device| !is_active(device));
        let active = self
            .active
            .iter()
            .map(|it| (it.device.describe(), it.totals));
        let silent = self
            .silent
            .iter()
            .map(|device| (device.describe(), Totals::default()));
        let mut devices: Vec<_> = active.chain(silent).collect();
        if let Some((_, first)) = devices.first_mut() {
            first.missing += self.pending;
        }
        devices
    }

    pub(super) fn backend(&mut self) -> String {
        let first = self.devices().into_iter().next();
        first.map_or(NO_BACKEND.to_owned(), |(info, _)| info.backend)
    }

    /// Frames with GPU data that is not whole.
    pub(super) fn frames_lost(&self) -> u64 {
        let lost = self
            .active
            .iter()
            .map(|it| it.totals.missing + it.totals.dropped);
        self.pending + lost.sum::<u64>()
    }

    /// Counts frames that were still on the GPU when the trace had to end.
    pub(super) fn count_pending(&mut self, frames: u64) {
        self.pending += frames;
    }

    pub(super) fn write(
        &mut self,
        device: &Arc<Device>,
        data: &GpuData,
        canvas: &mut Canvas,
        submits: &mut Submits,
    ) -> io::Result<()> {
        let known = self
            .active
            .iter()
            .position(|it| Arc::ptr_eq(&it.device, device));
        let index = known.unwrap_or(self.active.len());
        if known.is_none() {
            self.active.push(DeviceEvents::new(
                device,
                pid::FIRST_GPU + index as u32,
                canvas,
            )?);
        }
        let events = &mut self.active[index];
        match *data {
            GpuData::Frame(ref frame) => events.write_frame(frame, canvas, submits),
            GpuData::Memory { time, bytes, .. } => {
                let track = Track {
                    pid: events.pid,
                    tid: events.pid,
                };
                let time = (time - canvas.origin).max(Nanos::ZERO);
                let line = canvas.writer.event(b'C', event::GPU_MEMORY, track);
                line.at(time).arg(arg::BYTES, bytes).end()
            }
        }
    }
}

impl DeviceEvents {
    fn new(device: &Arc<Device>, pid: u32, canvas: &mut Canvas) -> io::Result<Self> {
        let DeviceInfo {
            backend, adapter, ..
        } = device.describe();
        canvas
            .writer
            .name_process(pid, &format!("GPU ({backend}, {adapter})"))?;
        Ok(Self {
            device: device.clone(),
            pid,
            frames: LaneGroup::new("frames", pid, canvas.reserve_tids(4)),
            passes: LaneGroup::new("passes", pid, canvas.reserve_tids(8)),
            scopes: LaneGroup::new("scopes", pid, canvas.reserve_tids(4)),
            totals: Totals::default(),
        })
    }

    fn write_frame(
        &mut self,
        frame: &GpuFrame,
        canvas: &mut Canvas,
        submits: &mut Submits,
    ) -> io::Result<()> {
        let origin = canvas.origin;
        // A time before zero cannot be written, and moving it would make it wrong.
        let mut spans: Vec<_> = frame
            .spans
            .iter()
            .enumerate()
            .filter(|(_, span)| span.start >= origin)
            .collect();
        let too_early = frame.spans.len() - spans.len();
        let missing = frame.missing || too_early > 0;
        self.totals.invalid += u64::from(frame.invalid) + too_early as u64;
        self.totals.missing += u64::from(missing);
        self.totals.dropped += u64::from(frame.dropped);
        if !spans.is_empty() {
            self.totals.uncertainty = self.totals.uncertainty.max(frame.uncertainty);
            self.totals.uncalibrated += u64::from(frame.uncertainty.is_none());
        }

        if let Some((start, end)) = frame.extent().filter(|&(start, _)| start >= origin) {
            let busy: Nanos = frame.passes().map(|pass| pass.end - pass.start).sum();
            let track = self.frames.place(start, end, canvas)?;
            let line = canvas.writer.event(b'X', event::GPU_FRAME, track);
            line.category(category::GPU_FRAME)
                .spanning(start - origin, end - origin)
                .arg(arg::FRAME, frame.frame)
                .arg(arg::BUSY_MS, busy.as_millis())
                .arg_if(arg::INCOMPLETE, (missing || frame.dropped).then_some(true))
                .end()?;
        }

        // Passes first, and each parent before its children.
        spans.sort_by_key(|(_, span)| {
            (
                span.kind != GpuSpanKind::Pass,
                span.start,
                Reverse(span.end),
            )
        });
        let mut pass_tracks = HashMap::new();
        for (index, span) in spans {
            let track = if span.kind == GpuSpanKind::Pass {
                let track = self.passes.place(span.start, span.end, canvas)?;
                pass_tracks.insert(index, (track, Lanes::default()));
                track
            } else if let Some(track) = track_of_parent(span, frame, &mut pass_tracks) {
                track
            } else {
                let lane = self.scopes.lanes.place_nested(span.start, span.end);
                self.scopes.track(lane, canvas)?
            };
            write_span(span, frame.frame, track, canvas, submits)?;
        }
        Ok(())
    }
}

/// Its pass's track, if the scope nests there. Coarse timers can push one over its pass's edge.
fn track_of_parent(
    scope: &GpuSpan,
    frame: &GpuFrame,
    pass_tracks: &mut HashMap<usize, (Track, Lanes)>,
) -> Option<Track> {
    let GpuSpanKind::InsidePass(index) = scope.kind else {
        return None;
    };
    let (pass, (track, inside)) = (frame.spans.get(index)?, pass_tracks.get_mut(&index)?);
    let is_within = pass.start <= scope.start && scope.end <= pass.end;
    (is_within && inside.place_nested(scope.start, scope.end) == 0).then_some(*track)
}

fn write_span(
    span: &GpuSpan,
    frame: u64,
    track: Track,
    canvas: &mut Canvas,
    submits: &mut Submits,
) -> io::Result<()> {
    let (start, end) = (span.start - canvas.origin, span.end - canvas.origin);
    let is_pass = span.kind == GpuSpanKind::Pass;
    let submit = span.submit.filter(|_| is_pass).map(|link| link.id);
    let mut line = (canvas.writer.event(b'X', &span.name, track))
        .category(if is_pass {
            category::GPU_PASS
        } else {
            category::GPU_SCOPE
        })
        .spanning(start, end);
    // Only a submit's first pass gets the arrow, and Perfetto refuses one that points backwards.
    if let Some(id) = submit
        && submits
            .remove(&id)
            .is_some_and(|submitted| submitted < start)
    {
        line = line.flow_in(id);
    }
    line.arg(arg::FRAME, frame)
        .arg_if(arg::SUBMIT, submit)
        .end()
}
