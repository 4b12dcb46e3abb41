//! One thread's context switches, from `perf_event_open`. A dummy event that excludes the kernel
//! needs no privileges up to `perf_event_paranoid = 2`.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use trace_format::Nanos;

use super::Switch;
use super::system::page_size;
use crate::budget::Charge;

/// Holds 2,048 records with 4 KiB pages, and is emptied every few milliseconds.
const DATA_PAGES: usize = 8;
// Byte offsets in `perf_event_mmap_page`.
const DATA_HEAD: usize = 1024;
const DATA_TAIL: usize = 1032;
const RECORD_LOST: u32 = 2;
const RECORD_SWITCH: u32 = 14;
const SWITCHED_OUT: u16 = 1 << 13;
const PREEMPTED: u16 = 1 << 14;

/// `perf_event_attr` in its third version, the first with `clockid`.
#[derive(Default)]
#[repr(C)]
struct Attributes {
    kind: u32,
    size: u32,
    config: u64,
    sample_period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    unused: [u32; 11],
    clock: i32,
}

pub(crate) fn thread_id() -> u32 {
    // SAFETY: `gettid` takes no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

pub(crate) struct SwitchLog {
    /// The kernel's ring: a page of control words, then the records.
    map: *mut libc::c_void,
    /// When the thread left the CPU and whether it was preempted, while it is off it.
    out: Option<(Nanos, bool)>,
    charge: Charge,
}

// SAFETY: the mapping belongs to this value alone, whichever thread holds it.
unsafe impl Send for SwitchLog {}

impl SwitchLog {
    pub(crate) fn open(thread: u32) -> io::Result<Self> {
        let [
            exclude_kernel,
            exclude_hv,
            sample_id_all,
            use_clockid,
            context_switch,
        ] = [5, 6, 18, 25, 26].map(|bit| 1 << bit);
        let (software, dummy, sample_time, close_on_exec) = (1, 9, 1 << 2, 8_usize);
        let attributes = Attributes {
            kind: software,
            size: size_of::<Attributes>() as u32,
            config: dummy,
            sample_type: sample_time,
            flags: exclude_kernel | exclude_hv | sample_id_all | use_clockid | context_switch,
            clock: libc::CLOCK_MONOTONIC,
            ..Attributes::default()
        };
        let (any_cpu, no_group) = (-1, -1);
        let bytes = (1 + DATA_PAGES) * page_size();
        // SAFETY: `attributes` is as large as it says, and the descriptor has no other owner. The
        // mapping keeps the event alive once the descriptor is closed.
        let map = unsafe {
            let call = libc::SYS_perf_event_open;
            let fd = libc::syscall(call, &attributes, thread, any_cpu, no_group, close_on_exec);
            if fd < 0 {
                return Err(io::Error::last_os_error());
            }
            let fd = OwnedFd::from_raw_fd(fd as i32);
            let access = libc::PROT_READ | libc::PROT_WRITE;
            match libc::mmap(
                std::ptr::null_mut(),
                bytes,
                access,
                libc::MAP_SHARED,
                fd.as_raw_fd(),
                0,
            ) {
                libc::MAP_FAILED => return Err(io::Error::last_os_error()),
                map => map,
            }
        };
        let charge = Charge::new(bytes);
        Ok(Self {
            map,
            out: None,
            charge,
        })
    }

    /// Gives `visit` each stretch that has ended since the last call. Returns how many were lost.
    pub(crate) fn read(&mut self, mut visit: impl FnMut(Switch)) -> u64 {
        let head = self.word(DATA_HEAD).load(Acquire);
        let mut tail = self.word(DATA_TAIL).load(Relaxed);
        let mut lost = 0;
        while tail < head {
            let [a, b, c, d, e, f, g, h] = self.data(tail).to_ne_bytes();
            let flags = u16::from_ne_bytes([e, f]);
            let time = Nanos(self.data(tail + 8) as i64);
            match u32::from_ne_bytes([a, b, c, d]) {
                RECORD_SWITCH if flags & SWITCHED_OUT != 0 => {
                    self.out = Some((time, flags & PREEMPTED != 0));
                }
                RECORD_SWITCH => {
                    if let Some((out, preempted)) = self.out.take() {
                        visit(Switch {
                            out,
                            back: time,
                            preempted,
                        });
                    }
                }
                RECORD_LOST => {
                    lost += self.data(tail + 16).div_ceil(2);
                    self.out = None;
                }
                _ => {}
            }
            tail += u64::from(u16::from_ne_bytes([g, h]).max(8));
        }
        self.word(DATA_TAIL).store(head, Release);
        lost
    }

    fn data(&self, position: u64) -> u64 {
        let page = self.charge.bytes() / (1 + DATA_PAGES);
        let offset = position % (DATA_PAGES * page) as u64;
        self.word(page + (offset as usize & !7)).load(Relaxed)
    }

    fn word(&self, offset: usize) -> &AtomicU64 {
        // SAFETY: every offset is a multiple of 8 inside the mapping, which outlives the borrow.
        unsafe { AtomicU64::from_ptr(self.map.byte_add(offset).cast()) }
    }
}

impl Drop for SwitchLog {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `open` made, and nothing borrows it.
        unsafe { libc::munmap(self.map, self.charge.bytes()) };
    }
}
