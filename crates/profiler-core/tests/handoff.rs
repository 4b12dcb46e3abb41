//! A loom model of the hand-off of chunks, on the production source with loom's atomics.
#![cfg(target_os = "linux")]

#[allow(dead_code, reason = "the model has no pool to ask for a capacity")]
#[path = "../src/record/chunk.rs"]
mod chunk;

use std::collections::VecDeque;
use std::sync::Arc;

use loom::sync::{Mutex, atomic};

use chunk::{Chunk, Reader, Record};

impl AsRef<Self> for Chunk {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// Stands in for the channel, where `None` is the thread's end, and for the pool.
#[derive(Default)]
struct Shared {
    news: Mutex<VecDeque<Option<Arc<Chunk>>>>,
    pool: Mutex<Vec<Arc<Chunk>>>,
}

/// The second event has a payload, so it takes two records and a new chunk.
const EVENTS: [&[Record]; 4] = [&[[1, 10]], &[[2, 20], [3, 30]], &[[4, 40]], &[[5, 50]]];

fn game_thread(shared: &Shared) {
    let mut current: Option<Arc<Chunk>> = None;
    for records in EVENTS {
        if let (Some(chunk), &[record]) = (&current, records)
            && chunk.try_append(0, || record).is_some()
        {
            continue;
        }
        if !current
            .as_ref()
            .is_some_and(|it| it.has_room(records.len()))
        {
            let spare = shared.pool.lock().unwrap().pop();
            current = Some(spare.unwrap_or_else(|| Arc::new(Chunk::new(2))));
            shared.news.lock().unwrap().push_back(current.clone());
        }
        current.as_ref().unwrap().append(records.iter().copied());
    }
    shared.news.lock().unwrap().push_back(None);
}

#[test]
fn every_record_is_read_once_whole_and_in_order_while_chunks_are_filled_and_reused() {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(|| {
        let shared = Arc::new(Shared::default());
        let for_game = shared.clone();
        let game = loom::thread::spawn(move || game_thread(&for_game));

        let (mut reader, mut seen, mut ended) = (Reader::default(), Vec::new(), false);
        let mut pass = || {
            let news = std::mem::take(&mut *shared.news.lock().unwrap());
            for news in news {
                match news {
                    Some(chunk) => reader.follow(chunk),
                    None => ended = true,
                }
            }
            reader.mark();
            let recycle = |chunk| shared.pool.lock().unwrap().push(chunk);
            reader.read(ended, |run| seen.extend(run), recycle);
            assert_ne!(seen.len(), 2, "half an event was published");
        };
        pass();
        pass();
        game.join().unwrap();
        pass();
        assert_eq!(seen, EVENTS.concat());
    });
}
