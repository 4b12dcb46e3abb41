//! Real sessions, judged by the files that they write.
#![cfg(not(feature = "disabled"))]

mod captures;
mod spans;
mod support;
#[cfg(feature = "tracing")]
mod tracing_layer;
