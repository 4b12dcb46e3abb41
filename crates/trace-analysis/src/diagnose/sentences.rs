//! Puts a hitch and its cause into words.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use trace_format::Nanos;
use trace_format::names::event;

use super::hitches::Slow;
use super::overruns::{Overrun, Part};
use super::waits::Awaited;
use crate::metrics::on_device;
use crate::{Analysis, Hitch, HitchSide, SliceKind, words};

/// `parts` are those of the cause's frame.
pub(super) fn hitch(
    analysis: &Analysis,
    cause: &Overrun,
    parts: &[Overrun],
    effects: &[Slow],
) -> Option<Hitch> {
    let frames = &analysis.layout.frames;
    let worst = effects.iter().max_by_key(|slow| slow.time)?;
    let (side, name) = side_and_name(analysis, cause);
    let what = clause(analysis, cause, &name);
    let place = if worst.device.is_some() {
        " on the GPU"
    } else {
        ""
    };
    let owner = match frames[cause.frame].id {
        _ if cause.frame == worst.frame => String::new(),
        id => format!("in frame {id}, "),
    };
    let finding = if worst.is_ordinary() {
        format!("which is about as usual. In its costliest part, {what}.")
    } else {
        let usual = match cause.usual {
            Nanos::ZERO => "which most frames do not have".into(),
            _ => format!("{} more than usual", ms(cause.excess())),
        };
        let share = cause.excess().as_millis() / (worst.time - worst.usual).as_millis();
        let rest = match share {
            ..0.5 => format!(" That is {:.0}% of the delay.", share.max(0.0) * 100.0),
            _ => String::new(),
        };
        format!(
            "against a usual {}: {owner}{what}, {usual}.{rest}",
            ms(worst.usual)
        )
    };
    let triggered = effects.iter().any(|slow| slow.triggered);
    let slow_frames: BTreeSet<_> = effects.iter().map(|slow| frames[slow.frame].id).collect();
    Some(Hitch {
        frame: frames[cause.frame].id,
        ms: worst.time.as_millis(),
        slow_frames: slow_frames.into_iter().collect(),
        side,
        cause: name,
        excess_ms: cause.excess().as_millis(),
        usual_ms: cause.usual.as_millis(),
        triggered,
        summary: format!(
            "Frame {} took {}{place}, {finding}{}{}",
            frames[worst.frame].id,
            ms(worst.time),
            detail(analysis, cause, parts).unwrap_or_default(),
            if triggered {
                " It triggered this dump."
            } else {
                ""
            },
        ),
    })
}

fn side_and_name(analysis: &Analysis, cause: &Overrun) -> (HitchSide, String) {
    let text = |name| analysis.layout.trace.name(name);
    let (side, name) = match cause.part {
        Part::Wait(name) if awaits_gpu(analysis, cause) => match woke_late(analysis, cause) {
            Some(_) => (HitchSide::Os, text(name).into()),
            None => (HitchSide::Gpu, text(name).into()),
        },
        Part::Span(name) | Part::Wait(name) => (HitchSide::Cpu, text(name).into()),
        Part::OutsideSpans => (HitchSide::Cpu, "outside any span".into()),
        Part::Pass(name, device) => (HitchSide::Gpu, on_device(text(name), device)),
        Part::OutsidePasses(device) => (HitchSide::Gpu, on_device("outside any pass", device)),
        Part::Preempted => (HitchSide::Os, event::PREEMPTED.into()),
        Part::OffCpu => (HitchSide::Os, "off CPU".into()),
    };
    (side, name.into_owned())
}

fn clause(analysis: &Analysis, cause: &Overrun, name: &str) -> String {
    let thread = cause
        .thread
        .map(|thread| analysis.layout.thread_label(thread));
    let (thread, time) = (thread.unwrap_or_default(), ms(cause.time));
    match cause.part {
        Part::Span(_) => format!("the span `{name}` on `{thread}` ran its own code for {time}"),
        Part::Wait(_) => format!("`{thread}` waited in `{name}` for {time}"),
        Part::OutsideSpans if !analysis.layout.is_cpu_timed => {
            format!("no pass explains why the next frame reached the GPU only after {time}")
        }
        Part::OutsideSpans => format!("`{thread}` spent {time} {name}"),
        Part::Pass(..) => format!("the GPU pass `{name}` ran for {time}"),
        Part::OutsidePasses(_) => format!("the GPU spent {time} {name}"),
        Part::Preempted => format!("the OS kept `{thread}` preempted for {time}"),
        Part::OffCpu => format!("`{thread}` was preempted or blocked for {time} outside its waits"),
    }
}

/// What else the trace tells about a cause.
fn detail(analysis: &Analysis, cause: &Overrun, parts: &[Overrun]) -> Option<String> {
    if matches!(cause.part, Part::Preempted | Part::OffCpu) {
        return interrupted_span(analysis, cause, parts);
    }
    if awaits_gpu(analysis, cause) {
        let gpu = analysis.gpu.iter().find_map(|gpu| gpu.frame(cause.frame));
        let late_start = gpu.and_then(|gpu| gpu.submit_to_start);
        let late_start = late_start.filter(|late| late.0 > cause.excess().0 / 2);
        return Some(match (woke_late(analysis, cause), late_start) {
            (Some(late), _) => format!(" The thread woke {} after the GPU had finished.", ms(late)),
            (_, Some(late)) => format!(
                " The first pass began {} after its submit, as when a driver compiles a shader or \
                 the GPU has other work.",
                ms(late)
            ),
            _ if analysis.gpu.iter().any(|gpu| gpu.has_data(cause.frame)) => {
                " No timed pass explains it.".into()
            }
            _ => " The frame has no complete GPU data to explain it.".into(),
        });
    }
    let thread = &analysis.layout.threads[cause.thread?];
    let asleep = thread.asleep.within(cause.extent.0, cause.extent.1);
    let is_blocked = cause.is_span() && asleep > Nanos(cause.excess().0 / 2).max(Nanos::ZERO);
    is_blocked.then(|| format!(" The thread was blocked for {} meanwhile.", ms(asleep)))
}

/// Names the span that was open when the OS took the thread away.
fn interrupted_span(analysis: &Analysis, cause: &Overrun, parts: &[Overrun]) -> Option<String> {
    let (layout, (start, end)) = (&analysis.layout, cause.extent);
    let (trace, thread) = (layout.trace, &layout.threads[cause.thread?]);
    if !thread.has_timeline() {
        // The lost time is still inside the span's own.
        let own = parts.iter().filter(|it| it.thread == cause.thread);
        let longest = own.max_by_key(|it| it.excess())?;
        let (Part::Span(name) | Part::Wait(name)) = longest.part else {
            return None;
        };
        return (longest.excess().0 > cause.excess().0 / 2).then(|| {
            format!(
                " `{}` was probably open: it ran furthest over.",
                trace.name(name)
            )
        });
    }
    let begun = thread.lanes.iter().flat_map(|&lane| {
        let slices = &trace.lanes[lane].slices;
        let first = slices.partition_point(|it| it.start < start);
        slices[first..].iter().take_while(move |it| it.start < end)
    });
    // Of the spans that hold most of the lost time, the shortest is the innermost.
    let (lost, _, name) = begun
        .filter(|it| layout.cpu_kind(it) != SliceKind::Frame)
        .map(|it| {
            let lost = thread.preempted.within(it.start, it.end().min(end));
            (
                lost.min(Nanos(cause.time.0 / 2)),
                Reverse(it.duration),
                it.name,
            )
        })
        .max()?;
    (lost.0 > cause.time.0 / 4).then(|| format!(" `{}` was open at the time.", trace.name(name)))
}

fn awaits_gpu(analysis: &Analysis, cause: &Overrun) -> bool {
    let is_for_gpu = |name| Awaited::by(analysis.layout.trace.name(name)) == Awaited::Gpu;
    matches!(cause.part, Part::Wait(name) if is_for_gpu(name))
}

/// How long a wait for the GPU outlasted the GPU's work, if that is most of its excess.
fn woke_late(analysis: &Analysis, wait: &Overrun) -> Option<Nanos> {
    let devices = analysis.gpu.iter().zip(&analysis.layout.devices);
    let calibrated = devices.filter(|(_, device)| device.calibrated);
    let gpu_end = calibrated
        .filter_map(|(gpu, _)| Some(gpu.frame(wait.frame)?.end))
        .max()?;
    let late = wait.extent.1 - gpu_end.max(wait.extent.0);
    (late.0 > wait.excess().0 / 2).then_some(late)
}

fn ms(time: Nanos) -> String {
    words::ms(time.as_millis())
}
