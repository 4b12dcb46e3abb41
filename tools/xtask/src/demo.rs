//! `cargo xtask demo`

use anyhow::Result;

use crate::graphics::find_adapter;
use crate::shell::{Run as _, cargo, command, release_binary, root};

const TRACES: [(&str, &str); 2] = [
    ("off", "out/demo/prepass-off.json"),
    ("on", "out/demo/prepass-on.json"),
];

pub(crate) fn run() -> Result<()> {
    cargo("build --release").run()?;
    let many_cubes = release_binary("many_cubes");
    let trace_cli = release_binary("trace-cli");

    let adapter = find_adapter(&many_cubes)?;
    let (scene, frames, skip) = if adapter.is_software {
        eprintln!(
            "\n{} renders on the CPU, so the scene is a small one.",
            adapter.name
        );
        ("--count 500 --size 256x144 --aa off", 120, 10)
    } else {
        eprintln!("\nRendering on {}.", adapter.name);
        ("--count 200000 --size 1280x720", 300, 60)
    };
    for (prepass, trace) in TRACES {
        let arguments = format!(
            "--dense {scene} --warm {skip} --headless-bench {frames} --prepass {prepass} \
             --trace frames={frames},skip={skip},out={trace}"
        );
        let quiet = std::process::Stdio::null();
        command(&many_cubes)
            .args(arguments.split(' '))
            .stdout(quiet)
            .run()?;
    }

    let [(_, without), (_, with)] = TRACES;
    eprintln!();
    command(&trace_cli).args(["stats", with]).run()?;
    eprintln!();
    command(&trace_cli).args(["diff", without, with]).run()?;
    let trace_cli = trace_cli
        .strip_prefix(root())
        .unwrap_or(&trace_cli)
        .display();
    println!("\nTo see the timeline, drop {with} on https://ui.perfetto.dev, or run:");
    println!("  {trace_cli} open {with}");
    Ok(())
}
