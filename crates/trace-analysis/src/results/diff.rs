use serde::Serialize;
use serde_json::Value;

use super::{Group, Groups, SliceKind, Warning};

/// Side B against side A.
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    /// [`SCHEMA`](crate::SCHEMA).
    pub schema: u32,
    /// The baseline.
    pub a: Side,
    /// The candidate.
    pub b: Side,
    /// Where the intervals come from.
    pub method: Method,
    /// The fraction within which a ratio counts as 1.
    pub tolerance: f64,
    /// The verdict on the gated rows together.
    pub headline: Headline,
    /// Present when a threshold was given.
    pub gate: Option<Gate>,
    /// The rows that both sides have.
    pub diff: Groups<Change>,
    /// The rows that only B has.
    pub added: Vec<LoneRow>,
    /// The rows that only A has.
    pub removed: Vec<LoneRow>,
    /// The settings that are not the same in every run.
    pub settings: Vec<SettingDifference>,
    /// What weakens the comparison.
    pub warnings: Vec<Warning>,
}

/// The runs on one side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Side {
    /// Their names.
    pub runs: Vec<String>,
    /// Their frames, all together.
    pub frames: usize,
    /// The first run's adapter.
    pub adapter: Option<String>,
    /// The first run's backend.
    pub backend: Option<String>,
}

/// Where a comparison's intervals come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// A block bootstrap over frames, because a side has one run.
    Bootstrap,
    /// Welch's t-interval on the logarithms of the runs' medians.
    Runs,
    /// A t-interval on the differences of those logarithms within pairs of runs.
    Pairs,
}

/// One row on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Change {
    /// A's median; over several runs, the geometric mean of their medians.
    pub a: f64,
    /// The same for B.
    pub b: f64,
    /// A's 95th percentile, averaged in the same way.
    pub a_p95: f64,
    /// The same for B.
    pub b_p95: f64,
    /// `b - a`.
    pub delta: f64,
    /// `b / a`. Absent from a signed row, and where a median is zero.
    pub ratio: Option<f64>,
    /// The ratio's 95% confidence interval, where there is enough data for one.
    pub interval: Option<[f64; 2]>,
    /// The delta's 95% confidence interval, on a row that has no ratio.
    pub delta_interval: Option<[f64; 2]>,
    /// What the interval shows.
    pub verdict: Verdict,
    /// Set on a wait or a scope, which tables tag.
    #[serde(skip)]
    pub kind: Option<SliceKind>,
}

/// How B compares with A.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The interval lies within the tolerance of 1.
    Equivalent,
    /// It lies wholly above 1.
    Slower,
    /// It lies wholly below 1.
    Faster,
    /// None of those, or there is no interval.
    Inconclusive,
}

impl Verdict {
    /// Its word in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Equivalent => "equivalent",
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::Inconclusive => "inconclusive",
        }
    }
}

/// The verdict on the gated rows, at 2% error for all of them together.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Headline {
    /// `slower` if any row is, else `faster` if any is, else `equivalent` if all are.
    pub verdict: Verdict,
    /// The same in a sentence, with the figures.
    pub summary: String,
    /// The rows behind it.
    pub rows: Vec<GatedRow>,
    /// When it or the gate is inconclusive, roughly how many runs a side would settle that.
    pub runs_needed: Option<usize>,
}

/// A row that the headline and the gate use.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GatedRow {
    /// Its group.
    pub group: Group,
    /// Its name.
    pub name: String,
    /// Absent when a side lacks the row.
    pub ratio: Option<f64>,
    /// Wider than the row's own interval, since the gated rows share one error rate.
    pub interval: Option<[f64; 2]>,
    /// What that interval shows.
    pub verdict: Verdict,
    /// Set on a wait or a scope, which tables tag.
    #[serde(skip)]
    pub kind: Option<SliceKind>,
}

/// The gated rows against a threshold.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Gate {
    /// The slowdown that is allowed, as a fraction.
    pub threshold: f64,
    /// The decision.
    pub outcome: GateOutcome,
    /// The reason for it, in a sentence.
    pub summary: String,
}

/// What a gate decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GateOutcome {
    /// Every gated row's interval lies below the threshold.
    Pass,
    /// One lies wholly above it.
    Fail,
    /// One straddles it, or a side has one run.
    Inconclusive,
    /// Data is missing, or the adapters differ.
    Refused,
}

/// A row that only one side has.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LoneRow {
    /// Its group.
    pub group: Group,
    /// Its name.
    pub name: String,
    /// Its median on that side.
    pub ms: f64,
    /// Set on a wait or a scope, which tables tag.
    #[serde(skip)]
    pub kind: Option<SliceKind>,
}

/// A setting with more than one value. `null` stands for a run that lacks it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SettingDifference {
    /// Its key in `otherData`.
    pub key: String,
    /// Its distinct values in A's runs.
    pub a: Vec<Value>,
    /// Its distinct values in B's runs.
    pub b: Vec<Value>,
}
