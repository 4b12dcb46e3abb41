use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use trace_format::names::{arg, event};

use super::entry::{Entry, Site};
use super::signpost::{self, Interval};
use super::{ENABLED, Payload, is_recording, thread};

/// An open span, from [`open_span!`](crate::open_span). It ends when it is dropped, and stays on
/// its thread. One that outlives the span around it is shown on a lane of its own.
#[derive(Debug)]
#[must_use = "a span ends as soon as it is dropped"]
pub struct Span {
    began: Option<NonZeroU64>,
    pub(super) signpost: Interval,
    not_send: PhantomData<*const ()>,
}

impl Span {
    #[doc(hidden)]
    pub const INERT: Self = Self::began_at(None);

    #[doc(hidden)]
    #[inline(always)]
    pub fn begin(site: &'static Site) -> Self {
        Self {
            signpost: Interval::span(site, None),
            began: if is_recording() {
                thread::open_plain(site)
            } else {
                None
            },
            not_send: PhantomData,
        }
    }

    #[doc(hidden)]
    pub fn begin_with(site: &'static Site, payload: &Payload) -> Self {
        let signpost = Interval::span(site, Some(payload));
        let began = is_recording().then(|| thread::open(Entry::Begin(site), Some(payload)));
        Self {
            signpost,
            began: began.flatten().and_then(NonZeroU64::new),
            not_send: PhantomData,
        }
    }

    pub(super) const fn began_at(began: Option<NonZeroU64>) -> Self {
        Self {
            began,
            signpost: Interval::NONE,
            not_send: PhantomData,
        }
    }

    /// Ends the span now, adding arguments to it.
    #[cfg(feature = "tracing")]
    pub(crate) fn end_with(&mut self, payload: &Payload) {
        if let Some(began) = self.began.take() {
            thread::close(began.get(), Some(payload));
        }
    }
}

impl Drop for Span {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(began) = self.began
            && ENABLED
        {
            thread::close_plain(began.get());
        }
    }
}

/// Whether anything would see a span that began now.
#[inline(always)]
pub fn wants_spans() -> bool {
    is_recording() || signpost::is_enabled()
}

/// Records a marker or a counter's sample.
pub fn point(site: &'static Site, payload: &Payload) {
    thread::open(Entry::Point(site), Some(payload));
}

/// Opens a `submit` span. The number, given while recording, ties the submit's passes to it.
pub fn submit_span() -> (Span, Option<u64>) {
    static SUBMITS: AtomicU64 = AtomicU64::new(1);
    let site = crate::__site!(Submit, event::SUBMIT);
    if !is_recording() {
        let mut span = Span::INERT;
        span.signpost = Interval::span(site, None);
        return (span, None);
    }
    let id = SUBMITS.fetch_add(1, Relaxed);
    let span = Span::begin_with(site, Payload::new().arg(arg::SUBMIT, &id));
    (span, Some(id))
}
