//! The table of results.

use std::fmt;

pub struct Row {
    pub what: String,
    pub ours: String,
    pub beside: String,
    pub result: String,
    /// The target, and whether it is met.
    pub target: Option<(String, bool)>,
}

impl Row {
    /// Our figure beside a peer's, with the ratio and no target.
    pub fn compare(what: &str, ours: String, beside: String, ratio: f64) -> Self {
        let result = format!("{ratio:.2}x");
        Self {
            what: what.to_owned(),
            ours,
            beside,
            result,
            target: None,
        }
    }

    /// The same, where ours may cost `limit` times the peer's.
    pub fn at_most(what: &str, ours: String, beside: String, ratio: f64, limit: f64) -> Self {
        let target = Some((format!("at most {limit}x"), ratio <= limit));
        Self {
            target,
            ..Self::compare(what, ours, beside, ratio)
        }
    }

    /// Ours must be `factor` times faster. `speedup` is the peer's time over ours.
    pub fn faster(what: &str, ours: String, beside: String, speedup: f64, factor: f64) -> Self {
        Self {
            result: format!("{speedup:.1}x faster"),
            target: Some((format!("at least {factor}x faster"), speedup >= factor)),
            ..Self::compare(what, ours, beside, speedup)
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            what,
            ours,
            beside,
            result,
            target,
        } = self;
        let target = match target {
            Some((target, true)) => format!("{target}: met"),
            Some((target, false)) => format!("{target}: **missed**"),
            None => String::new(),
        };
        write!(f, "| {what} | {ours} | {beside} | {result} | {target} |")
    }
}

pub fn print_header(rounds: u16) {
    let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpuinfo
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    println!(
        "{model}, {cores} cores, {}. Medians of {rounds} interleaved rounds.\n",
        std::env::consts::OS
    );
    println!("| What | Ours | Beside | Result | Target |");
    println!("| --- | --- | --- | --- | --- |");
}

/// A peer's name, with the version that this program was built with.
pub fn peer(name: &str) -> String {
    let lock = include_str!("../Cargo.lock");
    let version = lock
        .split(&format!("name = \"{name}\""))
        .nth(1)
        .and_then(|rest| rest.split('"').nth(1));
    format!("{name} {}", version.unwrap_or_default())
}
