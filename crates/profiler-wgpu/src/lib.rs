//! GPU pass timing for wgpu.
