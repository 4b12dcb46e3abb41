//! The loop that every span benchmark shares.

use std::sync::Barrier;
use std::time::{Duration, Instant};

use crate::harness::median;

/// Enough to fill several chunks, so that each batch pays its share of handing them over.
pub const SPANS_PER_BATCH: usize = 10_000;
pub const BATCHES: usize = 60;
pub const SPANS: usize = SPANS_PER_BATCH * BATCHES;
/// What every measured span is called.
pub const NAME: &str = "measured";
/// The rest of a frame, for each batch in it.
const PAUSE: Duration = Duration::from_millis(4);

/// Runs frames in which each thread records one batch, and returns the median batch's nanoseconds
/// for a span. What `frame` and `around_batch` return is held for the frame and for the batch.
pub fn time_spans<F, B>(
    threads: usize,
    mut frame: impl FnMut() -> F,
    around_batch: impl Fn() -> B + Sync,
    span: impl Fn() + Sync,
) -> f64 {
    assert!(BATCHES.is_multiple_of(threads));
    let frames = BATCHES / threads;
    let barrier = Barrier::new(threads + 1);
    let record_batch = |_| {
        barrier.wait();
        let outer = around_batch();
        let start = Instant::now();
        for _ in 0..SPANS_PER_BATCH {
            span();
        }
        let elapsed = start.elapsed();
        drop(outer);
        barrier.wait();
        elapsed.as_nanos() as f64 / SPANS_PER_BATCH as f64
    };
    std::thread::scope(|scope| {
        let spawn = |_| scope.spawn(|| (0..frames).map(&record_batch).collect::<Vec<_>>());
        let workers: Vec<_> = (0..threads).map(spawn).collect();
        for _ in 0..frames {
            let _frame = frame();
            barrier.wait();
            barrier.wait();
            std::thread::sleep(PAUSE * threads as u32);
        }
        median(
            workers
                .into_iter()
                .flat_map(|worker| worker.join().expect("a worker panicked")),
        )
    })
}

pub fn nanoseconds(value: f64) -> String {
    format!("{value:.*} ns", if value < 10.0 { 2 } else { 1 })
}
