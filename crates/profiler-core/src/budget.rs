//! The memory that recording may take: `buffer`. Chunks, open spans, the ring and traces waiting
//! for the disk all draw on it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

static LIMIT: AtomicUsize = AtomicUsize::new(0);
static USED: AtomicUsize = AtomicUsize::new(0);

/// The share up to which game threads get chunks. The rest is the collector's working room, since
/// events grow as it converts them.
pub(crate) const GAME_PERCENT: usize = 70;

pub(crate) fn set_limit(bytes: u64) {
    LIMIT.store(usize::try_from(bytes).unwrap_or(usize::MAX), Relaxed);
}

/// That many hundredths of the limit, in bytes.
pub(crate) fn share(percent: usize) -> usize {
    LIMIT.load(Relaxed) / 100 * percent
}

/// Whether `bytes` more would stay within that share of the limit.
pub(crate) fn has_room(bytes: usize, percent: usize) -> bool {
    USED.load(Relaxed) + bytes <= share(percent)
}

/// Memory counted against the budget until this is dropped.
#[derive(Debug, Default)]
pub(crate) struct Charge(usize);

impl Charge {
    pub(crate) fn new(bytes: usize) -> Self {
        USED.fetch_add(bytes, Relaxed);
        Self(bytes)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        USED.fetch_sub(self.0, Relaxed);
    }
}
