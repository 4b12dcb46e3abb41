//! Pairs begin and end events.
