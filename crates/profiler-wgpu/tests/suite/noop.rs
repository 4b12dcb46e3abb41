//! wgpu's noop backend validates like any other, and never writes a timestamp.

use trace_format::names::{event, key};

use super::each::rig::{Rig, feature_sets};
use super::wgpu;
use crate::support::{Recording, turn};

#[test]
fn no_scope_is_invalid_under_any_features_and_zeros_are_counted() {
    let _turn = turn();
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::NOOP;
    descriptor.backend_options.noop.enable = true;
    let adapter =
        pollster::block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default()))
            .unwrap();
    for features in feature_sets() {
        for readback in ["immediate", "deferred"] {
            let recording = Recording::start(&format!("readback={readback}"));
            // A validation error would panic, since the device has no handler for it.
            let rig = Rig::plain(&adapter, features);
            (0..3).for_each(|_| rig.frame_of_scopes());
            let trace = recording.finish();
            assert_eq!(
                (trace.named(event::FRAME).len(), trace.passes().len()),
                (3, 0)
            );
            let timed = features.contains(wgpu::Features::TIMESTAMP_QUERY);
            assert_eq!(
                trace.meta(key::GPU_FRAMES_MISSING),
                if timed { 3 } else { 0 },
                "{features}"
            );
        }
    }
}
