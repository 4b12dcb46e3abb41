//! A frame profiler.

#[doc(hidden)]
pub mod device;
#[doc(hidden)]
pub mod gpu;
