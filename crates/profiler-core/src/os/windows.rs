use trace_format::Nanos;
use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetCurrentThread, GetThreadTimes};

pub(crate) fn resident_bytes() -> Option<u64> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the handle is this process's own, and the call is told the structure's size.
    let read = unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) };
    (read != 0).then_some(counters.WorkingSetSize as u64)
}

/// These times move once a scheduler tick, about every 15.6 ms.
pub(super) fn thread_times() -> Option<(Nanos, Option<Nanos>)> {
    let [mut created, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the handle is this thread's own, and all four pointers are valid.
    let read = unsafe {
        GetThreadTimes(
            GetCurrentThread(),
            &mut created,
            &mut ended,
            &mut kernel,
            &mut user,
        )
    };
    let nanos = |time: FILETIME| {
        Nanos((i64::from(time.dwHighDateTime) << 32 | i64::from(time.dwLowDateTime)) * 100)
    };
    (read != 0).then(|| (nanos(kernel) + nanos(user), None))
}
