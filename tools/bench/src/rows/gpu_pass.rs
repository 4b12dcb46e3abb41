//! What timing a GPU pass costs the frame's thread, beside wgpu-profiler.
//!
//! Each contender alternates its own frames with frames that only write timestamps, on its own
//! version of wgpu. The difference is all that it adds: labels, resolving and reading back.
//! Half of the passes are compute passes and half are render passes.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use pollster::block_on;
use profiler_core::Session;

use super::{Group, unknown};
use crate::harness::{Harness, ensure_written, median};
use crate::table::{Row, peer};

pub const GROUP: Group = Group {
    name: "gpu-pass",
    measure,
    contender,
};

const WARM_UP: usize = 8;
const LABEL: &str = "measured";
const TRACE: &str = "trace.json";

fn measure(harness: &Harness) -> Result<Vec<Row>> {
    let row = |passes: u32| {
        let [ours, theirs] =
            harness.contend([&format!("ours:{passes}"), &format!("peer:{passes}")])?;
        let [our_cost, their_cost] = [&ours, &theirs].map(|rounds| rounds.median());
        let [our_bare, their_bare] = [&ours, &theirs].map(|rounds| median(rounds.figure(1)));
        Ok(Row::at_most(
            &format!("A timed GPU pass, {passes} a frame, over bare timestamp writes"),
            format!("{our_cost:.0} ns over {our_bare:.0} ns"),
            format!(
                "{} {their_cost:.0} ns over {their_bare:.0} ns",
                peer("wgpu-profiler")
            ),
            // Noise can make a small cost negative.
            our_cost.max(0.0) / their_cost.max(1.0),
            1.0,
        ))
    };
    [10, 100, 1000].into_iter().map(row).collect()
}

/// Returns the nanoseconds that are added to a pass, and those of a bare one.
fn contender(name: &str) -> Result<Vec<f64>> {
    let (who, passes) = name.split_once(':').context("no count")?;
    let passes: u32 = passes.parse()?;
    let frames = (10_000 / passes as usize).clamp(30, 400);
    match who {
        "ours" => ours(passes, frames),
        "peer" => theirs(passes, frames),
        _ => unknown(name),
    }
}

/// Alternates two kinds of frame. `finish` polls; the GPU gets time to complete before it, so that
/// the callbacks are timed and the waiting is not.
fn alternate(
    passes: u32,
    frames: usize,
    mut submit: impl FnMut(bool) -> Result<()>,
    mut finish: impl FnMut() -> Result<()>,
) -> Result<Vec<f64>> {
    let mut time = |profiled, pause| {
        let began = Instant::now();
        submit(profiled)?;
        let submitting = began.elapsed();
        std::thread::sleep(pause);
        let began = Instant::now();
        finish()?;
        anyhow::Ok([submitting, began.elapsed()].map(|time| time.as_secs_f64()))
    };
    let waits = (0..WARM_UP).map(|_| {
        time(false, Duration::ZERO)?;
        Ok(time(true, Duration::ZERO)?[1])
    });
    let pause = Duration::from_secs_f64(2.0 * median(waits.collect::<Result<Vec<_>>>()?));
    let mut per_pass = |profiled| {
        let [submitting, finishing] = time(profiled, pause)?;
        anyhow::Ok((submitting + finishing) * 1e9 / f64::from(passes))
    };
    let pairs = (0..frames).map(|_| Ok([per_pass(false)?, per_pass(true)?]));
    let pairs = pairs.collect::<Result<Vec<_>>>()?;
    let added = median(pairs.iter().map(|[bare, profiled]| profiled - bare));
    Ok(vec![added, median(pairs.iter().map(|[bare, _]| *bare))])
}

/// Defines, for either version of wgpu, a render pass's descriptor and a closure that submits a
/// frame of bare timestamp writes.
macro_rules! scene {
    ($wgpu:ident, $device:ident, $queue:ident, $passes:ident => $render:ident, $bare:ident; $($extra:tt)*) => {
        let texture = $device.create_texture(&$wgpu::TextureDescriptor {
            label: None,
            size: Default::default(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: $wgpu::TextureDimension::D2,
            format: $wgpu::TextureFormat::Rgba8Unorm,
            usage: $wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            $($extra)*
        });
        let view = texture.create_view(&Default::default());
        let clear = [Some($wgpu::RenderPassColorAttachment {
            view: &view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })];
        let $render = $wgpu::RenderPassDescriptor {
            label: Some(LABEL),
            color_attachments: &clear,
            ..Default::default()
        };
        let query_set = &$device.create_query_set(&$wgpu::QuerySetDescriptor {
            label: None,
            ty: $wgpu::QueryType::Timestamp,
            count: 4 * ($passes / 2),
        });
        let $bare = || {
            let mut encoder = $device.create_command_encoder(&Default::default());
            for first in (0..$passes / 2).map(|index| 4 * index) {
                encoder.begin_compute_pass(&$wgpu::ComputePassDescriptor {
                    label: Some(LABEL),
                    timestamp_writes: Some($wgpu::ComputePassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: Some(first),
                        end_of_pass_write_index: Some(first + 1),
                    }),
                });
                encoder.begin_render_pass(&$wgpu::RenderPassDescriptor {
                    timestamp_writes: Some($wgpu::RenderPassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: Some(first + 2),
                        end_of_pass_write_index: Some(first + 3),
                    }),
                    ..$render.clone()
                });
            }
            $queue.submit([encoder.finish()]);
        };
    };
}

fn ours(passes: u32, frames: usize) -> Result<Vec<f64>> {
    let session = Session::start(&format!("frames=all,skip=0,out={TRACE}"))?;
    let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = block_on(profiler_wgpu::request_device(&adapter, &Default::default()))?;
    let gpu = profiler_wgpu::GpuProfiler::new(&device, &queue);
    scene!(wgpu, device, queue, passes => render, bare; texture_binding_view_dimension: None);
    let submit = |profiled| {
        if profiled {
            let _frame = profiler_core::frame();
            let mut encoder = device.create_command_encoder(&Default::default());
            for _ in 0..passes / 2 {
                let descriptor = wgpu::ComputePassDescriptor {
                    label: Some(LABEL),
                    timestamp_writes: None,
                };
                gpu.compute_pass(&mut encoder, &descriptor);
                gpu.render_pass(&mut encoder, &render);
            }
            gpu.submit([encoder.finish()]);
        } else {
            bare();
        }
        Ok(())
    };
    let finish = || Ok(device.poll(wgpu::PollType::wait_indefinitely()).map(drop)?);
    let figures = alternate(passes, frames, submit, finish)?;
    session.finish()?;
    ensure_written(TRACE.as_ref(), LABEL, (WARM_UP + frames) * passes as usize)?;
    Ok(figures)
}

fn theirs(passes: u32, frames: usize) -> Result<Vec<f64>> {
    let adapter = block_on(wgpu30::Instance::default().request_adapter(&Default::default()))?;
    let required_features =
        adapter.features() & wgpu_profiler::GpuProfiler::ALL_WGPU_TIMER_FEATURES;
    let descriptor = wgpu30::DeviceDescriptor {
        required_features,
        ..Default::default()
    };
    let (device, queue) = block_on(adapter.request_device(&descriptor))?;
    // Its cheapest setting that still times passes.
    let settings = wgpu_profiler::GpuProfilerSettings {
        enable_debug_groups: false,
        ..Default::default()
    };
    let profiler = std::cell::RefCell::new(wgpu_profiler::GpuProfiler::new(&device, settings)?);
    scene!(wgpu30, device, queue, passes => render, bare;);
    let submit = |profiled| {
        if profiled {
            let mut profiler = profiler.borrow_mut();
            let mut encoder = device.create_command_encoder(&Default::default());
            for _ in 0..passes / 2 {
                let query = profiler.begin_pass_query(LABEL, &mut encoder);
                let timestamp_writes = query.compute_pass_timestamp_writes();
                encoder.begin_compute_pass(&wgpu30::ComputePassDescriptor {
                    label: Some(LABEL),
                    timestamp_writes,
                });
                profiler.end_query(&mut encoder, query);
                let query = profiler.begin_pass_query(LABEL, &mut encoder);
                let timestamp_writes = query.render_pass_timestamp_writes();
                encoder.begin_render_pass(&wgpu30::RenderPassDescriptor {
                    timestamp_writes,
                    ..render.clone()
                });
                profiler.end_query(&mut encoder, query);
            }
            profiler.resolve_queries(&mut encoder);
            queue.submit([encoder.finish()]);
            profiler.end_frame()?;
        } else {
            bare();
        }
        Ok(())
    };
    let (period, mut timed) = (queue.get_timestamp_period(), 0);
    let finish = || {
        device.poll(wgpu30::PollType::wait_indefinitely())?;
        timed += profiler
            .borrow_mut()
            .process_finished_frame(period)
            .map_or(0, |results| results.len());
        Ok(())
    };
    let figures = alternate(passes, frames, submit, finish)?;
    let expected = (WARM_UP + frames) * passes as usize;
    ensure!(timed == expected, "{timed} of {expected} passes came back");
    Ok(figures)
}
