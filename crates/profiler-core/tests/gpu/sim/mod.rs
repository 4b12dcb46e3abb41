//! A GPU, its driver and a game, on virtual time. The GPU knows when each pass really ran.

mod allocations;
mod audit;
mod driver;
mod faults;
mod game;

pub(crate) use allocations::{allocations, bytes_held};
pub(crate) use audit::Report;
pub(crate) use driver::{Encoder, Work};
pub(crate) use faults::{BadRead, Faults};
pub(crate) use game::{Game, Submit};

pub(crate) const US: i64 = 1_000;
pub(crate) const MS: i64 = 1_000_000;
pub(crate) const SECOND: i64 = 1_000_000_000;
