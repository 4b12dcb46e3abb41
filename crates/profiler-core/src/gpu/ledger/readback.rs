//! The ledger's part in fetching queries from the GPU.

use std::mem;

use trace_format::Nanos;
use trace_format::spec::Readback;

use super::{Ledger, MAX_RECORDS, Read};
use crate::gpu::Run;
use crate::gpu::flights::{FlightId, MIN_CAPACITY, lay_out, offset_of};
use crate::gpu::record::Loss;

/// A read fails when the encoder that carried it is dropped, and for good on a lost device.
const MAX_FAILED_READS: u8 = 3;

/// Decides between early and deferred reads.
#[derive(Clone, Copy, Default)]
pub(in crate::gpu) struct Mode {
    pub(in crate::gpu) asked: Readback,
    /// The driver is known, or has been seen, to get early reads wrong.
    pub(in crate::gpu) distrusted: bool,
}

impl Mode {
    pub(in crate::gpu) fn is_deferred(self) -> bool {
        self.asked == Readback::Deferred || (self.asked == Readback::Auto && self.distrusted)
    }
}

/// What takes a resolve to the GPU.
#[derive(Clone, Copy)]
pub(in crate::gpu) enum Carrier {
    /// The end of this submit.
    Submit(u64),
    /// A submission of the profiler's own, right after this one of the game's.
    AfterSubmit(u64),
    /// One of the game's encoders.
    GameEncoder,
    /// A submission of the profiler's own, when it may block.
    Drain,
}

/// A resolve for the driver to encode.
pub(in crate::gpu) struct Plan {
    pub(in crate::gpu) flight: FlightId,
    pub(in crate::gpu) runs: Vec<Run>,
    /// The capacity of the buffer that must be made first.
    pub(in crate::gpu) new_buffer: Option<u32>,
}

impl Ledger {
    pub(super) fn offer_early_read(&mut self, id: u64) {
        // A submit empties the list, but the profiler may never see one.
        while let Some(&oldest) = self.unsubmitted.front()
            && (self.index(oldest).is_none() || self.unsubmitted.len() >= MAX_RECORDS)
        {
            self.unsubmitted.pop_front();
        }
        if !self.mode.is_deferred() {
            self.unsubmitted.push_back(id);
        }
    }

    /// Plans the deferred reads that are due and, for a submit that can carry them, the early ones.
    pub(in crate::gpu) fn plan(
        &mut self,
        carrier: Carrier,
        now: impl FnOnce() -> Nanos,
    ) -> Option<Plan> {
        let submit = match carrier {
            Carrier::Submit(submit) | Carrier::AfterSubmit(submit) => {
                self.submits_carry = matches!(carrier, Carrier::Submit(_));
                // Deferred resolves can wait for the game's next encoder, and cost it no submission.
                if !self.submits_carry && self.mode.is_deferred() {
                    return None;
                }
                Some(submit)
            }
            Carrier::GameEncoder if self.submits_carry || mem::take(&mut self.skip_encoder) => {
                return None;
            }
            Carrier::GameEncoder | Carrier::Drain => None,
        };
        let submit = submit.filter(|_| !self.mode.is_deferred() && !self.unsubmitted.is_empty());
        if submit.is_none() && self.unread.is_empty() {
            return None;
        }
        let now = now();
        let flight = self.flights.start(now).or_else(|| {
            self.end_flight(self.flights.overdue(now)?);
            self.flights.start(now)
        })?;
        let buffer = self.flights.get(flight)?;
        let (mut ids, mut runs) = (mem::take(&mut buffer.records), mem::take(&mut buffer.runs));
        ids.append(&mut self.unread);
        if submit.is_some() {
            ids.extend(self.unsubmitted.drain(..));
        }
        let mut pairs = mem::take(&mut self.scratch);
        ids.retain(|&id| {
            let Some(live) = self.get(id).filter(|live| live.read == Read::NotStarted) else {
                return false;
            };
            live.read = Read::Away(submit.filter(|_| !live.ran));
            pairs.extend(live.record.entries.iter().filter_map(|entry| entry.pair));
            true
        });
        pairs.sort_unstable();
        let size = lay_out(&pairs, &mut runs);
        pairs.clear();
        self.scratch = pairs;
        for &id in &ids {
            for entry in self
                .get(id)
                .into_iter()
                .flat_map(|live| &mut live.record.entries)
            {
                entry.offset = entry.pair.map_or(u32::MAX, |pair| offset_of(pair, &runs));
            }
        }

        let buffer = self.flights.get(flight)?;
        buffer.records = ids;
        if runs.is_empty() {
            buffer.runs = runs;
            self.deliver(flight, &[]);
            self.end_flight(flight);
            return None;
        }
        let new_buffer =
            (size > buffer.capacity).then(|| size.next_power_of_two().max(MIN_CAPACITY));
        buffer.capacity = new_buffer.unwrap_or(buffer.capacity);
        Some(Plan {
            flight,
            runs,
            new_buffer,
        })
    }

    /// Takes back a plan's list, for the buffer's next trip.
    pub(in crate::gpu) fn planned(&mut self, plan: Plan) {
        if let Some(buffer) = self.flights.get(plan.flight) {
            buffer.runs = plan.runs;
        }
    }

    pub(in crate::gpu) fn deliver(&mut self, flight: FlightId, bytes: &[u8]) {
        let Some(buffer) = self.flights.get(flight) else {
            return;
        };
        buffer.delivered = true;
        let ids = mem::take(&mut buffer.records);
        let (queries, _) = bytes.as_chunks::<8>();
        let read = |at: usize| queries.get(at).copied().map(u64::from_ne_bytes);
        for &id in &ids {
            let Some(live) = self.get(id) else { continue };
            let Read::Away(submit) = live.read else {
                continue;
            };
            live.read = Read::Back(submit);
            for entry in &mut live.record.entries {
                let at = entry.offset as usize;
                entry.ticks = read(at).and_then(|begin| Some([begin, read(at + 1)?]));
            }
        }
        if let Some(buffer) = self.flights.get(flight) {
            buffer.records = ids;
        }
    }

    pub(in crate::gpu) fn end_flight(&mut self, flight: FlightId) {
        let Some(buffer) = self.flights.get(flight) else {
            return;
        };
        let (ids, delivered) = (mem::take(&mut buffer.records), buffer.delivered);
        self.skip_encoder |= !delivered;
        for &id in &ids {
            if !delivered && let Some(live) = self.get(id) {
                live.read = Read::NotStarted;
                live.failed_reads += 1;
            }
            self.advance(id);
        }
        self.flights.end(flight, ids);
    }

    /// Moves a record on, after it has run or a read of it has ended.
    pub(super) fn advance(&mut self, id: u64) {
        let deferred = self.mode.is_deferred();
        let Some(live) = self.get(id).filter(|live| live.ran) else {
            return;
        };
        let frame = live.record.frame;
        match live.read {
            Read::Away(_) => {}
            _ if live.given_up => self.abandon(id),
            Read::Back(None) => self.finish(id, false),
            Read::Back(submit) if submit == live.submit && !deferred => self.finish(id, true),
            _ if live.failed_reads >= MAX_FAILED_READS => {
                self.lose(frame, Loss::Missing);
                self.abandon(id);
            }
            _ => {
                live.read = Read::NotStarted;
                self.unread.push(id);
            }
        }
    }

    fn finish(&mut self, id: u64, early: bool) {
        let Some(mut record) = self.remove(id).map(|live| live.record) else {
            return;
        };
        record.read_early = early;
        for entry in &mut record.entries {
            let Some(pair) = entry.pair else { continue };
            entry.ticks = entry
                .ticks
                .filter(|&ticks| self.slots.is_fresh(pair, ticks));
            // Switching here, ahead of the collector's checks, saves the reads that are under way.
            self.mode.distrusted |= early && entry.ticks.is_none();
        }
        self.finished.push(record);
    }
}
