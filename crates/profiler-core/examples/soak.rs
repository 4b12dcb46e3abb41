//! Records many spans from threads that come and go, and checks that memory stays flat within
//! `buffer` and that every span was written or counted.
//!
//! `cargo run --release -p profiler-core --example soak -- [MILLIONS] [FOLDER]`

use std::error::Error;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use profiler_core::{Session, frame, span};
use serde_json::Value;

const BUFFER_MIB: f64 = 64.0;
const THREADS: u64 = 4;
const SPANS_A_THREAD: u64 = 2_500;
/// The last frames of each cycle do not pause, so that the buffer overflows now and then.
const CYCLE: u64 = 2_000;
const BURST: u64 = 400;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let millions: u64 = args.next().map_or(Ok(100), |text| text.parse())?;
    let path = Path::new(&args.next().unwrap_or("out".into())).join("soak.json.gz");
    let frames = millions * 1_000_000 / (THREADS * SPANS_A_THREAD);

    let start = Instant::now();
    let session = Session::start(&format!("frames=all,skip=0,out='{}'", path.display()))?;
    for index in 0..frames {
        let _frame = frame();
        std::thread::scope(|scope| (0..THREADS).for_each(|_| _ = scope.spawn(work)));
        if index % CYCLE < CYCLE - BURST {
            std::thread::sleep(Duration::from_millis(4));
        }
    }
    session.finish()?;
    println!("recorded for {:.1} s", start.elapsed().as_secs_f64());

    let found = read(&path)?;
    fs::remove_file(&path)?;
    let emitted = frames * (THREADS * SPANS_A_THREAD + 1);
    println!(
        "{emitted} emitted = {} written + {} dropped",
        found.written, found.dropped
    );
    let peak = |samples: &[f64]| samples.iter().copied().fold(0.0, f64::max);
    let fifths = found
        .resident_mib
        .chunks(found.resident_mib.len().div_ceil(5).max(1));
    println!(
        "peak resident MiB in each fifth of the run: {:.0?}",
        fifths.map(peak).collect::<Vec<_>>()
    );

    if found.written + found.dropped != emitted {
        return Err("the counts do not add up".into());
    }
    let at_start = *found.resident_mib.first().ok_or("no memory was sampled")?;
    if peak(&found.resident_mib) - at_start > BUFFER_MIB {
        return Err("memory grew by more than the buffer".into());
    }
    Ok(())
}

fn work() {
    for _ in 0..SPANS_A_THREAD / 2 {
        span!("outer");
        span!("inner");
    }
}

#[derive(Default)]
struct Found {
    written: u64,
    dropped: u64,
    resident_mib: Vec<f64>,
}

/// Reads line by line, since the trace is far larger than memory.
fn read(path: &Path) -> Result<Found, Box<dyn Error>> {
    let mut found = Found::default();
    let mut file = BufReader::with_capacity(1 << 20, GzDecoder::new(File::open(path)?));
    let mut line = String::new();
    while file.read_line(&mut line)? > 0 {
        let args = || {
            serde_json::from_str(line.trim_end_matches([',', '\n']))
                .map(|it: Value| it["args"].clone())
        };
        if line.starts_with(r#"{"ph":"X""#) {
            found.written += 1;
        } else if line.starts_with(r#"{"ph":"C""#) {
            found
                .resident_mib
                .extend(args()?["bytes"].as_f64().map(|bytes| bytes / 1_048_576.0));
        } else if line.starts_with(r#"{"ph":"i""#) {
            found.dropped = args()?["events_dropped"]
                .as_u64()
                .ok_or("no count of drops")?;
        }
        line.clear();
    }
    Ok(found)
}
