//! A frame profiler.

#[doc(hidden)]
pub mod device;
