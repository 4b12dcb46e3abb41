use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde_json::{Map, Value};

use super::args::NUMBERS;
use super::*;
use crate::names::arg;

/// A lane of a [`TraceBuilder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaneId(pub(crate) u32);

/// Makes a [`Trace`] of events given in any order.
///
/// ```
/// use trace_format::{Nanos, TraceBuilder, names::category};
///
/// let mut builder = TraceBuilder::new();
/// let main = builder.lane(1, 1);
/// builder.name_lane(main, "main");
/// builder.slice(main, "update", Nanos(10), Nanos(30)).category(category::CPU).frame(7);
/// builder.slice(main, "frame", Nanos(0), Nanos(50)).category(category::FRAME).frame(7);
/// let trace = builder.finish();
/// assert_eq!(trace.lanes[0].parents().collect::<Vec<_>>(), [None, Some(0)]);
/// ```
#[derive(Debug, Default)]
pub struct TraceBuilder {
    trace: Trace,
    lanes: HashMap<(Id, Id), LaneId>,
    processes: BTreeMap<Id, String>,
    counters: BTreeMap<(Id, String, String), Vec<Sample>>,
    events: u32,
}

impl TraceBuilder {
    /// An empty trace.
    pub fn new() -> Self {
        Self::default()
    }

    /// The lane with these IDs, made on first use.
    pub fn lane(&mut self, pid: impl Into<Id>, tid: impl Into<Id>) -> LaneId {
        let lanes = &mut self.trace.lanes;
        *self
            .lanes
            .entry((pid.into(), tid.into()))
            .or_insert_with_key(|(pid, tid)| {
                lanes.push(Lane {
                    pid: pid.clone(),
                    tid: tid.clone(),
                    name: None,
                    slices: Vec::new(),
                });
                LaneId(lanes.len() as u32 - 1)
            })
    }

    /// Names a lane. The last name wins.
    pub fn name_lane(&mut self, lane: LaneId, name: &str) {
        self.trace.lanes[lane.0 as usize].name = Some(name.to_owned());
    }

    /// Names a process. The last name wins.
    pub fn name_process(&mut self, pid: impl Into<Id>, name: &str) {
        self.processes.insert(pid.into(), name.to_owned());
    }

    /// Adds a slice once the result is dropped.
    pub fn slice(
        &mut self,
        lane: LaneId,
        name: &str,
        start: Nanos,
        duration: Nanos,
    ) -> SliceBuilder<'_> {
        self.event(lane, name, start, duration.max(Nanos::ZERO), false)
    }

    /// Adds an instant event once the result is dropped.
    pub fn instant(&mut self, lane: LaneId, name: &str, time: Nanos) -> SliceBuilder<'_> {
        self.event(lane, name, time, Nanos::ZERO, true)
    }

    /// Adds a sample to a counter's series.
    pub fn counter(
        &mut self,
        pid: impl Into<Id>,
        name: &str,
        series: &str,
        time: Nanos,
        value: f64,
    ) {
        let key = (pid.into(), name.to_owned(), series.to_owned());
        self.counters
            .entry(key)
            .or_default()
            .push(Sample { time, value });
    }

    /// Sets a key of `otherData`.
    pub fn meta(&mut self, key: &str, value: impl Into<Value>) {
        self.trace.meta.insert(key.to_owned(), value.into());
    }

    /// Adds a warning.
    pub fn warn(&mut self, code: &'static str, message: impl Into<String>) {
        self.trace.warnings.push(Warning::new(code, message));
    }

    /// Puts everything in order.
    pub fn finish(self) -> Trace {
        let mut trace = self.trace;
        let mut lanes: Vec<_> = trace.lanes.drain(..).enumerate().collect();
        lanes.sort_by(|(_, a), (_, b)| (&a.pid, &a.tid).cmp(&(&b.pid, &b.tid)));
        let mut places = vec![0; lanes.len()];
        for (place, (id, mut lane)) in lanes.into_iter().enumerate() {
            places[id] = place;
            lane.slices
                .sort_unstable_by_key(|s| (s.start, Reverse(s.duration), s.event));
            trace.lanes.push(lane);
        }
        for instant in &mut trace.instants {
            instant.lane = places[instant.lane];
        }
        trace.instants.sort_by_key(|instant| instant.time);
        trace.processes = self
            .processes
            .into_iter()
            .map(|(pid, name)| Process { pid, name })
            .collect();
        for ((pid, name, series), mut samples) in self.counters {
            samples.sort_by_key(|sample| sample.time);
            trace.counters.push(Counter {
                pid,
                name,
                series,
                samples,
            });
        }
        trace
    }

    fn event(
        &mut self,
        lane: LaneId,
        name: &str,
        start: Nanos,
        duration: Nanos,
        instant: bool,
    ) -> SliceBuilder<'_> {
        let slice = Slice::new(
            EventId(self.events),
            self.trace.names.intern(name),
            start,
            duration,
        );
        self.events += 1;
        SliceBuilder {
            builder: self,
            lane,
            slice,
            instant,
            category: None,
            args: Map::new(),
        }
    }
}

/// Describes an event that [`TraceBuilder`] is adding.
#[derive(Debug)]
pub struct SliceBuilder<'a> {
    builder: &'a mut TraceBuilder,
    lane: LaneId,
    slice: Slice,
    instant: bool,
    category: Option<Name>,
    args: Map<String, Value>,
}

impl SliceBuilder<'_> {
    /// Sets its `cat`.
    pub fn category(mut self, text: &str) -> Self {
        self.slice.category = Category::of(text.as_bytes());
        self.category = Some(self.builder.trace.names.intern(text));
        self
    }

    /// Sets `args.frame`.
    pub fn frame(self, frame: u64) -> Self {
        self.arg(arg::FRAME, frame)
    }

    /// Sets an arg. Those in [`names::arg`](crate::names::arg) act as they do in a file.
    pub fn arg(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.args.insert(key.to_owned(), value.into());
        self
    }
}

impl Drop for SliceBuilder<'_> {
    fn drop(&mut self) {
        let (trace, slice) = (&mut self.builder.trace, &mut self.slice);
        for (key, value) in &self.args {
            match (key.as_str(), value) {
                (arg::FRAME, _) => value
                    .as_u64()
                    .into_iter()
                    .for_each(|id| slice.set_frame(id)),
                (arg::UNFINISHED, Value::Bool(true)) => slice.flags |= Slice::UNFINISHED,
                (arg::INCOMPLETE, Value::Bool(true)) => slice.flags |= Slice::INCOMPLETE,
                (arg::CAPTURED, Value::Bool(true)) => slice.flags |= Slice::CAPTURED,
                _ => {}
            }
            if let Some((key, value)) = NUMBERS
                .iter()
                .position(|each| each == key)
                .zip(value.as_f64())
            {
                slice.flags |= Slice::HAS_NUMBERS;
                trace.args.push_number(slice.event, key, value);
            }
        }
        let category = self.category.unwrap_or_else(|| trace.names.intern(""));
        let args = Value::Object(std::mem::take(&mut self.args)).to_string();
        trace.args.push_detail(slice.event, category, &args);
        let lane = self.lane.0 as usize;
        if self.instant {
            let Slice {
                start: time,
                name,
                category,
                event,
                ..
            } = *slice;
            let (scope, frame) = (InstantScope::Thread, slice.frame());
            trace.instants.push(Instant {
                time,
                name,
                category,
                lane,
                scope,
                frame,
                event,
            });
        } else {
            trace.lanes[lane].slices.push(*slice);
        }
    }
}
