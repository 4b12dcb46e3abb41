//! A made-up Metal System Trace, as `xctrace export` would write it.

use std::fs;
use std::path::Path;

pub(crate) const FRAME_NS: u64 = 16_666_667;
const GAME: &str = r#"<process fmt="Z:\Users\ann\game.exe (42)"><pid>42</pid></process>"#;
const COMPOSITOR: &str = r#"<process fmt="WindowServer (125)"><pid>125</pid></process>"#;

fn table(name: &str, columns: &str, rows: impl IntoIterator<Item = String>) -> String {
    let column = |name| format!("<col><mnemonic>{name}</mnemonic></col>");
    let columns = String::from_iter(columns.split(' ').map(column));
    let rows = String::from_iter(rows.into_iter().map(|row| format!("<row>{row}</row>\n")));
    format!(
        "<?xml version=\"1.0\"?>\n<trace-query-result><node><schema name=\"{name}\">{columns}\
         </schema>{rows}</node></trace-query-result>\n"
    )
}

fn cells(values: &[&dyn ToString]) -> String {
    String::from_iter(
        values
            .iter()
            .map(|it| format!("<cell>{}</cell>", it.to_string())),
    )
}

/// 120 frames at 60 Hz. Each has a compute encoder of 1 ms, and two render encoders whose 10 µs
/// vertex stages overlap it; their fragment stages take `fragment_ns` each. Frame 60's last one
/// takes 30 ms longer, and frame 90 comes 40 ms late.
pub(crate) fn intervals(fragment_ns: u64) -> String {
    let mut rows = Vec::new();
    for frame in 1..=120 {
        let delays = u64::from(frame > 60) * 30_000_000 + u64::from(frame >= 90) * 40_000_000;
        let hitch = u64::from(frame == 60) * 30_000_000;
        for (offset, length, channel, encoder, label, process) in [
            (0, 1_000_000, "Compute", 1, "frame:cull", GAME),
            (0, 10_000, "Vertex", 2, "frame:/Users/ann/sky", GAME),
            (5_000, 10_000, "Vertex", 3, "frame:Render Command 1", GAME),
            (
                1_000_000,
                fragment_ns,
                "Fragment",
                2,
                "frame:/Users/ann/sky",
                GAME,
            ),
            (
                1_000_000 + fragment_ns,
                fragment_ns + hitch,
                "Fragment",
                3,
                "frame:Render Command 1",
                GAME,
            ),
            (0, 9_000_000, "Fragment", 4, "", COMPOSITOR),
        ] {
            let (start, encoder) = (
                frame * FRAME_NS + delays + offset,
                (1 << 60) + frame * 10 + encoder,
            );
            let label = format!(r"{label}   (Z:\Users\ann\game.exe (42)) 0x{start:x}");
            rows.push(
                cells(&[
                    &start, &length, &channel, &frame, &label, &"M3 Max", &frame, &encoder,
                ]) + process,
            );
        }
    }
    let columns =
        "start duration channel-name frame-number event-label gpu cmdbuffer-id encoder-id process";
    table("metal-gpu-intervals", columns, rows)
}

/// Writes all four tables into a folder, each under its schema's name.
pub(crate) fn write_tables(folder: &Path, fragment_ns: u64) {
    let thread = r#"<thread fmt="Main Thread (0x1f) (game.exe, pid: 42)"><tid>31</tid></thread>"#;
    let encoders = (1..=120).map(|frame: u64| {
        let encoder = (1 << 60) + frame * 10 + 3;
        cells(&[
            &(frame * FRAME_NS - 500_000),
            &200_000,
            &"post: bloom",
            &encoder,
        ]) + thread
            + GAME
    });
    let memory = [
        (0, 3 << 20, GAME),
        (9, 5 << 20, GAME),
        (9, 1 << 30, COMPOSITOR),
    ]
    .map(|(start, bytes, process)| cells(&[&start, &bytes]) + process);
    let states = [(0, "Minimum"), (1_000_000_000, "Maximum")]
        .map(|(start, state)| cells(&[&start, &1_000_000_000, &state]));
    let others = [
        (
            "metal-application-encoders-list",
            "start duration encoder-label encoder-id thread process",
            encoders.collect(),
        ),
        (
            "metal-current-allocated-size",
            "start current-allocated-size process",
            memory.to_vec(),
        ),
        (
            "gpu-performance-state-intervals",
            "start duration gpu-performance-state",
            states.to_vec(),
        ),
    ];
    fs::create_dir_all(folder).unwrap();
    fs::write(
        folder.join("metal-gpu-intervals.xml"),
        intervals(fragment_ns),
    )
    .unwrap();
    for (name, columns, rows) in others {
        fs::write(
            folder.join(format!("{name}.xml")),
            table(name, columns, rows),
        )
        .unwrap();
    }
}
