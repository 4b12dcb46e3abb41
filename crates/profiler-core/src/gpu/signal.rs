//! The callbacks that a driver fires. Each also reports being dropped unfired, which is how an
//! encoder that was never submitted gives its queries back.

use std::sync::{Arc, Mutex};

use trace_format::Nanos;

use super::flights::FlightId;
use super::ledger::Ledger;
use super::lock;

#[derive(Clone, Copy)]
pub(super) enum Event {
    /// The record with this ID has run.
    Ran(u64),
    /// The records that run from now on were in this submit.
    SubmitOpens(u64),
    /// No more were.
    SubmitCloses(u64),
}

/// Tells the profiler that commands have run.
pub struct Signal {
    ledger: Arc<Mutex<Ledger>>,
    event: Event,
    fired: Option<Nanos>,
}

impl Signal {
    pub(super) fn new(ledger: &Arc<Mutex<Ledger>>, event: Event) -> Self {
        Self {
            ledger: Arc::clone(ledger),
            event,
            fired: None,
        }
    }

    /// The commands completed no later than `now`.
    pub fn fire(mut self, now: Nanos) {
        self.fired = Some(now);
    }
}

impl Drop for Signal {
    fn drop(&mut self) {
        let mut ledger = lock(&self.ledger);
        match (self.event, self.fired) {
            (Event::Ran(record), Some(now)) => ledger.ran(record, now),
            (Event::Ran(record), None) => ledger.abandon(record),
            (Event::SubmitOpens(submit), Some(_)) => ledger.submits.open(submit),
            (Event::SubmitOpens(submit) | Event::SubmitCloses(submit), _) => {
                ledger.submits.close(submit);
            }
        }
    }
}

/// Takes the contents of a readback buffer. Drop it once the buffer can be used again.
pub struct Delivery {
    ledger: Arc<Mutex<Ledger>>,
    flight: FlightId,
}

impl Delivery {
    pub(super) fn new(ledger: &Arc<Mutex<Ledger>>, flight: FlightId) -> Self {
        Self {
            ledger: Arc::clone(ledger),
            flight,
        }
    }

    /// Hands over the resolved queries, eight bytes each.
    pub fn deliver(&self, bytes: &[u8]) {
        lock(&self.ledger).deliver(self.flight, bytes);
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        lock(&self.ledger).end_flight(self.flight);
    }
}
