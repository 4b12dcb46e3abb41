//! What a trace says about itself: `otherData`, and the line on stderr when it is whole.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use trace_format::Nanos;
use trace_format::names::{CALIBRATED, FORMAT, TOOL, UNCALIBRATED, arg, clock, key, pid};
use trace_format::write::Object;

use super::gpu::{GpuEvents, NO_BACKEND, Totals};
use super::{Common, DumpDetails, Sched};
use crate::collect::batch::{Batch, Losses};
use crate::device::{ClockMethod, DeviceInfo};
use crate::flight::Trigger;
use crate::record::gate;
use crate::report::warn;
use crate::{lock, settings};

pub(super) struct Summary {
    pub(super) frames: u64,
    pub(super) losses: Losses,
    /// Counter samples that JSON cannot hold. Unlike dropped events, they change no time.
    pub(super) unusable_samples: u64,
    first_frame: u64,
    /// The worst error in converting the CPU's counter.
    clock_error: Nanos,
    dump: Option<DumpDetails>,
    common: Arc<Common>,
    has_warned: bool,
}

impl Summary {
    pub(super) fn new(first_frame: u64, dump: Option<DumpDetails>, common: Arc<Common>) -> Self {
        Self {
            frames: 0,
            losses: Losses::default(),
            unusable_samples: 0,
            first_frame,
            clock_error: Nanos::ZERO,
            dump,
            common,
            has_warned: false,
        }
    }

    pub(super) fn take_in(&mut self, batch: &Batch) {
        self.losses += batch.losses;
        self.clock_error = self.clock_error.max(batch.clock_error);
    }

    pub(super) fn triggers(&self) -> &[Trigger] {
        self.dump.as_ref().map_or(&[], |dump| &dump.triggers)
    }

    /// A long capture should not save its bad news for the end.
    pub(super) fn warn_of_first_loss(&mut self) {
        if self.losses.events > 0 && !std::mem::replace(&mut self.has_warned, true) {
            warn(
                "events are being dropped; if they come faster than they can be written, raise buffer=",
            );
        }
    }

    /// `may_be_last_words` is for the copy that a killed program's file would end with.
    pub(super) fn other_data(&self, gpu: &mut GpuEvents, may_be_last_words: bool) -> Object {
        let mut devices = gpu.devices();
        let mut notes = lock(&self.common.notes).clone();
        notes.extend(
            lock(&self.common.long_open)
                .clone()
                .filter(|_| may_be_last_words),
        );
        notes.extend(
            self.dump
                .iter()
                .filter_map(|dump| dump.note.map(str::to_owned)),
        );
        notes.extend((self.unusable_samples > 0).then(|| {
            let count = self.unusable_samples;
            format!("Counter samples that were not finite numbers are left out: {count}.")
        }));
        notes.extend(devices.iter().flat_map(|(info, _)| info.notes.clone()));
        if let Some((_, first)) = devices.first_mut() {
            first.dropped += self.losses.gpu_frames;
        }

        let described = devices
            .iter()
            .map(|(info, totals)| self.device(info, totals));
        let first_device = described.clone().next().unwrap_or_else(|| self.no_device());
        let described = described
            .zip(pid::FIRST_GPU..)
            .map(|(device, pid)| device.with("pid", pid));
        let sched = match self.common.sched {
            Sched::Off => "off",
            Sched::Timeline => "timeline",
            Sched::PerFrame => "per-frame",
        };
        let data = settings::current()
            .with_all(first_device)
            .with(key::TOOL, format!("{TOOL} {}", env!("CARGO_PKG_VERSION")))
            .with(key::FORMAT, FORMAT)
            .with(key::FRAMES, self.frames)
            .with(key::SKIPPED, self.first_frame.min(gate::frames_started()))
            .with(key::EVENTS_DROPPED, self.losses.events)
            .with(key::DEVICES, &described.collect::<Vec<_>>()[..])
            .with(key::NOTES, &notes[..])
            .with(key::SCHED, sched);
        let Some(dump) = &self.dump else { return data };
        let triggers = dump.triggers.iter().map(|trigger| {
            Object::new()
                .with(arg::FRAME, trigger.frame)
                .with(arg::REASON, trigger.reason.word())
                .with(arg::MS, trigger.time.map(Nanos::as_millis))
        });
        data.with(key::TRIGGERS, &triggers.collect::<Vec<_>>()[..])
            .with(key::FRAME_TIMES, &dump.frame_times)
    }

    fn no_device(&self) -> Object {
        let info = DeviceInfo {
            backend: NO_BACKEND.to_owned(),
            placement: "no GPU device was profiled".to_owned(),
            ..DeviceInfo::default()
        };
        self.device(&info, &Totals::default())
    }

    fn device(&self, info: &DeviceInfo, totals: &Totals) -> Object {
        let how = &info.placement;
        let (placement, uncertainty) = match (totals.uncertainty, totals.uncalibrated) {
            (Some(worst), 0) => (
                format!("{CALIBRATED} {how}"),
                Some(worst + self.clock_error),
            ),
            _ if info.clock == ClockMethod::None => (format!("{UNCALIBRATED} {how}"), None),
            (_, 0) => (format!("{UNCALIBRATED} no pass was timed"), None),
            (_, frames) => (
                format!("{UNCALIBRATED} {frames} frames could not be placed"),
                None,
            ),
        };
        let method = match info.clock {
            ClockMethod::Driver => "driver",
            ClockMethod::Bracket => "bracket",
            ClockMethod::None => "none",
        };
        let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let readback = if info.deferred_readback {
            "deferred"
        } else {
            "immediate"
        };
        let clock = Object::new()
            .with(clock::METHOD, method)
            .with(clock::UNCERTAINTY_US, uncertainty.map(Nanos::as_micros))
            .with(
                clock::DRIFT_PPM,
                info.drift_ppm.filter(|ppm| ppm.is_finite()),
            );
        Object::new()
            .with(key::BACKEND, &info.backend)
            .with(key::ADAPTER, text(&info.adapter))
            .with(key::DRIVER, text(&info.driver))
            .with(key::GPU_TIMESTAMPS, info.timestamps)
            .with(
                key::TIMESTAMP_PERIOD_NS,
                info.timestamps.then_some(info.period_ns),
            )
            .with(key::TIMESTAMP_RESOLUTION_NS, info.resolution_ns)
            .with(key::READBACK, info.timestamps.then_some(readback))
            .with(key::GPU_FRAMES_MISSING, totals.missing)
            .with(key::GPU_FRAMES_DROPPED, totals.dropped)
            .with(key::GPU_SAMPLES_INVALID, totals.invalid)
            .with(key::GPU_PLACEMENT, placement)
            .with(key::CLOCK, clock)
    }

    pub(super) fn closing_line(&self, path: &Path, gpu: &GpuEvents) -> String {
        let plural = if self.frames == 1 { "" } else { "s" };
        let mut line = format!("wrote {} frame{plural} to {}", self.frames, path.display());
        let timed = self
            .triggers()
            .iter()
            .filter_map(|it| Some((it.time?, it.frame)));
        if let Some((time, frame)) = timed.max() {
            let _ = write!(line, "; frame {frame} took {:.1} ms", time.as_millis());
        }
        if self.losses.events > 0 {
            let _ = write!(line, "; events dropped: {}", self.losses.events);
        }
        let gpu_frames = gpu.frames_lost() + self.losses.gpu_frames;
        if gpu_frames > 0 {
            let _ = write!(line, "; frames without whole GPU times: {gpu_frames}");
        }
        line + &self.why_no_frames()
    }

    /// The end of a message, or nothing if the program reached the first frame.
    pub(super) fn why_no_frames(&self) -> String {
        const NEVER: &str = "; the program never called profiler_core::frame()";
        match gate::frames_started() {
            0 if self.first_frame == 0 => NEVER.into(),
            0 => format!("{NEVER} (skip=0 records spans without frames)"),
            ran if ran <= self.first_frame => {
                format!("; the program's frames, {ran} in all, were skipped (lower skip=)")
            }
            _ => String::new(),
        }
    }
}
