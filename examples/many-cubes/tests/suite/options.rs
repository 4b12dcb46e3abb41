//! Flags, variables and the benchmark's result.

use crate::run::Run;

#[test]
fn an_unknown_flag_or_value_is_refused_by_name() {
    for (flags, named) in [
        ("--cubes 3", "--cubes"),
        ("--prepass maybe", "maybe"),
        ("--occlusion 1", "--occlusion"),
        ("--count 0", "--count"),
        ("--count 9000000", "--count"),
        ("--size 1280", "1280x720"),
        ("--size 0x10", "--size"),
        ("--size 100000x10", "--size"),
        ("--settle NaN", "--settle"),
        ("--hitch disk:1:5", "cpu:FRAME:MS"),
        ("--hitch cpu:1", "cpu:FRAME:MS"),
        ("--hitch gpu:1:-5", "milliseconds"),
        ("--bench 1", "--bench"),
        ("--vsync", "--vsync"),
        ("--capture frame.jpg", ".png"),
        ("--trace framez=3", "framez"),
    ] {
        let message = Run::new(&format!("--headless-bench 1 {flags}")).refusal();
        assert!(message.contains(named), "{flags}: {message}");
    }
}

#[test]
fn an_unknown_value_of_a_variable_is_refused_by_name() {
    for variable in ["AMORIS_BACKEND", "AMORIS_AA", "AMORIS_GTAO"] {
        let message = Run::new("--headless-bench 1")
            .env(variable, "glide")
            .refusal();
        assert!(
            message.contains("glide") && message.contains(variable),
            "{message}"
        );
    }
}

#[test]
fn an_adapter_that_matches_nothing_gets_the_list() {
    let message = Run::new("--headless-bench 1")
        .env("AMORIS_ADAPTER", "voodoo")
        .refusal();
    assert!(
        message.contains("voodoo") && message.contains("\n  0: "),
        "{message}"
    );
}

#[test]
fn a_benchmark_reports_its_measured_frames() {
    let result = Run::new("--warm 2 --headless-bench 5 --hitch cpu:4:30").bench();
    assert_eq!((&result["warm"], &result["frames"]), (&2.into(), &5.into()));
    let ms = |name| result["frame_ms"][name].as_f64().unwrap();
    assert!(0.0 < ms("min") && ms("min") <= ms("median") && ms("median") <= ms("max"));
    assert!(ms("max") >= 30.0 && ms("mean") >= 6.0, "{result}");
}
