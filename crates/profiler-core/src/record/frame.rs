use std::marker::PhantomData;
use std::num::NonZeroU64;

use super::entry::Entry;
use super::frame_edge::{FrameEdge, announce};
use super::signpost::Interval;
use super::{ENABLED, Span, entered, gate, is_recording, off_cpu, thread};
use crate::clock;

/// Starts a frame, which lasts until the returned guard is dropped or the next frame starts.
///
/// A span on any thread belongs to the latest frame that started before it did, unless its thread
/// has [entered](FrameId::enter) another.
///
/// ```
/// for _ in 0..3 {
///     let _frame = profiler_core::frame();
///     // Update and draw.
/// }
/// ```
#[inline]
pub fn frame() -> Frame {
    let mut frame = Frame {
        id: FrameId(if ENABLED { gate::start_frame() } else { 0 }),
        span: Span::INERT,
    };
    announce(frame.id.0, FrameEdge::Before);
    if gate::is_armed() {
        frame.begin();
    }
    frame.span.signpost = Interval::frame(frame.id.0);
    announce(frame.id.0, FrameEdge::After);
    frame
}

/// One frame, from [`frame()`].
#[derive(Debug)]
#[must_use = "a frame ends as soon as it is dropped"]
pub struct Frame {
    id: FrameId,
    span: Span,
}

impl Frame {
    /// The frame's ID, to hand to threads that work on it later.
    pub fn id(&self) -> FrameId {
        self.id
    }

    fn begin(&mut self) {
        if gate::times_off_cpu() {
            off_cpu::end(|_| true);
        }
        let entry = Entry::Frame(self.id.0);
        let began = is_recording().then(|| thread::open(entry, None)).flatten();
        thread::log_frame_start(self.id.0, began.unwrap_or_else(clock::ticks));
        self.span = Span::began_at(began.and_then(NonZeroU64::new));
        if let Some(began) = began.filter(|_| gate::times_off_cpu()) {
            off_cpu::start(self.id.0, began);
        }
    }
}

impl Drop for Frame {
    #[inline]
    fn drop(&mut self) {
        if ENABLED && gate::times_off_cpu() {
            off_cpu::end(|frame| frame == self.id.0);
        }
    }
}

/// Names a frame. IDs count the program's frames from 0, recorded or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameId(pub(crate) u64);

impl FrameId {
    /// The number that traces show. It is always 0 when the profiler is compiled out.
    pub fn get(self) -> u64 {
        self.0
    }

    /// Gives this thread's spans and GPU passes to this frame until the guard is dropped. A render
    /// thread that draws frame N while the main thread is in N+1 needs this.
    ///
    /// ```
    /// let frame = profiler_core::frame();
    /// let id = frame.id();
    /// let render = std::thread::spawn(move || {
    ///     let _entered = id.enter();
    ///     profiler_core::span!("draw");
    /// });
    /// # render.join().unwrap();
    /// ```
    #[inline]
    pub fn enter(self) -> EnteredFrame {
        if ENABLED {
            entered::enter(self.0);
            announce(self.0, FrameEdge::After);
        }
        EnteredFrame {
            frame: self.0,
            not_send: PhantomData,
        }
    }
}

/// Binds a thread to a frame, from [`FrameId::enter`]. Dropping it restores the binding before.
#[derive(Debug)]
#[must_use = "the thread leaves the frame as soon as this is dropped"]
pub struct EnteredFrame {
    frame: u64,
    not_send: PhantomData<*const ()>,
}

impl Drop for EnteredFrame {
    #[inline]
    fn drop(&mut self) {
        if ENABLED {
            entered::leave(self.frame);
        }
    }
}

/// The frame that this thread is working on.
#[inline]
pub fn current_frame() -> Option<u64> {
    thread::bound_frame().or_else(|| gate::frames_started().checked_sub(1))
}

/// The frame that this thread has [entered](FrameId::enter).
pub fn entered_frame() -> Option<u64> {
    thread::bound_frame()
}

/// The frame that this thread is working on, if its GPU passes are to be timed.
#[inline]
pub fn recorded_frame() -> Option<u64> {
    if !is_recording() {
        return None;
    }
    current_frame().filter(|&frame| gate::wants(frame))
}
