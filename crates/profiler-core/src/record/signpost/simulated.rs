//! Stands in for the system in tests, on any OS.

use std::cell::RefCell;
use std::ffi::CStr;

use super::Name;

#[derive(Default)]
struct Log {
    is_enabled: bool,
    ids: u64,
    lines: Vec<String>,
}

thread_local! {
    static LOG: RefCell<Log> = RefCell::default();
}

/// What this thread emits during `work`, as `TYPE NAME #ID MESSAGE`.
pub(super) fn record(is_enabled: bool, work: fn()) -> Vec<String> {
    LOG.with_borrow_mut(|log| log.is_enabled = is_enabled);
    work();
    LOG.take().lines
}

pub(super) fn is_enabled() -> bool {
    LOG.try_with(|log| log.borrow().is_enabled).unwrap_or(false)
}

pub(super) fn new_id() -> u64 {
    LOG.with_borrow_mut(|log| {
        log.ids += 1;
        log.ids
    })
}

pub(super) fn emit(kind: u8, id: u64, name: Name, message: Option<&CStr>) {
    let message = message.unwrap_or_default().to_string_lossy();
    LOG.with_borrow_mut(|log| log.lines.push(format!("{kind} {name:?} #{id} {message}")));
}
