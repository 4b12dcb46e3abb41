//! The analyses, on traces whose right answers are known by construction.

mod bound;
mod comparison;
mod hitches;
mod metrics;
mod selection;
mod simulation;
mod support;
