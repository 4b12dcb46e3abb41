//! Each way to read a trace. All must find every slice.

use std::borrow::Cow;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context as _, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::harness::{sibling, stdout_of};
use crate::rows::unknown;

const PERFETTO_CHECK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../perfetto-check");
const JSON_LOAD: &str = "import json, os, sys
events = json.load(open(sys.argv[1], encoding='utf-8'))['traceEvents']
print(sum(event['ph'] == 'X' for event in events), flush=True)
os._exit(0)";

/// Runs `NAME PATH`, and gives its milliseconds, its peak megabytes and the slices that it found.
pub fn run(contender: &str) -> Result<Vec<f64>> {
    let (name, trace) = contender.split_once(' ').context("no trace is named")?;
    let start = Instant::now();
    let slices = match name {
        "ours" => {
            let stats = json_of(
                Command::new(sibling("trace-cli")?).args(["stats", "--format", "json", trace]),
            )?;
            let names = stats["slices"].as_object().context("no slices")?;
            names.values().map(|total| total["count"].as_u64()).sum()
        }
        "python" => json_of(Command::new("python3").args(["-c", JSON_LOAD, trace]))?.as_u64(),
        "perfetto" => {
            let count = "select count(*) as n from slice where dur > 0";
            json_of(Command::new("node").args([PERFETTO_CHECK, "sql", trace, count]))?[0]["n"]
                .as_u64()
        }
        "serde_json" => Some(typed_parse(trace.as_ref())?),
        _ => return unknown(name),
    };
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    let slices = slices.context("it gave no count")? as f64;
    Ok(vec![
        milliseconds,
        peak_megabytes(name == "serde_json"),
        slices,
    ])
}

fn json_of(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_slice(&stdout_of(command)?)?)
}

/// The quickest ordinary use of serde_json: one UTF-8 check, borrowed strings, and no analysis.
fn typed_parse(path: &Path) -> Result<u64> {
    #[derive(Deserialize)]
    struct Trace<'a> {
        #[serde(borrow, rename = "traceEvents")]
        events: Vec<Event<'a>>,
    }
    #[derive(Deserialize)]
    #[expect(dead_code, reason = "only parsing is measured")]
    struct Event<'a> {
        ph: &'a str,
        #[serde(borrow)]
        name: Cow<'a, str>,
        cat: Option<&'a str>,
        pid: u32,
        tid: u32,
        ts: Option<f64>,
        dur: Option<f64>,
        args: Option<Args>,
    }
    #[derive(Deserialize)]
    #[expect(dead_code, reason = "only parsing is measured")]
    struct Args {
        frame: Option<u64>,
    }
    // Leaked, so that freeing is not counted against it.
    let trace: Trace = serde_json::from_str(std::fs::read_to_string(path)?.leak())?;
    let events = std::hint::black_box(trace.events.leak());
    Ok(events.iter().filter(|event| event.ph == "X").count() as u64)
}

/// The peak of this process, or else of the program that it ran.
#[cfg(unix)]
fn peak_megabytes(is_own: bool) -> f64 {
    use nix::sys::resource::{UsageWho, getrusage};
    let who = if is_own {
        UsageWho::RUSAGE_SELF
    } else {
        UsageWho::RUSAGE_CHILDREN
    };
    let unit = if cfg!(target_os = "macos") {
        1.0
    } else {
        1024.0
    };
    getrusage(who).map_or(0.0, |usage| usage.max_rss() as f64 * unit / 1e6)
}

/// Zero stands for unknown.
#[cfg(not(unix))]
fn peak_megabytes(_: bool) -> f64 {
    0.0
}
