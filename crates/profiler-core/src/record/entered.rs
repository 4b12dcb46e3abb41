//! The frames that a thread has entered. The latest one that it has not left binds it, in whatever
//! order the guards are dropped: `self.entered = id.enter()` drops the older one last.

use std::cell::RefCell;

use super::thread;

/// Past this many guards at once, the oldest is forgotten.
const DEPTH: usize = 8;

thread_local! {
    /// Newest first. An array has no destructor, so it works during teardown.
    static ENTERED: RefCell<[Option<u64>; DEPTH]> = const { RefCell::new([None; DEPTH]) };
}

pub(super) fn enter(frame: u64) {
    ENTERED.with_borrow_mut(|frames| {
        frames.rotate_right(1);
        frames[0] = Some(frame);
    });
    thread::bind(Some(frame));
}

pub(super) fn leave(frame: u64) {
    thread::bind(ENTERED.with_borrow_mut(|frames| {
        if let Some(index) = frames.iter().position(|&other| other == Some(frame)) {
            frames[index] = None;
            frames[index..].rotate_left(1);
        }
        frames[0]
    }));
}
