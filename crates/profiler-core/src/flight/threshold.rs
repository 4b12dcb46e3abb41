//! Decides whether a frame is slow.

use std::collections::VecDeque;

use trace_format::Nanos;
use trace_format::spec::Hitch;

/// The frames that "recent" means.
const RECENT: usize = 128;
/// The median is found again after this many frames, and first after as many.
const REFRESH: usize = 8;

pub(super) struct Threshold {
    hitch: Hitch,
    recent: VecDeque<Nanos>,
    since_refresh: usize,
    limit: Nanos,
}

impl Threshold {
    pub(super) fn new(hitch: Hitch) -> Self {
        Self {
            hitch,
            recent: VecDeque::new(),
            since_refresh: 0,
            limit: match hitch {
                Hitch::Over(limit) => limit,
                Hitch::TimesMedian(_) => Nanos::MAX,
            },
        }
    }

    /// Judges a frame's time against the frames before it.
    pub(super) fn is_exceeded_by(&mut self, time: Nanos) -> bool {
        let exceeded = time > self.limit;
        if let Hitch::TimesMedian(factor) = self.hitch {
            if self.recent.len() == RECENT {
                self.recent.pop_front();
            }
            self.recent.push_back(time);
            self.since_refresh = (self.since_refresh + 1) % REFRESH;
            if self.since_refresh == 0 {
                let mut times = Vec::from(self.recent.clone());
                let (_, median, _) = times.select_nth_unstable(self.recent.len() / 2);
                self.limit = Nanos((median.0 as f64 * factor) as i64);
            }
        }
        exceeded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_multiple_follows_the_recent_median() {
        let mut threshold = Threshold::new(Hitch::TimesMedian(2.5));
        let mut slow_among = |millis, count| {
            let time = Nanos::from_millis(millis);
            (0..count)
                .filter(|_| threshold.is_exceeded_by(time))
                .count()
        };
        assert_eq!(slow_among(500, 1), 0, "there is no median yet");
        assert_eq!(slow_among(10, 200), 0);
        assert_eq!(slow_among(25, 1), 0);
        assert_eq!(slow_among(26, 1), 1);
        assert!(slow_among(40, 200) < 80, "a heavier scene becomes the norm");
        assert_eq!(slow_among(90, 1), 0);
    }
}
