//! Each frame's time off the CPU, where there are no context switches to record.

use std::cell::Cell;

use trace_format::names::arg;

use super::{Payload, thread};
use crate::os::ThreadTimes;

thread_local! {
    /// The open frame's ID and begin reading, and the thread's clocks at that time.
    static OPEN: Cell<Option<(u64, u64, ThreadTimes)>> = const { Cell::new(None) };
}

pub(super) fn start(frame: u64, began: u64) {
    OPEN.set(ThreadTimes::now().map(|times| (frame, began, times)));
}

/// Ends the open frame with its figures, if `is_ending` takes its ID. The guard's own end record
/// then matches nothing.
#[cold]
pub(super) fn end(is_ending: impl FnOnce(u64) -> bool) {
    let Some((_, began, then)) = OPEN.get().filter(|&(frame, ..)| is_ending(frame)) else {
        return;
    };
    OPEN.set(None);
    let Some(spent) = ThreadTimes::now().map(|now| now.since(&then)) else {
        return;
    };
    let mut args = Payload::new();
    args.arg(arg::OFF_CPU_MS, &spent.off_cpu().as_millis());
    if let Some(preempted) = spent.preempted {
        args.arg(arg::PREEMPTED_MS, &preempted.as_millis());
    }
    thread::close(began, Some(&args));
}
