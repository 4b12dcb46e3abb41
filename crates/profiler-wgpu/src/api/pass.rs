use std::ops::{Deref, DerefMut};

use profiler_core::gpu::Ticket;

use super::timing::Timing;
use super::wgpu;

/// A reservation, with the two queries that it may write.
pub(super) struct Stamp<'a> {
    pub(super) ticket: Ticket,
    pub(super) set: &'a wgpu::QuerySet,
    pub(super) begin: u32,
}

impl<'a> Stamp<'a> {
    pub(super) fn render(&self) -> wgpu::RenderPassTimestampWrites<'a> {
        wgpu::RenderPassTimestampWrites {
            query_set: self.set,
            beginning_of_pass_write_index: Some(self.begin),
            end_of_pass_write_index: Some(self.begin + 1),
        }
    }

    pub(super) fn compute(&self) -> wgpu::ComputePassTimestampWrites<'a> {
        wgpu::ComputePassTimestampWrites {
            query_set: self.set,
            beginning_of_pass_write_index: Some(self.begin),
            end_of_pass_write_index: Some(self.begin + 1),
        }
    }
}

/// The timed pass that a scope is opened in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parent {
    profiler: u64,
    ticket: Ticket,
}

impl Parent {
    pub(super) fn new(timing: &Timing, stamp: &Stamp<'_>) -> Self {
        Self {
            profiler: timing.id(),
            ticket: stamp.ticket,
        }
    }

    /// Its ticket, which means nothing to another profiler.
    pub(super) fn ticket_for(self, timing: &Timing) -> Option<Ticket> {
        (self.profiler == timing.id()).then_some(self.ticket)
    }
}

macro_rules! pass_guard {
    ($name:ident) => {
        #[doc = concat!("A [`wgpu::", stringify!($name), "`] that is timed until it is dropped.")]
        #[derive(Debug)]
        pub struct $name<'encoder> {
            pass: wgpu::$name<'encoder>,
            pub(super) parent: Option<Parent>,
        }

        impl<'encoder> $name<'encoder> {
            pub(super) fn new(pass: wgpu::$name<'encoder>, parent: Option<Parent>) -> Self {
                Self { pass, parent }
            }

            #[doc = concat!("Like [`wgpu::", stringify!($name), "::forget_lifetime`].")]
            pub fn forget_lifetime(self) -> $name<'static> {
                $name::new(self.pass.forget_lifetime(), self.parent)
            }

            /// wgpu's own pass, for code that takes one by value. It is still timed.
            pub fn into_inner(self) -> wgpu::$name<'encoder> {
                self.pass
            }
        }

        impl<'encoder> Deref for $name<'encoder> {
            type Target = wgpu::$name<'encoder>;

            fn deref(&self) -> &Self::Target {
                &self.pass
            }
        }

        impl DerefMut for $name<'_> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.pass
            }
        }
    };
}

pass_guard!(RenderPass);
pass_guard!(ComputePass);

/// What [`GpuProfiler::timestamp_writes`](super::GpuProfiler::timestamp_writes) reserved for a pass.
#[derive(Debug)]
#[must_use = "a pass that never writes its timestamps is counted as lost"]
pub struct TimestampWrites(Option<(Ticket, wgpu::QuerySet, u32)>);

impl TimestampWrites {
    pub(super) fn new(stamp: Option<Stamp<'_>>) -> Self {
        Self(stamp.map(|stamp| (stamp.ticket, stamp.set.clone(), stamp.begin)))
    }

    fn stamp(&self) -> Option<Stamp<'_>> {
        let &(ticket, ref set, begin) = self.0.as_ref()?;
        Some(Stamp { ticket, set, begin })
    }

    /// The value for a render pass's descriptor; `None` when the pass is not to be timed.
    pub fn render(&self) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        self.stamp().map(|stamp| stamp.render())
    }

    /// The value for a compute pass's descriptor; `None` when the pass is not to be timed.
    pub fn compute(&self) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        self.stamp().map(|stamp| stamp.compute())
    }
}
