//! What a run says about itself, in the trace and on stdout.

use std::io::Write as _;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use profiler_core::setting;
use serde_json::json;

use crate::options::{Choice, Options, word};
use crate::render::Techniques;
use crate::stage::Stage;

pub(crate) fn record_settings(options: &Options, techniques: Techniques) {
    setting("size", options.size);
    setting("instances", options.count);
    setting("scene", scene_name(options));
    setting("antialiasing", word(options.aa));
    setting("gtao", word(options.gtao));
    setting("prepass", word(options.prepass));
    setting("occlusion", word(options.occlusion));
    if options.prepass == Choice::Auto {
        setting("prepass_chosen", on_or_off(techniques.prepass));
    }
    if options.occlusion == Choice::Auto {
        setting("occlusion_chosen", on_or_off(techniques.occlusion));
    }
    for (flag, given) in [
        ("vsync", options.vsync),
        ("pipelined", options.pipelined),
        ("own_submit", options.own_submit),
    ] {
        if given {
            setting(flag, true);
        }
    }
    for (flag, load) in [
        ("cpu_load_ms", options.cpu_load),
        ("gpu_load_ms", options.gpu_load),
    ] {
        if !load.is_zero() {
            setting(flag, milliseconds(load));
        }
    }
    if let Some(hertz) = options.pace {
        setting("pace_hz", hertz);
    }
}

/// Times come from the program's own clock, so that runs with and without tracing compare.
pub(crate) fn print(options: &Options, stage: &Stage, mut times: Vec<Duration>) -> Result<()> {
    ensure!(
        !times.is_empty(),
        "the window closed before the first measured frame"
    );
    times.sort_unstable();
    let last = times.len() - 1;
    let percentile = |p: f64| milliseconds(times[(p * last as f64).round_ties_even() as usize]);
    let mean = milliseconds(times.iter().sum()) / times.len() as f64;
    let adapter = stage.gpu.adapter.get_info();
    let result = json!({
        "adapter": adapter.name,
        "backend": adapter.backend.to_str(),
        "software": adapter.device_type == wgpu::DeviceType::Cpu,
        "scene": scene_name(options),
        "size": options.size,
        "instances": options.count,
        "drawn": stage.renderer.cubes_drawn(&stage.gpu, stage.techniques.occlusion)?,
        "antialiasing": word(options.aa),
        "gtao": word(options.gtao),
        "prepass": word(options.prepass),
        "prepass_chosen": on_or_off(stage.techniques.prepass),
        "occlusion": word(options.occlusion),
        "occlusion_chosen": on_or_off(stage.techniques.occlusion),
        "warm": options.warm,
        "frames": times.len(),
        "fps": 1e3 / mean,
        "frame_ms": {
            "mean": mean,
            "median": milliseconds(times[last / 2] + times[last.div_ceil(2)]) / 2.0,
            "p95": percentile(0.95),
            "p99": percentile(0.99),
            "min": percentile(0.0),
            "max": percentile(1.0),
        },
    });
    writeln!(std::io::stdout(), "{result}").context("cannot print the result")
}

fn scene_name(options: &Options) -> &'static str {
    if options.dense { "dense" } else { "sphere" }
}

fn on_or_off(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}
