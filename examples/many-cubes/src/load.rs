//! Real work of a chosen length, for planted hitches and for runs that are bound on purpose.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::device::Gpu;
use crate::render::{bind, compute_pipeline};

/// Long enough that the cost of a submit and a wait hardly counts.
const CALIBRATION_RUN: Duration = Duration::from_millis(20);
const MOST_GROUPS_EACH_WAY: u32 = 65_535;

pub(crate) fn keep_cpu_busy(length: Duration) {
    let start = Instant::now();
    let mut state = 1_u64;
    while start.elapsed() < length {
        for _ in 0..256 {
            state = black_box(state.wrapping_mul(0x2545_f491_4f6c_dd1d).rotate_left(17));
        }
    }
}

pub(crate) struct GpuLoad {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups_per_second: f64,
}

impl GpuLoad {
    /// Measures the device, whose speed varies by a factor of thousands from one kind to another.
    pub(crate) fn calibrate(gpu: &Gpu) -> Result<Self> {
        let device = &gpu.device;
        let shader = device.create_shader_module(wgpu::include_wgsl!("load.wgsl"));
        let pipeline = compute_pipeline(device, &shader, "churn");
        let result = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("load"),
            size: 4,
            usage: wgpu::BufferUsages::STORAGE,
            mapped_at_creation: false,
        });
        let bindings = bind(
            device,
            pipeline.get_bind_group_layout(0),
            [(0, result.as_entire_binding())],
        );
        let mut load = Self {
            pipeline,
            bindings,
            groups_per_second: 0.0,
        };

        let time = |groups| {
            gpu.time(|encoder| {
                load.dispatch(&mut encoder.begin_compute_pass(&Default::default()), groups)
            })
        };
        let mut groups = 1;
        loop {
            // Compilation, rising clocks and other programs can only make a run slower.
            let mut best = Duration::MAX;
            for _ in 0..5 {
                best = best.min(time(groups)?);
            }
            if best >= CALIBRATION_RUN || groups > u32::MAX / 4 {
                load.groups_per_second = f64::from(groups) / best.as_secs_f64();
                return Ok(load);
            }
            groups *= if best < CALIBRATION_RUN / 4 { 4 } else { 2 };
        }
    }

    pub(crate) fn keep_busy(&self, pass: &mut wgpu::ComputePass, length: Duration) {
        self.dispatch(
            pass,
            (self.groups_per_second * length.as_secs_f64()).ceil() as u32,
        );
    }

    fn dispatch(&self, pass: &mut wgpu::ComputePass, groups: u32) {
        let rows = groups
            .div_ceil(MOST_GROUPS_EACH_WAY)
            .clamp(1, MOST_GROUPS_EACH_WAY);
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        // Lavapipe takes a pass's first timestamp only at the next barrier, which this brings.
        pass.dispatch_workgroups(1, 1, 1);
        pass.dispatch_workgroups((groups / rows).min(MOST_GROUPS_EACH_WAY), rows, 1);
    }
}
