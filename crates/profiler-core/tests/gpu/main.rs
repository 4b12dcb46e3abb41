//! The GPU state machines against a simulated driver, with the faults that real drivers have.

mod adapters;
mod clocks;
mod lifetimes;
mod memory;
mod mixed;
mod samples;
mod sim;
mod submits;
