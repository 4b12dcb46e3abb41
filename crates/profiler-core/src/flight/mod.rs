//! The flight recorder: keeps the recent frames, and writes those around a slow one.
//!
//! A trigger makes a pending dump, which later triggers within its frames join. Once its last
//! frame is complete, the ring's batches go to an output of their own, and recording carries on.

mod frame_times;
mod keep;
mod pending;
mod ring;
mod suspension;
mod threshold;

use std::ops::Range;
use std::sync::Arc;

use trace_format::Nanos;
use trace_format::control::Stream;
use trace_format::spec::{Hitch, Spec};

pub(crate) use self::pending::{Reason, Trigger};

use self::frame_times::FrameTimes;
use self::keep::{Keeper, Kept, Verdict};
use self::pending::{Pending, Purpose};
use self::ring::Ring;
use self::suspension::Suspensions;
use self::threshold::Threshold;
use crate::Error;
use crate::collect::batch::Batch;
use crate::collect::{CLOSING_TIME, Standing};
use crate::device::GpuFrame;
use crate::output::{DumpDetails, Outputs, PathPattern, Target};
use crate::promise::{Outcome, Promise};
use crate::record::gate;

/// Hitch dumps wait while this many files are being written.
const MOST_WRITERS: usize = 8;
const RING_TOO_SMALL: &str = "The ring could not hold all the frames asked for; raise buffer=.";

pub(crate) struct FlightRecorder {
    first_frame: u64,
    before: u64,
    after: u64,
    out: PathPattern,
    ring: Ring,
    cpu: Threshold,
    gpu: Threshold,
    suspensions: Suspensions,
    pending: Vec<Pending>,
    keeper: Keeper<Outcome>,
    frame_times: FrameTimes,
    episode: u64,
    last_slow_frame: Option<u64>,
    dumps_made: u64,
}

impl FlightRecorder {
    pub(crate) fn new(spec: &Spec, hitch: Hitch, first_frame: u64) -> Self {
        Self {
            first_frame,
            before: spec.before,
            after: spec.after,
            out: PathPattern::new(&spec.out).numbered(),
            ring: Ring::default(),
            cpu: Threshold::new(hitch),
            gpu: Threshold::new(hitch),
            suspensions: Suspensions::default(),
            pending: Vec::new(),
            keeper: Keeper::new(spec.dumps),
            frame_times: FrameTimes::new(),
            episode: 0,
            last_slow_frame: None,
            dumps_made: 0,
        }
    }

    pub(crate) fn wanted(&self) -> Range<u64> {
        self.first_frame..u64::MAX
    }

    pub(crate) fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub(crate) fn observe_interval(&mut self, frame: u64, interval: Nanos) {
        self.frame_times.record(interval);
        if self.cpu.is_exceeded_by(interval) {
            self.slow_frame(frame, Reason::Cpu, interval);
        }
    }

    pub(crate) fn observe_gpu(&mut self, frame: &GpuFrame) {
        if let Some((start, end)) = frame.extent()
            && self.gpu.is_exceeded_by(end - start)
        {
            self.slow_frame(frame.frame, Reason::Gpu, end - start);
        }
    }

    pub(crate) fn suspend(&mut self, suspended: bool, frame: u64) {
        match suspended {
            true => self.suspensions.begin(frame),
            false => self.suspensions.end(frame),
        }
    }

    pub(crate) fn request(&mut self, frame: u64, reason: Reason, promise: Promise) {
        let time = None;
        self.add(
            Trigger {
                frame,
                reason,
                time,
            },
            Purpose::Request,
            promise,
        );
    }

    /// Sends a client the frames up to the current one.
    pub(crate) fn send_ring(&mut self, stream: Stream, end: u64, now: Nanos) {
        self.pending.push(Pending {
            frames: self.around(end.saturating_sub(1)).start..end.max(1),
            triggers: Vec::new(),
            purpose: Purpose::Client(stream),
            promise: Promise::new(),
            deadline: now + CLOSING_TIME,
        });
    }

    /// Ends before frame `end` the dump with this outcome, or every one.
    pub(crate) fn stop(&mut self, which: Option<&Outcome>, end: u64, now: Nanos) {
        for dump in &mut self.pending {
            if which.is_none_or(|which| which.is(&dump.promise.outcome())) {
                dump.frames.end = dump.frames.end.min(end.max(1));
                dump.deadline = dump.deadline.min(now + CLOSING_TIME);
            }
        }
    }

    /// Takes a pass's batches, writes the dumps that are due, and trims the ring.
    pub(crate) fn feed(
        &mut self,
        batches: Vec<Arc<Batch>>,
        standing: &Standing<'_>,
        outputs: &mut Outputs,
    ) {
        batches.into_iter().for_each(|batch| self.ring.push(batch));
        let complete_before = standing.complete_before;
        let held = self.ring.whole_from_within_budget()..gate::frames_started();
        for mut dump in std::mem::take(&mut self.pending) {
            let is_queued = outputs.files_being_written() >= MOST_WRITERS && !standing.finishing;
            if (standing.is_frozen || standing.is_due(&dump.frames, dump.deadline)) && !is_queued {
                self.write(dump, false, standing, outputs);
            } else if dump.is_squeezed(&held) {
                // The newest frames are still in progress.
                let end = held.end.saturating_sub(3).max(dump.subject().1 + 2);
                dump.frames.end = dump.frames.end.min(end);
                self.write(dump, true, standing, outputs);
            } else {
                self.pending.push(dump);
            }
        }
        // The newest complete frame may yet turn out slow: its interval ends with the next start.
        let undecided = complete_before.saturating_sub(1);
        let needed = self.pending.iter().map(|dump| dump.frames.start);
        self.ring
            .trim(needed.fold(undecided.saturating_sub(self.before), u64::min));
        self.suspensions.forget_before(undecided);
    }

    /// The line for the end of the run.
    pub(crate) fn summary(&self) -> String {
        let kept = self
            .keeper
            .files()
            .filter(|file| matches!(file.get(), Some(Ok(_))));
        let (hitches, kept) = (self.dumps_made, kept.count());
        format!(
            "{}; hitches: {hitches}, dumps kept: {kept}",
            self.frame_times
        )
    }

    fn around(&self, frame: u64) -> Range<u64> {
        let start = frame.saturating_sub(self.before).max(self.first_frame);
        start..frame.saturating_add(self.after).saturating_add(1)
    }

    fn slow_frame(&mut self, frame: u64, reason: Reason, time: Nanos) {
        if frame < self.first_frame || self.suspensions.covers(frame) {
            return;
        }
        let gap = self.last_slow_frame.map(|last| frame.saturating_sub(last));
        self.episode += u64::from(gap.is_none_or(|gap| gap > self.after.max(1)));
        self.last_slow_frame = self.last_slow_frame.max(Some(frame));

        let time = Some(time);
        let trigger = Trigger {
            frame,
            reason,
            time,
        };
        let around = self.around(frame);
        let mut pending = self.pending.iter_mut();
        if !pending.any(|dump| dump.try_to_share(trigger, &around, self.after)) {
            let episode = self.episode;
            self.add(trigger, Purpose::Hitch { episode }, Promise::new());
        }
    }

    fn add(&mut self, trigger: Trigger, purpose: Purpose, promise: Promise) {
        self.pending.push(Pending {
            frames: self.around(trigger.frame),
            triggers: vec![trigger],
            purpose,
            promise,
            deadline: Nanos::MAX,
        });
    }

    fn write(
        &mut self,
        dump: Pending,
        was_cut: bool,
        standing: &Standing<'_>,
        outputs: &mut Outputs,
    ) {
        let (_, subject) = dump.subject();
        if subject < self.first_frame {
            let why = "there is nothing to dump while frames are being skipped; lower skip=";
            return dump.promise.refuse(Error::unavailable(why));
        }
        if subject + 1 < self.ring.whole_from {
            let why =
                format!("frame {subject} left the ring before it could be dumped; raise buffer=");
            return dump.promise.refuse(Error::unavailable(why));
        }
        let Pending {
            mut frames,
            triggers,
            purpose,
            promise,
            ..
        } = dump;
        let file = |replaces| Target::File {
            out: self.out.clone(),
            replaces,
        };
        let target = match purpose {
            Purpose::Client(stream) => Target::Client(stream),
            Purpose::Request => file(None),
            Purpose::Hitch { episode } => {
                self.dumps_made += 1;
                let worst = triggers
                    .iter()
                    .filter_map(|it| it.time)
                    .max()
                    .unwrap_or_default();
                match self.keeper.judge(Kept {
                    worst,
                    episode,
                    file: promise.outcome(),
                }) {
                    Verdict::Add => file(None),
                    Verdict::Replace(milder) => file(Some(milder)),
                    Verdict::Skip => return,
                }
            }
        };

        // A frame that has lost its start is left out, unless it is the only one there is.
        let is_short = self.ring.whole_from > frames.start;
        let is_torn = self.ring.whole_from > subject;
        frames.start = frames.start.max(self.ring.whole_from - u64::from(is_torn));
        let mut ending = standing.ending(&frames);
        if is_torn {
            ending.last_batch.losses += self.ring.lost_from_last;
        }

        let details = DumpDetails {
            triggers,
            frame_times: self.frame_times.to_json(),
            note: (is_short || was_cut).then_some(RING_TOO_SMALL),
        };
        let output = outputs.open(target, frames.clone(), Some(details), promise);
        let batches = || self.ring.holding(&frames);
        let events = batches()
            .map(Arc::as_ref)
            .chain([&ending.last_batch])
            .flat_map(Batch::events);
        let included = events.filter(|(event, _)| frames.contains(&event.filed_under()));
        output.begin(
            included
                .map(|(event, _)| event.start)
                .min()
                .unwrap_or_default(),
        );
        batches().for_each(|batch| output.push(batch));
        output.end(ending);
    }
}
