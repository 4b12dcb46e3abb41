//! Spans and frames as `os_signpost` intervals, which Instruments shows. They are emitted while
//! Instruments asks for them, whether or not a trace is being recorded.
//!
//! Without the `signposts` feature, or off Apple's systems, an [`Interval`] is empty and has no code.

#[cfg(all(feature = "signposts", any(target_vendor = "apple", test)))]
mod emit;
#[cfg(all(feature = "signposts", any(target_vendor = "apple", test)))]
pub(crate) use emit::{Interval, is_enabled};

#[cfg(not(all(feature = "signposts", any(target_vendor = "apple", test))))]
pub(crate) use absent::{Interval, is_enabled};

#[cfg(not(all(feature = "signposts", any(target_vendor = "apple", test))))]
mod absent {
    use crate::record::{Payload, Site};

    #[inline(always)]
    pub(crate) const fn is_enabled() -> bool {
        false
    }

    #[derive(Debug)]
    pub(crate) struct Interval;

    impl Interval {
        pub(crate) const NONE: Self = Self;

        #[inline(always)]
        pub(crate) fn span(_: &Site, _: Option<&Payload>) -> Self {
            Self
        }

        #[inline(always)]
        pub(crate) fn frame(_: u64) -> Self {
            Self
        }
    }
}
