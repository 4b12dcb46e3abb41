//! The rates at which displays refresh.

const RATES: [f64; 9] = [30.0, 60.0, 72.0, 75.0, 90.0, 120.0, 144.0, 165.0, 240.0];

/// The common refresh rate that has this interval.
pub(super) fn refresh_rate(interval_ms: f64) -> Option<f64> {
    RATES
        .into_iter()
        .find(|&rate| is_within(0.01, interval_ms, rate))
}

/// Whether a display could set this interval, by showing each frame for up to four refreshes.
pub(super) fn suits_a_display(interval_ms: f64) -> bool {
    let mut rates = (1..=4).flat_map(|refreshes| RATES.map(|rate| rate / f64::from(refreshes)));
    rates.any(|rate| rate >= 15.0 && is_within(0.02, interval_ms, rate))
}

fn is_within(tolerance: f64, interval_ms: f64, rate: f64) -> bool {
    (interval_ms * rate / 1000.0 - 1.0).abs() < tolerance
}
