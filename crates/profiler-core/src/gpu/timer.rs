//! The side of a device's profiler that the game's threads use.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use trace_format::Nanos;
use trace_format::spec::Clock;

use super::flights::MIN_CAPACITY;
use super::ledger::{Carrier, Ledger, Mode};
use super::record::Loss;
use super::signal::Event;
use super::slots::set_size;
use super::source::Source;
use super::{Delivery, Device, Driver, Role, SetBudget, Signal, Ticket, Window, lock};
use crate::device::{GpuSource, SubmitLink};

/// How long dropping a timer waits for its last queries.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// Made ahead, so that the first frames of a capture need not make any.
const FIRST_BUFFERS: usize = 4;

/// Reserves queries for a device's passes and brings their values back.
///
/// Dropping it waits, for a bounded time, for the queries that are still pending.
pub struct Timer<D: Driver> {
    queries: Arc<Queries<D>>,
    source: Arc<Source<D>>,
}

impl<D: Driver> Timer<D> {
    /// Prepares a device for timing. If it `may_block`, it calibrates the clock at once.
    pub fn new(driver: D, device: Device, may_block: bool) -> Self {
        let (readback, clock) = driver.settings().unwrap_or_default();
        let mut ledger = Ledger::default();
        ledger.mode = Mode {
            asked: readback,
            distrusted: device.needs_deferral,
        };
        let queries = Arc::new(Queries {
            driver,
            ledger: Arc::new(Mutex::new(ledger)),
            budget: device.budget,
            timed: device.untimed.is_none(),
            growing: Mutex::new(()),
            busy: AtomicBool::new(false),
        });
        let source = Arc::new(Source::new(Arc::clone(&queries), device, clock));
        if queries.timed && queries.grow() {
            for index in 0..FIRST_BUFFERS {
                let made = queries.driver.add_buffer(index, MIN_CAPACITY);
                queries
                    .ledger()
                    .flights
                    .add_idle(if made { MIN_CAPACITY } else { 0 });
            }
            if may_block && clock != Clock::Off {
                source.calibrate(&queries);
            }
        }
        Self { queries, source }
    }

    /// The side that the collector uses.
    pub fn source(&self) -> Arc<dyn GpuSource> {
        self.source.clone()
    }

    /// The driver that it was made with.
    pub fn driver(&self) -> &D {
        &self.queries.driver
    }

    /// Whether the device can time passes at all.
    pub fn is_timed(&self) -> bool {
        self.queries.timed
    }

    /// Whether queries may be on their way back. While not, an unrecorded frame needs no call.
    #[inline]
    pub fn is_busy(&self) -> bool {
        self.queries.busy.load(Ordering::Relaxed)
    }

    /// Reserves queries for a pass or scope of `frame`, in the encoder that `encoder` identifies.
    ///
    /// The first time for an encoder, `watch` gets a signal to fire when its commands have run.
    /// The identity must not be used for another encoder while that signal exists.
    pub fn reserve(
        &self,
        encoder: u64,
        frame: u64,
        name: &str,
        role: Role,
        watch: impl FnOnce(Signal),
    ) -> Option<Ticket> {
        let queries = &*self.queries;
        if !queries.timed {
            return None;
        }
        let mut ledger = queries.ledger_with_room();
        if let Some(record) = ledger.find(encoder, frame) {
            return ledger.reserve(record, name, role);
        }
        if ledger.slots.is_full() {
            ledger.lose(frame, Loss::Dropped);
            return None;
        }
        let record = ledger.open(encoder, frame, queries.driver.now())?;
        let ticket = ledger.reserve(record, name, role);
        queries.busy.store(true, Ordering::Relaxed);
        drop(ledger);
        watch(Signal::new(&queries.ledger, Event::Ran(record)));
        ticket
    }

    /// Reserves queries for a scope inside a pass that has a ticket.
    pub fn reserve_inside(&self, pass: Ticket, name: &str) -> Option<Ticket> {
        let role = Role::InsidePass(Some(pass.entry));
        self.queries
            .ledger_with_room()
            .reserve(pass.record, name, role)
    }

    /// Ends a scope that was reserved as [`Role::AroundPasses`].
    pub fn close_scope(&self, scope: Ticket) {
        self.queries.ledger().close_scope(scope);
    }

    /// Puts the deferred resolves that are due into one of the game's encoders, so that they come
    /// back even if the profiler never sees a submit.
    pub fn carry_resolves(&self, encoder: &mut D::Encoder) {
        self.queries.resolve(Carrier::GameEncoder, |_| encoder);
    }

    /// Runs `submit`, which must submit the game's commands followed by those that it is given.
    /// `span` is the ID of the CPU span around the call.
    pub fn submit<R>(&self, span: Option<u64>, submit: impl FnOnce(Option<D::Commands>) -> R) -> R {
        let serial = self.begin_submit(span);
        let resolves = self.queries.resolve_commands(Carrier::Submit(serial));
        self.between_markers(serial, || submit(resolves))
    }

    /// Runs `submit`, which submits the game's commands by itself.
    pub fn submit_with<R>(&self, span: Option<u64>, submit: impl FnOnce() -> R) -> R {
        let serial = self.begin_submit(span);
        let result = self.between_markers(serial, submit);
        if let Some(commands) = self.queries.resolve_commands(Carrier::AfterSubmit(serial)) {
            self.driver().submit(commands);
        }
        result
    }

    fn begin_submit(&self, span: Option<u64>) -> u64 {
        let began = self.driver().now();
        let link = span.map(|id| SubmitLink { id, began });
        self.queries.ledger().submits.begin(link, began)
    }

    fn between_markers<R>(&self, serial: u64, submit: impl FnOnce() -> R) -> R {
        let Queries { driver, ledger, .. } = &*self.queries;
        driver.watch_queue(Signal::new(ledger, Event::SubmitOpens(serial)));
        // Made first, so that a panic in the game's submit closes it too.
        let closes = Signal::new(ledger, Event::SubmitCloses(serial));
        let earliest = driver.now();
        let result = submit();
        let call = Window {
            earliest,
            latest: driver.now(),
        };
        driver.watch_queue(closes);
        self.queries.ledger().submits.returned(serial, call);
        result
    }
}

impl<D: Driver> Drop for Timer<D> {
    fn drop(&mut self) {
        self.source.close(CLOSE_TIMEOUT);
    }
}

/// A driver with its ledger.
pub(super) struct Queries<D> {
    pub(super) driver: D,
    pub(super) ledger: Arc<Mutex<Ledger>>,
    budget: &'static SetBudget,
    timed: bool,
    /// Held while a query set is made, which the ledger's lock must not be.
    growing: Mutex<()>,
    /// Set with the first record, and cleared by whoever next finds the ledger empty.
    busy: AtomicBool,
}

impl<D: Driver> Queries<D> {
    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }

    fn ledger_with_room(&self) -> MutexGuard<'_, Ledger> {
        let ledger = self.ledger();
        if !ledger.slots.is_full() {
            return ledger;
        }
        drop(ledger);
        self.grow();
        self.ledger()
    }

    /// Adds a query set if every query is taken, and says whether some are free now.
    fn grow(&self) -> bool {
        let _growing = lock(&self.growing);
        let ledger = self.ledger();
        let (full, index) = (ledger.slots.is_full(), ledger.slots.sets());
        drop(ledger);
        if !full || !self.budget.take(index == 0) {
            return !full;
        }
        let made = self.driver.add_query_set(index, set_size(index));
        if made {
            self.ledger().slots.add_set();
        } else {
            self.budget.release(1);
        }
        made
    }

    /// Encodes the reads that are due. `encoder` is called only if there are some.
    fn resolve<'e>(&self, carrier: Carrier, encoder: impl FnOnce(&D) -> &'e mut D::Encoder) {
        let mut ledger = self.ledger();
        self.busy.store(ledger.is_busy(), Ordering::Relaxed);
        let Some(plan) = ledger.plan(carrier, || self.driver.now()) else {
            return;
        };
        drop(ledger);
        let (buffer, delivery) = (plan.flight.buffer, Delivery::new(&self.ledger, plan.flight));
        if plan
            .new_buffer
            .is_none_or(|queries| self.driver.add_buffer(buffer, queries))
        {
            self.driver
                .resolve(encoder(&self.driver), buffer, &plan.runs, delivery);
            self.ledger().planned(plan);
        }
    }

    fn resolve_commands(&self, carrier: Carrier) -> Option<D::Commands> {
        let mut encoder = None;
        let place = &mut encoder;
        self.resolve(carrier, move |driver| place.insert(driver.encoder()));
        self.driver.finish(encoder?)
    }

    /// Waits for what has been submitted, and reads it.
    pub(super) fn drain(&self, timeout: Duration) {
        let deadline = self.driver.now() + Nanos::from(timeout);
        // Waiting and reading alternate. The count is fixed because other threads may go on
        // submitting.
        for rounds_left in (0..4).rev() {
            let left = Duration::from_nanos((deadline - self.driver.now()).0.max(0) as u64);
            if !self.ledger().is_awaited() || !self.driver.wait(left) || rounds_left == 0 {
                return;
            }
            match self.resolve_commands(Carrier::Drain) {
                Some(commands) => self.driver.submit(commands),
                None => return,
            }
        }
    }
}
