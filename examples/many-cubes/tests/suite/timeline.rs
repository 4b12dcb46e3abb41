//! GPU work lands in its own frame, at a time when it can really have run.

use serde_json::json;

use crate::recorded::Recorded;
use crate::run::Run;

pub(crate) const PLAIN_PASSES: [&str; 4] = ["lights", "cull", "opaque+sky", "post"];

fn record(flags: &str, spec: &str) -> Recorded {
    let mut run = Run::new(&format!("{flags} --trace {spec},out=trace.json"));
    run.bench();
    let trace = Recorded::read(&run.file("trace.json"));
    trace.assert_nothing_lost();
    trace
}

/// The capture ends with the run's last frame, whose queries are still pending at exit.
fn assert_frames_keep_their_passes(flags: &str) {
    for readback in ["immediate", "deferred"] {
        // Two frames get a pass that the others lack, so a shift of one frame would show.
        let flags =
            format!("{flags} --warm 3 --headless-bench 20 --hitch gpu:9:1 --hitch gpu:22:1");
        let trace = record(&flags, &format!("frames=20,skip=3,readback={readback}"));
        assert_eq!(trace.meta["readback"], readback);
        assert!(
            trace.meta["gpu_placement"]
                .as_str()
                .unwrap()
                .starts_with("calibrated:")
        );
        assert_eq!(trace.frames_with("frame"), Vec::from_iter(3..23));
        assert_eq!(trace.frames_with("GPU frame"), Vec::from_iter(3..23));
        assert_eq!(trace.frames_with("planted hitch"), [9, 22]);

        let slack = trace.uncertainty();
        assert!(
            slack <= 5_000,
            "the driver's clock is only good to {slack} ns"
        );
        for frame in 3..23 {
            let [submit, gpu, wait] =
                ["submit", "GPU frame", "wait idle"].map(|name| trace.one(frame, name));
            assert!(
                gpu.start >= submit.start - slack,
                "{gpu:?} starts before {submit:?}"
            );
            assert!(gpu.end <= wait.end + slack, "{gpu:?} ends after {wait:?}");
            assert_eq!(wait.category, "wait");
            assert!(
                trace.passes(frame).ends_with(&PLAIN_PASSES),
                "{:?}",
                trace.passes(frame)
            );
            let on_main_thread = submit.thread == trace.one(frame, "frame").thread;
            assert_eq!(on_main_thread, !flags.contains("--pipelined"));
        }
    }
}

#[test]
fn serial_frames_keep_their_passes() {
    assert_frames_keep_their_passes("");
}

#[test]
fn pipelined_frames_keep_their_passes() {
    assert_frames_keep_their_passes("--pipelined");
}

#[test]
fn frames_keep_their_passes_with_the_engines_own_submit() {
    assert_frames_keep_their_passes("--own-submit");
}

#[test]
fn pipelined_frames_keep_their_passes_with_the_engines_own_submit() {
    assert_frames_keep_their_passes("--pipelined --own-submit");
}

#[test]
fn a_capture_that_ends_in_mid_run_has_the_render_threads_last_frame() {
    let trace = record(
        "--pipelined --headless-bench 30",
        "frames=5,skip=2,readback=deferred",
    );
    for name in ["frame", "encode", "wait idle", "GPU frame"] {
        assert_eq!(trace.frames_with(name), [2, 3, 4, 5, 6], "{name}");
    }
}

#[test]
fn every_option_brings_its_passes_and_its_setting() {
    let flags =
        "--prepass on --occlusion on --gtao on --aa msaa --headless-bench 2 --capture last.png";
    let trace = record(flags, "frames=all,skip=0");
    let passes = [
        "lights",
        "cull",
        "depth prepass",
        "hi-z",
        "cull",
        "depth prepass",
        "opaque+sky",
        "gtao",
        "post",
    ];
    assert_eq!(
        (trace.passes(0), trace.passes(1)),
        (passes.to_vec(), passes.to_vec())
    );
    let settings = [
        "size",
        "instances",
        "antialiasing",
        "gtao",
        "occlusion",
        "prepass",
    ];
    assert_eq!(
        json!(settings.map(|key| &trace.meta[key])),
        json!([[64, 48], 60, "msaa", "on", "on", "on"])
    );
}

#[test]
fn trial_renders_are_not_frames() {
    let trace = record("--prepass auto --headless-bench 3", "frames=all,skip=0");
    assert_eq!(trace.frames_with("post"), [0, 1, 2]);
    assert_eq!(trace.frames_with("submit"), [0, 1, 2]);
    assert_eq!(trace.meta["prepass"], "auto");
    let chosen = if trace.passes(2).contains(&"depth prepass") {
        "on"
    } else {
        "off"
    };
    assert_eq!(trace.meta["prepass_chosen"], chosen);
}

#[test]
fn the_flag_wins_over_the_variable() {
    let mut run = Run::new("--headless-bench 2 --trace skip=0,out=flag.json")
        .env("AMORIS_TRACE", "skip=0,out=variable.json");
    run.bench();
    assert!(run.file("flag.json").exists() && !run.file("variable.json").exists());
}

#[test]
fn the_variable_alone_starts_a_trace_named_after_the_backend() {
    let mut run = Run::new("--headless-bench 2").env("AMORIS_TRACE", "skip=0");
    run.bench();
    assert_eq!(
        Recorded::read(&run.file("out/profiler/trace-vulkan.json")).frames_with("GPU frame"),
        [0, 1]
    );
}
