//! What the state machines ask of a graphics API.

use std::time::Duration;

use trace_format::Nanos;
use trace_format::spec::{Clock, Readback};

use super::{Delivery, SetBudget, Signal};

/// A device and its queue.
///
/// No lock that a [`Signal`] or a [`Delivery`] takes is held during these calls, so any of them
/// may fire or drop callbacks. The collector calls only `now`, `settings`, `read_clock` and
/// `memory_bytes`.
pub trait Driver: Send + Sync + 'static {
    /// Commands that are being recorded.
    type Encoder;
    /// Commands that are ready to submit.
    type Commands;

    /// The CPU's clock.
    fn now(&self) -> Nanos;
    /// Lets time pass. Used only during the first calibration.
    fn sleep(&self, time: Duration);
    /// What the user asks for at present.
    fn settings(&self) -> Option<(Readback, Clock)>;
    /// Reads the GPU's clock, where the driver can.
    fn read_clock(&self) -> Option<Reading>;
    /// The memory allocated on the device.
    fn memory_bytes(&self) -> Option<u64>;

    /// Makes the query set with this index, and says whether that worked.
    fn add_query_set(&self, index: u32, queries: u32) -> bool;
    /// Makes or replaces the readback buffer with this index, and says whether that worked.
    fn add_buffer(&self, index: usize, queries: u32) -> bool;

    /// Starts commands of the profiler's own.
    fn encoder(&self) -> Self::Encoder;
    /// Copies queries to a buffer, and delivers the buffer once the commands have run.
    fn resolve(&self, encoder: &mut Self::Encoder, buffer: usize, runs: &[Run], to: Delivery);

    /// Fires the signal after those of everything submitted so far.
    fn watch_queue(&self, signal: Signal);
    /// Ends the commands; `None` if they are invalid.
    fn finish(&self, encoder: Self::Encoder) -> Option<Self::Commands>;
    /// Submits commands of the profiler's own.
    fn submit(&self, commands: Self::Commands);
    /// Waits for everything submitted so far, and says whether it completed.
    fn wait(&self, timeout: Duration) -> bool;
    /// Runs the smallest real pass, timed by `query`, and returns CPU times close around it.
    fn probe(&self, query: Query, timeout: Duration) -> Option<Window>;
}

/// What does not change about a device.
#[derive(Clone, Debug)]
pub struct Device {
    /// The graphics API, as a trace names it.
    pub backend: String,
    /// The adapter's name.
    pub adapter: String,
    /// The driver's name and version.
    pub driver: String,
    /// Why passes cannot be timed, if they cannot.
    pub untimed: Option<String>,
    /// The length of a tick, as the driver states it.
    pub period_ns: f64,
    /// Ticks wrap at two to this power.
    pub valid_bits: u32,
    /// Whether the driver is known to need deferred readback.
    pub needs_deferral: bool,
    /// Where its query sets come from.
    pub budget: &'static SetBudget,
}

/// Two queries in a row, for the two ends of a pass or scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Query {
    /// The query set's index.
    pub set: u32,
    /// The first of the two.
    pub begin: u32,
}

impl Query {
    /// The second of the two.
    pub fn end(self) -> u32 {
        self.begin + 1
    }
}

/// Neighbouring queries to resolve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The query set's index.
    pub set: u32,
    /// The first query.
    pub first: u32,
    /// How many there are.
    pub count: u32,
    /// Where they go in the buffer, in queries: a multiple of 32.
    pub offset: u32,
}

/// CPU times between which something happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    /// It did not happen before this.
    pub earliest: Nanos,
    /// It did not happen after this.
    pub latest: Nanos,
}

impl Window {
    pub(super) fn width(self) -> Nanos {
        self.latest - self.earliest
    }

    pub(super) fn middle(self) -> Nanos {
        self.earliest + Nanos(self.width().0 / 2)
    }

    /// The window with `margin` more at each end.
    pub fn widened(self, margin: Nanos) -> Self {
        Self {
            earliest: self.earliest - margin,
            latest: self.latest + margin,
        }
    }

    /// The times that are in both; `None` if there are none.
    pub fn intersect(self, other: Self) -> Option<Self> {
        let earliest = self.earliest.max(other.earliest);
        let latest = self.latest.min(other.latest);
        (earliest <= latest).then_some(Self { earliest, latest })
    }
}

/// One reading of the GPU's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// What it showed.
    pub ticks: u64,
    /// When it showed that.
    pub when: Window,
}
