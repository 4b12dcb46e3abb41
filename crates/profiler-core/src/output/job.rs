//! The thread that writes one trace.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use trace_format::Nanos;
use trace_format::write::Writer;

use super::cpu::CpuEvents;
use super::gpu::GpuEvents;
use super::sink::{DiskFile, Sink};
use super::summary::Summary;
use super::tracks::Canvas;
use super::{Common, DumpDetails, Message, Target};
use crate::Error;
use crate::collect::batch::Batch;
use crate::promise::Promise;
use crate::report::warn;

/// Time zero lies this far before the first event, since GPU times may be early by their error.
const MARGIN: Nanos = Nanos::from_millis(5);
/// What a killed program loses, and how far a live view lags.
const FLUSH_PERIOD: Duration = Duration::from_millis(100);
const PROGRESS_PERIOD: Duration = Duration::from_millis(500);

pub(super) struct Job {
    frames: Range<u64>,
    inbox: Receiver<Message>,
    backlog: Option<Arc<AtomicUsize>>,
    cpu: CpuEvents,
    gpu: GpuEvents,
    summary: Summary,
}

impl Job {
    pub(super) fn new(
        frames: Range<u64>,
        dump: Option<DumpDetails>,
        common: Arc<Common>,
        inbox: Receiver<Message>,
        backlog: Option<Arc<AtomicUsize>>,
    ) -> Self {
        Self {
            cpu: CpuEvents::default(),
            gpu: GpuEvents::default(),
            summary: Summary::new(frames.start, dump, common),
            frames,
            inbox,
            backlog,
        }
    }

    pub(super) fn run(mut self, target: Target, promise: Promise) {
        let (sink, first, replaces) = match target {
            Target::Client(stream) => (Ok(Sink::Client(stream)), None, None),
            Target::File { out, replaces } => {
                if let Err(error) = out.check() {
                    return promise.refuse(error);
                }
                // The file is opened late, when the device in its name is most likely known.
                let first = self.inbox.recv().ok();
                (
                    DiskFile::create(out, self.gpu.backend()).map(Sink::File),
                    first,
                    replaces,
                )
            }
        };
        let mut canvas = match sink {
            Ok(sink) => Canvas::new(Writer::new(sink)),
            Err(error) => return promise.refuse(error),
        };
        let sink = self.stream(&mut canvas, first).and_then(|()| {
            let other_data = self.summary.other_data(&mut self.gpu, false);
            canvas.finish(&other_data)
        });
        // For a client, dropping the promise is enough to tell the collector.
        let Ok(Sink::File(mut file)) = sink else {
            return;
        };
        file.follow_backend(self.gpu.backend());
        if self.cpu.is_empty() && file.path().is_file() {
            let (path, why) = (file.path().display(), self.summary.why_no_frames());
            let error = Error::unavailable(format_args!(
                "nothing was recorded, so {path} is still the earlier trace{why}"
            ));
            file.discard();
            return promise.refuse(error);
        }
        let written = file.finish(self.summary.losses.events);
        if let Ok(path) = &written {
            if let Some(Ok(milder)) = replaces.map(|milder| milder.wait()) {
                let _ = std::fs::remove_file(milder);
            }
            warn(self.summary.closing_line(path, &self.gpu));
        }
        promise.keep(written);
    }

    /// Writes until the collector ends the trace.
    fn stream(&mut self, canvas: &mut Canvas, mut next: Option<Message>) -> io::Result<()> {
        let mut flushed = Instant::now();
        let mut described = None::<Instant>;
        loop {
            // The device and the settings come first, for a reader who never sees the end.
            let is_progress_due = described.is_none_or(|at| at.elapsed() >= PROGRESS_PERIOD);
            if is_progress_due {
                if let Sink::File(file) = canvas.writer.output() {
                    file.follow_backend(self.gpu.backend());
                }
                let is_file = self.backlog.is_none();
                let so_far = self.summary.other_data(&mut self.gpu, is_file);
                canvas.writer.progress(&so_far)?;
                self.summary.warn_of_first_loss();
                described = Some(Instant::now());
            }
            if is_progress_due || flushed.elapsed() >= FLUSH_PERIOD {
                canvas.writer.flush()?;
                flushed = Instant::now();
            }
            match next
                .take()
                .map_or_else(|| self.inbox.recv_timeout(FLUSH_PERIOD), Ok)
            {
                Ok(Message::Begin(first_event)) => canvas.origin = first_event - MARGIN,
                Ok(Message::EndBefore(frame)) => self.frames.end = frame,
                Ok(Message::Batch(batch)) => {
                    self.write(&batch, canvas)?;
                    if let Some(backlog) = &self.backlog {
                        backlog.fetch_sub(batch.bytes(), Relaxed);
                    }
                }
                Ok(Message::End(ending)) => {
                    self.write(&ending.last_batch, canvas)?;
                    self.gpu.count_pending(ending.gpu_frames_pending);
                    return Ok(());
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    fn write(&mut self, batch: &Batch, canvas: &mut Canvas) -> io::Result<()> {
        self.summary.take_in(batch);
        for (event, fields) in batch.events() {
            if self.frames.contains(&event.filed_under()) {
                self.cpu
                    .write(event, fields, &batch.lanes, canvas, &mut self.summary)?;
            }
        }
        for (device, data) in &batch.gpu {
            if self.frames.contains(&data.frame()) {
                self.gpu
                    .write(device, data, canvas, &mut self.cpu.submits)?;
            }
        }
        Ok(())
    }
}
