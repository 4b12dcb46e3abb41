//! A stretch of time in which the GPU's counter runs without a jump.
//!
//! A track holds bounds, each of which is certain, and derives others from them. The only
//! assumptions are the three limits below on how the rate of one clock changes against the other.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use trace_format::Nanos;

use super::bound::{Bound, Counter, PPM, Rate};
use super::{Reading, Window};

/// How fast the rate may change, each second.
const SLEW: f64 = 5.0 * PPM;
/// How far it may stray from that trend.
const WANDER: f64 = 20.0 * PPM;
/// How much it may change unnoticed between two readings of the driver's clock.
const KINK: f64 = 50.0 * PPM;

/// A reading that is further than this from where it should be means that the counter jumped.
const JUMP: Nanos = Nanos::from_micros(100);
/// The same, as a share of the time since the last reading. NTP slews by up to half of this.
const JUMP_SHARE: f64 = 1000.0 * PPM;

const MAX_KNOTS: usize = 512;
/// Bounds from submissions are merged into one for each such interval.
const BUCKET_NS: f64 = 10e6;
/// How many readings to each side are consulted. They stand in for poor ones nearer by.
const NEIGHBOURS: usize = 4;

#[derive(Clone, Copy)]
struct Knot {
    bound: Bound,
    /// How far the clock may have stepped since the knot before, if it provably misbehaved.
    step: Nanos,
}

pub(super) struct Track {
    counter: Counter,
    /// The counter's value at position 0.
    origin: u64,
    /// Ordered by position, and never empty.
    knots: VecDeque<Knot>,
    first: Bound,
    rate: Rate,
    /// The position at which `rate` held.
    rate_at: i64,
    /// How far the counter jumped where the track begins.
    pub(super) jump: Nanos,
}

impl Track {
    pub(super) fn new(counter: Counter, start: Reading, rate: Rate) -> Self {
        let bound = Bound {
            at: 0,
            when: start.when,
        };
        let step = Nanos::ZERO;
        Self {
            counter,
            origin: start.ticks,
            knots: VecDeque::from([Knot { bound, step }]),
            first: bound,
            rate,
            rate_at: 0,
            jump: Nanos::ZERO,
        }
    }

    pub(super) fn first(&self) -> Bound {
        self.first
    }

    pub(super) fn last(&self) -> Bound {
        self.knots[self.knots.len() - 1].bound
    }

    fn seconds(&self, from: i64, to: i64) -> f64 {
        from.abs_diff(to) as f64 * self.rate.middle() / 1e9
    }

    /// The rates that are possible on the way to a position.
    pub(super) fn rate_near(&self, at: i64) -> Rate {
        self.rate
            .widened(WANDER + SLEW * self.seconds(self.rate_at, at))
    }

    /// The best guess at a tick's length: the stated one until measurement knows better.
    pub(super) fn period(&self) -> f64 {
        if self.rate.spread() < 2.0 * KINK {
            return self.rate.middle();
        }
        self.counter.period.max(self.rate.low).min(self.rate.high)
    }

    /// The mean rate since the track began.
    pub(super) fn mean_rate(&self) -> Rate {
        Rate::between(self.first, self.last())
    }

    /// The position of a counter value that is within half a wrap of the position `near`.
    pub(super) fn position(&self, ticks: u64, near: i64) -> i64 {
        near.saturating_add(
            self.counter
                .between(self.origin.wrapping_add_signed(near), ticks),
        )
    }

    fn position_near(&self, time: Nanos) -> i64 {
        let after = self
            .knots
            .partition_point(|knot| knot.bound.when.middle() <= time);
        let bound = self.knots[after.saturating_sub(1)].bound;
        let ticks = (time - bound.when.middle()).0 as f64 / self.rate.middle();
        bound.at.saturating_add(ticks as i64)
    }

    /// When the counter was at a position.
    pub(super) fn locate(&self, at: i64) -> Window {
        let after = self.knots.partition_point(|knot| knot.bound.at <= at);
        if after == 0 || after == self.knots.len() {
            let nearest = self.knots[after.saturating_sub(1)].bound;
            return nearest.projected(at, self.rate_near(at));
        }
        let mut best = self.chord(after - 1, after, at);
        for left in after.saturating_sub(NEIGHBOURS)..after {
            for right in after..self.knots.len().min(after + NEIGHBOURS) {
                let chord = self.chord(left, right, at);
                best = best.intersect(chord).unwrap_or(best);
            }
        }
        best
    }

    fn chord(&self, left: usize, right: usize, at: i64) -> Window {
        let (from, to) = (self.knots[left].bound, self.knots[right].bound);
        let (before, after) = (self.seconds(from.at, at), self.seconds(at, to.at));
        // A change of rate bends the truth away from the chord; most if it happens just here.
        let bend = (KINK + SLEW * (before + after)) * before * after / (before + after) * 1e9;
        let steps: Nanos = self
            .knots
            .range(left + 1..=right)
            .map(|knot| knot.step)
            .sum();
        from.interpolated(to, at)
            .widened(Nanos(bend.ceil() as i64) + steps)
    }

    /// The positions that the counter can have had during a window.
    pub(super) fn positions_during(&self, window: Window) -> RangeInclusive<i64> {
        let edge = |time: Nanos, side: fn(Window) -> Nanos| {
            let near = self.position_near(time);
            let (left, rate) = (
                (time - side(self.locate(near))).0 as f64,
                self.rate_near(near),
            );
            let [a, b] =
                [rate.low, rate.high].map(|rate| near.saturating_add((left / rate) as i64));
            (a.min(b).saturating_sub(1), a.max(b).saturating_add(1))
        };
        let lowest = edge(window.earliest, |located| located.latest).0;
        let highest = edge(window.latest, |located| located.earliest).1;
        lowest..=highest
    }

    /// Adds a reading of the driver's clock, or returns how far the counter has jumped.
    pub(super) fn add_reading(&mut self, reading: Reading) -> Result<(), Nanos> {
        let (last, when) = (self.last(), reading.when);
        let at = self.position(reading.ticks, self.position_near(when.middle()));
        let elapsed = when.latest - last.when.earliest;
        let expected_at = last
            .at
            .saturating_add((elapsed.0 as f64 / self.rate.middle()) as i64);
        let expected = last.projected(at, self.rate_near(expected_at));
        let miss = (expected.earliest - when.latest).max(when.earliest - expected.latest);
        if miss > JUMP + Nanos((elapsed.0 as f64 * JUMP_SHARE) as i64) {
            return Err(miss);
        }
        if at > last.at {
            let step = match miss > Nanos::ZERO {
                true => miss + expected.width() + when.width(),
                false => Nanos::ZERO,
            };
            self.push(Bound { at, when }, step);
            self.learn_rate();
        }
        Ok(())
    }

    /// Narrows the track by the window of a submission. A bound that contradicts it is ignored.
    pub(super) fn absorb(&mut self, bound: Bound) {
        let last = self.last();
        let at = bound.at.max(last.at);
        let rate = self.rate_near(at);
        let Some(when) = last
            .projected(at, rate)
            .intersect(bound.projected(at, rate))
        else {
            return;
        };
        let before_last = self
            .knots
            .len()
            .checked_sub(2)
            .map(|index| self.knots[index].bound);
        let same_bucket = |bound: Bound| self.seconds(bound.at, last.at) * 1e9 < BUCKET_NS;
        if at == last.at || before_last.is_some_and(same_bucket) {
            self.knots.pop_back();
        } else {
            self.learn_rate();
        }
        self.push(Bound { at, when }, Nanos::ZERO);
        if self.seconds(0, at) * 1e9 < BUCKET_NS && when.width() < self.first.when.width() {
            self.first = Bound { at, when };
        }
    }

    fn push(&mut self, bound: Bound, step: Nanos) {
        if self.knots.len() == MAX_KNOTS {
            self.knots.pop_front();
        }
        self.knots.push_back(Knot { bound, step });
    }

    /// Narrows the rate by the newest knot, against ever older ones for as long as they agree.
    fn learn_rate(&mut self) {
        let last = self.last();
        let aged = self
            .rate
            .widened(SLEW * self.seconds(self.rate_at, last.at));
        let mut measured = aged.widened(JUMP_SHARE);
        for older in self.knots.iter().rev().skip(1) {
            let since = SLEW * self.seconds(older.bound.at, last.at) / 2.0;
            match measured.intersect(Rate::between(older.bound, last).widened(since)) {
                Some(narrower) => measured = narrower,
                None => break,
            }
        }
        self.rate = aged.intersect(measured).unwrap_or(measured);
        self.rate_at = last.at;
    }
}
