//! Records everything that a trace viewer could choke on, for `cargo xtask conformance`.

use pollster::block_on;
use profiler_core::{Session, counter, frame, marker, open_span, setting, span, wait};
use profiler_wgpu::GpuProfiler;

const NAMES: [&str; 14] = [
    "",
    " ",
    "say \"cheese\"",
    "C:\\shaders\\",
    "\\\"",
    "two\nlines\r\n\tand a tab",
    "nul\0 and escape\u{1b}[31m",
    "影のパス",
    "🎮 \"quoted\" 🎲",
    "\u{feff}\u{2028}\u{202e}",
    "</script><b>bold</b>",
    "=1+1, {\"ph\":\"X\"}],",
    "NaN",
    "frame",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let session = Session::from_env();
    let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = block_on(profiler_wgpu::request_device(&adapter, &Default::default()))?;
    let gpu = GpuProfiler::new(&device, &queue);

    let long = "é".repeat(5000);
    for name in NAMES.into_iter().chain([long.as_str()]) {
        setting(name, name);
        let _frame = frame();
        record_on_cpu(name);
        // The OS cannot take a nul in a thread's name.
        let thread = std::thread::Builder::new().name(name.replace('\0', ""));
        std::thread::scope(|scope| thread.spawn_scoped(scope, || record_on_cpu(name)).map(drop))?;

        let mut encoder = device.create_command_encoder(&Default::default());
        let descriptor = wgpu::ComputePassDescriptor {
            label: Some(name),
            ..Default::default()
        };
        let mut around = gpu.scope(&mut encoder, name);
        drop(gpu.scope(&mut gpu.compute_pass(&mut around, &descriptor), name));
        drop(gpu.compute_pass(&mut around, &descriptor));
        drop(around);
        gpu.submit([encoder.finish()]);
        wait!(name);
        device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    std::mem::forget(open_span!("never ends"));
    session.finish()?;
    Ok(())
}

fn record_on_cpu(name: &str) {
    span!(
        name,
        text = name,
        frame = -1,
        huge = u64::MAX,
        odd = f64::NAN
    );
    marker!(name, text = name);
    for value in [1.0, f64::NAN, f64::INFINITY, f64::MAX, f64::MIN_POSITIVE] {
        counter!(name, value);
    }
    for _ in 0..20 {
        span!("as short as can be");
    }
    // These two overlap without nesting.
    let first = open_span!(name);
    let _second = open_span!(name);
    drop(first);
}
