//! Pure functions from a trace to statistics, comparisons and diagnoses.
