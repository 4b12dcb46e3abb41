//! A recorded span, with the collector running.

use std::hint::black_box;

use anyhow::{Context as _, Result};
use profiler_core::Session;

use super::batches::{NAME, SPANS, nanoseconds, time_spans};
use super::{Group, unknown};
use crate::harness::{Harness, ensure_written};
use crate::table::{Row, peer};

pub const GROUP: Group = Group {
    name: "span",
    measure,
    contender,
};

fn measure(harness: &Harness) -> Result<Vec<Row>> {
    let several = std::thread::available_parallelism()?.get().clamp(2, 4);
    let mut rows = Vec::new();
    for threads in [1, several] {
        let names = ["reads", "window", "ring", "tracy-client", "puffin"]
            .map(|name| format!("{name}:{threads}"));
        let [reads, window, ring, tracy, puffin] =
            harness.contend(names.each_ref().map(String::as_str))?;
        let best_peer = if tracy.median() < puffin.median() {
            &tracy
        } else {
            &puffin
        };
        let peers = format!(
            "{} {}, {} {}",
            peer("tracy-client"),
            nanoseconds(tracy.median()),
            peer("puffin"),
            nanoseconds(puffin.median())
        );
        for (mode, ours) in [("window", window), ("ring", ring)] {
            let plural = if threads == 1 { "" } else { "s" };
            let what = format!("A span: {mode}, {threads} thread{plural}");
            let cost = nanoseconds(ours.median());
            let floor = format!("two counter reads {}", nanoseconds(reads.median()));
            rows.push(Row::at_most(
                &what,
                cost.clone(),
                floor,
                ours.over(&reads),
                1.25,
            ));
            rows.push(Row::at_most(
                &what,
                cost,
                peers.clone(),
                ours.over(best_peer),
                0.5,
            ));
        }
    }
    Ok(rows)
}

fn contender(name: &str) -> Result<Vec<f64>> {
    let (kind, threads) = name.split_once(':').context("no number of threads")?;
    let threads = threads.parse()?;
    let cost = match kind {
        "reads" => time_spans(
            threads,
            || (),
            || (),
            || {
                black_box(read_counter());
                black_box(read_counter());
            },
        ),
        "window" => ours(threads, "frames=all,skip=0,out=trace-1.json", || ())?,
        "ring" => ours(
            threads,
            "hitch=60000ms,skip=0,after=0,out=trace-{n}.json",
            || drop(profiler_core::dump()),
        )?,
        "tracy-client" => {
            let client = tracy_client::Client::start();
            time_spans(
                threads,
                || client.frame_mark(),
                || tracy_client::span!("batch"),
                || {
                    let _span = tracy_client::span!("measured");
                },
            )
        }
        "puffin" => {
            puffin::set_scopes_on(true);
            // Without a scope around them, puffin would take a lock after every one.
            let batch = || puffin::profile_scope_custom!("batch");
            time_spans(
                threads,
                || puffin::GlobalProfiler::lock().new_frame(),
                batch,
                || {
                    puffin::profile_scope!("measured");
                },
            )
        }
        _ => return unknown(name),
    };
    Ok(vec![cost])
}

fn ours(threads: usize, spec: &str, at_end: fn()) -> Result<f64> {
    let session = Session::start(spec)?;
    let cost = time_spans(
        threads,
        profiler_core::frame,
        || profiler_core::open_span!("batch"),
        || {
            profiler_core::span!("measured");
        },
    );
    at_end();
    session.finish()?;
    ensure_written("trace-1.json".as_ref(), NAME, SPANS)?;
    Ok(cost)
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn read_counter() -> u64 {
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    unsafe { std::arch::x86_64::_rdtsc() }
}

#[cfg(target_arch = "aarch64")]
#[inline(always)]
fn read_counter() -> u64 {
    let ticks;
    // SAFETY: user code may read this register, and that touches no memory.
    unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack)) };
    ticks
}
