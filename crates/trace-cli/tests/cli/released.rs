//! Traces that a release wrote, which every later one must read. Never regenerate them.

use serde_json::json;

use crate::support::Sandbox;

/// A hitch dump of `many_cubes --pipelined` on lavapipe, with `sched=on`.
const FORMAT_2: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-2.json");

#[test]
fn format_2_reads_whole() {
    let stats = Sandbox::new()
        .run(&["stats", FORMAT_2, "--format", "json"])
        .json();
    assert_eq!(stats["warnings"], json!([]));
    assert_eq!(stats["frames"], 6);
    assert_eq!(stats["clock_uncertainty_us"], 0.284);
    assert_eq!(stats["meta"]["size"], json!([48, 32]));
    for (name, n, median) in [
        ("CPU frame", 6, 10.5602305),
        ("CPU work", 6, 1.957123),
        ("frame interval", 5, 8.849301),
        ("GPU active", 6, 4.4870705),
        ("submit to GPU start", 6, 0.0641625),
    ] {
        let row = &stats["rows"]["frame"][name];
        assert_eq!(row["n"], n, "{name}");
        assert!(
            (row["median"].as_f64().unwrap() - median).abs() < 1e-9,
            "{name}: {row}"
        );
    }
    let written = std::fs::read_to_string(FORMAT_2)
        .unwrap()
        .matches(r#""ph":"X""#)
        .count();
    let slices = stats["slices"].as_object().unwrap().values();
    assert_eq!(
        slices.map(|it| it["count"].as_u64().unwrap()).sum::<u64>(),
        written as u64
    );
}

#[test]
fn format_2_names_its_hitch() {
    let diagnosis = Sandbox::new()
        .run(&["diagnose", FORMAT_2, "--format", "json"])
        .json();
    let worst = &diagnosis["hitches"][0];
    assert_eq!(worst["frame"], 8);
    assert_eq!(worst["cause"], "planted hitch");
    assert_eq!(worst["triggered"], true);
}
