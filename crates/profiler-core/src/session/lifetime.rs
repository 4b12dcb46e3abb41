//! Starts the collector, and finishes it however the program ends.

use std::path::PathBuf;
use std::sync::Once;
use std::time::{Duration, Instant};

use trace_format::spec::Spec;

use super::mailbox::{self, Command, Mailbox};
use crate::collect::{Collector, devices};
use crate::device::GpuOptions;
use crate::promise::{Outcome, Promise};
use crate::record::gate;
use crate::report::warn;
use crate::{Error, os, output};

/// How long the end of a session waits for the last frames' GPU times.
const GPU_PATIENCE: Duration = Duration::from_secs(5);
/// How long it waits for a disk that takes nothing.
const DISK_PATIENCE: Duration = Duration::from_secs(10);

/// Shuts the gate and frees the mailbox when the collector ends, even by a panic.
struct Running;

impl Drop for Running {
    fn drop(&mut self) {
        gate::set_armed(false);
        let _unread = mailbox::with(|mailbox| {
            gate::want_only(None);
            mailbox.take()
        });
    }
}

/// Starts the collector. `first` posts what it must know before its first pass.
pub(super) fn start(spec: &Spec, first: impl FnOnce()) -> Result<Outcome<Option<PathBuf>>, Error> {
    let promise = Promise::new();
    let outcome = promise.outcome();
    mailbox::with(|mailbox| {
        if mailbox.is_some() {
            return Err(Error::unavailable(
                "another session is running; keep one for the whole program",
            ));
        }
        *mailbox = Some(Mailbox {
            commands: Vec::with_capacity(16),
            finishing: false,
            collector: None,
            options: GpuOptions {
                readback: spec.readback,
                clock: spec.clock,
            },
            process: std::process::id(),
            outcome: outcome.clone(),
        });
        Ok(())
    })?;
    let running = Running;
    let collector = Collector::new(spec);
    first();
    let thread = os::spawn("profiler", move || {
        let written = collector.run();
        drop(running);
        promise.keep(written);
    });
    let thread =
        thread.map_err(|_| Error::unavailable("the profiler's thread cannot be started"))?;
    mailbox::with(|mailbox| {
        mailbox
            .as_mut()
            .map(|it| it.collector = Some(thread.thread().clone()))
    });

    static HOOKED: Once = Once::new();
    HOOKED.call_once(|| {
        finish_at_exit();
        if cfg!(panic = "abort") && !std::thread::panicking() {
            finish_before_aborting();
        }
    });
    Ok(outcome)
}

/// Ends the session that has this outcome, and waits until its files are whole.
pub(super) fn finish(outcome: &Outcome<Option<PathBuf>>) -> Result<Option<PathBuf>, Error> {
    if let Some(result) = outcome.get() {
        return result;
    }
    if std::thread::panicking() {
        // wgpu may be what panicked, so pending passes are only counted.
        let frame = super::latest_frame();
        mailbox::post(Command::Panicked { frame });
    } else {
        let sources = devices::all()
            .into_iter()
            .filter_map(|device| device.source());
        sources.for_each(|source| source.drain(GPU_PATIENCE));
    }
    close(outcome)
}

fn close(outcome: &Outcome<Option<PathBuf>>) -> Result<Option<PathBuf>, Error> {
    mailbox::with(|mailbox| {
        if let Some(mailbox) = mailbox.as_mut().filter(|it| it.outcome.is(outcome)) {
            mailbox.finishing = true;
            mailbox
                .collector
                .iter()
                .for_each(std::thread::Thread::unpark);
        }
    });
    let mut last_progress = (output::progress(), Instant::now());
    loop {
        if let Some(result) = outcome.get() {
            return result;
        }
        if output::progress() != last_progress.0 {
            last_progress = (output::progress(), Instant::now());
        } else if last_progress.1.elapsed() > DISK_PATIENCE {
            let error =
                Error::unavailable("the disk takes no data; the trace stays in its .part file");
            warn(&error);
            // The exit handlers must not each wait as long again.
            outcome.settle(Err(error));
        }
        std::thread::sleep(Duration::from_micros(500));
    }
}

/// The running session, unless this process is a fork that has no collector.
fn running_here() -> Option<Outcome<Option<PathBuf>>> {
    mailbox::with(|mailbox| {
        let here = mailbox
            .as_ref()
            .filter(|it| it.process == std::process::id() && !it.outcome.is_known());
        here.map(|it| it.outcome.clone())
    })
}

/// Exit handlers run in reverse order, and the last GPU times need a driver that is still loaded.
pub(crate) fn finish_before_drivers_unload() {
    if gate::is_armed() {
        finish_at_exit();
    }
}

/// `process::exit` drops nothing, but on Unix it runs these handlers.
fn finish_at_exit() {
    #[cfg(unix)]
    {
        extern "C" fn at_exit() {
            let Some(outcome) = running_here() else {
                return;
            };
            // This thread's thread-locals are gone, and it may hold wgpu's locks.
            let finishing = outcome.clone();
            let _ = os::spawn("profiler-exit", move || drop(finish(&finishing)));
            let start = Instant::now();
            while !mailbox::is_finishing() && start.elapsed() < 2 * GPU_PATIENCE {
                std::thread::sleep(Duration::from_micros(500));
            }
            let _ = close(&outcome);
        }
        #[allow(unsafe_code)]
        // SAFETY: the handler is a plain function that lives as long as the process.
        let _ = unsafe { libc::atexit(at_exit) };
    }
}

/// With `panic = "abort"` nothing unwinds, so the hook is the last chance.
fn finish_before_aborting() {
    let previous = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        previous(panic);
        if let Some(outcome) = running_here() {
            let _ = finish(&outcome);
        }
    }));
}
