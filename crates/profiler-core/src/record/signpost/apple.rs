//! The calls that the macros of `<os/signpost.h>` expand to.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use super::{Name, arguments};

const SUBSYSTEM: &CStr = c"amoris.profiler";
/// This category is off except while Instruments records it.
const CATEGORY: &CStr = c"DynamicTracing";

unsafe extern "C" {
    static __dso_handle: c_void;
    fn os_log_create(subsystem: *const c_char, category: *const c_char) -> *mut c_void;
    fn os_signpost_enabled(log: *mut c_void) -> bool;
    fn os_signpost_id_generate(log: *mut c_void) -> u64;
    fn _os_signpost_emit_with_name_impl(
        image: *const c_void,
        log: *mut c_void,
        kind: u8,
        id: u64,
        name: *const c_char,
        format: *const c_char,
        arguments: *mut u8,
        length: u32,
    );
}

/// A string where the system looks for it: a signpost holds only its offset in the binary.
macro_rules! constant {
    ($text:literal) => {{
        #[unsafe(link_section = "__TEXT,__oslogstring,cstring_literals")]
        static TEXT: [u8; $text.len()] = *$text;
        TEXT.as_ptr().cast::<c_char>()
    }};
}

fn log() -> *mut c_void {
    static LOG: OnceLock<usize> = OnceLock::new();
    // SAFETY: both are C strings. The log is never released, and any thread may use it.
    let create = || unsafe { os_log_create(SUBSYSTEM.as_ptr(), CATEGORY.as_ptr()) };
    std::ptr::with_exposed_provenance_mut(*LOG.get_or_init(|| create().expose_provenance()))
}

pub(super) fn is_enabled() -> bool {
    // SAFETY: the log is live.
    unsafe { os_signpost_enabled(log()) }
}

pub(super) fn new_id() -> u64 {
    // SAFETY: the log is live.
    unsafe { os_signpost_id_generate(log()) }
}

pub(super) fn emit(kind: u8, id: u64, name: Name, message: Option<&CStr>) {
    // The IDs that mean "none" and "invalid", which come when Instruments has just stopped.
    if id == 0 || id == u64::MAX {
        return;
    }
    let name = match name {
        Name::Frame => constant!(b"frame\0"),
        Name::Span => constant!(b"span\0"),
        Name::Wait => constant!(b"wait\0"),
    };
    let format = match message {
        Some(_) => constant!(b"%{public}s\0"),
        None => constant!(b"\0"),
    };
    let (mut buffer, length) = arguments(message);
    // SAFETY: both strings are in the image that is named, the buffer matches the format, and the
    // message that it points to outlives the call.
    unsafe {
        let (image, buffer) = (&raw const __dso_handle, buffer.as_mut_ptr());
        _os_signpost_emit_with_name_impl(
            image,
            log(),
            kind,
            id,
            name,
            format,
            buffer,
            length as u32,
        );
    }
}
