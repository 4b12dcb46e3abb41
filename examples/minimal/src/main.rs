//! The whole integration. Run it with `AMORIS_TRACE=1 cargo run --release -p minimal`.

use pollster::block_on;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // 1. Reads AMORIS_TRACE. Dropping the session finishes the trace.
    let _session = profiler_core::Session::from_env();
    let instance = wgpu::Instance::default();
    let adapter = block_on(instance.request_adapter(&Default::default()))?;
    // 2. As `adapter.request_device`, with timestamps when tracing is on.
    let (device, queue) = block_on(profiler_wgpu::request_device(&adapter, &Default::default()))?;
    let gpu = profiler_wgpu::GpuProfiler::new(&device, &queue);
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        module: &device.create_shader_module(wgpu::include_wgsl!("particles.wgsl")),
        label: None,
        layout: None,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });

    for _ in 0..400 {
        // 3. One frame, until the end of the block.
        let _frame = profiler_core::frame();
        let mut encoder = device.create_command_encoder(&Default::default());
        {
            profiler_core::span!("encode");
            let descriptor = wgpu::ComputePassDescriptor {
                label: Some("particles"),
                ..Default::default()
            };
            // 4. As `encoder.begin_compute_pass`, timed and named by its label.
            let mut pass = gpu.compute_pass(&mut encoder, &descriptor);
            pass.set_pipeline(&pipeline);
            pass.dispatch_workgroups(1024, 1, 1);
        }
        gpu.submit([encoder.finish()]);

        profiler_core::wait!("wait idle");
        device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    Ok(())
}
