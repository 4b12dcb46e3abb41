//! A light frame of one compute pass and one render pass, waited for each time.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use profiler_core::Session;
use profiler_wgpu::GpuProfiler;
use wgpu31 as wgpu;

use crate::Run;

const PAUSE: Duration = Duration::from_millis(4);
const TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) fn record(
    adapter: &wgpu::Adapter,
    run: Run,
    length: Duration,
    out: &Path,
) -> Result<()> {
    let spec = format!(
        "frames=all,skip=0,out=\"{}\",{}",
        out.display(),
        run.settings()
    );
    let session = Session::start(&spec)?;
    let mut descriptor = wgpu::DeviceDescriptor {
        required_limits: adapter.limits(),
        ..Default::default()
    };
    let (device, queue) = if run == Run::PlainDevice {
        descriptor.required_features = wgpu::Features::TIMESTAMP_QUERY;
        pollster::block_on(adapter.request_device(&descriptor))?
    } else {
        pollster::block_on(profiler_wgpu::request_device(adapter, &descriptor))?
    };
    let gpu = GpuProfiler::new(&device, &queue);
    let pipeline = pipeline(&device);
    let target = target(&device);

    let began = Instant::now();
    loop {
        let frame = profiler_core::frame();
        let mut encoder = device.create_command_encoder(&Default::default());
        if let Some(pipeline) = &pipeline {
            let mut pass = gpu.compute_pass(&mut encoder, &Default::default());
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(1, 1, 1);
        }
        let clear = wgpu::RenderPassColorAttachment {
            view: &target,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations::default(),
        };
        let descriptor = wgpu::RenderPassDescriptor {
            color_attachments: &[Some(clear)],
            ..Default::default()
        };
        drop(gpu.render_pass(&mut encoder, &descriptor));
        let submission_index = gpu.submit([encoder.finish()]);
        {
            profiler_core::wait!("wait idle");
            device.poll(wgpu::PollType::Wait {
                submission_index,
                timeout: Some(TIMEOUT),
            })?;
        }
        drop(frame);
        if began.elapsed() >= length {
            break;
        }
        std::thread::sleep(PAUSE);
    }
    drop(gpu);
    session.finish()?;
    Ok(())
}

/// `None` without compute shaders. Only trying tells: NVIDIA's OpenGL 3.3 offers them, and fails.
fn pipeline(device: &wgpu::Device) -> Option<wgpu::ComputePipeline> {
    let scopes = [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation]
        .map(|filter| device.push_error_scope(filter));
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl("@compute @workgroup_size(1) fn main() {}".into()),
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let errors = scopes
        .into_iter()
        .rev()
        .filter_map(|scope| pollster::block_on(scope.pop()));
    (errors.count() == 0).then_some(pipeline)
}

fn target(device: &wgpu::Device) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: 64,
            height: 64,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    texture.create_view(&Default::default())
}
