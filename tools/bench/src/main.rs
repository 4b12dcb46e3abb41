//! Measures the profiler beside its peers, and prints a Markdown table.
//!
//! Each group of rows is a file in `rows`. The program needs no cargo: it runs wherever it lies
//! beside `many_cubes`, `trace-cli` and `bench-compiled-out`.

mod harness;
mod rows;
mod table;

use anyhow::{Context as _, Result};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use crate::harness::Harness;
use crate::rows::GROUPS;

/// Measures the profiler beside its peers. A missed target is reported; lost events are an error.
#[derive(Parser)]
struct Arguments {
    /// The groups of rows to measure; all of them by default
    #[arg(value_parser = PossibleValuesParser::new(GROUPS.iter().map(|group| group.name)))]
    groups: Vec<String>,
    /// How many times each contender runs
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u16).range(2..))]
    rounds: u16,
    /// Runs one contender of the one group, and prints its figures
    #[arg(long, hide = true)]
    contender: Option<String>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut groups = GROUPS.iter().filter(|group| {
        arguments.groups.is_empty() || arguments.groups.iter().any(|name| name == group.name)
    });
    if let Some(name) = &arguments.contender {
        let group = groups.next().context("no such group")?;
        println!("{}", serde_json::to_string(&(group.contender)(name)?)?);
        return Ok(());
    }

    table::print_header(arguments.rounds);
    for group in groups {
        let harness = Harness {
            group: group.name,
            rounds: arguments.rounds.into(),
        };
        for row in (group.measure)(&harness).context(group.name)? {
            println!("{row}");
        }
    }
    Ok(())
}
