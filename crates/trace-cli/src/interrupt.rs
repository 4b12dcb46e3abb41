//! Ctrl-C and termination requests, for commands that must tidy up before they end.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};

static COUNT: AtomicUsize = AtomicUsize::new(0);

/// From now on an interrupt is counted, and no longer ends the process. Call it once.
pub(crate) fn catch() -> Result<()> {
    ctrlc::set_handler(raise).context("cannot catch Ctrl-C")
}

/// Does what Ctrl-C does.
pub(crate) fn raise() {
    COUNT.fetch_add(1, Ordering::Relaxed);
}

/// The interrupts so far. A second one means that the user will not wait for the tidying.
pub(crate) fn count() -> usize {
    COUNT.load(Ordering::Relaxed)
}
