//! Traces on their way out. Each has a thread of its own, which formats and writes it.

mod cpu;
mod gpu;
mod job;
mod path;
mod sink;
mod summary;
mod tracks;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use trace_format::Nanos;
use trace_format::control::Stream;
use trace_format::write::Object;

pub(crate) use path::PathPattern;

use self::job::Job;
use crate::collect::batch::{Batch, Losses};
use crate::flight::Trigger;
use crate::promise::{Outcome, Promise};
use crate::{Error, budget, lock, os};

/// The share of the budget that may wait for one client. Past it, that client alone loses events.
const CLIENT_PERCENT: usize = 25;
/// How long the end of a session waits for clients to take their traces.
const CLIENT_PATIENCE: Duration = Duration::from_secs(2);

static PROGRESS: AtomicU64 = AtomicU64::new(0);

/// A number that keeps changing while any trace is being written.
pub(crate) fn progress() -> u64 {
    PROGRESS.load(Relaxed)
}

pub(crate) enum Target {
    File {
        out: PathPattern,
        /// A milder dump, which is deleted once this one is whole.
        replaces: Option<Outcome>,
    },
    Client(Stream),
}

/// How time off the CPU is recorded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sched {
    Off,
    Timeline,
    PerFrame,
}

/// What a dump has that a window has not.
pub(crate) struct DumpDetails {
    pub(crate) triggers: Vec<Trigger>,
    pub(crate) frame_times: Object,
    pub(crate) note: Option<&'static str>,
}

pub(crate) struct Ending {
    /// The spans that are still open, and any losses not reported yet.
    pub(crate) last_batch: Batch,
    pub(crate) gpu_frames_pending: u64,
}

enum Message {
    /// Its first event is at this time.
    Begin(Nanos),
    Batch(Arc<Batch>),
    EndBefore(u64),
    End(Ending),
}

/// What every trace of a session says.
struct Common {
    sched: Sched,
    notes: Mutex<Vec<String>>,
    /// Names the spans that have been open for long, for a file that never gets its end.
    long_open: Mutex<Option<String>>,
}

/// The collector's end of one trace.
pub(crate) struct Output {
    messages: Sender<Message>,
    outcome: Outcome,
    /// For a client: the bytes of the batches that it has yet to take.
    backlog: Option<Arc<AtomicUsize>>,
    withheld: Losses,
}

impl Output {
    pub(crate) fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    pub(crate) fn is_file(&self) -> bool {
        self.backlog.is_none()
    }

    pub(crate) fn begin(&self, first_event: Nanos) {
        self.send(Message::Begin(first_event));
    }

    pub(crate) fn push(&self, batch: &Arc<Batch>) {
        if let Some(backlog) = &self.backlog {
            backlog.fetch_add(batch.bytes(), Relaxed);
        }
        self.send(Message::Batch(batch.clone()));
    }

    /// Like [`push`](Self::push), but counts the batch as lost if a client has fallen far behind.
    pub(crate) fn offer(&mut self, batch: &Arc<Batch>, frames: &Range<u64>) {
        match &self.backlog {
            Some(backlog) if backlog.load(Relaxed) > budget::share(CLIENT_PERCENT) => {
                self.count_lost(batch.worth(frames));
            }
            _ => self.push(batch),
        }
    }

    pub(crate) fn count_lost(&mut self, losses: Losses) {
        self.withheld += losses;
    }

    pub(crate) fn end_before(&self, frame: u64) {
        self.send(Message::EndBefore(frame));
    }

    pub(crate) fn end(self, mut ending: Ending) {
        ending.last_batch.losses += self.withheld;
        self.send(Message::End(ending));
    }

    fn send(&self, message: Message) {
        // A thread that has gone has said why through its outcome.
        let _ = self.messages.send(message);
    }
}

/// A session's traces.
pub(crate) struct Outputs {
    common: Arc<Common>,
    files: Vec<Outcome>,
    clients: Vec<Outcome>,
    /// The last file written, or the first error.
    written: Result<Option<PathBuf>, Error>,
}

impl Outputs {
    pub(crate) fn new(sched: Sched) -> Self {
        let (notes, long_open) = Default::default();
        Self {
            common: Arc::new(Common {
                sched,
                notes,
                long_open,
            }),
            files: Vec::new(),
            clients: Vec::new(),
            written: Ok(None),
        }
    }

    /// Adds a sentence to every trace that ends from now on.
    pub(crate) fn note(&self, note: String) {
        let mut notes = lock(&self.common.notes);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub(crate) fn set_long_open(&self, note: Option<String>) {
        *lock(&self.common.long_open) = note;
    }

    pub(crate) fn open(
        &mut self,
        target: Target,
        frames: Range<u64>,
        dump: Option<DumpDetails>,
        promise: Promise,
    ) -> Output {
        let (messages, inbox) = mpsc::channel();
        let outcome = promise.outcome();
        let backlog = matches!(target, Target::Client(_)).then(Arc::default);
        match backlog {
            Some(_) => self.clients.push(outcome.clone()),
            None => self.files.push(outcome.clone()),
        }
        let job = Job::new(frames, dump, self.common.clone(), inbox, backlog.clone());
        if os::spawn("profiler-writer", move || job.run(target, promise)).is_err() {
            crate::report::warn("a trace is lost: its writing thread cannot be started");
        }
        Output {
            messages,
            outcome,
            backlog,
            withheld: Losses::default(),
        }
    }

    /// Takes note of the traces that have ended, and counts the files that have not.
    pub(crate) fn files_being_written(&mut self) -> usize {
        self.clients.retain(|client| !client.is_known());
        self.files.retain(|file| {
            let Some(result) = file.get() else {
                return true;
            };
            if self.written.is_ok() {
                self.written = result.map(Some);
            }
            false
        });
        self.files.len()
    }

    /// Waits for every trace, and returns the last file or the first error.
    pub(crate) fn wait(&mut self) -> Result<Option<PathBuf>, Error> {
        let start = Instant::now();
        while self.files_being_written() > 0
            || (!self.clients.is_empty() && start.elapsed() < CLIENT_PATIENCE)
        {
            std::thread::sleep(Duration::from_micros(500));
        }
        self.written.clone()
    }
}
