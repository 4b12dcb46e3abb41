use trace_format::Nanos;

pub(crate) fn resident_bytes() -> Option<u64> {
    None
}

pub(super) fn thread_times() -> Option<(Nanos, Option<Nanos>)> {
    None
}
