//! Lets a debugger's capture start and stop exactly between two frames.

use std::sync::OnceLock;

use super::ENABLED;

/// Which side of a frame's start a thread is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameEdge {
    /// It is about to start the frame.
    Before,
    /// It has started or entered the frame.
    After,
}

static LISTENER: OnceLock<fn(u64, FrameEdge)> = OnceLock::new();

/// Sets the one function that hears of every frame, on the thread that starts or enters it.
pub fn on_frame_edge(listener: fn(u64, FrameEdge)) {
    let _ = LISTENER.set(listener);
}

#[inline]
pub(super) fn announce(frame: u64, edge: FrameEdge) {
    if ENABLED && let Some(listener) = LISTENER.get() {
        listener(frame, edge);
    }
}
