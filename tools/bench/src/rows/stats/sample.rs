//! A large trace like a game's: four threads of nested spans, and GPU passes.

use std::fs::File;
use std::io;
use std::path::Path;

use serde_json::json;
use trace_format::Nanos;
use trace_format::names::{self, arg, category, event, key};
use trace_format::write::{Event, Track, Writer};

const THREADS: u32 = 4;
const SYSTEMS: u64 = 12;
const PASSES: u64 = 9;
const FRAME_TIME: i64 = 16_666_667;
/// Each system holds three spans. The rest are `frame`, `submit`, `present` and `GPU frame`.
const SLICES_PER_FRAME: u64 = THREADS as u64 * SYSTEMS * 4 + PASSES + 4;

/// Writes at least `slices` slices, each when it ends as the profiler does. Returns how many.
pub fn write(path: &Path, slices: u64) -> io::Result<u64> {
    let mut game = Game {
        writer: Writer::new(File::create(path)?),
        random: 1,
    };
    let frames = slices.div_ceil(SLICES_PER_FRAME);
    for frame in 0..frames {
        game.frame(frame)?;
    }
    let meta = [
        (key::FORMAT, json!(names::FORMAT)),
        (key::FRAMES, json!(frames)),
        (key::GPU_PLACEMENT, json!(names::CALIBRATED)),
    ];
    let meta: serde_json::Map<_, _> = meta
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value))
        .collect();
    game.writer.finish(&meta, Track { pid: 1, tid: 1 })?;
    Ok(frames * SLICES_PER_FRAME)
}

struct Game {
    writer: Writer<File>,
    random: u64,
}

impl Game {
    fn frame(&mut self, frame: u64) -> io::Result<()> {
        let start = Nanos(frame as i64 * FRAME_TIME);
        let mut now = start;
        // The main thread comes last, so `now` is left at the end of its work.
        for tid in (1..=THREADS).rev() {
            now = start;
            for system in 0..SYSTEMS {
                let (track, outer_start) = (Track { pid: 1, tid }, now);
                for step in ["query", "run", "apply"] {
                    let span = self.advance(&mut now, 100_000);
                    self.slice(
                        &format!("{step}_{system}"),
                        category::CPU,
                        track,
                        span,
                        frame,
                    )
                    .end()?;
                }
                let name = format!("system_{tid}_{system}");
                self.slice(&name, category::CPU, track, (outer_start, now), frame)
                    .end()?;
            }
        }
        let (main, submit) = (Track { pid: 1, tid: 1 }, self.advance(&mut now, 200_000));
        self.slice(event::SUBMIT, category::CPU, main, submit, frame)
            .arg(arg::SUBMIT, frame)
            .end()?;
        let present = self.advance(&mut now, 50_000);
        self.slice("present", category::WAIT, main, present, frame)
            .end()?;
        self.slice(event::FRAME, category::FRAME, main, (start, now), frame)
            .end()?;
        for pass in 0..PASSES {
            let (track, span) = (Track { pid: 2, tid: 11 }, self.advance(&mut now, 900_000));
            self.slice(
                &format!("pass_{pass}"),
                category::GPU_PASS,
                track,
                span,
                frame,
            )
            .arg(arg::SUBMIT, frame)
            .end()?;
        }
        let gpu_frame = self.slice(
            event::GPU_FRAME,
            category::GPU_FRAME,
            Track { pid: 2, tid: 10 },
            (submit.1, now),
            frame,
        );
        gpu_frame
            .arg(arg::BUSY_MS, (now - submit.1).as_millis())
            .end()
    }

    /// Lets a random time of up to `most` nanoseconds pass.
    fn advance(&mut self, now: &mut Nanos, most: u64) -> (Nanos, Nanos) {
        self.random = self
            .random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        let start = *now;
        *now += Nanos(1 + ((self.random >> 32) % most) as i64);
        (start, *now)
    }

    fn slice(
        &mut self,
        name: &str,
        category: &str,
        track: Track,
        (start, end): (Nanos, Nanos),
        frame: u64,
    ) -> Event<'_, File> {
        self.writer
            .event(b'X', name, track)
            .category(category)
            .spanning(start, end)
            .arg(arg::FRAME, frame)
    }
}
