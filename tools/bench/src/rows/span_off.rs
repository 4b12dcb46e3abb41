//! A span with tracing off, and one that is compiled out.

use std::hint::black_box;
use std::process::Command;

use anyhow::Result;
use profiler_core::Session;

use super::batches::{nanoseconds, time_spans};
use super::{Group, unknown};
use crate::harness::{Harness, sibling, stdout_of};
use crate::table::{Row, peer};

pub const GROUP: Group = Group {
    name: "off",
    measure,
    contender,
};

fn measure(harness: &Harness) -> Result<Vec<Row>> {
    let [off, listening, puffin] = harness.contend(["off", "listening", "puffin"])?;
    let beside = format!("{} off {}", peer("puffin"), nanoseconds(puffin.median()));
    let row = |what, ours: &crate::harness::Rounds| {
        Row::at_most(
            what,
            nanoseconds(ours.median()),
            beside.clone(),
            ours.over(&puffin),
            1.0,
        )
    };
    Ok(vec![
        row("A span: off", &off),
        row("A span: only listening", &listening),
        compiled_out()?,
    ])
}

fn contender(name: &str) -> Result<Vec<f64>> {
    let _session = match name {
        "off" => Session::from_env(),
        "listening" => Session::start("listen")?,
        "puffin" => {
            return Ok(vec![time_spans(
                1,
                || (),
                || (),
                || {
                    puffin::profile_scope!("measured");
                    black_box(());
                },
            )]);
        }
        _ => return unknown(name),
    };
    Ok(vec![time_spans(
        1,
        profiler_core::frame,
        || (),
        || {
            profiler_core::span!("measured");
            black_box(());
        },
    )])
}

fn compiled_out() -> Result<Row> {
    let program = sibling("bench-compiled-out")?;
    let same_code: bool = serde_json::from_slice(&stdout_of(&mut Command::new(&program))?)?;
    let keeps_names =
        memchr::memmem::find(&std::fs::read(program)?, b"compiled-out name").is_some();
    let ours = match (same_code, keeps_names) {
        (true, false) => "the same machine code, and no names",
        (true, true) => "the same machine code, but the names remain",
        (false, _) => "other machine code",
    };
    Ok(Row {
        what: "A span: compiled out".into(),
        ours: ours.into(),
        beside: "the function without instrumentation".into(),
        result: String::new(),
        target: Some(("no code at all".into(), same_code && !keeps_names)),
    })
}
