//! The way from the game's threads to the collector. Its lock is only ever held for a moment.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread::Thread;

use trace_format::control::{Request, Stream};

use crate::device::GpuOptions;
use crate::lock;
use crate::output::PathPattern;
use crate::promise::{Outcome, Promise};

static MAILBOX: Mutex<Option<Mailbox>> = Mutex::new(None);

pub(crate) enum Command {
    Record {
        frames: Range<u64>,
        out: PathPattern,
        promise: Promise,
    },
    /// Ends a capture before frame `end`.
    Stop {
        which: Outcome,
        end: u64,
    },
    Dump {
        frame: u64,
        promise: Promise,
    },
    /// A guard from `suspend_hitches` was made or dropped.
    Suspend {
        suspended: bool,
        frame: u64,
    },
    Panicked {
        frame: u64,
    },
    Client(Request, Stream),
}

/// Exists for as long as a collector runs.
pub(super) struct Mailbox {
    pub(super) commands: Vec<Command>,
    pub(super) finishing: bool,
    pub(super) collector: Option<Thread>,
    pub(super) options: GpuOptions,
    pub(super) process: u32,
    /// The last file of the session.
    pub(super) outcome: Outcome<Option<PathBuf>>,
}

pub(super) fn with<T>(use_it: impl FnOnce(&mut Option<Mailbox>) -> T) -> T {
    use_it(&mut lock(&MAILBOX))
}

/// Leaves a command for the collector's next pass. Without a collector it is dropped.
pub(crate) fn post(command: Command) {
    post_with(|| command);
}

/// The same, making the command under the lock, so that [`if_empty`] cannot come in between.
pub(super) fn post_with(command: impl FnOnce() -> Command) {
    with(|mailbox| match mailbox {
        Some(mailbox) if !mailbox.finishing => {
            let command = command();
            // While nothing is recorded the collector sleeps long, and chunks would run out.
            if let (Command::Record { .. }, Some(collector)) = (&command, &mailbox.collector) {
                collector.unpark();
            }
            mailbox.commands.push(command);
        }
        _ => {}
    });
}

pub(crate) fn take() -> Vec<Command> {
    with(|mailbox| mailbox.as_mut().map(|it| std::mem::take(&mut it.commands))).unwrap_or_default()
}

/// Runs `act` unless a command is waiting, which may want more frames than the collector knows.
pub(crate) fn if_empty(act: impl FnOnce()) {
    with(|mailbox| {
        if mailbox.as_ref().is_some_and(|it| it.commands.is_empty()) {
            act();
        }
    });
}

pub(crate) fn is_finishing() -> bool {
    with(|mailbox| mailbox.as_ref().is_none_or(|it| it.finishing))
}

/// How devices are to be timed. `None` means that the profiler is off and must make nothing.
pub fn options() -> Option<GpuOptions> {
    if !crate::record::gate::is_armed() {
        return None;
    }
    with(|mailbox| mailbox.as_ref().map(|it| it.options))
}
