//! GPU timing without a graphics API. Outside the compatibility promise.
//!
//! The game's threads use a [`Timer`], which keeps a ledger of queries on their way back from the
//! GPU. The collector uses its `GpuSource`, which checks what arrived, follows the GPU's clock and
//! builds frames. Both reach the device, and the time, only through a [`Driver`].

mod assemble;
mod bound;
mod calibration;
mod check;
mod driver;
mod flights;
mod ledger;
mod quirks;
mod record;
mod signal;
mod slots;
mod source;
mod startup;
mod submits;
mod timer;
mod track;

pub use driver::{Device, Driver, Query, Reading, Run, Window};
pub use quirks::Quirks;
pub use record::{Role, Ticket};
pub use signal::{Delivery, Signal};
pub use slots::SetBudget;
pub use timer::Timer;

use crate::lock;
