//! Writes the game threads' events.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;

use trace_format::Nanos;
use trace_format::names::{arg, category, event, pid};
use trace_format::write::{self, Track};

use super::sink::Sink;
use super::summary::Summary;
use super::tracks::{Canvas, LaneGroup, MAIN};
use crate::collect::batch::{Event, NO_FRAME};
use crate::collect::devices;
use crate::record::payload::Fields;
use crate::record::{Kind, Scalar};

/// Submits remembered for their arrows. Those without timed passes are never asked for.
const MOST_SUBMITS: usize = 8192;

/// The start of each `submit` in the trace, by its number, until its arrow is drawn.
pub(super) type Submits = BTreeMap<u64, Nanos>;

struct ThreadTracks {
    own: Track,
    is_named: bool,
    displaced: LaneGroup,
    switches: LaneGroup,
}

#[derive(Default)]
pub(super) struct CpuEvents {
    threads: Vec<ThreadTracks>,
    pub(super) submits: Submits,
    has_counters: bool,
}

impl CpuEvents {
    /// Whether none of the program's own events has been written.
    pub(super) fn is_empty(&self) -> bool {
        self.threads.is_empty() && !self.has_counters
    }

    #[inline]
    pub(super) fn write(
        &mut self,
        event: &Event,
        mut fields: Fields<'_>,
        lanes: &[String],
        canvas: &mut Canvas,
        summary: &mut Summary,
    ) -> io::Result<()> {
        let name = fields.take_name().unwrap_or(event.site.name);
        let (start, end) = (event.start - canvas.origin, event.end - canvas.origin);
        let kind = event.site.kind;
        if start < Nanos::ZERO {
            summary.losses.events += 1;
            return Ok(());
        }
        if kind == Kind::Counter {
            let Some((series, value)) = fields.next().and_then(as_sample) else {
                summary.unusable_samples += 1;
                return Ok(());
            };
            self.has_counters |= series == arg::VALUE;
            return canvas
                .writer
                .event(b'C', name, MAIN)
                .at(start)
                .arg(series, value)
                .end();
        }

        let thread = self.thread(event.lane.into(), lanes, canvas)?;
        let own = thread.own;
        let track = match kind {
            Kind::Switch => thread.switches.place(start, end, canvas)?,
            _ if event.displaced => thread.displaced.place(start, end, canvas)?,
            _ => own,
        };
        let phase = if kind == Kind::Marker { b'i' } else { b'X' };
        let line = canvas.writer.event(phase, name, track);
        let mut line = match kind {
            Kind::Marker => line.category(category::CPU).instant(start),
            Kind::Wait => line.category(category::WAIT).spanning(start, end),
            Kind::Frame => line.category(category::FRAME).spanning(start, end),
            Kind::Switch => line.category(category::SCHED).spanning(start, end),
            _ => line.category(category::CPU).spanning(start, end),
        };
        if kind == Kind::Submit
            && let Some((_, Scalar::Unsigned(id))) = fields.clone().next()
        {
            line = line.flow_out(id);
            self.submits.insert(id, start);
            if self.submits.len() > MOST_SUBMITS {
                self.submits.pop_first();
            }
        }
        let has_frame = event.frame != NO_FRAME && kind != Kind::Switch;
        let line = line
            .arg_if(arg::FRAME, has_frame.then_some(event.frame))
            .arg_if(arg::UNFINISHED, event.unfinished.then_some(true))
            .arg_if(arg::THREAD, (track != own).then_some(own.tid));
        let line = with_args(line, kind, fields);
        if kind != Kind::Frame {
            return line.end();
        }
        line.arg_if(
            arg::CAPTURED,
            devices::is_captured(event.frame).then_some(true),
        )
        .end()?;
        summary.frames += u64::from(!event.unfinished);
        mark_triggers(event.frame, start, own, canvas, summary)
    }

    #[inline]
    fn thread(
        &mut self,
        lane: usize,
        lanes: &[String],
        canvas: &mut Canvas,
    ) -> io::Result<&mut ThreadTracks> {
        if !self.threads.get(lane).is_some_and(|thread| thread.is_named) {
            self.add_thread(lane, lanes, canvas)?;
        }
        Ok(&mut self.threads[lane])
    }

    #[cold]
    fn add_thread(&mut self, lane: usize, lanes: &[String], canvas: &mut Canvas) -> io::Result<()> {
        let name = |lane: usize| lanes.get(lane).map_or("", String::as_str);
        // Earlier lanes get their tids too, so that lanes keep their order from trace to trace.
        for lane in self.threads.len()..=lane {
            let tid = canvas.reserve_tids(3).start;
            let is_main = name(lane) == "main" && self.threads.iter().all(|it| it.own != MAIN);
            let group = |role, tid| {
                LaneGroup::new(format!("{} {role}", name(lane)), pid::CPU, tid..tid + 1)
            };
            self.threads.push(ThreadTracks {
                own: if is_main { MAIN } else { Track { tid, ..MAIN } },
                is_named: false,
                displaced: group("outliving spans", tid + 1),
                switches: group("off CPU", tid + 2),
            });
        }
        self.threads[lane].is_named = true;
        canvas.name_track(self.threads[lane].own, name(lane))
    }
}

/// Perfetto takes only finite numbers for a counter.
fn as_sample<'a>((series, value): (&'a str, Scalar<'a>)) -> Option<(&'a str, Scalar<'a>)> {
    let value = match value {
        Scalar::Unsigned(wide) if i64::try_from(wide).is_err() => Scalar::Float(wide as f64),
        Scalar::Bool(flag) => Scalar::Unsigned(flag.into()),
        Scalar::Float(number) if !number.is_finite() => return None,
        Scalar::Text(_) => return None,
        number => number,
    };
    [arg::VALUE, arg::BYTES]
        .contains(&series)
        .then_some((series, value))
}

#[inline]
fn with_args<'a>(
    line: write::Event<'a, Sink>,
    kind: Kind,
    fields: Fields<'_>,
) -> write::Event<'a, Sink> {
    fields.fold(line, |line, (key, value)| {
        let key = match kind != Kind::Submit && arg::RESERVED.contains(&key) {
            true => Cow::Owned(format!("{key}_")),
            false => Cow::Borrowed(key),
        };
        line.arg(&key, value)
    })
}

fn mark_triggers(
    frame: u64,
    start: Nanos,
    track: Track,
    canvas: &mut Canvas,
    summary: &Summary,
) -> io::Result<()> {
    for trigger in summary
        .triggers()
        .iter()
        .filter(|trigger| trigger.frame == frame)
    {
        let line = canvas.writer.event(b'i', event::HITCH, track);
        line.category(category::PROFILER)
            .instant(start)
            .arg(arg::FRAME, frame)
            .arg(arg::REASON, trigger.reason.word())
            .arg_if(arg::MS, trigger.time.map(Nanos::as_millis))
            .end()?;
    }
    Ok(())
}
