//! The program's GPU devices. They are registered for the process, so they serve any session.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::device::{DeviceInfo, GpuSource};
use crate::lock;

static DEVICES: Mutex<Vec<Arc<Device>>> = Mutex::new(Vec::new());
static CAPTURED_FRAMES: Mutex<Vec<Range<u64>>> = Mutex::new(Vec::new());

/// A device, or what remains of it: traces go on describing one that is gone.
pub(crate) struct Device(Mutex<Result<Arc<dyn GpuSource>, DeviceInfo>>);

impl Device {
    pub(crate) fn source(&self) -> Option<Arc<dyn GpuSource>> {
        lock(&self.0).as_ref().ok().cloned()
    }

    pub(crate) fn describe(&self) -> DeviceInfo {
        let state = lock(&self.0).clone();
        state.map_or_else(|last_words| last_words, |source| source.describe())
    }

    /// Lets go of a source that has finished.
    pub(super) fn retire_if_finished(&self) {
        if let Some(source) = self.source().filter(|source| source.is_finished()) {
            let description = source.describe();
            *lock(&self.0) = Err(description);
        }
    }
}

/// Adds a device to every trace from now on.
pub fn register(source: Arc<dyn GpuSource>) {
    if !crate::record::ENABLED {
        return;
    }
    forget_finished();
    lock(&DEVICES).push(Arc::new(Device(Mutex::new(Ok(source)))));
    crate::session::finish_before_drivers_unload();
}

/// The live devices, and those that have finished since the last one was registered.
pub(crate) fn all() -> Vec<Arc<Device>> {
    lock(&DEVICES).clone()
}

pub(super) fn forget_finished() {
    all().iter().for_each(|device| device.retire_if_finished());
    lock(&DEVICES).retain(|device| device.source().is_some());
}

/// Says that a graphics debugger captures these frames, which distorts their times.
pub fn mark_captured(frames: Range<u64>) {
    let mut captured = lock(&CAPTURED_FRAMES);
    if !captured.contains(&frames) {
        captured.push(frames);
    }
}

pub(crate) fn is_captured(frame: u64) -> bool {
    lock(&CAPTURED_FRAMES)
        .iter()
        .any(|frames| frames.contains(&frame))
}
