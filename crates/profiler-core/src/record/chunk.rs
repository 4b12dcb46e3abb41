//! The hand-off of records from one game thread to the collector.
//!
//! The thread appends to a chunk and publishes its length after each event. The collector reads up
//! to that length while the thread goes on. A thread that moves to a new chunk sends it down a
//! channel, and its arrival tells the collector that the one before is final and can be used again.

use std::collections::VecDeque;
use std::ops::Deref;

use super::atomic::Ordering::{Acquire, Relaxed, Release};
use super::atomic::{AtomicU64, AtomicUsize};

/// Two words; `entry` gives them their meaning.
pub(crate) type Record = [u64; 2];

/// Has one writer and one reader at a time.
pub(crate) struct Chunk {
    published: AtomicUsize,
    slots: Box<[[AtomicU64; 2]]>,
}

impl Chunk {
    pub(crate) fn new(capacity: usize) -> Self {
        // Not zero: the pages are then touched now, and not by the game on its first store.
        let slot = |_| [AtomicU64::new(u64::MAX), AtomicU64::new(u64::MAX)];
        Self {
            published: AtomicUsize::new(0),
            slots: (0..capacity).map(slot).collect(),
        }
    }

    pub(crate) fn capacity(&self) -> usize {
        self.slots.len()
    }

    #[inline(always)]
    pub(crate) fn has_room(&self, records: usize) -> bool {
        self.published.load(Relaxed) + records <= self.slots.len()
    }

    /// Appends records, which the reader sees all together or not at all. The caller has checked
    /// that there is room.
    #[inline(always)]
    pub(crate) fn append(&self, records: impl IntoIterator<Item = Record>) {
        let mut length = self.published.load(Relaxed);
        for record in records {
            let Some(slot) = self.slots.get(length) else {
                return;
            };
            slot[0].store(record[0], Relaxed);
            slot[1].store(record[1], Relaxed);
            length += 1;
        }
        self.published.store(length, Release);
    }

    /// Appends one record if `spare` slots are then left, and returns it. Unlike `has_room` and
    /// `append` together, it loads the length once.
    #[inline(always)]
    pub(crate) fn try_append(&self, spare: usize, make: impl FnOnce() -> Record) -> Option<Record> {
        let length = self.published.load(Relaxed);
        let slot = self.slots.get(length)?;
        (self.slots.len() - length > spare).then(|| {
            let record = make();
            slot[0].store(record[0], Relaxed);
            slot[1].store(record[1], Relaxed);
            self.published.store(length + 1, Release);
            record
        })
    }
}

/// The collector's end of one thread's chunks.
pub(crate) struct Reader<C> {
    /// Oldest first, each with its length at the last [`Reader::mark`].
    chunks: VecDeque<(C, usize)>,
    /// Records read from the oldest chunk.
    read: usize,
}

impl<C> Default for Reader<C> {
    fn default() -> Self {
        Self {
            chunks: VecDeque::new(),
            read: 0,
        }
    }
}

impl<C: Deref<Target: AsRef<Chunk>>> Reader<C> {
    /// Takes the chunk that the writer has moved to.
    pub(crate) fn follow(&mut self, chunk: C) {
        self.chunks.push_back((chunk, 0));
    }

    /// Fixes how far the next [`Reader::read`] goes, so that the clock can be sampled in between.
    pub(crate) fn mark(&mut self) {
        for (chunk, length) in &mut self.chunks {
            *length = (**chunk).as_ref().published.load(Acquire);
        }
    }

    /// Gives `visit` each run of new records, and `recycle` each emptied chunk that the writer has
    /// left. `writer_ended` must have been learnt before the last mark.
    pub(crate) fn read(
        &mut self,
        writer_ended: bool,
        mut visit: impl FnMut(Records<'_>),
        mut recycle: impl FnMut(C),
    ) {
        while let Some((chunk, length)) = self.chunks.front() {
            let chunk = (**chunk).as_ref();
            visit(Records(chunk.slots[self.read..*length].iter()));
            self.read = *length;
            if self.chunks.len() == 1 && !writer_ended {
                return;
            }
            chunk.published.store(0, Relaxed);
            self.read = 0;
            self.chunks
                .pop_front()
                .into_iter()
                .for_each(|(chunk, _)| recycle(chunk));
        }
    }
}

/// A run of published records.
pub(crate) struct Records<'a>(std::slice::Iter<'a, [AtomicU64; 2]>);

impl Iterator for Records<'_> {
    type Item = Record;

    #[inline(always)]
    fn next(&mut self) -> Option<Record> {
        let slot = self.0.next()?;
        Some([slot[0].load(Relaxed), slot[1].load(Relaxed)])
    }
}
