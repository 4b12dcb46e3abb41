//! The profiler for wgpu 30.

use ::wgpu30 as wgpu;

#[path = "api/mod.rs"]
mod api;

pub use api::*;

/// What `Queue::submit` returns.
type Submission = wgpu::SubmissionIndex;

/// An encoder's hash is an ID that is never used again, so there is nothing to hold.
#[cfg(not(target_family = "wasm"))]
fn pin_identity(_: &wgpu::CommandEncoder) -> impl Send + use<> {}

/// The descriptor as `Adapter::request_device` would check it; `None` if that fails.
#[cfg(any(
    windows,
    target_os = "linux",
    target_os = "android",
    target_os = "freebsd"
))]
fn validated<'a>(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor<'a>,
) -> Option<wgpu::DeviceDescriptor<'a>> {
    let features = descriptor.required_features;
    let experimental = features.intersects(wgpu::Features::all_experimental_mask());
    let valid = adapter.features().contains(features)
        && (!experimental || descriptor.experimental_features.is_enabled())
        && descriptor.required_limits.check_limits(&adapter.limits());
    valid.then(|| descriptor.clone())
}
