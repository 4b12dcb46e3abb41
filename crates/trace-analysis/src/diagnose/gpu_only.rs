//! What limits the frame rate, for a trace that timed the GPU and not the program.

use super::bound::{SATURATED, opening, without_figures};
use super::refresh::refresh_rate;
use crate::order::median_ms;
use crate::words::ms;
use crate::{Analysis, Bound, Limit};

/// Absent if no frame has an interval.
pub(super) fn bound(analysis: &Analysis, device: usize) -> Option<Bound> {
    let interval = median_ms(analysis.intervals()).filter(|&ms| ms > 0.0)?;
    let active = median_ms(analysis.gpu[device].frames.iter().map(|frame| frame.active))?;
    let headroom = (interval - active).max(0.0);
    let (verdict, rest) = match refresh_rate(interval) {
        _ if active >= interval * SATURATED => (Limit::Gpu, ".".to_owned()),
        Some(rate) => (
            Limit::Present,
            format!(
                ", as with vsync or a limiter at {rate:.0} Hz. The headroom is {} on the GPU; the \
                 CPU was not timed.",
                ms(headroom)
            ),
        ),
        None => (
            Limit::Unknown,
            ". The CPU was not timed, so the rest could be work or waiting. Add `frame()` and \
             `span!` to the program, and trace it."
                .to_owned(),
        ),
    };
    Some(Bound {
        verdict,
        summary: format!(
            "{}: in a frame of {}, the GPU is active for {}{rest}",
            opening(verdict),
            ms(interval),
            ms(active)
        ),
        interval_ms: Some(interval),
        gpu_active_ms: Some(active),
        headroom_ms: (verdict == Limit::Present).then_some(headroom),
        ..without_figures("")
    })
}
