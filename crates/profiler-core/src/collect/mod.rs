//! The collector thread. Every few milliseconds it reads the game threads' chunks and the devices'
//! frames, turns them into batches, and hands those to the windows and the flight recorder. It does
//! no file or socket I/O, so a slow disk or client delays nobody.

pub(crate) mod batch;
mod commands;
pub(crate) mod devices;
mod frames;
mod lanes;
mod listen;
mod threads;
mod timebase;
mod timeline;
mod windows;

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use trace_format::Nanos;
use trace_format::control::Stream;
use trace_format::names::{arg, event};
use trace_format::spec::Spec;

use self::batch::{Event, Gatherer, GpuData};
use self::frames::FrameIndex;
use self::listen::Doorman;
use self::threads::Threads;
use self::timebase::{Anchor, Timebase};
use self::timeline::Pass;
use self::windows::Windows;
use crate::flight::FlightRecorder;
use crate::os::{self, SwitchLog};
use crate::output::{Ending, Outputs, Sched};
use crate::record::{Payload, gate, thread};
use crate::report::warn;
use crate::session::mailbox;
use crate::{Error, budget, clock};

/// How long a capture that was cut short waits for its last frames.
pub(crate) const CLOSING_TIME: Nanos = Nanos::from_millis(3_000);
const MEMORY_PERIOD: Nanos = Nanos::from_millis(100);
/// A span that has been open for this long may be the one that hangs.
const LONG_OPEN: Nanos = Nanos::from_millis(250);
const BUSY_PERIOD: Duration = Duration::from_millis(1);
const RECORDING_PERIOD: Duration = Duration::from_millis(4);
const IDLE_PERIOD: Duration = Duration::from_millis(40);

pub(crate) struct Collector {
    threads: Threads,
    timebase: Timebase,
    frames: FrameIndex,
    gatherer: Gatherer,
    outputs: Outputs,
    windows: Windows,
    flight: Option<FlightRecorder>,
    doorman: Option<Doorman>,
    /// Clients that asked for the captures to end. Closing the stream tells them that they have.
    waiting_for_files: Vec<Stream>,
    started: Nanos,
    memory_due: Nanos,
    finishing: bool,
}

/// Where things stand at the end of a pass, for whoever may close a trace.
pub(crate) struct Standing<'a> {
    now: Nanos,
    /// Earlier frames have all their CPU and GPU events.
    pub(crate) complete_before: u64,
    gpu_pending_from: u64,
    pub(crate) finishing: bool,
    /// No frame has started for [`CLOSING_TIME`]: the game is paused, or hangs.
    pub(crate) is_frozen: bool,
    threads: &'a Threads,
    gatherer: &'a Gatherer,
}

impl Standing<'_> {
    pub(crate) fn is_due(&self, frames: &Range<u64>, deadline: Nanos) -> bool {
        self.finishing || frames.end <= self.complete_before || deadline <= self.now
    }

    /// What a trace of `frames` needs if it closes now.
    pub(crate) fn ending(&self, frames: &Range<u64>) -> Ending {
        let mut last_batch = self.gatherer.unreported(self.threads.lanes());
        if !last_batch.overlaps(frames) {
            last_batch.losses = Default::default();
        }
        self.threads.add_unfinished(self.now, &mut last_batch);
        let end = frames.end.min(gate::frames_started());
        Ending {
            last_batch,
            gpu_frames_pending: end.saturating_sub(self.gpu_pending_from.max(frames.start)),
        }
    }
}

impl Collector {
    /// Sets up what must be ready before the first span, on the thread that starts the session.
    pub(crate) fn new(spec: &Spec) -> Self {
        clock::choose();
        budget::set_limit(spec.buffer);
        devices::forget_finished();

        let sched = match spec.sched.then(|| SwitchLog::open(os::thread_id())) {
            None => Sched::Off,
            Some(Ok(_)) => Sched::Timeline,
            Some(Err(error)) => {
                warn(format_args!(
                    "no context switches ({error}); each frame records its time off the CPU"
                ));
                Sched::PerFrame
            }
        };
        gate::set_times_off_cpu(sched == Sched::PerFrame);

        let threads = Threads::new(sched == Sched::Timeline);
        let timebase = Timebase::new(Anchor::read());
        let frames = FrameIndex::new(gate::frames_started());
        gate::set_armed(true);
        let flight = spec.hitch.map(|hitch| {
            FlightRecorder::new(spec, hitch, gate::want_next(spec.skip, u64::MAX).start)
        });
        let doorman = spec.listen.then(|| Doorman::new(flight.is_some()));
        let cannot_listen = |error| warn(format_args!("cannot listen for trace-cli: {error}"));
        Self {
            threads,
            timebase,
            frames,
            gatherer: Gatherer::default(),
            outputs: Outputs::new(sched),
            windows: Windows::default(),
            flight,
            doorman: doorman.and_then(|doorman| doorman.map_err(cannot_listen).ok()),
            waiting_for_files: Vec::new(),
            started: clock::now(),
            memory_due: Nanos::MIN,
            finishing: false,
        }
    }

    /// The smallest range that holds every frame that someone wants.
    fn wanted(&self) -> Option<Range<u64>> {
        let ring = self.flight.as_ref().map(FlightRecorder::wanted);
        let ranges = self.windows.wanted().chain(ring);
        ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }

    /// Collects until the session ends, and returns the last file written.
    pub(crate) fn run(mut self) -> Result<Option<PathBuf>, Error> {
        loop {
            self.pass();
            if self.finishing {
                break;
            }
            if let Some(doorman) = &self.doorman {
                doorman.admit();
            }
            let wanted = self.wanted();
            mailbox::if_empty(|| gate::want_only(wanted.clone()));
            std::thread::park_timeout(match self.threads.stock.refresh(wanted.is_some()) {
                _ if wanted.is_none() => IDLE_PERIOD,
                0..4 => RECORDING_PERIOD,
                _ => BUSY_PERIOD,
            });
        }
        let written = self.outputs.wait();
        if let Some(flight) = &self.flight {
            warn(flight.summary());
        }
        written
    }

    fn pass(&mut self) {
        // The end is noticed before the mark, so that the last pass misses no span. Commands are
        // read after it, so that they apply to every frame that it takes in.
        self.finishing = mailbox::is_finishing();
        let now = clock::now();
        self.threads.mark();
        let clock_error = self.timebase.advance(Anchor::read());
        mailbox::take()
            .into_iter()
            .for_each(|command| self.obey(command));
        self.gatherer.wanted = self.wanted().unwrap_or_default();

        self.read_threads();
        self.frames.settle(now, self.threads.entered());
        let gpu_pending_from = self.read_devices();
        let first_event = |frame| match (frame, self.threads.first_activity) {
            (0, Some(activity)) => Some(
                self.frames
                    .start_from(0)
                    .map_or(activity, |it| it.min(activity)),
            ),
            _ => self.frames.start_from(frame),
        };
        // Even a window shorter than the period gets a sample.
        let is_due = now >= self.memory_due && gate::is_recording();
        if is_due {
            let note = self.threads.open_since(now - LONG_OPEN, now);
            self.outputs.set_long_open(note);
        }
        let periodic = is_due.then(|| self.frames.newest().unwrap_or(0));
        if let Some(frame) = self.windows.begin(first_event).or(periodic) {
            self.sample_memory(frame);
        }

        let batches = self.gatherer.take(self.threads.lanes(), clock_error);
        let standing = Standing {
            now: self.timebase.latest(),
            complete_before: self.frames.settled_before.min(gpu_pending_from),
            gpu_pending_from,
            finishing: self.finishing,
            is_frozen: self.frames.newest_start().unwrap_or(self.started) < now - CLOSING_TIME,
            threads: &self.threads,
            gatherer: &self.gatherer,
        };
        self.windows.feed(&batches, &standing);
        if let Some(flight) = &mut self.flight {
            flight.feed(batches, &standing, &mut self.outputs);
        }
        self.frames.forget_before(standing.complete_before);
        let is_dump_due = self
            .flight
            .as_ref()
            .is_some_and(FlightRecorder::has_pending);
        if self.outputs.files_being_written() == 0 && !is_dump_due {
            self.waiting_for_files.clear();
        }
    }

    fn read_threads(&mut self) {
        for (id, start) in self.threads.read_frame_starts(&self.timebase) {
            let ended = self.frames.start(id, start);
            if let (Some(flight), Some((frame, interval))) = (&mut self.flight, ended) {
                flight.observe_interval(frame, interval);
            }
        }
        self.threads.read_events(&mut Pass {
            timebase: &self.timebase,
            frames: &mut self.frames,
            out: &mut self.gatherer,
        });
        self.gatherer
            .count_dropped(thread::take_dropped(), self.frames.unsettled());
        if let Some(error) = self.threads.switches_refused.take() {
            self.outputs
                .note(format!("Some threads have no context switches: {error}."));
        }
    }

    /// Returns the oldest frame that some device has yet to hand over.
    fn read_devices(&mut self) -> u64 {
        let (settled, abandoned) = match self.finishing {
            true => (u64::MAX, u64::MAX),
            false => (self.frames.settled_before, self.frames.abandoned_before),
        };
        let mut pending_from = u64::MAX;
        for device in devices::all() {
            let Some(source) = device.source() else {
                continue;
            };
            let mut frames = Vec::new();
            source.collect(settled, abandoned, &mut frames);
            for frame in frames {
                if let Some(flight) = &mut self.flight {
                    flight.observe_gpu(&frame);
                }
                self.gatherer.push_gpu(&device, GpuData::Frame(frame));
            }
            pending_from = pending_from.min(source.oldest_pending().unwrap_or(u64::MAX));
            device.retire_if_finished();
        }
        pending_from
    }

    fn sample_memory(&mut self, frame: u64) {
        let time = self.timebase.latest();
        self.memory_due = time + MEMORY_PERIOD;
        if let Some(bytes) = os::resident_bytes() {
            let site = crate::__site!(Counter, event::RESIDENT_MEMORY);
            let mut payload = Payload::new();
            let payload = payload.arg(arg::BYTES, &bytes).as_bytes();
            self.gatherer
                .push(Event::new(site, time, frame, 0), payload);
        }
        for device in devices::all() {
            if let Some(bytes) = device.source().and_then(|source| source.memory_bytes()) {
                self.gatherer
                    .push_gpu(&device, GpuData::Memory { frame, time, bytes });
            }
        }
    }
}
